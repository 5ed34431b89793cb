/* Diagonals, triangles and repeats, each as one call where Lua would make several views.
   lua/striate/library/meta.lua describes the arguments. */
#include <string.h>

#include "bind/api/tensor/view.h"
#include "bind/library/library.h"
#include "ops/copy/copy.h"

/* Reads the second argument, moved no further than just off the matrices of `shape`. */
static int64_t read_offset(st_call *call, const st_shape *shape) {
  int64_t offset = st_opt_integer(call, 2, "offset", 0);
  if (shape->ndim < 2)
    st_raise(call, "expected a matrix or a stack of them, got shape %s", st_shape_text(shape).text);
  return st_max(-shape->lengths[shape->ndim - 2], st_min(offset, shape->lengths[shape->ndim - 1]));
}

static int diagonals(st_call *call) {
  st_tensor *view = st_push_view(call);
  int64_t offset = read_offset(call, &view->shape);
  int ndim = view->shape.ndim, cut = offset > 0 ? ndim - 1 : ndim - 2, order[ST_MAX_NDIM];
  int64_t left = view->shape.lengths[cut] - st_abs(offset);
  st_view_slice(view, cut, left > 0 ? st_abs(offset) : 0, left, 1);
  for (int axis = 0; axis < ndim; axis++) order[axis] = axis < 2 ? ndim - 2 + axis : axis - 2;
  if (ndim > 2) st_view_permute(view, order);
  st_view_diagonal(view);
  return 1;
}

/* The mask is a view of one flag for each diagonal, from the bottom left corner on. */
static st_status make_triangle(st_engine *engine, st_device *device, const st_shape *shape,
                               int64_t offset, bool is_upper, st_tensor *mask) {
  int64_t rows = shape->lengths[0], count = rows + shape->lengths[1] - 1;
  int64_t below = st_max(0, st_min(rows + offset - is_upper, count));
  st_tensor flags;
  ST_TRY(st_create(engine, ST_BOOL, &(st_shape){1, {count}}, NULL, &flags));
  memset(st_tensor_data(&flags), !is_upper, (size_t)below);
  memset(st_tensor_data(&flags) + below, is_upper, (size_t)(count - below));
  st_status status = st_dense(engine, &flags, ST_BOOL, device, mask);
  st_tensor_release(&flags);
  ST_TRY(status);
  st_embedding diagonal = {*shape, {-1, 1}, rows - 1};
  return st_keep_if_ok(st_view_embed(engine, mask, 0, &diagonal), mask);
}

static int triangle(st_call *call) {
  st_peek room;
  const st_shape *shape = &st_peek_self(call, &room)->shape;
  int64_t offset = read_offset(call, shape);
  if (st_shape_size(shape) == 0) return 0;
  st_shape matrix = {2, {shape->lengths[shape->ndim - 2], shape->lengths[shape->ndim - 1]}};
  st_device *device = st_opt_device(call, 4, NULL);
  st_tensor *mask = st_push_handle(call);
  ST_RUN(call,
         make_triangle(call->engine, device, &matrix, offset, lua_toboolean(call->L, 3), mask));
  return 1;
}

static st_status repeat(st_engine *engine, const st_tensor *source, int axis, int64_t count,
                        st_tensor *result) {
  ST_TRY(st_tensor_check(engine, source));
  st_tensor spread = *source;
  ST_TRY(st_view_unsqueeze(engine, &spread, axis + 1));
  st_shape shape = spread.shape;
  shape.lengths[axis + 1] = count;
  ST_TRY(st_view_broadcast(engine, &spread, &shape));
  ST_TRY(st_astype(engine, &spread, spread.dtype, NULL, result));
  result->shape = source->shape;
  result->shape.lengths[axis] *= count;
  st_dense_strides(&result->shape, 1, result->strides);
  return ST_OK;
}

static int repeat_each(st_call *call) {
  if (lua_type(call->L, 2) != LUA_TNUMBER) return 0;
  const st_tensor *source = st_check_self(call);
  int axis = st_opt_axis(call, 3, source->shape.ndim, 1);
  int64_t count = st_check_count(call, 2, "the count");
  st_tensor *result = st_push_handle(call);
  ST_RUN(call, repeat(call->engine, source, axis, count, result));
  return 1;
}

const st_function st_library_arranging[] = {
    {"repeat_each", repeat_each, 3, ST_FUNCTION, 0},
    {"diagonals", diagonals, 2, ST_FUNCTION, 0},
    {"triangle", triangle, 4, ST_FUNCTION, 0},
    {0},
};
