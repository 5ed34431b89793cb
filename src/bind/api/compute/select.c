/* Reads and writes the elements that indices or a mask select. */
#include "bind/api/compute/select.h"

#include "bind/api/tensor/nested.h"
#include "ops/index/select.h"

st_tensor *st_check_tensor_like(st_call *call, int index, const char *what, st_device *device) {
  lua_State *L = call->L;
  if (lua_istable(L, index) || lua_type(L, index) == LUA_TNUMBER) {
    bool is_empty = lua_istable(L, index) && lua_rawlen(L, index) == 0;
    st_push_nested(call, index, is_empty ? ST_INT64 : ST_NO_DTYPE, device, false);
    lua_replace(L, index);
  }
  st_tensor *tensor = st_to_tensor(call, index);
  if (!tensor) st_raise_expected(call, index, what, "a tensor, a number or a nested table");
  return tensor;
}

/* The variants of `take` and `put`. */
enum { SLICES, ALONG_LINES };

static int read_axis(st_call *call, int index, const st_tensor *tensor) {
  return st_opt_axis(call, index, tensor->shape.ndim, call->variant == SLICES ? 1 : -1);
}

static int take(st_call *call) {
  enum { AXIS, OUT };
  int first = ST_SETTINGS(call, 3, "axis", "out");
  const st_tensor *source = st_check_self(call);
  const st_tensor *indices = st_check_tensor_like(call, 2, "the indices", st_tensor_device(source));
  const st_tensor *out = st_opt_tensor(call, first + OUT, "out");
  int axis = read_axis(call, first + AXIS, source);
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, (call->variant == SLICES ? st_take : st_take_along)(call->engine, source, indices,
                                                                   axis, out, result));
  return 1;
}

static int lookup(st_call *call) {
  int first = ST_SETTINGS(call, 3, "out");
  const st_tensor *table = st_check_self(call), *values = st_check_tensor(call, 2, "the values");
  const st_tensor *out = st_opt_tensor(call, first, "out");
  st_tensor spare, *result = st_push_result(call, first, &spare);
  ST_RUN(call, st_lookup(call->engine, table, values, out, result));
  return 1;
}

/* Reads the values to write, which are the third argument of both `put` and `t[key] = values`. */
static st_operand check_values(st_call *call, const st_tensor *target) {
  st_operand values = {0};
  if (st_to_number(call->L, 3, &values.number)) return values;
  if (lua_istable(call->L, 3)) {
    st_require(call, st_tensor_check_writable(call->engine, target));
    st_push_nested(call, 3, target->dtype, st_tensor_device(target), true);
    lua_replace(call->L, 3);
  }
  values.tensor = st_to_tensor(call, 3);
  if (!values.tensor)
    st_raise_expected(call, 3, "the values", "a tensor, a number, a boolean or a nested table");
  return values;
}

static int put(st_call *call) {
  enum { AXIS, COMBINE };
  int first = ST_SETTINGS(call, 4, "axis", "combine");
  const st_tensor *target = st_check_self(call);
  const st_tensor *indices = st_check_tensor_like(call, 2, "the indices", st_tensor_device(target));
  st_operand values = check_values(call, target);
  int axis = read_axis(call, first + AXIS, target);
  st_operation combine = st_opt_combine(call, first + COMBINE);
  ST_RUN(call, (call->variant == SLICES ? st_put : st_put_along)(call->engine, target, indices,
                                                                 axis, &values, combine));
  lua_settop(call->L, 1);
  return 1;
}

static int nonzero(st_call *call) {
  const st_tensor *source = st_check_self(call);
  st_tensor *result = st_push_handle(call);
  ST_RUN(call, st_nonzero(call->engine, source, result));
  return 1;
}

static int bincount(st_call *call) {
  enum { WEIGHTS, LENGTH, OUT };
  int first = ST_SETTINGS(call, 2, "weights", "length", "out");
  const st_tensor *indices = st_check_self(call);
  const st_tensor *weights = st_opt_tensor(call, first + WEIGHTS, "weights");
  const st_tensor *out = st_opt_tensor(call, first + OUT, "out");
  int64_t length =
      lua_isnil(call->L, first + LENGTH) ? -1 : st_check_count(call, first + LENGTH, "length");
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, st_bincount(call->engine, indices, weights, length, out, result));
  return 1;
}

static const st_tensor *check_key(st_call *call, const st_tensor *tensor) {
  const st_tensor *key = st_to_tensor(call, 2);
  if (key->dtype != ST_BOOL && tensor->shape.ndim == 0)
    st_raise(call, "shape {} has rank 0, and takes no indices");
  return key;
}

int st_read_selected(st_call *call) {
  const st_tensor *source = st_check_self(call), *key = check_key(call, source);
  st_tensor *result = st_push_handle(call);
  ST_RUN(call, key->dtype == ST_BOOL ? st_take_masked(call->engine, source, key, result)
                                     : st_take(call->engine, source, key, 0, NULL, result));
  if (result->shape.ndim == 0) st_unwrap_scalar(call, result);
  return 1;
}

int st_write_selected(st_call *call) {
  const st_tensor *target = st_check_self(call), *key = check_key(call, target);
  st_operand values = check_values(call, target);
  ST_RUN(call, key->dtype == ST_BOOL ? st_put_masked(call->engine, target, key, &values)
                                     : st_put(call->engine, target, key, 0, &values, ST_OP_NONE));
  return 0;
}

int st_read_at(st_call *call, const st_tensor *view, const st_index_key *key) {
  st_tensor *result = st_push_handle(call);
  ST_RUN(call, st_take_at(call->engine, view, key, result));
  if (result->shape.ndim == 0) st_unwrap_scalar(call, result);
  return 1;
}

void st_write_at(st_call *call, const st_tensor *view, const st_index_key *key) {
  st_operand values = check_values(call, view);
  ST_RUN(call, st_put_at(call->engine, view, key, &values));
}

const st_function st_select_functions[] = {
    {"take", take, 3, ST_BOTH, SLICES},    {"take_along_axis", take, 3, ST_BOTH, ALONG_LINES},
    {"put", put, 4, ST_BOTH, SLICES},      {"put_along_axis", put, 4, ST_BOTH, ALONG_LINES},
    {"lookup", lookup, 3, ST_BOTH, 0},     {"nonzero", nonzero, 1, ST_BOTH, 0},
    {"bincount", bincount, 2, ST_BOTH, 0}, {0},
};
