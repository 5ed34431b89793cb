#include "bind/runtime/arguments.h"

#include <stdio.h>
#include <string.h>

#include "backend/dry_run.h"
#include "bind/runtime/handle_layout.h"
#include "ops/copy/copy.h"

static bool is_traced_number(st_call *call, int index) {
  const st_class *class = call->state->traced_class;
  return class && st_to_object(call, index, class);
}

st_text st_describe(st_call *call, int index) {
  lua_State *L = call->L;
  st_number number;
  st_peek room;
  st_text result = {"nil"};
  const st_tensor *tensor = st_peek_tensor(call, index, &room);
  if (st_to_number(L, index, &number)) return st_number_text(number);
  if (tensor)
    snprintf(result.text, sizeof result.text, "a tensor of %s, shape %.300s",
             st_dtype_name(tensor->dtype), st_shape_text(&tensor->shape).text);
  else if (lua_type(L, index) == LUA_TSTRING)
    snprintf(result.text, sizeof result.text, "'%.40s%s'", lua_tostring(L, index),
             lua_rawlen(L, index) > 40 ? "..." : "");
  else if (is_traced_number(call, index))
    snprintf(result.text, sizeof result.text,
             "a traced number, which cannot be fused here (see st.fuse's setting static)");
  else if (!lua_isnoneornil(L, index))
    snprintf(result.text, sizeof result.text, "a %s", luaL_typename(L, index));
  return result;
}

bool st_is_traced(st_call *call, int index) {
  int pushed = 0;
  const st_handle *handle = st_find_tensor(call->L, call->state, index, &pushed).full;
  lua_pop(call->L, pushed);
  const st_storage *storage = handle ? handle->tensor.storage : NULL;
  /* Of the dry device's tensors, only stand-ins are checked before access. */
  if (storage) return storage->device == st_dry_device() && storage->before_access;
  return is_traced_number(call, index);
}

/* Returns advice on the usual reasons for a value of the wrong type, or an empty string. */
static const char *hint_for(st_call *call, int index, const char *expected) {
  st_peek room;
  const st_tensor *tensor = st_peek_tensor(call, index, &room);
  if (tensor && tensor->shape.ndim == 0) return " (t:item() gives its value)";
  if (lua_isboolean(call->L, index) && strstr(expected, "a tensor"))
    return " (== and not give no mask: use eq and bnot)";
  bool lacks_self = index == 1 && lua_isnoneornil(call->L, 1) && strcmp(expected, "a tensor") == 0;
  return lacks_self ? " (a method takes a colon, as in t:sum())" : "";
}

void st_raise_expected(st_call *call, int index, const char *what, const char *expected) {
  if (!is_traced_number(call, index))
    st_raise(call, "%s must be %s, got %s%s", what, expected, st_describe(call, index).text,
             hint_for(call, index, expected));
  if (!call->state->tracer)
    st_raise(call, "a traced value cannot be used outside the function that it was passed to");
  st_raise(
      call,
      "a traced number cannot be fused as %s, which is fixed at tracing; if it is an argument, "
      "list it in st.fuse's setting static",
      what);
}

st_tensor *st_check_tensor(st_call *call, int index, const char *what) {
  st_tensor *tensor = st_to_tensor(call, index);
  if (!tensor) st_raise_expected(call, index, what, "a tensor");
  return tensor;
}

const st_tensor *st_peek_self(st_call *call, st_peek *room) {
  const st_tensor *tensor = st_peek_tensor(call, 1, room);
  if (!tensor) st_raise_expected(call, 1, "the first argument", "a tensor");
  return tensor;
}

void *st_check_object(st_call *call, int index, const st_class *class, const char *what) {
  void *object = st_to_object(call, index, class);
  if (!object)
    st_raise(call, "%s must be a %s, got %s", what, class->name, st_describe(call, index).text);
  return object;
}

int64_t st_check_integer(st_call *call, int index, const char *what) {
  int is_whole = false;
  lua_Integer value =
      lua_type(call->L, index) == LUA_TNUMBER ? lua_tointegerx(call->L, index, &is_whole) : 0;
  if (!is_whole) st_raise_expected(call, index, what, "an integer");
  return value;
}

int64_t st_check_count(st_call *call, int index, const char *what) {
  int64_t count = st_check_integer(call, index, what);
  if (count < 0) st_raise(call, "%s must not be negative, got %" PRId64, what, count);
  return count;
}

double st_check_real(st_call *call, int index, const char *what) {
  if (lua_type(call->L, index) != LUA_TNUMBER) st_raise_expected(call, index, what, "a number");
  return lua_tonumber(call->L, index);
}

const char *st_check_string(st_call *call, int index, const char *what) {
  if (lua_type(call->L, index) != LUA_TSTRING) st_raise_expected(call, index, what, "a string");
  size_t length;
  const char *text = lua_tolstring(call->L, index, &length);
  if (strlen(text) != length) st_raise(call, "%s must not contain a zero byte", what);
  return text;
}

static st_state *state_of(lua_State *L) {
  luaL_checkstack(L, 2, NULL);
  st_state *state = st_push_state(L);
  lua_pop(L, 1);
  return state;
}

ST_OUT_OF_LINE bool to_complex(lua_State *L, int index, st_number *number) {
  /* The size rules tensors out more quickly than the metatable does. */
  if (lua_rawlen(L, index) != sizeof(st_complex128)) return false;
  const st_class *class = state_of(L)->complex_class;
  const st_complex128 *value = st_to_object(&(st_call){.L = L}, index, class);
  if (value) *number = st_complex(value->re, value->im);
  return value;
}

bool st_to_other_number(lua_State *L, int index, int type, st_number *number) {
  if (type != LUA_TBOOLEAN) return type == LUA_TUSERDATA && to_complex(L, index, number);
  *number = st_boolean(lua_toboolean(L, index));
  return true;
}

st_number st_check_number(st_call *call, int index, const char *what) {
  st_number number;
  if (!st_to_number(call->L, index, &number))
    st_raise_expected(call, index, what, "a number or a boolean");
  return number;
}

st_operand st_check_operand(st_call *call, int index, st_peek *room) {
  st_operand operand = {.tensor = st_peek_tensor(call, index, room)};
  if (operand.tensor || st_to_weak_number(call->L, index, &operand.number)) return operand;
  if (lua_istable(call->L, index))
    st_raise(call, "an operand must be a tensor, a number or a boolean, got a table (st.tensor "
                   "makes a tensor of one)");
  st_raise_expected(call, index, "an operand", "a tensor, a number or a boolean");
}

static bool is_list_key(lua_State *L, int64_t length) {
  if (lua_isinteger(L, -1)) return lua_tointeger(L, -1) >= 1 && lua_tointeger(L, -1) <= length;
  return lua_type(L, -1) == LUA_TSTRING && strcmp(lua_tostring(L, -1), "n") == 0;
}

int64_t st_check_list(st_call *call, int index, const char *what) {
  lua_State *L = call->L;
  if (lua_type(L, index) != LUA_TTABLE) st_raise_expected(call, index, what, "a table");
  if (index < 0) index = lua_absindex(L, index);
  int64_t length = (int64_t)lua_rawlen(L, index);
  if (length == 0 && luaL_getmetafield(L, index, "__len") != LUA_TNIL)
    st_raise(call, "%s must be a plain list, not a table with __len", what);
  /* Checks for keys that do not belong in a list. For a short list, counting the keys is usually
     enough. For a long one, lua_next gives other keys after those of the array, so it starts at the
     last index. */
  int64_t count = 0;
  if (length <= ST_MAX_NDIM) {
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) count++;
    if (count == length) return length;
    lua_pushnil(L);
  } else {
    lua_pushinteger(L, length);
  }
  while (lua_next(L, index)) {
    lua_pop(L, 1);
    if (!is_list_key(L, length))
      st_raise(call, "%s must be a list, but has the key %s", what, st_describe(call, -1).text);
  }
  return length;
}

/* Reads entries from the first on, and returns how many were integers. */
ST_INLINE int read_integers(lua_State *L, int index, int count, int64_t *values) {
  int done = 0, unpopped = 0;
  for (int is_whole = true; is_whole && done < count; done += is_whole) {
    /* A pop costs as much as a read, so entries are popped two at a time. */
    if (unpopped == 2) lua_pop(L, unpopped), unpopped = 0;
    unpopped++;
    is_whole = lua_rawgeti(L, index, done + 1) == LUA_TNUMBER;
    if (is_whole) values[done] = lua_tointegerx(L, -1, &is_whole);
  }
  lua_pop(L, unpopped);
  return done;
}

ST_OUT_OF_LINE int check_any_integers(st_call *call, int index, const char *what, int64_t *values) {
  int64_t count = st_check_list(call, index, what);
  if (count > ST_MAX_NDIM)
    st_raise(call, "%s has %" PRId64 " entries, above the limit of %d axes", what, count,
             ST_MAX_NDIM);
  int done = read_integers(call->L, index, (int)count, values);
  if (done == count) return done;
  lua_rawgeti(call->L, index, done + 1);
  st_raise(call, "%s must hold integers, but entry %d is %s", what, done + 1,
           st_describe(call, -1).text);
}

/* A table with as many leading integers as it has keys is a list, whatever Lua takes its length to
   be. */
int st_check_integers(st_call *call, int index, const char *what, int64_t *values) {
  lua_State *L = call->L;
  if (index < 0) index = lua_absindex(L, index);
  if (!lua_istable(L, index)) return check_any_integers(call, index, what, values);
  int keys = 0;
  for (lua_pushnil(L); keys <= ST_MAX_NDIM && lua_next(L, index); lua_pop(L, 1)) keys++;
  /* An empty table may have a __len. Either case leaves a value to pop. */
  if (keys > ST_MAX_NDIM || (keys == 0 && lua_getmetatable(L, index)))
    lua_pop(L, 1);
  else if (keys == 0 || read_integers(L, index, keys, values) == keys)
    return keys;
  return check_any_integers(call, index, what, values);
}

void st_check_shape(st_call *call, int index, st_shape *shape) {
  if (lua_type(call->L, index) == LUA_TNUMBER)
    *shape = (st_shape){1, {st_check_integer(call, index, "the length")}};
  else
    shape->ndim = st_check_integers(call, index, "the shape", shape->lengths);
}

int st_check_axis(st_call *call, int index, int ndim) {
  int axis;
  st_require(call,
             st_resolve_axis(call->engine, st_check_integer(call, index, "the axis"), ndim, &axis));
  return axis;
}

int64_t st_check_index(st_call *call, int index, int axis, int64_t length) {
  int64_t given = st_check_integer(call, index, "an index"), place = st_place_of(given, length);
  if (place < 0) st_require(call, st_refuse_index(call->engine, given, axis, length));
  return place;
}

static st_text list_names(const char *const *names) {
  st_text list = {""};
  for (size_t used = 0; *names && used < sizeof list.text; names++)
    used += (size_t)snprintf(list.text + used, sizeof list.text - used, "%s%s", used ? ", " : "",
                             *names);
  return list;
}

/* Returns the index of `key` in `names`, or -1. The names are too short to pay for a call of
   strcmp. */
static int find_key(const char *const *names, const char *key, size_t length) {
  for (int i = 0; names[i]; i++) {
    if (names[i][0] != key[0]) continue;
    size_t same = 0;
    while (names[i][same] && names[i][same] == key[same]) same++;
    if (same == length && !names[i][same]) return i;
  }
  return -1;
}

static int find_name(const char *const *names, const char *name) {
  return find_key(names, name, strlen(name));
}

int st_check_choice(st_call *call, int index, const char *what, const char *const *choices) {
  size_t length = 0;
  const char *key =
      lua_type(call->L, index) == LUA_TSTRING ? lua_tolstring(call->L, index, &length) : NULL;
  int choice = key ? find_key(choices, key, length) : -1;
  if (choice >= 0) return choice;
  st_check_string(call, index, what);
  st_raise(call, "unknown %s %s (known: %s)", what, st_describe(call, index).text,
           list_names(choices).text);
}

st_dtype st_check_dtype(st_call *call, int index) {
  return (st_dtype)st_check_choice(call, index, "dtype", st_dtype_names);
}

int64_t st_opt_integer(st_call *call, int index, const char *what, int64_t otherwise) {
  return lua_isnoneornil(call->L, index) ? otherwise : st_check_integer(call, index, what);
}

double st_opt_real(st_call *call, int index, const char *what, double otherwise) {
  return lua_isnoneornil(call->L, index) ? otherwise : st_check_real(call, index, what);
}

bool st_opt_boolean(st_call *call, int index, const char *what, bool otherwise) {
  if (lua_isnoneornil(call->L, index)) return otherwise;
  if (!lua_isboolean(call->L, index)) st_raise_expected(call, index, what, "a boolean");
  return lua_toboolean(call->L, index);
}

st_dtype st_opt_dtype(st_call *call, int index, st_dtype otherwise) {
  return lua_isnoneornil(call->L, index) ? otherwise : st_check_dtype(call, index);
}

st_device *st_opt_device(st_call *call, int index, st_device *otherwise) {
  if (lua_isnoneornil(call->L, index)) return otherwise;
  const char *name = st_check_string(call, index, "the device");
  st_device *device = st_dry_device();
  /* A function of the library may make a tensor on the device of its argument. */
  if (!call->state->is_dry || strcmp(name, st_device_name(device)) != 0)
    st_require(call, st_device_named(call->engine, name, &device));
  return device;
}

st_tensor *st_opt_tensor(st_call *call, int index, const char *what) {
  return lua_isnoneornil(call->L, index) ? NULL : st_check_tensor(call, index, what);
}

st_operation st_opt_combine(st_call *call, int index) {
  static const char *const signs[] = {"+", "-", "*", "/", "min", "max", NULL};
  static const st_operation savers[] = {ST_OP_ADD, ST_OP_SUB,     ST_OP_MUL,
                                        ST_OP_DIV, ST_OP_MINIMUM, ST_OP_MAXIMUM};
  return lua_isnoneornil(call->L, index) ? ST_OP_NONE
                                         : savers[st_check_choice(call, index, "combine", signs)];
}

st_axis_list st_opt_axes(st_call *call, int index) {
  st_axis_list list = {.is_given = !lua_isnoneornil(call->L, index)};
  if (lua_istable(call->L, index))
    list.count = st_check_integers(call, index, "axis", list.axes);
  else if (list.is_given)
    list.axes[list.count++] = st_check_integer(call, index, "axis");
  return list;
}

int st_opt_axis(st_call *call, int index, int ndim, int otherwise) {
  int axis;
  st_require(call, st_resolve_axis(call->engine, st_opt_integer(call, index, "the axis", otherwise),
                                   ndim, &axis));
  return axis;
}

/* Raises the error for an unknown setting, whose key is just below the top of the stack. */
static _Noreturn void refuse_setting(st_call *call, const char *const *names) {
  if (lua_type(call->L, -2) == LUA_TSTRING) st_check_string(call, -2, "a setting's name");
  if (lua_isinteger(call->L, -2) && find_name(names, "axis") >= 0)
    st_raise(call, "settings have names, as in {axis = {1, 2}}; got a list");
  if (!names[0])
    st_raise(call, "unknown setting %s (this call takes none)", st_describe(call, -2).text);
  st_raise(call, "unknown setting %s (known: %s)", st_describe(call, -2).text,
           list_names(names).text);
}

static _Noreturn void refuse_bare_setting(st_call *call, int index, const char *const *names) {
  bool are_lengths =
      index > 1 && lua_isinteger(call->L, index - 1) && lua_isinteger(call->L, index);
  st_raise(call, "the settings (%s) must be a table, got %s%s", list_names(names).text,
           st_describe(call, index).text,
           are_lengths ? " (a shape goes in braces, as in {2, 3})" : "");
}

static void read_settings_table(st_call *call, int index, const char *const *names, int base) {
  lua_State *L = call->L;
  for (lua_pushnil(L); lua_next(L, index);) {
    size_t length = 0;
    const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tolstring(L, -2, &length) : NULL;
    int place = key ? find_key(names, key, length) : -1;
    if (place < 0) refuse_setting(call, names);
    lua_replace(L, base + place);
  }
}

int st_read_settings(st_call *call, int index, const char *const *names) {
  lua_State *L = call->L;
  int type = lua_type(L, index), base = lua_gettop(L) + 1, count = 0;
  while (names[count]) count++;
  luaL_checkstack(L, count + LUA_MINSTACK, NULL);
  lua_settop(L, base + count - 1);
  if (type == LUA_TTABLE) read_settings_table(call, index, names, base);
  if (type == LUA_TTABLE || type == LUA_TNIL || type == LUA_TNONE) return base;
  int place = type == LUA_TSTRING   ? find_name(names, "dtype")
              : type == LUA_TNUMBER ? find_name(names, "axis")
                                    : -1;
  if (place < 0) refuse_bare_setting(call, index, names);
  lua_copy(L, index, base + place);
  return base;
}

ST_OUT_OF_LINE void push_complex(lua_State *L, double re, double im) {
  st_state *state = state_of(L);
  st_call call = {.L = L, .state = state, .engine = &state->engine};
  *(st_complex128 *)st_push_object(&call, state->complex_class, sizeof(st_complex128), 0) =
      (st_complex128){re, im};
}

void st_refuse_inexact(lua_State *L, st_number number, bool is_unsigned) {
  st_state *state = state_of(L);
  st_text digits = st_number_text(number);
  if (is_unsigned) snprintf(digits.text, sizeof digits.text, "%" PRIu64, (uint64_t)number.integer);
  st_raise(&(st_call){L, state, &state->engine, "striate", 0},
           "the integer %s is beyond 2^53, so LuaJIT cannot hold it exactly; to round it, convert "
           "the tensor to float64",
           digits.text);
}

void st_push_number(lua_State *L, st_number number) {
  const int64_t most_exact = INT64_C(1) << 53;
  if (!ST_LUA_HAS_INTEGERS && number.kind == ST_KIND_INTEGER &&
      (number.integer > most_exact || number.integer < -most_exact))
    st_refuse_inexact(L, number, false);
  /* A dry run reads only zeros. A fraction in their place tells the tracer that they are floats. */
  if (!ST_LUA_HAS_INTEGERS && number.kind == ST_KIND_FLOAT && number.real == 0 &&
      state_of(L)->is_dry)
    number.real = 0.5;
  switch (number.kind) {
  case ST_KIND_BOOL: lua_pushboolean(L, number.integer != 0); break;
  case ST_KIND_INTEGER: lua_pushinteger(L, number.integer); break;
  case ST_KIND_FLOAT: lua_pushnumber(L, number.real); break;
  case ST_KIND_COMPLEX: push_complex(L, number.real, number.imag); break;
  }
}

void st_push_integers(lua_State *L, const int64_t *values, int count) {
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    lua_pushinteger(L, values[i]);
    lua_rawseti(L, -2, i + 1);
  }
}

st_tensor *st_push_result(st_call *call, int out_index, st_tensor *spare) {
  if (lua_isnoneornil(call->L, out_index)) return st_push_handle(call);
  lua_pushvalue(call->L, out_index);
  return spare;
}

void st_unwrap_scalar(st_call *call, st_tensor *result) {
  st_number value;
  st_require(call, st_read_element(call->engine, result, result->offset, &value));
  st_dtype dtype = result->dtype;
  st_tensor_release(result);
  lua_pop(call->L, 1);
  st_push_element(call->L, dtype, value);
}
