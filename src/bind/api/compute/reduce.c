/* Reductions and running totals. */
#include "bind/api/compute/math.h"
#include "bind/runtime/results.h"
#include "ops/math/compare.h"
#include "ops/reduce/scan.h"

int st_read_reduce_settings(st_call *call, st_reduce_settings *settings) {
  enum { AXIS, KEEPDIMS, DTYPE, SKIPNAN, OUT, COMBINE, DDOF };
  bool has_ddof = call->variant == ST_VAR || call->variant == ST_STD;
  int first = ST_SETTINGS(call, 2, "axis", "keepdims", "dtype", "skipnan", "out", "combine",
                          has_ddof ? "ddof" : NULL);
  settings->axes = st_opt_axes(call, first + AXIS);
  settings->keepdims = st_opt_boolean(call, first + KEEPDIMS, "keepdims", false);
  settings->dtype = st_opt_dtype(call, first + DTYPE, ST_NO_DTYPE);
  settings->skipnan = st_opt_boolean(call, first + SKIPNAN, "skipnan", false);
  settings->out = st_opt_tensor(call, first + OUT, "out");
  settings->combine = st_opt_combine(call, first + COMBINE);
  if (has_ddof) settings->ddof = st_opt_real(call, first + DDOF, "ddof", 0);
  if (!(settings->ddof >= 0)) st_raise_expected(call, first + DDOF, "ddof", "0 or more");
  return first + OUT;
}

static int reduce(st_call *call) {
  st_reduction reduction = (st_reduction)call->variant;
  st_reduce_settings settings = {.dtype = ST_NO_DTYPE};
  int out = lua_isnil(call->L, 2) ? 2 : st_read_reduce_settings(call, &settings);
  st_peek room;
  const st_tensor *source = st_peek_self(call, &room);
  if (!settings.axes.is_given && !settings.keepdims && !settings.out) {
    st_number value;
    ST_RUN(call, st_reduce_to_value(call->engine, reduction, source, &settings, &value));
    /* Sums and products of unsigned integers are uint64. */
    st_dtype dtype = settings.dtype == ST_NO_DTYPE ? source->dtype : settings.dtype;
    st_push_element(call->L, !ST_LUA_HAS_INTEGERS && st_is_unsigned(dtype) ? ST_UINT64 : dtype,
                    value);
    /* The value makes no garbage, so this lets finalizers run in a loop that only reduces. */
    call->engine->debt += ST_CACHE_LINE;
  } else if (st_reduction_fuses(reduction)) {
    st_reduction_call self;
    st_push_evaluation(call, st_begin_reduction(&self, reduction, source, &settings));
    if (settings.out) lua_pushvalue(call->L, out);
  } else {
    st_tensor spare, *result = st_push_result(call, out, &spare);
    ST_RUN(call, st_reduce(call->engine, reduction, source, &settings, result));
  }
  return 1;
}

static int scan(st_call *call) {
  enum { AXIS, DTYPE, OUT };
  int first = ST_SETTINGS(call, 2, "axis", "dtype", "out");
  const st_tensor *source = st_check_self(call), *out = st_opt_tensor(call, first + OUT, "out");
  int axis = st_opt_axis(call, first + AXIS, source->shape.ndim, 1);
  st_dtype dtype = st_opt_dtype(call, first + DTYPE, ST_NO_DTYPE);
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call,
         st_scan(call->engine, (st_operation)call->variant, source, axis, dtype, out, result));
  return 1;
}

static int equal(st_call *call) {
  st_peek rooms[2];
  st_operand operands[] = {st_check_operand(call, 1, &rooms[0]),
                           st_check_operand(call, 2, &rooms[1])};
  bool answer = false;
  ST_RUN(call, st_equal(call->engine, operands, &answer));
  lua_pushboolean(call->L, answer);
  return 1;
}

#define FUNCTION_OF(constant, name) {#name, reduce, 2, ST_BOTH, constant},

const st_function st_reduce_functions[] = {
    {"cumsum", scan, 2, ST_BOTH, ST_OP_ADD},
    {"cumprod", scan, 2, ST_BOTH, ST_OP_MUL},
    {"cummin", scan, 2, ST_BOTH, ST_OP_MINIMUM},
    {"cummax", scan, 2, ST_BOTH, ST_OP_MAXIMUM},
    {"equal", equal, 2, ST_BOTH, 0},
    ST_REDUCTIONS(FUNCTION_OF){0},
};
