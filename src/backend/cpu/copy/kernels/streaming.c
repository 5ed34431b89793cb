/* Writes tiles past the caches, while the source that comes next is fetched.

   Streamed stores leave the processor slowly, and any other store queues behind them, as does a
   load that must wait for one. So each tile is one call, whose loops keep their state in
   registers. */
#include "backend/cpu/copy/streaming.h"

#include "backend/cpu/packet/packet.h"

enum {
  LEAD_BYTES = 4 << 10,
  LONGEST_LEAD_BYTES = 16 << 10,
  DENSE_LEAD_BYTES = 512, /* within a long row, which the processor mostly foresees */
};

/* What to fetch for each line that is written: the line `at` bytes past `data`. With `ahead`, `at`
   counts lines instead, and a burst is fetched whenever as many have been written. */
typedef struct {
  st_ahead *ahead;
  const char *data;
  int64_t at, step;
} lead;

ST_INLINE void keep_lead(lead *next) {
  if (!next->ahead)
    st_prefetch(next->data, next->at);
  else if (next->at % ST_BURST_LINES == 0)
    st_fetch_burst(next->ahead);
  next->at += next->step;
}

/* Less than a line. A call of memcpy would have the registers saved around it. */
ST_INLINE void write_part(char *to, const char *from, int64_t bytes) {
#pragma GCC unroll 6
  for (int64_t piece = ST_CACHE_LINE / 2; piece > 0; piece /= 2) {
    if (!(bytes & piece)) continue;
    memcpy(to, from, (size_t)piece);
    to += piece, from += piece;
  }
}

/* A line that is written in part has to be read, so those of the run that lies `later` bytes on
   are asked for now. */
ST_INLINE void write_run(char *to, const char *from, int64_t bytes, int64_t later, lead *next) {
  int64_t at = st_min((int64_t)(-(uintptr_t)to % ST_CACHE_LINE), bytes);
  if (__builtin_expect(at > 0, 0)) {
    st_prefetch(to, later);
    write_part(to, from, at);
  }
  for (; at + ST_CACHE_LINE <= bytes; at += ST_CACHE_LINE) {
    keep_lead(next);
    st_stream_line(to + at, from + at);
  }
  if (__builtin_expect(at < bytes, 0)) {
    st_prefetch(to + at, later);
    write_part(to + at, from + at, bytes - at);
  }
}

static void stream_direct(const st_delivery *tile) {
  const int64_t bytes = tile->columns * tile->to.column_step;
  const int64_t to_pitch = tile->to.row_step, from_pitch = tile->from.row_step;
  const int64_t rows_ahead = st_divide_up(LEAD_BYTES, bytes);
  const int64_t distance =
      tile->rows > 1 && bytes <= LONGEST_LEAD_BYTES ? rows_ahead * from_pitch : DENSE_LEAD_BYTES;
  for (int64_t row = 0; row < tile->rows; row++) {
    char *to = tile->to.data + row * to_pitch;
    const char *from = tile->from.data + row * from_pitch;
    st_prefetch(to, rows_ahead * to_pitch);
    st_prefetch(to, rows_ahead * to_pitch + bytes - 1);
    st_prefetch(from, distance + bytes - 1);
    write_run(to, from, bytes, 0, &(lead){NULL, from, distance, ST_CACHE_LINE});
  }
}

/* Staged rows that are to be written, with `own` bytes of the tile's among their `bytes`. */
typedef struct {
  char *to;
  const char *from;
  int64_t count, own, bytes;
  bool is_first;
} staged_rows;

ST_INLINE void write_rows(const st_delivery *tile, staged_rows rows, int64_t later, lead *next) {
  const int64_t to_pitch = tile->to.row_step, from_pitch = tile->staging.row_step;
  if (tile->is_one_run) rows.bytes = rows.own *= rows.count, rows.count = 1;
  const uintptr_t ends_late = tile->overhang ? ST_CACHE_LINE - 1 : 0;
  const uintptr_t starts_late = rows.is_first ? 0 : ends_late;
  for (; rows.count > 0; rows.count--, rows.to += to_pitch, rows.from += from_pitch) {
    int64_t end = st_min(rows.own + (int64_t)(-(uintptr_t)rows.to & ends_late), rows.bytes);
    int64_t begin = st_min((int64_t)(-(uintptr_t)rows.to & starts_late), end);
    write_run(rows.to + begin, rows.from + begin, end - begin, later, next);
  }
}

static void stream_staged(const st_delivery *tile) {
  const int64_t size = tile->to.column_step;
  st_ahead ahead = tile->ahead;
  staged_rows rows = {tile->to.data,        tile->staging.data,        tile->rows,
                      tile->columns * size, tile->read_columns * size, tile->is_first};
  write_rows(tile, rows, tile->rows * tile->to.row_step, &(lead){.ahead = &ahead, .step = 1});
  st_fetch_rest(&ahead);
}

#if ST_PACKET_BYTES
#define TEMPLATE "backend/cpu/copy/kernels/streaming_sized.h"
#include "backend/cpu/packet/each_dtype.h"
#endif

const st_streaming_kernels ST_ARCH_NAME(st_streaming) = {
    stream_direct, stream_staged, ST_BY_SIZE(stream_transposed), ST_BY_SIZE(stream_split),
    ST_BY_SIZE(stream_joined)};
