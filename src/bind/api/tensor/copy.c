/* Copies, casts, transfers between devices, and conversions to and from strings of bytes. */
#include "ops/copy/copy.h"

#include "bind/api/tensor/index.h"
#include "ops/copy/bytes.h"

static int push_converted(st_call *call, const st_tensor *source, st_dtype dtype,
                          int settings_index) {
  int out = ST_SETTINGS(call, settings_index, "out");
  const st_tensor *target = st_opt_tensor(call, out, "out");
  st_tensor spare, *result = st_push_result(call, out, &spare);
  ST_RUN(call, st_astype(call->engine, source, dtype, target, result));
  return 1;
}

static int copy(st_call *call) {
  st_peek room;
  const st_tensor *source = st_peek_self(call, &room);
  return push_converted(call, source, source->dtype, 2);
}

static int astype(st_call *call) {
  st_peek room;
  const st_tensor *source = st_peek_self(call, &room);
  return push_converted(call, source, st_check_dtype(call, 2), 3);
}

static int return_self(st_call *call) {
  lua_settop(call->L, 1);
  return 1;
}

static int contiguous(st_call *call) {
  st_peek room;
  return st_tensor_is_contiguous(st_peek_self(call, &room)) ? return_self(call) : copy(call);
}

static int to(st_call *call) {
  st_peek room;
  st_peek_self(call, &room);
  st_check_string(call, 2, "the device");
  st_device *device = st_opt_device(call, 2, NULL);
  int out = ST_SETTINGS(call, 3, "out");
  const st_tensor *target = st_opt_tensor(call, out, "out");
  const st_tensor *source = st_peek_self(call, &room);
  if (!target && device == st_tensor_device(source)) return return_self(call);
  st_tensor spare, *result = st_push_result(call, out, &spare);
  ST_RUN(call, st_transfer(call->engine, source, device, target, result));
  return 1;
}

static int assign(st_call *call) {
  st_assign_value(call, st_check_self(call), 2);
  return return_self(call);
}

static int fill(st_call *call) {
  const st_tensor *target = st_check_self(call);
  st_number value = st_check_number(call, 2, "the value");
  ST_RUN(call, st_fill(call->engine, target, value));
  return return_self(call);
}

static int64_t opt_limit(st_call *call, int index, int64_t most) {
  return lua_isnil(call->L, index) ? most : st_min(st_check_count(call, index, "the limit"), most);
}

static int tobytes(st_call *call) {
  st_peek room;
  const st_tensor *source = st_peek_self(call, &room);
  int64_t bytes = opt_limit(call, 2, st_tensor_bytes(source));
  st_check_lua_bytes(call, bytes, 1);
  if (ST_LUA_COPIES_FIRST && bytes > 0 && !st_tensor_device(source) &&
      st_tensor_is_contiguous(source)) {
    lua_pushlstring(call->L, st_tensor_data(source), (size_t)bytes);
    return 1;
  }
  luaL_Buffer buffer;
  char *data = luaL_buffinitsize(call->L, &buffer, (size_t)bytes);
  ST_RUN(call, st_to_bytes(call->engine, source, data, bytes));
  luaL_pushresultsize(&buffer, (size_t)bytes);
  return 1;
}

static int copy_to(st_call *call) {
  const st_tensor *source = st_check_self(call),
                  *target = st_check_tensor(call, 2, "the destination");
  int64_t limit = opt_limit(call, 3, st_tensor_bytes(target)), written = 0;
  ST_RUN(call, st_copy_to(call->engine, source, target, limit, &written));
  lua_pushinteger(call->L, written);
  lua_pushinteger(call->L, limit - written);
  return 2;
}

static void read_strides(st_call *call, int index, st_raw_array *array) {
  st_dense_strides(&array->shape, st_itemsize(array->dtype), array->strides);
  if (lua_isnil(call->L, index)) return;
  int count = st_check_integers(call, index, "strides", array->strides);
  if (count != array->shape.ndim)
    st_raise(call, "strides %s and shape %s must be equally many",
             st_list_text(array->strides, count).text, st_shape_text(&array->shape).text);
}

static int frombytes(st_call *call) {
  if (lua_type(call->L, 1) != LUA_TSTRING) st_raise_expected(call, 1, "the bytes", "a string");
  st_raw_array array = {.dtype = st_check_dtype(call, 2)};
  st_check_shape(call, 3, &array.shape);
  st_require(call, st_shape_check(call->engine, &array.shape, st_itemsize(array.dtype)));
  int settings = ST_SETTINGS(call, 4, "strides", "offset");
  read_strides(call, settings, &array);
  int64_t offset = st_opt_integer(call, settings + 1, "offset", 0),
          length = (int64_t)lua_rawlen(call->L, 1), low, high;
  if (!st_raw_extent(&array, &low, &high) || offset < 0 || low < -offset || high > length - offset)
    st_raise(call,
             "%s of shape %s, with strides %s from offset %" PRId64
             ", reaches outside the string's %" PRId64 " bytes",
             st_dtype_name(array.dtype), st_shape_text(&array.shape).text,
             st_list_text(array.strides, array.shape.ndim).text, offset, length);
  array.data = lua_tostring(call->L, 1) + offset;
  st_peek room;
  const st_tensor *result = st_push_new(call, array.dtype, &array.shape, NULL, &room);
  /* A string that fits this thread's cache is usually there, and would be slow to reach another. */
  enum { SHARED_FROM_BYTES = 4 << 20 };
  const int64_t bytes = st_tensor_bytes(result);
  ST_RUN(call, st_gather_raw(bytes < SHARED_FROM_BYTES ? NULL : call->engine, &array,
                             st_tensor_data(result), bytes));
  return 1;
}

const st_function st_copy_functions[] = {
    {"copy", copy, 2, ST_METHOD, 0},
    {"astype", astype, 3, ST_METHOD, 0},
    {"contiguous", contiguous, 1, ST_METHOD, 0},
    {"to", to, 3, ST_METHOD, 0},
    {"assign", assign, 2, ST_METHOD, 0},
    {"fill", fill, 2, ST_METHOD, 0},
    {"tobytes", tobytes, 2, ST_METHOD, 0},
    {"copy_to", copy_to, 3, ST_METHOD, 0},
    {"frombytes", frombytes, 4, ST_FUNCTION, 0},
    {0},
};
