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

/* Returns the part of a block that starts at a row and a column, and has that many rows. */
static st_block part_of(st_block block, int64_t row, int64_t column, int64_t rows) {
  block.start += row * block.row_step + column * block.column_step;
  block.rows = rows;
  block.columns -= column;
  return block;
}

/* Copies the evenly spaced block at the top left corner, which leaves one part beside it and one
   below. Only the smaller of them is left to a recursive call, so the recursion stays shallow. */
static void gather_chained(const st_move_kernels *moves, st_grid to, const st_loop_operand *operand,
                           st_block rest) {
  const int64_t size = operand->itemsize;
  for (;;) {
    st_block found = st_chain_follow_block(operand->chain, rest);
    st_grid from = found.fill ? (st_grid){(char *)found.fill->bytes, 0, 0}
                              : (st_grid){operand->storage->data + found.start * size,
                                          found.row_step * size, found.column_step * size};
    moves->move(to, from, found.rows, found.columns, size);
    if (found.rows == rest.rows && found.columns == rest.columns) return;
    st_block parts[] = {part_of(rest, 0, found.columns, found.rows),
                        part_of(rest, found.rows, 0, rest.rows - found.rows)};
    int64_t offsets[] = {found.columns * to.column_step, found.rows * to.row_step};
    int smaller = parts[1].rows * parts[1].columns < parts[0].rows * parts[0].columns;
    if (parts[smaller].rows > 0 && parts[smaller].columns > 0)
      gather_chained(moves, (st_grid){to.data + offsets[smaller], to.row_step, to.column_step},
                     operand, parts[smaller]);
    to.data += offsets[!smaller];
    rest = parts[!smaller];
  }
}

void st_gather(const st_move_kernels *moves, st_grid to, const st_loop_operand *operand,
               st_patch patch) {
  const int64_t size = operand->itemsize;
  if (!operand->storage)
    write_positions(to, patch, size);
  else if (operand->chain)
    gather_chained(moves, to, operand,
                   (st_block){patch.offset / size, patch.row_step / size, patch.column_step / size,
                              patch.rows, patch.columns, NULL});
  else
    moves->move(to, st_patch_grid(operand, patch), patch.rows, patch.columns, size);
}
