/* What is inside the userdata of bind/runtime/handle.h, for the calls that cannot afford to ask. */
#ifndef ST_BIND_RUNTIME_HANDLE_LAYOUT_H
#define ST_BIND_RUNTIME_HANDLE_LAYOUT_H

#include "bind/runtime/handle.h"

typedef struct {
  st_tensor tensor;
  uint32_t trace;
  st_storage *pinned; /* a second reference, which only the collector gives up */
} st_handle;

/* Lengths past the last axis are 0, so that two forms can be compared whole. */
typedef struct {
  uint8_t lengths[ST_MAX_NDIM];
  uint8_t dtype, ndim;
} st_tiny_form;

_Static_assert(ST_TINY_BYTES <= UINT8_MAX, "a tiny tensor's lengths fit in a byte");

typedef struct {
  st_handle *moved; /* kept alive as the user value */
  uint32_t trace;
  st_tiny_form form;
  bool is_freed;
  _Alignas(ST_MAX_ITEMSIZE) char data[];
} st_tiny;

/* A tiny tensor that has moved sets both. */
typedef struct {
  st_handle *full;
  st_tiny *small;
} st_found;

/* May leave the value's metatable on the stack, and then adds 1 to `pushed`. */
ST_INLINE st_found st_find_tensor(lua_State *L, const st_state *state, int index, int *pushed) {
  void *object = lua_touserdata(L, index);
  if (!object || !lua_getmetatable(L, index)) return (st_found){0};
  ++*pushed;
  const void *metatable = lua_topointer(L, -1);
  if (metatable == state->handle_metatable) return (st_found){.full = object};
  if (metatable != state->tiny_metatable) return (st_found){0};
  return (st_found){((st_tiny *)object)->moved, object};
}

ST_INLINE st_tiny *st_push_tiny_of(lua_State *L, const st_state *state, const st_tiny_form *form,
                                   int64_t bytes) {
  st_tiny *made = lua_newuserdatauv(L, sizeof *made + (size_t)bytes, 1);
  made->moved = NULL;
  made->trace = state->current_trace;
  made->form = *form;
  made->is_freed = false;
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->tiny_reference);
  lua_setmetatable(L, -2);
  return made;
}

#endif
