#include "backend/cpu/math/gather.h"

/* The positions are unsigned, because the one after a row's last may overflow. */
static void write_positions(st_grid to, st_patch patch, int64_t size) {
  const uint64_t step = (uint64_t)(patch.column_step / size);
  for (int64_t row = 0; row < patch.rows; row++) {
    uint64_t wide = (uint64_t)((patch.offset + row * patch.row_step) / size);
    uint32_t narrow = (uint32_t)wide;
    void *data = to.data + row * to.row_step;
    if (size == sizeof narrow) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < patch.columns; i++, narrow += (uint32_t)step)
        ((uint32_t *)data)[i] = narrow;
    } else {
#pragma GCC unroll 4
      for (int64_t i = 0; i < patch.columns; i++, wide += step) ((uint64_t *)data)[i] = wide;
    }
  }
}

/* Copies evenly spaced blocks, each from the top left corner of what is left. A block leaves one
   part beside it and one below. The smaller goes first while the larger waits, so the area at least
   halves with each part that waits. */
static void gather_chained(const st_move_kernels *moves, st_grid to, const st_loop_operand *operand,
                           st_patch patch) {
  const int64_t size = operand->itemsize;
  const int64_t start = patch.offset / size, down = patch.row_step / size,
                across = patch.column_step / size;
  struct part {
    int64_t row, column, rows, columns;
  } waiting[64], rest = {0, 0, patch.rows, patch.columns};
  for (int count = 0;;) {
    st_block found = {start + rest.row * down + rest.column * across,
                      down,
                      across,
                      rest.rows,
                      rest.columns,
                      NULL};
    st_chain_follow_block(operand->chain, &found);
    char *target = to.data + rest.row * to.row_step + rest.column * to.column_step;
    char *source =
        found.fill ? (char *)found.fill->bytes : operand->storage->data + found.start * size;
    const int64_t unit = found.fill ? 0 : size;
    moves->move((st_grid){target, to.row_step, to.column_step},
                (st_grid){source, found.row_step * unit, found.column_step * unit}, found.rows,
                found.columns, size);
    const struct part beside = {rest.row, rest.column + found.columns, found.rows,
                                rest.columns - found.columns};
    const struct part below = {rest.row + found.rows, rest.column, rest.rows - found.rows,
                               rest.columns};
    if (beside.columns > 0 && below.rows > 0) {
      const bool is_below_smaller = below.rows * below.columns < beside.rows * beside.columns;
      waiting[count++] = is_below_smaller ? beside : below;
      rest = is_below_smaller ? below : beside;
    } else if (beside.columns > 0 || below.rows > 0) {
      rest = beside.columns > 0 ? beside : below;
    } else if (count > 0) {
      rest = waiting[--count];
    } else {
      return;
    }
  }
}

void st_gather(const st_move_kernels *moves, st_grid to, const st_loop_operand *operand,
               st_patch patch) {
  const int64_t size = operand->itemsize;
  if (!operand->storage)
    write_positions(to, patch, size);
  else if (operand->chain)
    gather_chained(moves, to, operand, patch);
  else
    moves->move(to, st_patch_grid(operand, patch), patch.rows, patch.columns, size);
}
