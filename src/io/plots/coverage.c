#include "io/plots/coverage.h"

#include <string.h>

#include "core/engine.h"
#include "core/memory.h"

/* Places have this many bits of fraction. */
enum { FRACTION = 16 };

static bool is_on_grid(const double *point, int64_t columns, int64_t rows) {
  return point[0] >= 0 && point[0] < (double)columns && point[1] >= 0 && point[1] < (double)rows;
}

/* Covers the cells from one point up to the next, and returns whether any was bare. */
static bool cover(char *cells, int64_t columns, const double *from, const double *to) {
  int64_t x = (int64_t)(from[0] * (1 << FRACTION)), y = (int64_t)(from[1] * (1 << FRACTION));
  int64_t across = (int64_t)(to[0] * (1 << FRACTION)) - x;
  int64_t down = (int64_t)(to[1] * (1 << FRACTION)) - y;
  int64_t steps = (st_max(st_abs(across), st_abs(down)) >> FRACTION) + 1;
  across /= steps, down /= steps;
  bool is_new = false;
  for (int64_t i = 0; i <= steps; i++, x += across, y += down) {
    char *cell = cells + (y >> FRACTION) * columns + (x >> FRACTION);
    if (*cell) continue;
    *cell = 1;
    is_new = true;
  }
  return is_new;
}

st_status st_find_new_segments(st_engine *engine, const st_tensor *points, int64_t columns,
                               int64_t rows, const st_tensor *is_new) {
  enum { SEGMENTS_PER_POLL = 1024 };
  st_buffer cells;
  ST_TRY(st_buffer_allocate(engine, columns * rows, &cells));
  memset(cells.data, 0, (size_t)(columns * rows));
  const double *point = (const double *)st_tensor_data(points);
  bool *flags = (bool *)st_tensor_data(is_new);
  st_status status = ST_OK;
  for (int64_t i = 0; i < points->shape.lengths[0] && status == ST_OK; i++, point += 2) {
    flags[i] = i > 0 && is_on_grid(point - 2, columns, rows) && is_on_grid(point, columns, rows) &&
               cover(cells.data, columns, point - 2, point);
    if (i % SEGMENTS_PER_POLL == 0) status = st_poll(engine);
  }
  st_buffer_free(&cells);
  return status;
}
