/* Copies rectangles between any two layouts: by runs, by channel shuffles or by block transposes.
 */
#include "backend/cpu/packet/packet.h"
#include "backend/cpu/runtime/kernels.h"

/* Fewer columns than this go down the rows instead. */
enum { NARROW = 8 };

static st_grid turned(st_grid grid) {
  return (st_grid){grid.data, grid.column_step, grid.row_step};
}

#define TEMPLATE "backend/cpu/copy/kernels/move_sized.h"
#include "backend/cpu/packet/each_dtype.h"

#if ST_PACKET_BYTES
ST_INLINE void move_line(char *to, const char *from) {
  packet_uint8 packets[ST_CACHE_LINE / ST_PACKET_BYTES];
  for (int64_t i = 0; i < ST_CACHE_LINE / ST_PACKET_BYTES; i++)
    packets[i] = load_uint8(from + i * ST_PACKET_BYTES);
  for (int64_t i = 0; i < ST_CACHE_LINE / ST_PACKET_BYTES; i++)
    store_uint8(to + i * ST_PACKET_BYTES, packets[i]);
}
#endif

/* Moves a run of more than a line. The C library's memcpy would use the processor's string
   instruction, which on AMD's is ten times slower where the target lies a few bytes past the source
   in its page, as it does after a small shift. */
ST_INLINE void move_run(char *to, const char *from, int64_t bytes) {
#if ST_PACKET_BYTES
  move_line(to, from);
  int64_t at = ST_CACHE_LINE - (int64_t)((uintptr_t)to % ST_CACHE_LINE);
#pragma GCC unroll 2
  for (; at < bytes - ST_CACHE_LINE; at += ST_CACHE_LINE) move_line(to + at, from + at);
  move_line(to + bytes - ST_CACHE_LINE, from + bytes - ST_CACHE_LINE);
#else
  memcpy(to, from, (size_t)bytes);
#endif
}

/* Moves each element as two pieces of `half` bytes, which may overlap, or if `half` is 0 as a run.
 */
ST_INLINE void move_each(st_grid to, st_grid from, int64_t rows, int64_t columns, int64_t size,
                         int64_t half) {
  /* Between the ends of a dense row, one piece of twice that size will do. The bytes that it writes
     past the element are written again with the next, and those that it reads are no further on
     than a neighbour's. */
  const bool may_overrun = half && to.column_step == size && st_abs(from.column_step) >= size;
  for (int64_t row = 0; row < rows; row++) {
    char *target = to.data + row * to.row_step;
    const char *source = from.data + row * from.row_step;
    for (int64_t column = 0; column < columns; column++) {
      if (may_overrun && column > 0) {
#pragma GCC unroll 4
        for (; column < columns - 1; column++)
          memcpy(target + column * size, source + column * from.column_step, (size_t)(2 * half));
      }
      int64_t at = column * to.column_step, from_at = column * from.column_step;
      if (half) {
        memcpy(target + at, source + from_at, (size_t)half);
        memcpy(target + at + size - half, source + from_at + size - half, (size_t)half);
      } else {
        move_run(target + at, source + from_at, size);
      }
    }
  }
}

/* Moves elements of 3 bytes or more. */
static void move_odd_sized(st_grid to, st_grid from, int64_t rows, int64_t columns, int64_t size) {
  if (size <= 4)
    move_each(to, from, rows, columns, size, 2);
  else if (size <= 8)
    move_each(to, from, rows, columns, size, 4);
  else if (size <= 16)
    move_each(to, from, rows, columns, size, 8);
  else if (size <= 32)
    move_each(to, from, rows, columns, size, 16);
  else if (size <= 64)
    move_each(to, from, rows, columns, size, 32);
  else
    move_each(to, from, rows, columns, size, 0);
}

static void move_elements(st_grid to, st_grid from, int64_t rows, int64_t columns, int64_t size) {
  switch (size) {
  case 1: move_uint8(to, from, rows, columns); break;
  case 2: move_uint16(to, from, rows, columns); break;
  case 4: move_uint32(to, from, rows, columns); break;
  case 8: move_uint64(to, from, rows, columns); break;
  default: move_odd_sized(to, from, rows, columns, size); break;
  }
}

#if ST_HAS_BYTE_PICKS
/* Packs pixels of `channels` elements that a shuffle of 16 bytes can rearrange, as in BGR to RGB,
   RGBA to RGB or a mirrored row. In the grids, a row is a pixel. The same is done for each of
   `lines` pairs of grids, which lie `to_pitch` and `from_pitch` bytes apart. A packet reaches past
   its own pixels, so the last few of each line are left. Returns how many of each line it has done.
 */
static int64_t pack_pixels(st_grid to, st_grid from, int64_t count, int64_t channels, int64_t size,
                           int64_t lines, int64_t to_pitch, int64_t from_pitch) {
  enum { HALF = 16, LEAST_PIXELS = 64 };
  const int64_t reach = (channels - 1) * from.column_step, spacing = st_abs(from.row_step);
  const int64_t pixel = channels * size, widest = st_max(st_max(pixel, spacing), 1);
  if (count < LEAST_PIXELS || to.row_step != pixel || (channels > 1 && to.column_step != size) ||
      widest > (channels > 1 ? HALF : HALF / 2) || st_abs(reach) + size > spacing)
    return 0;
  /* The 16 bytes start with their first pixel, or end with it if the pixels run backward. */
  const int64_t lowest = from.row_step > 0 ? st_min(reach, 0) : st_max(reach, 0) + size - HALF;
  const int64_t per_half = HALF / widest, steps = (count - HALF) / (2 * per_half);
  char places[HALF] = {0};
  for (int64_t byte = 0, at = 0; at < per_half; at++)
    for (int64_t channel = 0; channel < channels; channel++)
      for (int64_t part = 0; part < size; part++)
        places[byte++] = (char)(at * from.row_step + channel * from.column_step - lowest + part);
  const st_raw picks = st_load_halves(places, 0);
  const int64_t to_half = per_half * pixel, from_half = per_half * from.row_step;
  for (int64_t line = 0; line < lines; line++) {
    char *target = to.data + line * to_pitch;
    const char *source = from.data + line * from_pitch + lowest;
#pragma GCC unroll 2
    for (int64_t step = 0; step < steps; step++, target += 2 * to_half, source += 2 * from_half)
      st_store_halves(target, to_half, st_pick_bytes(st_load_halves(source, from_half), picks));
  }
  return steps * 2 * per_half;
}
#endif

static void move(st_grid to, st_grid from, int64_t rows, int64_t columns, int64_t size) {
  if (rows > 1 && (columns == 1 || (to.column_step != size && to.row_step == size))) {
    int64_t old_rows = rows;
    rows = columns, columns = old_rows;
    to = turned(to), from = turned(from);
  }
#if ST_HAS_BYTE_PICKS
  /* A pixel is a short row, or an element of an odd size. */
  if (columns <= ST_MOST_CHANNELS) {
    int64_t done = pack_pixels(to, from, rows, columns, size, 1, 0, 0);
    to.data += done * to.row_step, from.data += done * from.row_step, rows -= done;
  } else if ((size & (size - 1)) != 0 && from.column_step != size) {
    int64_t done =
        pack_pixels(turned(to), turned(from), columns, 1, size, rows, to.row_step, from.row_step);
    to.data += done * to.column_step, from.data += done * from.column_step, columns -= done;
  }
#endif
  /* Dense rows are the elements of a single row. */
  if (to.column_step == size && from.column_step == size)
    move_elements(turned(to), turned(from), 1, rows, columns * size);
  else
    move_elements(to, from, rows, columns, size);
}

static void join(char *to, const char *const *planes, int64_t channels, int64_t count,
                 int64_t size) {
  switch (size) {
  case 1: join_uint8(to, planes, channels, count); break;
  case 2: join_uint16(to, planes, channels, count); break;
  case 4: join_uint32(to, planes, channels, count); break;
  default: join_uint64(to, planes, channels, count); break;
  }
}

static bool swap(char *upper, char *lower, int64_t pitch, int64_t rows, int64_t columns,
                 int64_t size) {
#if ST_PACKET_BYTES
  switch (size) {
  case 1: return swap_uint8(upper, lower, pitch, rows, columns);
  case 2: return swap_uint16(upper, lower, pitch, rows, columns);
  case 4: return swap_uint32(upper, lower, pitch, rows, columns);
  case 8: return swap_uint64(upper, lower, pitch, rows, columns);
  default: break;
  }
#else
  (void)upper, (void)lower, (void)pitch, (void)rows, (void)columns, (void)size;
#endif
  return false;
}

static void fence(void) {
  st_stream_fence();
}

const st_move_kernels ST_ARCH_NAME(st_moves) = {move, join, swap, fence};
