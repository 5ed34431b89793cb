/* Transposes any matrix in place, in two passes that both move long runs.

   A tall matrix is cut into panels of whole rows. The first pass transposes each panel, which turns
   each of its columns into a dense segment. The second transposes the matrix of those segments.

   Rows that fill no panel wait in scratch. The first pass leaves a gap for them after each future
   row, so it writes a little further on than it reads, and goes from the last panel to the first.

   A wide matrix undoes the same steps, in the opposite order.

   If the sides have a large common divisor, the matrix is a grid of squares instead. The first pass
   transposes each where it lies, with no scratch, and the second moves their rows as segments. */
#include "ops/copy/inplace_transpose.h"

#include "core/view.h"
#include "ops/copy/copy.h"

enum {
  LONG_CELL_BYTES = 256,        /* cells from this size on make good segments as they are */
  SEGMENT_BYTES = 1024,         /* what the second pass needs to run near the speed of a copy */
  SQUARE_ROW_BYTES = 512,       /* less will do where squares save the way through scratch */
  MOST_SEGMENT_BYTES = 8 << 10, /* more gains nothing */
  WAVE_BYTES = 256 << 10,       /* for each thread, to stay in its cache */
  MOST_WAVE_BYTES = 4 << 20,    /* in all, since larger copies bypass the caches */
};

/* Lengths are in cells, and describe the matrix in its tall form. */
typedef struct {
  st_engine *engine;
  const st_tensor *matrix;
  st_tensor scratch;
  int64_t cell, cell_bytes;
  int64_t height, width;
  bool is_tall;                           /* before the move */
  bool has_square_panels;                 /* which need no scratch */
  int64_t panel_rows, panels, spare_rows; /* height = panels * panel_rows + spare_rows */
  int64_t wave_panels;                    /* how many go through scratch together; 0 if none do */
  bool has_moved;
} transposition;

/* Gives the height at which a panel's columns are long enough to move fast, and number fewer than
   2^31 in all. */
static int64_t ideal_panel_rows(const transposition *job) {
  int64_t bytes = st_clamp(WAVE_BYTES / job->width, SEGMENT_BYTES, MOST_SEGMENT_BYTES);
  bytes = st_clamp(MOST_WAVE_BYTES / job->width, ST_CACHE_LINE, bytes);
  int64_t rows = job->cell_bytes < LONG_CELL_BYTES ? bytes / job->cell_bytes : 1;
  return st_max(rows, st_divide_up(job->height * job->width, INT32_MAX / 2));
}

/* Gives a round number of rows, which fits in `room` rows together with those that it leaves
   over. */
static int64_t fitting_panel_rows(const transposition *job, int64_t room) {
  int64_t rows = st_clamp(room, 1, ideal_panel_rows(job)), unit = 1;
  while (unit < ST_CACHE_LINE && unit * 8 <= rows) unit *= 2;
  rows -= rows % unit;
  while (rows > 1 && rows + job->height % rows > room) rows -= unit;
  return rows;
}

static void plan_panels(transposition *job) {
  int64_t row_bytes = job->width * job->cell_bytes;
  int64_t room = st_scratch_allowance(job->height * row_bytes) / row_bytes;
  job->has_square_panels = job->cell == 1 && job->height % job->width == 0 &&
                           row_bytes >= SQUARE_ROW_BYTES && job->height <= INT32_MAX;
  job->panel_rows = job->has_square_panels ? job->width
                    : room >= job->height  ? job->height
                                           : fitting_panel_rows(job, room);
  job->panels = job->height / job->panel_rows;
  job->spare_rows = job->height % job->panel_rows;
  if (job->has_square_panels || job->panel_rows == 1) return;
  int64_t rows = room - job->spare_rows;
  if (st_tensor_backend(job->matrix)->stages_in_cache)
    rows = st_min(rows, st_min(job->engine->threads * WAVE_BYTES, MOST_WAVE_BYTES) / row_bytes);
  job->wave_panels = st_clamp(rows / job->panel_rows, 1, job->panels);
}

static st_segments segments_of(const transposition *job) {
  return (st_segments){.storage = job->matrix->storage,
                       .offset = job->matrix->offset * st_itemsize(job->matrix->dtype),
                       .segment_bytes = job->panel_rows * job->cell_bytes,
                       .rows = job->is_tall ? job->panels : job->width,
                       .layers = 1,
                       .columns = job->is_tall ? job->width : job->panels,
                       .slots_per_run = job->panels,
                       .gap = job->spare_rows * job->cell_bytes,
                       .saved = job->scratch.storage};
}

/* Scratch holds a wave of panels and then the spare rows in the first pass, and the saved cuts in
   the second. */
static st_status allocate_scratch(transposition *job) {
  st_segments segments = segments_of(job);
  int64_t first_pass = (job->wave_panels * job->panel_rows + job->spare_rows) * job->width;
  int64_t second_pass = job->panels > 1 ? st_cut_count(&segments) * job->panel_rows : 0;
  st_shape shape = {1, {st_max(st_max(first_pass, second_pass) * job->cell, 1)}};
  return st_create(job->engine, job->matrix->dtype, &shape, st_tensor_device(job->matrix),
                   &job->scratch);
}

/* Gives a view of `count` consecutive matrices of cells, with their rows `pitch` apart. */
static st_tensor cells_of(const transposition *job, const st_tensor *base, int64_t first,
                          int64_t count, int64_t rows, int64_t columns, int64_t pitch) {
  int64_t cell = job->cell;
  return (st_tensor){.storage = base->storage,
                     .dtype = base->dtype,
                     .offset = base->offset + first * cell,
                     .shape = {4, {count, rows, columns, cell}},
                     .strides = {rows * pitch * cell, pitch * cell, cell, 1}};
}

/* Copies a part of the matrix to scratch if `is_read`, and otherwise back. */
static st_status exchange(transposition *job, st_tensor part, st_tensor staged, bool is_read) {
  if (is_read) return st_copy_elements(job->engine, &staged, &part);
  job->has_moved = true;
  return st_copy_elements(job->engine, &part, &staged);
}

/* Exchanges `count` panels of the tall form with their transposes, at `staged_at` in scratch. */
static st_status exchange_tall(transposition *job, int64_t first_row, int64_t count, int64_t rows,
                               int64_t staged_at) {
  int64_t width = job->width;
  st_tensor part = cells_of(job, job->matrix, first_row * width, count, rows, width, width);
  st_view_swap(&part, 1, 2);
  st_tensor staged = cells_of(job, &job->scratch, staged_at, count, width, rows, rows);
  return exchange(job, part, staged, job->is_tall);
}

/* Exchanges a rectangle of the wide form with the same rectangle in scratch. */
static st_status exchange_wide(transposition *job, int64_t first, int64_t rows, int64_t columns,
                               int64_t staged_at) {
  st_tensor part = cells_of(job, job->matrix, first, 1, rows, columns, job->height);
  st_tensor staged = cells_of(job, &job->scratch, staged_at, 1, rows, columns, columns);
  return exchange(job, part, staged, !job->is_tall);
}

/* Exchanges a wave's slots, which may begin and end in the middle of a row, and skip the gaps. */
static st_status exchange_slots(transposition *job, int64_t first_panel, int64_t count) {
  int64_t panel = job->panel_rows * job->width, first = first_panel * panel, cells = count * panel;
  if (job->spare_rows == 0) return exchange_wide(job, first, 1, cells, 0);
  st_device *device = st_tensor_device(job->matrix);
  if (st_backend_of(device)->exchange_slots && job->panels > 1) {
    st_segments segments = segments_of(job);
    st_note_traffic(job->engine, device, 2 * cells * job->cell_bytes);
    job->has_moved |= job->is_tall;
    return st_backend_of(device)->exchange_slots(job->engine, &segments, first_panel * job->width,
                                                 count * job->width, !job->is_tall);
  }
  int64_t run = job->panels * job->panel_rows;
  for (int64_t done = 0; done < cells;) {
    int64_t row = (first + done) / run, column = (first + done) % run;
    int64_t columns = st_min(run - column, cells - done);
    int64_t rows = columns == run ? (cells - done) / run : 1;
    ST_TRY(exchange_wide(job, row * job->height + column, rows, columns, done));
    done += rows * columns;
  }
  return ST_OK;
}

static st_status exchange_wave(transposition *job, int64_t wave, bool in_tall_form) {
  int64_t first = wave * job->wave_panels, count = st_min(job->wave_panels, job->panels - first);
  return in_tall_form ? exchange_tall(job, first * job->panel_rows, count, job->panel_rows, 0)
                      : exchange_slots(job, first, count);
}

static st_status exchange_spare_rows(transposition *job, bool in_tall_form) {
  if (job->spare_rows == 0) return ST_OK;
  int64_t first = job->height - job->spare_rows;
  int64_t staged_at = job->wave_panels * job->panel_rows * job->width;
  return in_tall_form ? exchange_tall(job, first, 1, job->spare_rows, staged_at)
                      : exchange_wide(job, first, job->width, job->spare_rows, staged_at);
}

static st_status transpose_panels(transposition *job) {
  if (job->wave_panels == 0) return ST_OK;
  int64_t waves = st_divide_up(job->panels, job->wave_panels);
  ST_TRY(exchange_spare_rows(job, job->is_tall));
  for (int64_t turn = 0; turn < waves; turn++) {
    int64_t wave = job->is_tall ? waves - 1 - turn : turn;
    if (turn > 0) ST_TRY(st_poll(job->engine));
    ST_TRY(exchange_wave(job, wave, job->is_tall));
    ST_TRY(exchange_wave(job, wave, !job->is_tall));
  }
  return exchange_spare_rows(job, !job->is_tall);
}

static st_status transpose_square_panels(transposition *job) {
  int64_t side = job->width;
  ST_TRY(st_transpose_squares(job->engine, job->matrix, side, job->is_tall ? side : job->height,
                              job->panels, job->is_tall ? side * side : side));
  job->has_moved = true;
  return ST_OK;
}

static st_status transpose_segments(transposition *job) {
  if (job->panels == 1) return ST_OK;
  st_device *device = st_tensor_device(job->matrix);
  st_segments segments = segments_of(job);
  st_note_traffic(job->engine, device, 2 * st_tensor_bytes(job->matrix));
  ST_TRY(ST_PRIMITIVE(job->engine, device, transpose_segments, &segments));
  job->has_moved = true;
  return ST_OK;
}

static st_status run_passes(transposition *job) {
  if (job->has_square_panels) ST_TRY(transpose_square_panels(job));
  if (job->is_tall) ST_TRY(transpose_panels(job));
  ST_TRY(transpose_segments(job));
  return job->is_tall ? ST_OK : transpose_panels(job);
}

/* Gives the side of the squares in a grid, or 0 unless their rows make better segments than the
   columns of the panels that fit in scratch. */
static int64_t grid_side(const transposition *job) {
  int64_t side = st_gcd(job->height, job->width), bytes = side * job->cell_bytes;
  bool can_move = st_tensor_backend(job->matrix)->transposes_layers && job->cell == 1 &&
                  side < job->width && job->height / side * job->width <= INT32_MAX;
  bool pays = job->panel_rows * job->cell_bytes < SQUARE_ROW_BYTES &&
              side >= job->panel_rows * 3 / 2 && bytes >= ST_CACHE_LINE;
  return can_move && pays && job->panels > 1 ? side : 0;
}

static st_status transpose_grid(transposition *job, int64_t rows, int64_t columns, int64_t side) {
  st_device *device = st_tensor_device(job->matrix);
  st_segments segments = {.storage = job->matrix->storage,
                          .offset = job->matrix->offset * job->cell_bytes,
                          .segment_bytes = side * job->cell_bytes,
                          .rows = rows / side,
                          .layers = side,
                          .columns = columns / side,
                          .slots_per_run = rows / side};
  st_shape shape = {1, {st_max(st_cut_count(&segments) * side, 1)}};
  ST_TRY(st_create(job->engine, job->matrix->dtype, &shape, device, &job->scratch));
  segments.saved = job->scratch.storage;
  /* Each call takes a line of squares along the longer side. */
  st_tensor line = *job->matrix;
  for (int64_t done = 0; done < job->width; done += side) {
    ST_TRY(st_transpose_squares(job->engine, &line, side, columns, job->height / side,
                                job->is_tall ? side * columns : side));
    job->has_moved = true;
    line.offset += job->is_tall ? side : side * columns;
    ST_TRY(st_poll(job->engine));
  }
  st_note_traffic(job->engine, device, 2 * st_tensor_bytes(job->matrix));
  return ST_PRIMITIVE(job->engine, device, transpose_segments, &segments);
}

st_status st_transpose_cells(st_engine *engine, const st_tensor *matrix, int64_t rows,
                             int64_t columns, int64_t cell) {
  if (rows == 1 || columns == 1) return ST_OK;
  if (rows == columns && cell == 1) return st_transpose_squares(engine, matrix, rows, rows, 1, 0);
  transposition job = {.engine = engine,
                       .matrix = matrix,
                       .cell = cell,
                       .cell_bytes = cell * st_itemsize(matrix->dtype),
                       .height = st_max(rows, columns),
                       .width = st_min(rows, columns),
                       .is_tall = rows >= columns};
  plan_panels(&job);
  int64_t side = grid_side(&job);
  if (!side) ST_TRY(allocate_scratch(&job));
  st_status status = side ? transpose_grid(&job, rows, columns, side) : run_passes(&job);
  st_tensor_release(&job.scratch);
  /* A driver can run short at any launch, and by then the call must not be repeated. */
  return st_step_status(status, job.has_moved);
}

st_status st_transpose_squares(st_engine *engine, const st_tensor *matrix, int64_t side,
                               int64_t pitch, int64_t count, int64_t step) {
  st_device *device = st_tensor_device(matrix);
  int64_t size = st_itemsize(matrix->dtype);
  st_squares squares = {.storage = matrix->storage,
                        .offset = matrix->offset * size,
                        .itemsize = size,
                        .side = side,
                        .pitch = pitch * size,
                        .count = count,
                        .step = step * size};
  st_note_traffic(engine, device, 2 * count * side * side * size);
  return ST_PRIMITIVE(engine, device, transpose_squares, &squares);
}
