#include "bind/runtime/handle.h"

#include <string.h>

#include "bind/runtime/handle_layout.h"
#include "ops/common/result.h"

static int collect_handle(lua_State *L) {
  st_handle *self = lua_touserdata(L, 1);
  st_tensor_release(&self->tensor);
  if (self->pinned) st_storage_release(self->pinned);
  self->pinned = NULL;
  /* As its state closes, Lua finalizes a spare and leaves it in the list. */
  self->layout.word = ST_NOT_PACKED_YET;
  return 0;
}

static void push_copy_of_table(lua_State *L) {
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, -3);) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, -4);
  }
}

void st_make_metatables(st_call *call) {
  lua_State *L = call->L;
  lua_pushliteral(L, "striate.tensor");
  lua_setfield(L, -2, "__name");
  lua_pushliteral(L, "striate.tensor");
  lua_setfield(L, -2, "__metatable");
  push_copy_of_table(L);
  lua_pushcfunction(L, collect_handle);
  lua_setfield(L, -2, "__gc");
}

void st_keep_metatables(st_call *call) {
  lua_State *L = call->L;
  st_state *state = call->state;
  const void *handles = lua_topointer(L, -1), *tinies = lua_topointer(L, -2);
  state->handle_reference = luaL_ref(L, LUA_REGISTRYINDEX);
  state->tiny_reference = luaL_ref(L, LUA_REGISTRYINDEX);
  state->handle_metatable = handles;
  state->tiny_metatable = tinies;
}

ST_INLINE st_found find(st_call *call, int index) {
  int pushed = 0;
  st_found value = st_find_tensor(call->L, call->state, index, &pushed);
  if (pushed) lua_pop(call->L, 1);
  return value;
}

bool st_is_tensor(st_call *call, int index) {
  st_found value = find(call, index);
  return value.full || value.small;
}

static st_tensor *checked(st_call *call, st_tensor *tensor) {
  st_require(call, st_tensor_check(call->engine, tensor));
  return tensor;
}

const st_tensor *st_peek_tensor(st_call *call, int index, st_peek *room) {
  st_found value = find(call, index);
  if (value.full) return checked(call, &value.full->tensor);
  return value.small ? checked(call, st_unpack_tiny(value.small, room)) : NULL;
}

ST_INLINE void reset_handle(const st_state *state, st_handle *handle) {
  handle->tensor.storage = NULL;
  handle->tensor.chain = NULL;
  handle->trace = state->current_trace;
  handle->returned_at = state->temporaries.sweeps;
  handle->layout.word = ST_NOT_PACKED_YET;
  handle->pinned = NULL;
}

ST_INLINE st_tensor *push_handle(st_call *call) {
  st_count_handle(call, 2 * sizeof(st_handle));
  st_handle *made = lua_newuserdatauv(call->L, sizeof *made, 0);
  reset_handle(call->state, made);
  lua_rawgeti(call->L, LUA_REGISTRYINDEX, call->state->handle_reference);
  lua_setmetatable(call->L, -2);
  st_note_if_late(call->L);
  return &made->tensor;
}

/* Moves a tiny tensor's elements to a new handle. Giving the tiny tensor a finalizer instead would
   make Lua search for it, through every younger object. */
static void move_out(st_call *call, int index, st_tiny *small) {
  index = lua_absindex(call->L, index);
  luaL_checkstack(call->L, 2, NULL);
  /* The handle is never a temporary, since the tiny tensor owns it. */
  st_tensor *tensor = push_handle(call);
  st_wrap_anchored(call->L);
  st_peek room;
  const st_tensor *source = st_unpack_tiny(small, &room);
  ST_RUN(call, st_tensor_allocate(call->engine, source->dtype, &source->shape, tensor));
  /* A finalizer may have moved or freed the tiny tensor during those allocations. */
  if (small->moved || small->is_freed) {
    lua_pop(call->L, 1);
    return;
  }
  memcpy(st_tensor_data(tensor), small->data, (size_t)st_tensor_bytes(tensor));
  small->moved = (st_handle *)tensor;
  st_anchor(call->L, index);
}

st_tensor *st_to_tensor(st_call *call, int index) {
  st_found value = find(call, index);
  if (value.small && !value.full) {
    move_out(call, index, value.small);
    if (!value.small->moved) st_raise(call, "the tensor has been freed");
    value.full = value.small->moved;
  }
  return value.full ? checked(call, &value.full->tensor) : NULL;
}

/* Old entries lie past the count of the list. A spare among them saves an allocation and a
   finalizer, which are most of the cost of a view. */
static st_tensor *push_temporary(st_call *call) {
  lua_State *L = call->L;
  st_temporaries *temporaries = &call->state->temporaries;
  luaL_checkstack(L, 3, NULL);
  lua_rawgeti(L, LUA_REGISTRYINDEX, temporaries->list);
  lua_rawgeti(L, -1, temporaries->count + 1);
  st_handle *made = lua_touserdata(L, -1);
  if (made && made->layout.word == ST_SPARE_HANDLE) {
    reset_handle(call->state, made);
  } else {
    lua_pop(L, 1);
    made = (st_handle *)push_handle(call);
    lua_pushvalue(L, -1);
    /* The count must not grow if the list cannot. */
    lua_rawseti(L, -3, temporaries->count + 1);
  }
  temporaries->count++;
  lua_replace(L, -2);
  return &made->tensor;
}

st_tensor *st_push_handle(st_call *call) {
  return st_is_in_body(call) ? push_temporary(call) : push_handle(call);
}

const st_tensor *st_push_new(st_call *call, st_dtype dtype, const st_shape *shape,
                             st_device *device, st_peek *room) {
  st_packed_layout layout = st_pack_layout(dtype, shape);
  if (device) layout.word = ST_UNPACKABLE;
  int64_t bytes = layout.word == ST_UNPACKABLE ? 0 : st_shape_size(shape) * st_itemsize(dtype);
  if (bytes > 0 && bytes <= ST_TINY_BYTES)
    return st_unpack_tiny(st_push_tiny(call, layout, bytes), room);
  /* The shape is copied before the allocation, during which a finalizer may free its tensor. */
  room->tensor.shape = *shape;
  st_tensor *tensor = st_push_handle(call);
  ((st_handle *)tensor)->layout = layout;
  ST_RUN(call, st_create(call->engine, dtype, &room->tensor.shape, device, tensor));
  return tensor;
}

void st_free_tensor(st_call *call, int index) {
  st_found value = find(call, index);
  if (value.small) value.small->is_freed = true;
  if (value.full) st_tensor_release(&value.full->tensor);
}

void st_pin_tensor(st_call *call, int index) {
  st_handle *self = find(call, index).full;
  if (self && !self->pinned) self->pinned = st_storage_retain(self->tensor.storage);
}

uint32_t st_tensor_trace(st_call *call, int index) {
  st_found value = find(call, index);
  return value.small ? value.small->trace : value.full ? value.full->trace : 0;
}
