#include "bind/runtime/quick.h"

#include "bind/runtime/arguments.h"
#include "core/view.h"

enum { METHODS = ST_FIRST_UPVALUE };

ST_INLINE st_state *state_of(lua_State *L) {
  return lua_touserdata(L, lua_upvalueindex(1));
}

ST_INLINE bool is_usual(const st_state *state, const st_tensor *tensor) {
  const st_storage *storage = tensor->storage;
  return state->is_plain && storage && !storage->before_access && !storage->device &&
         !tensor->chain;
}

/* Returns the first argument if it is a handle with `ndim` axes that passes is_usual, and otherwise
   NULL. */
ST_INLINE const st_tensor *usual_self(lua_State *L, int ndim) {
  const st_tensor *tensor = lua_touserdata(L, 1);
  if (!tensor || !lua_getmetatable(L, 1)) return NULL;
  const st_state *state = state_of(L);
  bool is_handle = lua_topointer(L, -1) == state->handle_metatable;
  return is_handle && is_usual(state, tensor) && tensor->shape.ndim == ndim ? tensor : NULL;
}

/* Converts the number at `index` to a place from 0. The result is negative unless the number is
   whole and in range. */
ST_INLINE int64_t place_at(lua_State *L, int index, int64_t length) {
  return st_place_of(lua_tointegerx(L, index, NULL), length);
}

ST_INLINE char *element_at(const st_tensor *tensor, int64_t distance) {
  return tensor->storage->data + (tensor->offset + distance) * st_itemsize(tensor->dtype);
}

/* Returns the address of the element that the arguments after the first name, or NULL if they are
   not valid integer indices. */
ST_INLINE char *find_element(lua_State *L, const st_tensor *tensor) {
  int64_t distance = 0;
  for (int axis = 0; axis < tensor->shape.ndim; axis++) {
    if (!lua_isinteger(L, axis + 2)) return NULL;
    int64_t place = place_at(L, axis + 2, tensor->shape.lengths[axis]);
    if (place < 0) return NULL;
    distance += place * tensor->strides[axis];
  }
  return element_at(tensor, distance);
}

ST_INLINE int push_element(lua_State *L, st_dtype dtype, const char *element) {
  if (dtype == ST_FLOAT64)
    lua_pushnumber(L, *(const double *)element);
  else if (dtype == ST_FLOAT32)
    lua_pushnumber(L, *(const float *)element);
  else
    st_push_element(L, dtype, st_element_load(dtype, element));
  return 1;
}

static bool store_element(lua_State *L, const st_tensor *tensor, char *element, int index) {
  st_number number;
  return !st_tensor_write_obstacle(tensor) && st_to_number(L, index, &number) &&
         st_element_assign(&state_of(L)->engine, tensor->dtype, element, number) == ST_OK;
}

static int use_general_path(lua_State *L, int arguments) {
  lua_settop(L, arguments);
  return st_dispatch(L);
}

static int get(lua_State *L) {
  int top = lua_gettop(L);
  const st_tensor *tensor = usual_self(L, top - 1);
  const char *element = tensor ? find_element(L, tensor) : NULL;
  return element ? push_element(L, tensor->dtype, element) : use_general_path(L, top);
}

static int set(lua_State *L) {
  int top = lua_gettop(L);
  const st_tensor *tensor = usual_self(L, top - 2);
  char *element = tensor ? find_element(L, tensor) : NULL;
  return element && store_element(L, tensor, element, top) ? 0 : use_general_path(L, top);
}

static int push_row(lua_State *L, st_state *state, const st_tensor *tensor, int64_t row) {
  st_tensor *view = st_push_handle(&(st_call){.L = L, .state = state});
  /* A finalizer may have just freed the tensor. */
  if (!tensor->storage) return use_general_path(L, 2);
  st_view_of_row(view, tensor, row);
  return 1;
}

static int find_method(lua_State *L) {
  lua_rawget(L, lua_upvalueindex(METHODS));
  return 1;
}

static int index_tiny(lua_State *L) {
  return lua_type(L, 2) == LUA_TSTRING ? find_method(L) : st_dispatch(L);
}

/* Only the debug library can reach the metatable of handles, so these two functions trust that
   their first argument is a handle. */
static int index_handle(lua_State *L) {
  int type = lua_type(L, 2);
  if (type == LUA_TSTRING) return find_method(L);
  st_state *state = state_of(L);
  const st_tensor *tensor = lua_touserdata(L, 1);
  if (type != LUA_TNUMBER || !is_usual(state, tensor) || tensor->shape.ndim == 0)
    return st_dispatch(L);
  int64_t row = place_at(L, 2, tensor->shape.lengths[0]);
  if (row < 0) return st_dispatch(L);
  if (tensor->shape.ndim > 1) return push_row(L, state, tensor, row);
  return push_element(L, tensor->dtype, element_at(tensor, row * tensor->strides[0]));
}

static int assign_handle(lua_State *L) {
  const st_tensor *tensor = lua_touserdata(L, 1);
  char *element =
      is_usual(state_of(L), tensor) && tensor->shape.ndim == 1 ? find_element(L, tensor) : NULL;
  return element && store_element(L, tensor, element, 3) ? 0 : st_dispatch(L);
}

/* Replaces a function in the table by its fast path. The new closure keeps the upvalues that
   st_dispatch reads, and gains the value at `extra` as another, unless that is 0. */
static void quicken(lua_State *L, int table, const char *name, lua_CFunction quick, int extra) {
  table = lua_absindex(L, table);
  extra = extra ? lua_absindex(L, extra) : 0;
  lua_getfield(L, table, name);
  for (int upvalue = 1; upvalue < ST_FIRST_UPVALUE; upvalue++) lua_getupvalue(L, -upvalue, upvalue);
  if (extra) lua_pushvalue(L, extra);
  lua_pushcclosure(L, quick, ST_FIRST_UPVALUE - !extra);
  lua_setfield(L, table, name);
  lua_pop(L, 1);
}

void st_quicken_methods(lua_State *L) {
  quicken(L, -1, "get", get, 0);
  quicken(L, -1, "set", set, 0);
}

void st_quicken_metatable(lua_State *L, int metatable, int methods, bool is_for_handles) {
  quicken(L, metatable, "__index", is_for_handles ? index_handle : index_tiny, methods);
  if (is_for_handles) quicken(L, metatable, "__newindex", assign_handle, 0);
}
