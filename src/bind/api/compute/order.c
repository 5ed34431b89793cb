/* Sorting, searching, distinct values and quantiles. */
#include "ops/sort/order.h"

#include "bind/api/compute/select.h"
#include "bind/api/tensor/nested.h"
#include "bind/library/library.h"
#include "ops/index/indices.h"

enum { VALUES, POSITIONS };
enum { MEDIAN, QUANTILE };

static int sort(st_call *call) {
  enum { AXIS, DESCENDING, OUT };
  int first = ST_SETTINGS(call, 2, "axis", "descending", "out");
  const st_tensor *source = st_check_self(call);
  st_sort_settings settings = {.axis = st_opt_axis(call, first + AXIS, source->shape.ndim, -1)};
  settings.descending = st_opt_boolean(call, first + DESCENDING, "descending", false);
  settings.out = st_opt_tensor(call, first + OUT, "out");
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call,
         (call->variant == VALUES ? st_sort : st_argsort)(call->engine, source, &settings, result));
  return 1;
}

static int topk(st_call *call) {
  int first = ST_SETTINGS(call, 3, "axis");
  const st_tensor *source = st_check_self(call);
  int64_t k = st_check_integer(call, 2, "k");
  int axis = st_opt_axis(call, first, source->shape.ndim, -1);
  st_tensor *values = st_push_handle(call);
  st_tensor *indices = st_push_handle(call);
  ST_RUN(call, st_topk(call->engine, source, k, axis, values, indices));
  return 2;
}

/* Replaces the number that is the second argument by a tensor. As in a comparison, the number takes
   the sorted tensor's dtype if that dtype can hold it. */
static void number_to_tensor(st_call *call, st_dtype dtype, st_device *device, st_number number) {
  bool fits = number.kind <= st_dtype_kind(dtype) && st_number_fits(number, dtype);
  st_push_nested(call, 2, fits ? dtype : ST_NO_DTYPE, device, false);
  lua_replace(call->L, 2);
}

static int searchsorted(st_call *call) {
  enum { SIDE, OUT };
  static const char *const sides[] = {"left", "right", NULL};
  int first = ST_SETTINGS(call, 3, "side", "out");
  const st_tensor *sorted = st_check_self(call);
  st_device *device = st_tensor_device(sorted);
  const st_tensor *out = st_opt_tensor(call, first + OUT, "out");
  st_number number;
  bool is_number = st_to_number(call->L, 2, &number);
  if (is_number) number_to_tensor(call, sorted->dtype, device, number);
  const st_tensor *values = st_check_tensor_like(call, 2, "the values", device);
  bool is_right =
      !lua_isnil(call->L, first + SIDE) && st_check_choice(call, first + SIDE, "side", sides);
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, st_searchsorted(call->engine, sorted, values, is_right, out, result));
  if (is_number && !out) st_unwrap_scalar(call, result);
  return 1;
}

static int unique(st_call *call) {
  int axis = ST_SETTINGS(call, 2, "axis");
  const st_tensor *source = st_check_self(call);
  if (!lua_isnil(call->L, axis)) {
    lua_pushvalue(call->L, 1);
    lua_pushvalue(call->L, axis);
    return st_call_library(call, "unique_slices", 2);
  }
  st_tensor *results[3];
  for (int i = 0; i < ST_COUNT_OF(results); i++) results[i] = st_push_handle(call);
  ST_RUN(call, st_unique(call->engine, source, results[0], results[1], results[2]));
  return ST_COUNT_OF(results);
}

/* Reads the argument q. A number or a table becomes a CPU tensor, so that its values can be checked
   without waiting for a device. */
static const st_tensor *check_fractions(st_call *call, const st_tensor *source) {
  bool is_tensor = st_is_tensor(call, 2);
  const st_tensor *fractions = st_check_tensor_like(call, 2, "q", NULL);
  if (is_tensor) st_require(call, st_check_pair(call->engine, source, fractions));
  return fractions;
}

static int quantile(st_call *call) {
  enum { AXIS, KEEPDIMS, DTYPE, SKIPNAN, OUT };
  bool has_fractions = call->variant == QUANTILE;
  int first = ST_SETTINGS(call, 2 + has_fractions, "axis", "keepdims", "dtype", "skipnan", "out");
  const st_tensor *source = st_check_self(call);
  const st_tensor *fractions = has_fractions ? check_fractions(call, source) : NULL;
  st_quantile_settings settings = {.axes = st_opt_axes(call, first + AXIS)};
  settings.keepdims = st_opt_boolean(call, first + KEEPDIMS, "keepdims", false);
  settings.skipnan = st_opt_boolean(call, first + SKIPNAN, "skipnan", false);
  settings.dtype = st_opt_dtype(call, first + DTYPE, ST_NO_DTYPE);
  settings.out = st_opt_tensor(call, first + OUT, "out");
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, st_quantile(call->engine, source, fractions, &settings, result));
  if (!settings.axes.is_given && !settings.keepdims && !settings.out && result->shape.ndim == 0)
    st_unwrap_scalar(call, result);
  return 1;
}

const st_function st_order_functions[] = {
    {"sort", sort, 2, ST_BOTH, VALUES},
    {"argsort", sort, 2, ST_BOTH, POSITIONS},
    {"topk", topk, 3, ST_BOTH, 0},
    {"searchsorted", searchsorted, 3, ST_BOTH, 0},
    {"unique", unique, 2, ST_BOTH, 0},
    {"median", quantile, 2, ST_BOTH, MEDIAN},
    {"quantile", quantile, 3, ST_BOTH, QUANTILE},
    {0},
};
