/* The functions of st.signal that are written in C. The others are in lua/striate/library/deferred.
 */
#include "ops/signal/signal.h"

#include <math.h>

#include "bind/api/tensor/nested.h"

/* Takes a tensor, or makes one of a number or a nested table, on the device of `signal`. */
static const st_tensor *check_coefficients(st_call *call, int index, const char *what,
                                           const st_tensor *signal) {
  lua_State *L = call->L;
  if (lua_istable(L, index) || lua_type(L, index) == LUA_TNUMBER) {
    st_require(call, st_tensor_check(call->engine, signal));
    st_push_nested(call, index, ST_FLOAT64, st_tensor_device(signal), false);
    lua_replace(L, index);
  }
  if (!st_is_tensor(call, index)) st_raise_expected(call, index, what, "a tensor or a table");
  return st_to_tensor(call, index);
}

/* The variant is the number of arguments that hold coefficients. */
static int filter(st_call *call) {
  enum { STATE, AXIS, OUT };
  int signal_index = call->variant + 1;
  int first = ST_SETTINGS(call, signal_index + 1, "state", "axis", "out");
  const st_tensor *signal = st_check_tensor(call, signal_index, "the signal");
  st_iir_request request = {.signal = signal};
  if (call->variant == 1) {
    request.sections = check_coefficients(call, 1, "the sections", signal);
  } else {
    request.numerator = check_coefficients(call, 1, "b", signal);
    request.denominator = check_coefficients(call, 2, "a", signal);
  }
  request.axis = st_opt_axis(call, first + AXIS, signal->shape.ndim, -1);
  request.state = st_opt_tensor(call, first + STATE, "state");
  request.out = st_opt_tensor(call, first + OUT, "out");
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, st_iir_filter(call->engine, &request, result));
  return 1;
}

/* Reads a least value, or {least, greatest}. */
static st_interval opt_interval(st_call *call, int index, const char *what) {
  lua_State *L = call->L;
  st_interval interval = {-INFINITY, INFINITY};
  if (lua_istable(L, index) && st_check_list(call, index, what) == 2) {
    lua_rawgeti(L, index, 1);
    lua_rawgeti(L, index, 2);
    interval = (st_interval){st_check_real(call, -2, what), st_check_real(call, -1, what)};
    lua_pop(L, 2);
  } else if (!lua_isnil(L, index)) {
    interval.low = lua_type(L, index) == LUA_TNUMBER ? lua_tonumber(L, index) : NAN;
  }
  if (!(interval.low <= interval.high))
    st_raise_expected(call, index, what, "a number or {least, greatest}");
  return interval;
}

static int find_peaks(st_call *call) {
  enum { HEIGHT, DISTANCE, PROMINENCE };
  int first = ST_SETTINGS(call, 2, "height", "distance", "prominence");
  double distance = st_opt_real(call, first + DISTANCE, "distance", 1);
  if (!(distance >= 1)) st_raise_expected(call, first + DISTANCE, "distance", "1 or more");
  st_peaks_job tests = {.height = opt_interval(call, first + HEIGHT, "height"),
                        .distance = (int64_t)fmin(ceil(distance), 0x1p62),
                        .tests_prominence = !lua_isnil(call->L, first + PROMINENCE),
                        .prominence = opt_interval(call, first + PROMINENCE, "prominence")};
  const st_tensor *signal = st_check_tensor(call, 1, "the signal");
  st_tensor *result = st_push_handle(call);
  ST_RUN(call, st_find_peaks(call->engine, signal, tests, result));
  return 1;
}

const st_function st_signal_group[] = {
    {"sosfilt", filter, 3, ST_FUNCTION, 1},
    {"lfilter", filter, 4, ST_FUNCTION, 2},
    {"find_peaks", find_peaks, 2, ST_FUNCTION, 0},
    {0},
};
