/* A tensor's properties, such as its shape and dtype, and t:free. */
#include "bind/runtime/arguments.h"
#include "bind/runtime/printable.h"

typedef enum {
  SHAPE,
  STRIDES,
  NDIM,
  DTYPE,
  ITEMSIZE,
  NBYTES,
  DEVICE,
  IS_CONTIGUOUS,
  IS_WRITABLE,
  PITCH
} property;

static int64_t pitch_of(const st_tensor *tensor) {
  int ndim = tensor->shape.ndim;
  return ndim < 2 ? st_tensor_bytes(tensor)
                  : tensor->strides[ndim - 2] * st_itemsize(tensor->dtype);
}

static void push_list(st_call *call, const int64_t *values, int count) {
  st_push_integers(call->L, values, count);
  if (!st_is_in_body(call)) st_make_printable(call);
}

static int get_property(st_call *call) {
  lua_State *L = call->L;
  st_peek room;
  const st_tensor *tensor = st_peek_self(call, &room);
  if (tensor->chain && (call->variant == STRIDES || call->variant == PITCH)) {
    lua_pushnil(L);
    return 1;
  }
  switch ((property)call->variant) {
  case SHAPE: push_list(call, tensor->shape.lengths, tensor->shape.ndim); break;
  case STRIDES: push_list(call, tensor->strides, tensor->shape.ndim); break;
  case NDIM: lua_pushinteger(L, tensor->shape.ndim); break;
  case DTYPE: lua_pushstring(L, st_dtype_name(tensor->dtype)); break;
  case ITEMSIZE: lua_pushinteger(L, st_itemsize(tensor->dtype)); break;
  case NBYTES: lua_pushinteger(L, st_tensor_bytes(tensor)); break;
  case DEVICE: lua_pushstring(L, st_device_name(st_tensor_device(tensor))); break;
  case IS_CONTIGUOUS: lua_pushboolean(L, st_tensor_is_contiguous(tensor)); break;
  case IS_WRITABLE: lua_pushboolean(L, !st_tensor_write_obstacle(tensor)); break;
  case PITCH: lua_pushinteger(L, pitch_of(tensor)); break;
  }
  return 1;
}

static int size(st_call *call) {
  st_peek room;
  const st_shape *shape = &st_peek_self(call, &room)->shape;
  lua_pushinteger(call->L, lua_isnil(call->L, 2)
                               ? st_shape_size(shape)
                               : shape->lengths[st_check_axis(call, 2, shape->ndim)]);
  return 1;
}

static int first_length(st_call *call) {
  st_peek room;
  const st_shape *shape = &st_peek_self(call, &room)->shape;
  if (shape->ndim == 0) st_raise(call, "a tensor of rank 0 has no length");
  lua_pushinteger(call->L, shape->lengths[0]);
  return 1;
}

static int copy_plan(st_call *call) {
  st_peek room;
  int strided_axis;
  int64_t run = st_tensor_dense_run(st_peek_self(call, &room), &strided_axis);
  lua_createtable(call->L, 0, 2);
  lua_pushinteger(call->L, run);
  lua_setfield(call->L, -2, "packet_size");
  if (strided_axis < 0) return 1;
  lua_pushinteger(call->L, strided_axis + 1);
  lua_setfield(call->L, -2, "first_strided_dim");
  return 1;
}

static int is_tensor(st_call *call) {
  lua_pushboolean(call->L, st_is_tensor(call, 1));
  return 1;
}

static int shares_storage(st_call *call) {
  const st_tensor *a = st_check_self(call), *b = st_check_tensor(call, 2, "the second argument");
  lua_pushboolean(call->L, a->storage == b->storage);
  return 1;
}

static int free_handle(st_call *call) {
  if (!st_is_tensor(call, 1)) st_check_self(call);
  st_free_tensor(call, 1);
  return 0;
}

const st_function st_accessor_functions[] = {
    {"shape", get_property, 1, ST_METHOD, SHAPE},
    {"strides", get_property, 1, ST_METHOD, STRIDES},
    {"ndim", get_property, 1, ST_METHOD, NDIM},
    {"dtype", get_property, 1, ST_METHOD, DTYPE},
    {"itemsize", get_property, 1, ST_METHOD, ITEMSIZE},
    {"nbytes", get_property, 1, ST_METHOD, NBYTES},
    {"device", get_property, 1, ST_METHOD, DEVICE},
    {"is_contiguous", get_property, 1, ST_METHOD, IS_CONTIGUOUS},
    {"is_writable", get_property, 1, ST_METHOD, IS_WRITABLE},
    {"pitch", get_property, 1, ST_METHOD, PITCH},
    {"size", size, 2, ST_METHOD, 0},
    {"__len", first_length, 2, ST_METAMETHOD, 0},
    {"copy_plan", copy_plan, 1, ST_METHOD, 0},
    {"is_tensor", is_tensor, 1, ST_FUNCTION, 0},
    {"shares_storage", shares_storage, 2, ST_BOTH, 0},
    {"free", free_handle, 1, ST_METHOD, 0},
    {"__close", free_handle, 2, ST_METAMETHOD, 0},
    {0},
};
