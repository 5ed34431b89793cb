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

/* From `half` to twice as many bytes, as two moves that may overlap; 0 for any length. */
ST_INLINE void move_each(st_grid to, st_grid from, int64_t rows, int64_t columns, int64_t size,
                         int64_t half) {
  for (int64_t row = 0; row < rows; row++) {
    char *target = to.data + row * to.row_step;
    const char *source = from.data + row * from.row_step;
    for (int64_t column = 0; column < columns; column++) {
      int64_t at = column * to.column_step, from_at = column * from.column_step;
      memcpy(target + at, source + from_at, (size_t)(half ? half : size));
      if (half) memcpy(target + at + size - half, source + from_at + size - half, (size_t)half);
    }
  }
}

/* For 3 bytes or more. */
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
/* Packs pixels of `channels` elements that a shuffle of 16 bytes can rearrange, as in BGR to RGB or
   RGBA to RGB. Packets overlap, so the last few pixels are left. Returns how many it has done. */
static int64_t pack_pixels(st_grid to, st_grid from, int64_t count, int64_t channels,
                           int64_t size) {
  enum { HALF = 16, LEAST_PIXELS = 64 };
  const int64_t reach = (channels - 1) * from.column_step, lowest = st_min(reach, 0);
  const int64_t pixel = channels * size, widest = st_max(pixel, from.row_step);
  if (count < LEAST_PIXELS || to.row_step != pixel || (channels > 1 && to.column_step != size) ||
      widest > HALF / 2 || st_abs(reach) + size > from.row_step)
    return 0;
  const int64_t per_half = HALF / widest;
  char places[2 * HALF] = {0};
  for (int64_t byte = 0, at = 0; at < per_half; at++)
    for (int64_t channel = 0; channel < channels; channel++)
      for (int64_t part = 0; part < size; part++, byte++)
        places[byte] = places[HALF + byte] =
            (char)(at * from.row_step + channel * from.column_step - lowest + part);
  const st_raw picks = (st_raw)load_uint8(places);
  int64_t done = 0;
  for (; done + per_half + HALF < count; done += 2 * per_half) {
    st_raw pixels =
        st_load_halves(from.data + lowest + done * from.row_step, per_half * from.row_step);
    st_store_halves(to.data + done * pixel, per_half * pixel, st_pick_bytes(pixels, picks));
  }
  return done;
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
    int64_t done = pack_pixels(to, from, rows, columns, size);
    to.data += done * to.row_step, from.data += done * from.row_step, rows -= done;
  } else if (rows == 1 && (size & (size - 1)) != 0 && from.column_step != size) {
    int64_t done = pack_pixels(turned(to), turned(from), columns, 1, size);
    to.data += done * to.column_step, from.data += done * from.column_step, columns -= done;
  }
#endif
  /* Dense rows are the elements of a single row. */
  if (to.column_step == size && from.column_step == size)
    move_elements(turned(to), turned(from), 1, rows, columns * size);
  else
    move_elements(to, from, rows, columns, size);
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

const st_move_kernels ST_ARCH_NAME(st_moves) = {move, swap, fence};
