/* The module striate.unsafe, which turns tensors into addresses and back.

   No function of the main module leads here. A script gets this one from a host that has called
   striate_allow_unsafe, or else through package.loadlib, which already lets it run any code. */
#include "bind/host/host.h"
#include "bind/runtime/arguments.h"
#include "bind/runtime/module.h"

/* The registry key of whether the host allows the module. It is nil if no host has spoken. */
static const char permission_key;

static int pointer(st_call *call) {
  const st_tensor *tensor;
  st_require(call, st_host_tensor(call, &tensor));
  st_pin_tensor(call, 1);
  lua_pushlightuserdata(call->L, st_tensor_data(tensor));
  return 1;
}

/* Keeps an owner in the registry for as long as any tensor uses its memory. The last view may go on
   any thread, where Lua cannot be called. So a keeper is garbage from the start, and its finalizer
   hands over to a new keeper until it holds the storage's last reference. */
typedef struct {
  st_storage *storage;
  int owner; /* in the registry */
} keeper;

static keeper *push_keeper(lua_State *L);

static int finalize_keeper(lua_State *L) {
  keeper *self = lua_touserdata(L, 1);
  if (!self->storage) return 0;
  const st_state *state = st_push_state(L);
  if (state->is_open && atomic_load(&self->storage->references) > 1) {
    *push_keeper(L) = *self;
  } else {
    st_storage_release(self->storage);
    luaL_unref(L, LUA_REGISTRYINDEX, self->owner);
  }
  self->storage = NULL;
  return 0;
}

static keeper *push_keeper(lua_State *L) {
  keeper *made = lua_newuserdatauv(L, sizeof *made, 0);
  made->storage = NULL;
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, finalize_keeper);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  st_note_if_late(L);
  return made;
}

static void *check_address(st_call *call) {
  if (lua_islightuserdata(call->L, 1)) return lua_touserdata(call->L, 1);
  if (!lua_isinteger(call->L, 1))
    st_raise_expected(call, 1, "the address", "a light userdata or an integer");
  return (void *)(uintptr_t)lua_tointeger(call->L, 1); // NOLINT(*-int-to-ptr)
}

static void read_strides(st_call *call, int index, striate_array *array) {
  int count = st_check_integers(call, index, "strides", array->strides);
  if (count != array->ndim)
    st_raise(call, "the shape has %d axes, but strides has %d entries", array->ndim, count);
  for (int axis = 0; axis < count; axis++)
    if (__builtin_mul_overflow(array->strides[axis], st_itemsize((st_dtype)array->dtype),
                               &array->strides[axis]))
      st_raise(call, "stride %d overflows 64 bits as bytes", axis + 1);
}

static int wrap(st_call *call) {
  enum { STRIDES, READONLY, OWNER };
  lua_State *L = call->L;
  void *address = check_address(call);
  st_dtype dtype = st_check_dtype(call, 2);
  st_shape shape;
  st_check_shape(call, 3, &shape);
  int first = ST_SETTINGS(call, 4, "strides", "readonly", "owner");
  striate_array array = striate_dense(address, (striate_dtype)dtype, shape.ndim, shape.lengths);
  if (!lua_isnil(L, first + STRIDES)) read_strides(call, first + STRIDES, &array);
  array.readonly = st_opt_boolean(call, first + READONLY, "readonly", false);
  keeper *kept = lua_isnil(L, first + OWNER) ? NULL : push_keeper(L);
  st_tensor *tensor = st_push_handle(call);
  st_require(call, st_host_borrow(call->engine, &array, tensor));
  if (!kept) return 1;
  lua_pushvalue(L, first + OWNER);
  kept->owner = luaL_ref(L, LUA_REGISTRYINDEX);
  kept->storage = st_storage_retain(tensor->storage);
  return 1;
}

int st_open_unsafe(lua_State *L) {
  static const st_function functions[] = {
      {"pointer", pointer, 1, ST_FUNCTION, 0}, {"wrap", wrap, 4, ST_FUNCTION, 0}, {0}};
  st_call call = st_open(L, &(st_policy){0});
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &permission_key) != LUA_TNIL && !lua_toboolean(L, -1))
    st_raise(&call, "the host has not allowed striate.unsafe");
  lua_newtable(L);
  st_set_functions(&call, -1, functions, ST_FUNCTION);
  return 1;
}

void st_guard_unsafe(lua_State *L, bool allows) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &permission_key);
  lua_pushboolean(L, allows || lua_toboolean(L, -1));
  lua_rawsetp(L, LUA_REGISTRYINDEX, &permission_key);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(L, st_open_unsafe);
  lua_setfield(L, -2, "striate.unsafe");
  lua_pop(L, 2);
}

static st_status allow(st_call *call, void *context) {
  (void)context;
  st_guard_unsafe(call->L, true);
  return ST_OK;
}

int st_host_allow_unsafe(lua_State *L) {
  return st_host_run(L, (st_request){.run = allow});
}
