/* Reads a rectangle of any operand: strided, chained, or made of its own positions. */
#ifndef ST_CPU_MATH_GATHER_H
#define ST_CPU_MATH_GATHER_H

#include "backend/cpu/runtime/kernels.h"
#include "core/tiling.h"

/* A patch is a rectangle of an operand. Its offset and steps are in bytes. */
typedef struct {
  int64_t offset, row_step, column_step;
  int64_t rows, columns;
} st_patch;

static inline st_patch st_patch_of(const st_tiling *tiling, const st_tile *tile,
                                   const st_loop_operand *operand) {
  return (st_patch){st_tile_offset(tiling, tile, operand), st_row_stride(tiling, operand),
                    st_column_stride(tiling, operand), tile->rows, tile->columns};
}

/* Returns the patch of a tiling that has only one tile. */
static inline st_patch st_whole_patch(const st_tiling *tiling, const st_loop_operand *operand) {
  return (st_patch){operand->offset, st_row_stride(tiling, operand),
                    st_column_stride(tiling, operand), st_tiling_height(tiling),
                    st_tiling_row_length(tiling)};
}

static inline st_grid st_patch_grid(const st_loop_operand *operand, st_patch patch) {
  return (st_grid){operand->storage->data + patch.offset, patch.row_step, patch.column_step};
}

void st_gather(const st_move_kernels *moves, st_grid to, const st_loop_operand *operand,
               st_patch patch);

#endif
