/* Says how each function is traced. One that is not listed here is refused, unless it is written in
   Lua: its body is then traced like the script's own code. */
#include <string.h>

#include "bind/api/compute/complex.h"
#include "bind/api/compute/math.h"
#include "bind/api/tensor/view.h"
#include "bind/fuse/record.h"
#include "bind/library/library.h"
#include "ops/common/device.h"

extern const st_function st_fft_group[], st_inplace_group[], st_linalg_group[];
extern const st_function st_plot_group[];

static int run_as_it_is(st_call *call, const st_function *function) {
  return function->run(call);
}

/* A shortcut of the library gives nothing, and its caller goes on with steps that can be fused. */
static int decline(st_call *call, const st_function *function) {
  (void)call, (void)function;
  return 0;
}

static int read_shape(st_call *call, const st_function *function) {
  call->state->tracer->uses_shapes = true;
  return function->run(call);
}

static int read_device(st_call *call, const st_function *function) {
  st_tracer *tracer = call->state->tracer;
  tracer->uses_shapes = true;
  if (strcmp(function->name, "device") == 0)
    lua_pushstring(call->L, st_device_name(tracer->device));
  else
    lua_pushboolean(call->L, st_device_has_float64(tracer->device));
  return 1;
}

static int describe(st_call *call, const st_function *function) {
  (void)function;
  lua_pushfstring(call->L, "traced tensor of %s", st_dtype_name(st_check_self(call)->dtype));
  return 1;
}

static _Noreturn int refuse_reading(st_call *call, const st_function *function) {
  (void)function;
  st_raise(call, "reading a value cannot be fused, since the function is traced without values; go "
                 "on with tensors or reductions, or return the tensor and read it outside");
}

static _Noreturn int refuse_writing(st_call *call, const st_function *function) {
  if (function->placement == ST_METAMETHOD) call->name = "assign";
  st_raise(call,
           "writing to a tensor cannot be fused; compute a new one, with where, pad or concat "
           "if only a part changes, and return it");
}

static _Noreturn int refuse_shape(st_call *call, const st_function *function) {
  (void)function;
  st_raise(call,
           "a shape that depends on values cannot be fused; keep the shape by using where, or "
           "do this step outside the function");
}

static _Noreturn int refuse(st_call *call, const st_function *function) {
  st_raise(call, "%s cannot be fused; do it before or after the function", function->name);
}

static int record_brackets(st_call *call, const st_function *function) {
  st_peek room;
  const st_tensor *key = st_peek_tensor(call, 2, &room);
  if (!st_is_tensor(call, 1)) return function->run(call);
  if (key) return (key->dtype == ST_BOOL ? refuse_shape : st_record_template)(call, function);
  st_recorder *record = st_record_view;
  for (int place = 1; lua_istable(call->L, 2) && place <= ST_MAX_NDIM; place++) {
    lua_rawgeti(call->L, 2, place);
    key = st_peek_tensor(call, -1, &room);
    if (key && key->dtype == ST_BOOL) refuse_shape(call, function);
    if (key) record = st_record_template;
    lua_pop(call->L, 1);
  }
  return record(call, function);
}

static int record_groups(st_call *call, const st_function *function) {
  const char *other = strcmp(function->name, "bincount") == 0 ? "weights" : "skipnan";
  int length = ST_SETTINGS(call, function->arguments, "length", other, "out");
  if (lua_isnil(call->L, length))
    st_raise(call, "a shape that depends on values cannot be fused; give the setting length");
  lua_settop(call->L, function->arguments);
  return st_record_template(call, function);
}

static int record_filter(st_call *call, const st_function *function) {
  if (!lua_isnil(call->L, ST_SETTINGS(call, function->arguments, "state", "axis", "out")))
    st_raise(call, "updating a state cannot be fused; filter before or after the function");
  lua_settop(call->L, function->arguments);
  return st_record_template(call, function);
}

static int record_transfer(st_call *call, const st_function *function) {
  st_tracer *tracer = call->state->tracer;
  st_check_string(call, 2, "the device");
  if (st_opt_device(call, 2, NULL) != tracer->device)
    st_raise(call, "a move to another device cannot be fused; move the arguments or the results");
  tracer->uses_shapes = true;
  return st_record_cast(call, function);
}

/* Names are separated by spaces, and have one on either side. */
static const struct {
  const char *names;
  st_recorder *record;
} rules[] = {
    {" __index ", record_brackets},
    {" astype copy contiguous ", st_record_cast},
    {" tensor ", st_record_tensor},
    {" shape ndim size __len nbytes axis axes signature picture triangle ", read_shape},
    {" dtype itemsize is_tensor free __close fuse profile __lt __le __eq __concat ", run_as_it_is},
    {" raise type characters is_traced ", run_as_it_is},
    {" repeat_each ", decline},
    {" pad ", st_record_pad},
    {" slice transform diagonals ", st_record_view},
    {" roll ", st_record_roll},
    {" concat stack ", st_record_join},
    {" full empty_like zeros_like ones_like full_like ", st_record_filled},
    {" cumsum cumprod cummin cummax ", st_record_scan},
    {" softmax ", st_record_softmax},
    {" lookup ", st_record_lookup},
    {" take tile sort argsort topk searchsorted median quantile histogram equalize colormap matmul "
     "dot conv2d resize equal allclose diag pinv matrix_rank matrix_power vector_norm matrix_norm ",
     st_record_template},
    {" attention log_softmax take_along_axis ", st_record_template},
    {" otsu clahe label distance sample warp rotate ", st_record_template},
    {" bincount reduce_by ", record_groups},
    {" sosfilt lfilter ", record_filter},
    {" sosfiltfilt convolve correlate resample stft istft welch ", st_record_template},
    {" to ", record_transfer},
    {" device has_float64 ", read_device},
    {" __tostring ", describe},
    {" item get totable tobytes save encode ", refuse_reading},
    {" __newindex set assign fill put put_along_axis copy_to add_ sub_ mul_ div_ ", refuse_writing},
    {" nonzero unique find_peaks shapes_result ", refuse_shape},
};

static bool is_among(const st_function *function, const st_function *list) {
  while (list->name && list != function) list++;
  return list == function;
}

static bool has_name(const char *names, const char *name) {
  size_t length = strlen(name);
  for (const char *found = strstr(names, name); found; found = strstr(found + 1, name))
    if (found[-1] == ' ' && found[length] == ' ') return true;
  return false;
}

static st_recorder *find_recorder(const st_function *function) {
  bool is_math = is_among(function, st_math_functions) ||
                 is_among(function, st_complex_functions) ||
                 is_among(function, st_complex_value_functions);
  if (is_math && function->variant != ST_OP_NONE && function->placement != ST_METHOD)
    return st_record_math;
  if (is_among(function, st_fft_group)) return st_record_template;
  if (is_among(function, st_inplace_group)) return refuse_writing;
  if (is_among(function, st_plot_group)) return refuse_reading;
  if (is_among(function, st_linalg_group)) return st_record_template;
  if (is_among(function, st_library_filters)) return st_record_template;
  /* The library's check of a tensor shares its name with the constructor. */
  bool is_check = is_among(function, st_library_checks);
  if (is_check && strcmp(function->name, "tensor") == 0) return run_as_it_is;
  for (int i = 0; i < ST_COUNT_OF(rules); i++)
    if (has_name(rules[i].names, function->name)) return rules[i].record;
  if (is_among(function, st_view_functions)) return st_record_view;
  if (is_among(function, st_reduce_functions)) return st_record_reduction;
  return is_check || st_is_written_in_lua(function) ? run_as_it_is : refuse;
}

/* Looks inside lists and settings too. */
static bool holds_stand_in(st_call *call, int index, int depth) {
  lua_State *L = call->L;
  if (!lua_istable(L, index)) return st_is_traced(call, index);
  bool holds = false;
  int top = lua_gettop(L);
  for (lua_pushnil(L); depth > 0 && !holds && lua_next(L, index); lua_pop(L, 1))
    holds = holds_stand_in(call, lua_gettop(L), depth - 1);
  lua_settop(L, top);
  return holds;
}

static bool has_setting(lua_State *L, const char *name) {
  if (!lua_istable(L, -1)) return false;
  lua_pushstring(L, name);
  bool is_given = lua_rawget(L, -2) != LUA_TNIL;
  lua_pop(L, 1);
  return is_given;
}

int st_record_call(st_call *call, const st_function *function) {
  enum { MOST_DEPTH = 2 };
  lua_State *L = call->L;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  bool is_traced = false;
  for (int index = 1; index <= lua_gettop(L) && !is_traced; index++)
    is_traced = holds_stand_in(call, index, MOST_DEPTH);
  if (!is_traced) return function->run(call);
  st_recorder *record = find_recorder(function);
  /* A function that writes to its first argument has `combine` and no `out`. */
  if (record != run_as_it_is && record != refuse_writing &&
      (has_setting(L, "out") || has_setting(L, "combine")))
    st_raise(call, "writing to out cannot be fused; return the result, and give out to the fused "
                   "function");
  return record(call, function);
}
