/* Copies rectangles between any two layouts: by runs, by channel shuffles or by block transposes.
 */
#include "cpu/kernels.h"
#include "cpu/packet/packet.h"

/* Fewer columns than this go down the rows instead. */
enum { NARROW = 8 };

static st_grid turned(st_grid grid) {
  return (st_grid){grid.data, grid.column_step, grid.row_step};
}

#define TEMPLATE "cpu/kernels/move_sized.h"
#include "cpu/kernels/each_dtype.h"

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

static void move(st_grid to, st_grid from, int64_t rows, int64_t columns, int64_t size) {
  if (rows > 1 && (columns == 1 || (to.column_step != size && to.row_step == size))) {
    int64_t old_rows = rows;
    rows = columns, columns = old_rows;
    to = turned(to), from = turned(from);
  }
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
