/* The streamed transposition, and channel split and join, of elements of one size. */
#ifdef IS_UNSIGNED

#include "backend/cpu/copy/kernels/block_sized.h"
#include "backend/cpu/copy/kernels/channel_sized.h"

/* Strips are so narrow that they stay in the first-level cache, and that reading and writing take
   turns before memory's queues run dry. The next tile comes from memory while a strip is staged,
   and the next strip into that cache while it is written. The last steps back to end with the tile.
 */
static void NAME(stream_transposed)(const st_delivery *tile) {
  const int64_t to_pitch = tile->to.row_step, from_pitch = tile->from.column_step;
  const int64_t pitch = tile->staging.row_step;
  st_ahead ahead = tile->ahead;
  for (int64_t done = 0; done < tile->rows; done += PER_LINE) {
    const int64_t again = st_max(done + PER_LINE - tile->rows, 0);
    const char *strip = tile->from.data + (done - again) * SIZE;
    NAME(transpose_strip)(tile->staging.data, pitch, strip, from_pitch, tile->read_columns, &ahead);
    staged_rows rows = {tile->to.data + done * to_pitch,
                        tile->staging.data + again * pitch,
                        PER_LINE - again,
                        tile->columns * SIZE,
                        tile->read_columns * SIZE,
                        tile->is_first};
    lead next = {NULL, strip, 2 * ST_CACHE_LINE - 1, from_pitch};
    if (done + PER_LINE >= tile->rows && ahead.data)
      next.data = ahead.data, next.at -= ST_CACHE_LINE;
    write_rows(tile, rows, PER_LINE * to_pitch, &next);
    for (int64_t column = tile->columns; column < tile->read_columns; column++) keep_lead(&next);
  }
  st_fetch_rest(&ahead);
}

ST_INLINE void NAME(stream_planes)(const st_delivery *tile, int channels) {
  const int64_t piece = ST_PLANE_PIECE_BYTES / SIZE, pixel = channels * SIZE;
  lead next = {NULL, tile->from.data, LEAD_BYTES, ST_CACHE_LINE};
  for (int64_t done = 0; done < tile->columns; done += piece) {
    const int64_t staged = st_min(piece + tile->overhang, tile->read_columns - done);
    NAME(split)(tile->staging, (const LOOSE *)(tile->from.data + done * pixel), staged, channels);
    staged_rows rows = {tile->to.data + done * SIZE,
                        tile->staging.data,
                        channels,
                        st_min(piece, tile->columns - done) * SIZE,
                        staged * SIZE,
                        tile->is_first && done == 0};
    write_rows(tile, rows, 0, &next);
  }
}

static void NAME(stream_split)(const st_delivery *tile) {
  switch (tile->rows) {
  case 2: NAME(stream_planes)(tile, 2); break;
  case 3: NAME(stream_planes)(tile, 3); break;
  default: NAME(stream_planes)(tile, 4); break;
  }
}

ST_INLINE void NAME(stream_pixels)(const st_delivery *tile, int channels) {
  const int64_t piece = ST_PLANE_PIECE_BYTES / SIZE, pixel = channels * SIZE;
  const st_grid planes = tile->from;
  st_ahead ahead = st_ahead_of(planes.data, channels, tile->rows * SIZE, planes.column_step);
  ahead.at += LEAD_BYTES / 2;
  lead next = {.ahead = &ahead, .step = 1};
  for (int64_t done = 0; done < tile->rows; done += piece) {
    const int64_t count = st_min(piece, tile->rows - done);
    const char *pieces[ST_MOST_CHANNELS];
    for (int channel = 0; channel < channels; channel++)
      pieces[channel] = planes.data + channel * planes.column_step + done * SIZE;
    NAME(join_planes)((LOOSE *)tile->staging.data, pieces, count, channels);
    write_run(tile->to.data + done * pixel, tile->staging.data, count * pixel, piece * pixel,
              &next);
  }
}

static void NAME(stream_joined)(const st_delivery *tile) {
  switch (tile->columns) {
  case 2: NAME(stream_pixels)(tile, 2); break;
  case 3: NAME(stream_pixels)(tile, 3); break;
  default: NAME(stream_pixels)(tile, 4); break;
  }
}

#endif
