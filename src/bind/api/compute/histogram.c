/* st.histogram and st.equalize. */
#include "ops/histogram/histogram.h"

#include "bind/runtime/arguments.h"

enum { DEFAULT_BINS = 10 };

static double range_end(st_call *call, int index, int place, const char *what) {
  lua_rawgeti(call->L, index, place);
  double end = st_check_real(call, lua_gettop(call->L), what);
  lua_pop(call->L, 1);
  return end;
}

static void read_range(st_call *call, int index, st_histogram_settings *settings) {
  settings->has_range = !lua_isnil(call->L, index);
  if (!settings->has_range) return;
  int64_t length = st_check_list(call, index, "the range");
  if (length != 2) st_raise(call, "the range must be {low, high}, got %" PRId64 " entries", length);
  settings->low = range_end(call, index, 1, "the low end of the range");
  settings->high = range_end(call, index, 2, "the high end of the range");
}

static int histogram(st_call *call) {
  enum { BINS, RANGE, WEIGHTS };
  int first = ST_SETTINGS(call, 2, "bins", "range", "weights");
  const st_tensor *values = st_check_self(call);
  st_histogram_settings settings = {.edges = st_to_tensor(call, first + BINS)};
  if (!settings.edges && !lua_isnil(call->L, first + BINS) &&
      lua_type(call->L, first + BINS) != LUA_TNUMBER)
    st_raise_expected(call, first + BINS, "bins", "a count or a tensor of edges");
  if (!settings.edges) settings.bins = st_opt_integer(call, first + BINS, "bins", DEFAULT_BINS);
  read_range(call, first + RANGE, &settings);
  settings.weights = st_opt_tensor(call, first + WEIGHTS, "weights");
  st_tensor *counts = st_push_handle(call), *edges = st_push_handle(call);
  ST_RUN(call, st_histogram(call->engine, values, &settings, counts, edges));
  return 2;
}

static int equalize(st_call *call) {
  int first = ST_SETTINGS(call, 2, "out");
  const st_tensor *image = st_check_self(call), *out = st_opt_tensor(call, first, "out");
  st_tensor spare, *result = st_push_result(call, first, &spare);
  ST_RUN(call, st_equalize(call->engine, image, out, result));
  return 1;
}

const st_function st_histogram_functions[] = {
    {"histogram", histogram, 2, ST_BOTH, 0},
    {"equalize", equalize, 2, ST_BOTH, 0},
    {0},
};
