/* The swap of tiles of elements of one size. */
#ifdef IS_UNSIGNED

#include "cpu/kernels/block_sized.h"

ST_INLINE void NAME(change_buffer)(const st_tile_swap *tiles) {
  const int64_t bytes = tiles->side * SIZE;
  for (int64_t row = 0; row < tiles->side; row++) {
    const char *ahead = row_ahead(tiles, tiles->upper, tiles->lower, row + ROWS_AHEAD);
    const char *from = tiles->upper + row * tiles->pitch;
    char *held = tiles->buffer + row * tiles->buffer_pitch;
    char *to = tiles->waiting ? tiles->waiting + row * tiles->pitch : held;
    for (int64_t at = 0; at < bytes; at += ST_CACHE_LINE) {
      st_prefetch(ahead, at);
      NAME(copy_lines)(to + at, 0, held + at, 0, 1);
      NAME(copy_lines)(held + at, 0, from + at, 0, 1);
    }
    st_prefetch(ahead, bytes - 1);
  }
}

/* A line from each of LANES rows of the lower tile, with their mirror image in the buffer. */
ST_INLINE void NAME(swap_lines)(char *held, int64_t buffer_pitch, char *lines, int64_t pitch) {
#pragma GCC unroll 1
  for (int64_t column = 0; column < PER_LINE; column += LANES)
    NAME(swap_blocks)(held + column * buffer_pitch, buffer_pitch, lines + column * SIZE, pitch);
}

/* The same for more rows than a set of the cache holds, which are read once and written once. */
ST_INLINE void NAME(swap_crowded_lines)(char *held, int64_t buffer_pitch, char *lines,
                                        int64_t pitch) {
  _Alignas(ST_CACHE_LINE) char old[LANES][ST_CACHE_LINE], new[LANES][ST_CACHE_LINE];
  NAME(copy_lines)(old[0], ST_CACHE_LINE, lines, pitch, LANES);
#pragma GCC unroll 1
  for (int64_t row = 0; row < LANES; row += SIDE)
#pragma GCC unroll 1
    for (int64_t column = 0; column < PER_LINE; column += LANES) NAME(transpose_block)
  (new[row] + column *SIZE, ST_CACHE_LINE, held + column * buffer_pitch + row * SIZE, buffer_pitch);
  NAME(copy_lines)(lines, pitch, new[0], ST_CACHE_LINE, LANES);
#pragma GCC unroll 1
  for (int64_t column = 0; column < PER_LINE; column += SIDE) NAME(transpose_block)
  (held + column * buffer_pitch, buffer_pitch, old[0] + column * SIZE, ST_CACHE_LINE);
}

static void NAME(swap)(const st_tile_swap *given) {
  const st_tile_swap tiles = *given;
  const int64_t pitch = tiles.pitch, bytes = tiles.side * SIZE;
  NAME(change_buffer)(&tiles);
  for (int64_t row = 0; row < tiles.side; row += LANES) {
    const char *ahead = row_ahead(&tiles, tiles.lower, tiles.next, row + st_max(ROWS_AHEAD, LANES));
    for (int64_t at = 0; at < bytes; at += ST_CACHE_LINE) {
      char *lines = tiles.lower + row * pitch + at;
      char *held = tiles.buffer + at / SIZE * tiles.buffer_pitch + row * SIZE;
      for (int64_t i = 0; i < LANES; i++) st_prefetch(ahead, i * pitch + at);
      if (LANES <= ST_CACHE_WAYS) {
        NAME(swap_lines)(held, tiles.buffer_pitch, lines, pitch);
        continue;
      }
      NAME(swap_crowded_lines)(held, tiles.buffer_pitch, lines, pitch);
    }
    for (int64_t i = 0; i < LANES; i++) st_prefetch(ahead, i * pitch + bytes - 1);
  }
}

#endif
