#include "ops/copy/inplace.h"

#include "ops/copy/inplace_transpose.h"

static st_status check_matrix(st_engine *engine, const st_tensor *tensor) {
  ST_TRY(st_tensor_check_writable(engine, tensor));
  if (st_tensor_is_contiguous(tensor)) return ST_OK;
  return st_refuse(engine, "the tensor must be contiguous, got shape %s with strides %s",
                   st_shape_text(&tensor->shape).text,
                   st_list_text(tensor->strides, tensor->shape.ndim).text);
}

static st_status check_size(st_engine *engine, const st_tensor *tensor, int64_t rows,
                            int64_t columns) {
  int64_t size;
  if (!__builtin_mul_overflow(rows, columns, &size) && size == st_tensor_size(tensor)) return ST_OK;
  return st_refuse(engine,
                   "a tensor of %" PRId64 " elements is not a %" PRId64 " x %" PRId64 " matrix",
                   st_tensor_size(tensor), rows, columns);
}

/* Halves the length of `axis`, and doubles the other. */
static st_status trade_halves(st_engine *engine, st_shape *shape, int axis) {
  int64_t *halved = &shape->lengths[axis], *doubled = &shape->lengths[1 - axis];
  if (*halved % 2 != 0)
    return st_refuse(engine, "n%d must be even, got %" PRId64, axis + 1, *halved);
  if (*doubled > INT64_MAX / 2)
    return st_refuse(engine, "n%d is too large to double, got %" PRId64, 2 - axis, *doubled);
  *halved /= 2;
  *doubled *= 2;
  return ST_OK;
}

/* Each permutation is the transpose of a matrix whose cells are rows, or halves of rows. */
static st_status move_elements(st_engine *engine, st_rearrangement rearrangement,
                               const st_tensor *tensor, int64_t rows, int64_t columns) {
  switch (rearrangement) {
  case ST_TO_HALF_WIDTH: return st_transpose_cells(engine, tensor, rows, 2, columns / 2);
  case ST_TO_DOUBLE_WIDTH: return st_transpose_cells(engine, tensor, 2, rows / 2, columns);
  default: return st_transpose_cells(engine, tensor, rows, columns, 1);
  }
}

st_status st_rearrange(st_engine *engine, st_rearrangement rearrangement, const st_tensor *tensor,
                       int64_t rows, int64_t columns, st_tensor *result) {
  ST_TRY(check_matrix(engine, tensor));
  ST_TRY(check_size(engine, tensor, rows, columns));
  st_shape shape = {2, {rows, columns}};
  if (rearrangement == ST_TRANSPOSE)
    shape = (st_shape){2, {columns, rows}};
  else
    ST_TRY(trade_halves(engine, &shape, rearrangement == ST_TO_HALF_WIDTH ? 1 : 0));
  ST_TRY(st_shape_check(engine, &shape, st_itemsize(tensor->dtype)));
  if (st_tensor_size(tensor) > 0)
    ST_TRY(move_elements(engine, rearrangement, tensor, rows, columns));
  st_tensor_share(result, tensor);
  result->shape = shape;
  st_dense_strides(&shape, 1, result->strides);
  return ST_OK;
}

st_status st_transpose_square(st_engine *engine, const st_tensor *tensor, int64_t side,
                              int64_t pitch) {
  ST_TRY(check_matrix(engine, tensor));
  if (side > pitch)
    return st_refuse(engine, "n1 must not exceed n2, got %" PRId64 " and %" PRId64, side, pitch);
  if (side == 0) return ST_OK;
  int64_t size = st_tensor_size(tensor);
  if (side > size || side - 1 > (size - side) / pitch)
    return st_refuse(engine,
                     "a tensor of %" PRId64 " elements does not hold a %" PRId64 " x %" PRId64
                     " block with rows %" PRId64 " apart",
                     size, side, side, pitch);
  return side == 1 ? ST_OK : st_transpose_squares(engine, tensor, side, pitch, 1, 0);
}
