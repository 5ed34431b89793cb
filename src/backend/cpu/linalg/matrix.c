#include "backend/cpu/linalg/matrix.h"

#include <string.h>

ST_INLINE void copy_in_tiles(st_matrix to, st_matrix from, int64_t rows, int64_t columns,
                             int64_t size) {
  enum { TILE = 16 };
  for (int64_t left = 0; left < columns; left += TILE)
    for (int64_t row = 0; row < rows; row++)
      for (int64_t column = left; column < st_min(left + TILE, columns); column++)
        memcpy(to.data + st_place_in(to, row, column) * size,
               from.data + st_place_in(from, row, column) * size, (size_t)size);
}

static st_matrix transposed(st_matrix matrix) {
  return (st_matrix){matrix.data, matrix.column_step, matrix.row_step};
}

void st_copy_matrix(st_dtype dtype, st_matrix to, st_matrix from, int64_t rows, int64_t columns) {
  int64_t size = st_itemsize(dtype);
  if (to.data == from.data) return;
  if (to.column_step != 1 && to.row_step == 1)
    st_copy_matrix(dtype, transposed(to), transposed(from), columns, rows);
  else if (to.column_step == 1 && from.column_step == 1 && columns > 4)
    for (int64_t row = 0; row < rows; row++)
      memcpy(to.data + row * to.row_step * size, from.data + row * from.row_step * size,
             (size_t)(columns * size));
  else if (size == sizeof(float))
    copy_in_tiles(to, from, rows, columns, sizeof(float));
  else if (size == sizeof(double))
    copy_in_tiles(to, from, rows, columns, sizeof(double));
  else
    copy_in_tiles(to, from, rows, columns, sizeof(st_complex128));
}

void st_clear_triangle(st_dtype dtype, char *data, int64_t pitch, int64_t rows, int64_t columns,
                       bool is_above) {
  int64_t size = st_itemsize(dtype);
  for (int64_t row = 0; row < rows; row++) {
    int64_t first = is_above ? row + 1 : 0, end = is_above ? columns : st_min(row, columns);
    if (first < end) memset(data + (row * pitch + first) * size, 0, (size_t)((end - first) * size));
  }
}

/* Sums the magnitudes of floats, each times `weight`. Separate sums let the compiler use packets.
 */
#define DEFINE_SUM(name, real, magnitude)                                            \
  static double name(const real *values, int64_t rows, int64_t pitch, int64_t count, \
                     real weight) {                                                  \
    enum { LANES = 64 / sizeof *values };                                            \
    real sums[LANES] = {0};                                                          \
    double total = 0;                                                                \
    for (; rows > 0; rows--, values += pitch) {                                      \
      int64_t done = 0;                                                              \
      for (; done + LANES <= count; done += LANES)                                   \
        for (int lane = 0; lane < LANES; lane++)                                     \
          sums[lane] += magnitude(values[done + lane]) * weight;                     \
      for (; done < count; done++) total += magnitude(values[done]) * weight;        \
    }                                                                                \
    for (int lane = 0; lane < LANES; lane++) total += sums[lane];                    \
    return total;                                                                    \
  }

DEFINE_SUM(sum_singles, float, fabsf)
DEFINE_SUM(sum_doubles, double, fabs)

static double sum_sizes(st_dtype dtype, const void *data, int64_t rows, int64_t pitch,
                        int64_t count, float weight) {
  const int64_t parts = st_is_complex(dtype) ? 2 : 1;
  return st_part_dtype(dtype) == ST_FLOAT64
             ? sum_doubles(data, rows, parts * pitch, parts * count, weight)
             : sum_singles(data, rows, parts * pitch, parts * count, weight);
}

/* Zero times an infinity is NaN. */
bool st_are_rows_finite(st_dtype dtype, const void *data, int64_t rows, int64_t pitch,
                        int64_t count) {
  return sum_sizes(dtype, data, rows, pitch, count, 0) == 0;
}

double st_total_size(st_dtype dtype, const void *data, int64_t count) {
  return sum_sizes(dtype, data, 1, 0, count, 1);
}

double st_row_norm(st_dtype dtype, const char *data, int64_t order) {
  double norm = 0;
  for (int64_t row = 0; row < order; row++) {
    double sum = st_total_size(dtype, data + row * order * st_itemsize(dtype), order);
    if (!isfinite(sum)) return INFINITY;
    if (sum > norm) norm = sum;
  }
  return norm;
}
