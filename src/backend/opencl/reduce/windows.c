/* The host's side of reduce_windows in kernels/reduce/reduce.cl. */
#include "backend/opencl/reduce/windows.h"

#include <stdio.h>

extern const char st_kernel_text_reduce[];

enum {
  TURNS = 4,           /* A work-item makes this many neighbouring results, which share rows. */
  MOST_ROW_CODE = 128, /* The code for one row of a window has at most this many operations. */
  /* This limits a window's rows and its columns, since a longer float sum needs compensation. */
  LONGEST_WINDOW = 32,
};

static bool folds_every_result(const st_program *program) {
  for (int i = 0; i < program->result_count; i++)
    if (!st_is_folded(program, i)) return false;
  return true;
}

/* Returns how many results along the axis `kept` a work-item should make, if the rows of their
   windows lie along `reduced`. That is TURNS if neighbours share whole rows, 1 if they overlap in
   only some input, as when there are weights or a stride, and otherwise 0. */
static int turns_along(const st_indexer *indexer, int kept, int reduced, int64_t area) {
  const st_job *job = indexer->job;
  int64_t rows = st_indexer_length(indexer, reduced), columns = area / rows;
  if (rows < 2 || rows > LONGEST_WINDOW || columns > LONGEST_WINDOW ||
      columns * indexer->code_size > MOST_ROW_CODE || st_indexer_length(indexer, kept) < TURNS)
    return 0;
  bool shares_rows = true, overlaps = false;
  for (int i = job->program.result_count; i < job->loop.count; i++) {
    int64_t step = st_indexer_stride(indexer, i, kept),
            down = st_indexer_stride(indexer, i, reduced);
    shares_rows &= step == down;
    overlaps |= st_abs(step) >= st_abs(down) && st_abs(step) / rows < st_abs(down);
  }
  return shares_rows ? TURNS : overlaps;
}

bool st_place_windows(st_indexer *indexer, int64_t area) {
  st_indexer_form *form = &indexer->form;
  if (!indexer->device->gpu_shape || !folds_every_result(&indexer->job->program)) return false;
  int most = 0, turn_axis = 0, row_axis = 0;
  for (int kept = 0; kept < form->kept; kept++)
    for (int reduced = (int)form->kept; reduced < form->rank; reduced++) {
      int turns = turns_along(indexer, kept, reduced, area);
      if (turns > most) most = turns, turn_axis = kept, row_axis = reduced;
    }
  if (most == 0) return false;
  int sliding = indexer->axes[row_axis];
  indexer->axes[row_axis] = indexer->axes[form->kept];
  indexer->axes[form->kept] = sliding;
  form->inner = (int8_t)(form->kept - 1);
  st_indexer_finish(indexer); /* Each operand's step follows the inner axis. */
  form->turn_axis = (int8_t)turn_axis;
  form->turns = (int8_t)most;
  return true;
}

st_status st_windows_kernel(st_engine *engine, const st_indexer *indexer, int64_t area,
                            const st_device_kernel **kernel) {
  int64_t rows = st_indexer_length(indexer, indexer->form.kept);
  char options[64];
  snprintf(options, sizeof options, "-D WINDOW_ROWS=%d -D WINDOW_COLUMNS=%d", (int)rows,
           (int)(area / rows));
  return st_indexer_kernel(engine, indexer, st_kernel_text_reduce, options, "reduce_windows",
                           kernel);
}

st_status st_launch_windows(st_engine *engine, const st_indexer *indexer, int64_t area,
                            const st_device_kernel *kernel) {
  int64_t count = st_indexer_shares(indexer, indexer->form.kept),
          size = st_kernel_group_size(kernel, ST_GROUP_ITEMS);
  st_launch_grid grid = {
      st_divide_up(count, size), {size}, size * indexer->form.turns * area * indexer->work};
  return st_indexer_launch(engine, indexer, kernel, &grid, &ST_LONG(count), 1);
}
