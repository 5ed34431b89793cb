#include "backend/cpu/math/gather.h"

static void write_positions(st_grid to, st_patch patch, int64_t size) {
  int64_t step = patch.column_step / size;
  for (int64_t row = 0; row < patch.rows; row++) {
    int64_t first = (patch.offset + row * patch.row_step) / size;
    void *data = to.data + row * to.row_step;
    if (size == sizeof(int32_t))
      for (int32_t i = 0; i < (int32_t)patch.columns; i++)
        ((int32_t *)data)[i] = (int32_t)first + i * (int32_t)step;
    else
      for (int64_t i = 0; i < patch.columns; i++) ((int64_t *)data)[i] = first + i * step;
  }
}

static void gather_line(const st_move_kernels *moves, char *to, int64_t to_step,
                        const st_loop_operand *operand, st_run line) {
  int64_t size = operand->itemsize;
  for (int64_t done = 0; done < line.count;) {
    st_run rest = {
        .start = line.start + done * line.step, .step = line.step, .count = line.count - done};
    st_run run = st_chain_follow(operand->chain, rest);
    st_grid from = run.fill
                       ? (st_grid){(char *)run.fill->bytes, 0, 0}
                       : (st_grid){operand->storage->data + run.start * size, 0, run.step * size};
    moves->move((st_grid){to + done * to_step, 0, to_step}, from, 1, run.count, size);
    done += run.count;
  }
}

/* Each run must be followed down the chain, so short rows are read column by column. */
static void gather_chained(const st_move_kernels *moves, st_grid to, const st_loop_operand *operand,
                           st_patch patch) {
  int64_t size = operand->itemsize, start = patch.offset / size;
  int64_t row_step = patch.row_step / size, column_step = patch.column_step / size;
  if (patch.columns < ST_SHORT_ROW && patch.rows > patch.columns)
    for (int64_t column = 0; column < patch.columns; column++)
      gather_line(moves, to.data + column * to.column_step, to.row_step, operand,
                  (st_run){start + column * column_step, row_step, patch.rows, NULL});
  else
    for (int64_t row = 0; row < patch.rows; row++)
      gather_line(moves, to.data + row * to.row_step, to.column_step, operand,
                  (st_run){start + row * row_step, column_step, patch.columns, NULL});
}

void st_gather(const st_move_kernels *moves, st_grid to, const st_loop_operand *operand,
               st_patch patch) {
  if (!operand->storage)
    write_positions(to, patch, operand->itemsize);
  else if (operand->chain)
    gather_chained(moves, to, operand, patch);
  else
    moves->move(to, st_patch_grid(operand, patch), patch.rows, patch.columns, operand->itemsize);
}
