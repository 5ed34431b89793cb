/* What library code may call besides the module. Each check wraps the one that C functions use, so
   the messages are the same. lua/striate/library/meta.lua describes the arguments. */
#include <math.h>
#include <string.h>

#include "bind/library/library.h"
#include "bind/runtime/arguments.h"
#include "core/parallel.h"
#include "ops/common/result.h"
#include "ops/product/network.h"

/* A check's first argument is the value, and its second is what a message calls the value. */
static const char *name_of_value(st_call *call) {
  return st_check_string(call, 2, "the name of the value");
}

static int check_finite(st_call *call) {
  const char *what = name_of_value(call);
  double value = st_check_real(call, 1, what);
  if (!isfinite(value)) st_raise_expected(call, 1, what, "finite");
  lua_pushnumber(call->L, value);
  return 1;
}

static int check_nonnegative(st_call *call) {
  const char *what = name_of_value(call);
  double value = st_check_real(call, 1, what);
  if (!(value >= 0)) st_raise_expected(call, 1, what, "0 or more");
  lua_pushnumber(call->L, value);
  return 1;
}

static int check_count(st_call *call) {
  lua_pushinteger(call->L, st_check_count(call, 1, name_of_value(call)));
  return 1;
}

static int check_boolean(st_call *call) {
  lua_pushboolean(call->L, st_opt_boolean(call, 1, name_of_value(call), false));
  return 1;
}

static int check_axis(st_call *call) {
  const st_shape *shape = &st_check_tensor(call, 2, "the tensor")->shape;
  int axis = st_opt_axis(call, 1, shape->ndim, (int)st_check_integer(call, 3, "the default"));
  lua_pushinteger(call->L, axis + 1);
  lua_pushinteger(call->L, shape->lengths[axis]);
  return 2;
}

static int check_integer(st_call *call) {
  lua_pushinteger(call->L, st_check_integer(call, 1, name_of_value(call)));
  return 1;
}

static int check_integers(st_call *call) {
  int64_t values[ST_MAX_NDIM];
  st_push_integers(call->L, values, st_check_integers(call, 1, name_of_value(call), values));
  return 1;
}

static int check_axes(st_call *call) {
  int ndim = st_check_tensor(call, 2, "the tensor")->shape.ndim;
  st_axis_list list = st_opt_axes(call, 1);
  st_axes axes;
  st_require(call, st_resolve_axes(call->engine, &list, ndim, &axes));
  int count = list.is_given ? list.count : ndim;
  for (int i = 0; i < count; i++)
    list.axes[i] = 1 + (list.is_given ? st_place_of(list.axes[i], ndim) : i);
  st_push_integers(call->L, list.axes, count);
  return 1;
}

static int check_list(st_call *call) {
  lua_State *L = call->L;
  int64_t count = st_check_list(call, 1, name_of_value(call));
  lua_newtable(L);
  for (int64_t i = 1; i <= count; i++) {
    if (lua_rawgeti(L, 1, i) == LUA_TNIL)
      st_raise(call, "entry %" PRId64 " of %s is nil", i, name_of_value(call));
    lua_rawseti(L, -2, i);
  }
  return 1;
}

static int check_tensor(st_call *call) {
  st_peek room;
  if (!st_peek_tensor(call, 1, &room)) st_raise_expected(call, 1, name_of_value(call), "a tensor");
  lua_settop(call->L, 1);
  return 1;
}

/* One call gives all that a small picture would otherwise wait for several to tell. */
static int check_picture(st_call *call) {
  st_peek room;
  const st_tensor *picture = st_peek_tensor(call, 1, &room);
  if (!picture) st_raise_expected(call, 1, "the picture", "a tensor");
  const st_shape *shape = &picture->shape;
  if (shape->ndim != 2 && shape->ndim != 3)
    st_raise(call, "the picture must be rows x columns, or rows x columns x channels, got shape %s",
             st_shape_text(shape).text);
  const st_dtype dtype = picture->dtype;
  if (st_dtypes[dtype].kind == ST_KIND_COMPLEX)
    st_raise(call, "the picture must be real, got %s", st_dtype_name(dtype));
  if (shape->ndim == 3)
    lua_pushinteger(call->L, shape->lengths[2]);
  else
    lua_pushnil(call->L);
  lua_pushboolean(call->L, !st_tensor_device(picture));
  lua_pushstring(call->L, st_dtype_name(dtype));
  lua_insert(call->L, -3);
  return 3;
}

const st_function st_library_checks[] = {
    {"picture", check_picture, 1, ST_FUNCTION, 0},
    {"integer", check_integer, 2, ST_FUNCTION, 0},
    {"integers", check_integers, 2, ST_FUNCTION, 0},
    {"axes", check_axes, 2, ST_FUNCTION, 0},
    {"list", check_list, 2, ST_FUNCTION, 0},
    {"tensor", check_tensor, 2, ST_FUNCTION, 0},
    {"nonnegative", check_nonnegative, 2, ST_FUNCTION, 0},
    {"count", check_count, 2, ST_FUNCTION, 0},
    {"boolean", check_boolean, 2, ST_FUNCTION, 0},
    {"axis", check_axis, 3, ST_FUNCTION, 0},
    {"finite", check_finite, 2, ST_FUNCTION, 0},
    {0},
};

static st_text text_of_value(st_call *call, int index) {
  if (!lua_istable(call->L, index)) return st_describe(call, index);
  st_shape list;
  st_check_shape(call, index, &list);
  return st_shape_text(&list);
}

static int raise_message(st_call *call) {
  lua_State *L = call->L;
  const char *rest = st_check_string(call, 1, "the message");
  int last = lua_gettop(L);
  luaL_checkstack(L, 2 * last + LUA_MINSTACK, NULL);
  for (int index = 2; index <= last && strstr(rest, "%s"); index++) {
    const char *mark = strstr(rest, "%s");
    lua_pushlstring(L, rest, (size_t)(mark - rest));
    rest = mark + strlen("%s");
    st_text value = text_of_value(call, index);
    lua_pushstring(L, value.text);
  }
  lua_pushstring(L, rest);
  lua_concat(L, lua_gettop(L) - last);
  st_raise(call, "%s", lua_tostring(L, -1));
}

/* A finalizer may have freed the input since it was read. */
static st_status begin_result(st_engine *engine, const st_result_spec *spec, st_tensor *result) {
  ST_TRY(st_tensor_check(engine, spec->inputs[0]));
  return st_result_begin(engine, spec, result);
}

static int new_result(st_call *call) {
  const st_tensor *input = st_check_self(call);
  st_result_spec spec = {.device = st_tensor_device(input), .inputs = &input, .input_count = 1};
  st_check_shape(call, 2, &spec.shape);
  spec.dtype = st_opt_dtype(call, 3, input->dtype);
  spec.out = st_opt_tensor(call, 4, "out");
  st_tensor *result = st_push_handle(call);
  ST_RUN(call, begin_result(call->engine, &spec, result));
  return 1;
}

static int has_float64(st_call *call) {
  st_peek room;
  const st_tensor *tensor = st_check_operand(call, 1, &room).tensor;
  lua_pushboolean(call->L, !tensor || st_device_has_float64(st_tensor_device(tensor)));
  return 1;
}

static int itemsize(st_call *call) {
  lua_pushinteger(call->L, st_itemsize(st_check_dtype(call, 1)));
  return 1;
}

static int round_down(st_call *call) {
  lua_pushnumber(call->L, floor(st_check_real(call, 1, "the number")));
  lua_pushinteger(call->L, st_check_integer(call, 2, "the rounded number"));
  return 1;
}

static int type_of(st_call *call) {
  lua_pushstring(call->L, luaL_typename(call->L, 1));
  return 1;
}

static int is_traced(st_call *call) {
  lua_pushboolean(call->L, st_is_traced(call, 1));
  return 1;
}

static int characters(st_call *call) {
  const char *text = st_check_string(call, 1, name_of_value(call));
  lua_newtable(call->L);
  for (lua_Integer count = 1; *text; count++) {
    size_t length = 1;
    while ((text[length] & 0xc0) == 0x80) length++;
    lua_pushlstring(call->L, text, length);
    lua_rawseti(call->L, -2, count);
    text += length;
  }
  return 1;
}

static int poll_host(st_call *call) {
  st_require(call, st_poll(call->engine));
  return 0;
}

/* This has its effect through its rule in bind/fuse/rules.c. */
static int shapes_result(st_call *call) {
  (void)call;
  return 0;
}

static int signature(st_call *call) {
  lua_State *L = call->L;
  st_check_string(call, 1, "the subscripts");
  luaL_checktype(L, 2, LUA_TTABLE);
  int64_t first = st_check_integer(call, 3, "the first place");
  int64_t last = st_check_integer(call, 4, "the last place");
  luaL_Buffer key;
  luaL_buffinit(L, &key);
  luaL_addlstring(&key, lua_tostring(L, 1), lua_rawlen(L, 1) + 1);
  for (int64_t place = first; place <= last; place++) {
    st_peek room;
    lua_rawgeti(L, 2, place);
    const st_tensor *tensor = st_peek_tensor(call, -1, &room);
    if (!tensor) st_raise_expected(call, lua_gettop(L), "each operand", "a tensor");
    st_shape shape = tensor->shape;
    char head[] = {(char)tensor->dtype, (char)shape.ndim};
    lua_pop(L, 1);
    luaL_addlstring(&key, head, sizeof head);
    /* Lua finds a short string more quickly, so a length takes a byte for each 7 of its bits. */
    for (int axis = 0; axis < shape.ndim; axis++) {
      int64_t rest = shape.lengths[axis];
      for (; rest > INT8_MAX; rest >>= 7) luaL_addchar(&key, (char)(rest | (INT8_MAX + 1)));
      luaL_addchar(&key, (char)rest);
    }
  }
  luaL_pushresult(&key);
  return 1;
}

static int try_log_softmax(st_call *call) {
  const st_tensor *source = st_check_tensor(call, 1, "the input");
  int axis = st_opt_axis(call, 2, source->shape.ndim, -1);
  if (!st_log_softmax_suits(source, axis)) return 0;
  st_tensor *result = st_push_handle(call);
  ST_RUN(call, st_log_softmax(call->engine, source, axis, result));
  return 1;
}

const st_function st_library_tools[] = {
    {"try_log_softmax", try_log_softmax, 2, ST_FUNCTION, 0},
    {"signature", signature, 4, ST_FUNCTION, 0},
    {"type", type_of, 1, ST_FUNCTION, 0},
    {"is_traced", is_traced, 1, ST_FUNCTION, 0},
    {"characters", characters, 2, ST_FUNCTION, 0},
    {"poll", poll_host, 0, ST_FUNCTION, 0},
    {"shapes_result", shapes_result, 1, ST_FUNCTION, 0},
    {"raise", raise_message, ST_ANY_COUNT, ST_FUNCTION, 0},
    {"new_result", new_result, 4, ST_FUNCTION, 0},
    {"has_float64", has_float64, 1, ST_FUNCTION, 0},
    {"itemsize", itemsize, 1, ST_FUNCTION, 0},
    {"round_down", round_down, 1, ST_FUNCTION, 0},
    {0},
};
