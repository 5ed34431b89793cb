/* The constructors, such as st.zeros, st.full_like and st.range. */
#include "bind/runtime/arguments.h"
#include "ops/copy/copy.h"
#include "ops/create/sequence.h"

typedef enum { EMPTY, ZEROS, ONES, FULL } fill_kind;

/* For FULL, the second argument is the value and the third is the settings. For the other variants,
   the settings are the second argument. */
static int make_filled(st_call *call, const st_shape *shape, st_dtype dtype, st_device *device) {
  enum { DTYPE, DEVICE, PITCHED };
  st_number value = call->variant == FULL ? st_check_number(call, 2, "the value")
                                          : st_boolean(call->variant == ONES);
  int settings = call->variant == FULL ? 3 : 2;
  /* A bare dtype is the only setting, and can stay where it is. */
  const int type = lua_type(call->L, settings);
  const bool has_others = type != LUA_TSTRING && type != LUA_TNIL;
  if (has_others) settings = ST_SETTINGS(call, settings, "dtype", "device", "pitched");
  if (dtype == ST_NO_DTYPE)
    dtype = call->variant == FULL ? st_inferred_dtype(call, value.kind) : ST_FLOAT64;
  dtype = st_opt_dtype(call, settings + DTYPE, dtype);
  if (has_others) device = st_opt_device(call, settings + DEVICE, device);
  const bool is_zero = call->variant == EMPTY || call->variant == ZEROS;
  st_element element = {0};
  if (!is_zero) st_require(call, st_element_convert(call->engine, dtype, &element, value));
  st_peek room;
  st_tensor *pitched = has_others && st_opt_boolean(call, settings + PITCHED, "pitched", false)
                           ? st_push_handle(call)
                           : NULL;
  if (pitched) ST_RUN(call, st_create_pitched(call->engine, dtype, shape, device, pitched));
  const st_tensor *result = pitched ? pitched : st_push_new(call, dtype, shape, device, &room);
  if (call->variant == EMPTY && !call->engine->policy.zero_fill) return 1;
  if (is_zero && !pitched && !device)
    ST_RUN(call, st_clear(call->engine, result));
  else
    ST_RUN(call, st_fill(call->engine, result, st_element_load(dtype, &element)));
  return 1;
}

static int filled(st_call *call) {
  st_shape shape;
  st_check_shape(call, 1, &shape);
  return make_filled(call, &shape, ST_NO_DTYPE, NULL);
}

static int filled_like(st_call *call) {
  st_peek room;
  const st_tensor *prototype = st_peek_self(call, &room);
  return make_filled(call, &prototype->shape, prototype->dtype, st_tensor_device(prototype));
}

typedef struct {
  st_dtype dtype;
  st_device *device;
} dtype_and_device;

static dtype_and_device read_dtype_and_device(st_call *call, int index, st_dtype otherwise) {
  int settings = ST_SETTINGS(call, index, "dtype", "device");
  st_dtype dtype = st_opt_dtype(call, settings, otherwise);
  return (dtype_and_device){dtype, st_opt_device(call, settings + 1, NULL)};
}

static st_number check_bound(st_call *call, int index, const char *what) {
  st_check_real(call, index, what);
  st_number bound;
  st_to_weak_number(call->L, index, &bound);
  return bound;
}

static int range(st_call *call) {
  lua_State *L = call->L;
  if (lua_isnil(L, 4) && (lua_istable(L, 3) || lua_type(L, 3) == LUA_TSTRING)) lua_insert(L, 3);
  st_number first = check_bound(call, 1, "first"), last = check_bound(call, 2, "last");
  st_number step = lua_isnil(L, 3) ? st_integer(1) : check_bound(call, 3, "step");
  dtype_and_device settings = read_dtype_and_device(call, 4, ST_NO_DTYPE);
  st_tensor *result = st_push_handle(call);
  ST_RUN(call, st_range(call->engine, first, last, step, settings.dtype, settings.device, result));
  return 1;
}

static int linspace(st_call *call) {
  double first = st_check_real(call, 1, "first"), last = st_check_real(call, 2, "last");
  int64_t count = st_check_count(call, 3, "the count");
  dtype_and_device settings = read_dtype_and_device(call, 4, ST_FLOAT64);
  st_tensor *result = st_push_handle(call);
  ST_RUN(call,
         st_linspace(call->engine, first, last, count, settings.dtype, settings.device, result));
  return 1;
}

const st_function st_constructor_functions[] = {
    {"empty", filled, 2, ST_FUNCTION, EMPTY},
    {"zeros", filled, 2, ST_FUNCTION, ZEROS},
    {"ones", filled, 2, ST_FUNCTION, ONES},
    {"full", filled, 3, ST_FUNCTION, FULL},
    {"empty_like", filled_like, 2, ST_BOTH, EMPTY},
    {"zeros_like", filled_like, 2, ST_BOTH, ZEROS},
    {"ones_like", filled_like, 2, ST_BOTH, ONES},
    {"full_like", filled_like, 3, ST_BOTH, FULL},
    {"range", range, 4, ST_FUNCTION, 0},
    {"linspace", linspace, 4, ST_FUNCTION, 0},
    {0},
};
