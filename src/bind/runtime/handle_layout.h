/* What is inside the userdata of bind/runtime/handle.h, for the calls that cannot afford to ask. */
#ifndef ST_BIND_RUNTIME_HANDLE_LAYOUT_H
#define ST_BIND_RUNTIME_HANDLE_LAYOUT_H

#include "bind/runtime/handle.h"

typedef struct {
  st_tensor tensor;
  uint32_t trace;
  st_storage *pinned; /* a second reference, which only the collector gives up */
} st_handle;

_Static_assert(ST_TINY_BYTES <= UINT8_MAX, "a tiny tensor's lengths fit in a byte");

typedef struct {
  st_handle *moved; /* kept alive as the user value */
  uint32_t trace;
  uint8_t dtype, ndim, lengths[ST_MAX_NDIM];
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

/* Describes a tiny tensor in `room`. */
ST_INLINE st_tensor *st_unpack_tiny(st_tiny *small, st_peek *room) {
  st_tensor *tensor = &room->tensor;
  room->storage = (st_storage){.references = 1, .data = small->data, .is_private = true};
  tensor->storage = small->is_freed ? NULL : &room->storage;
  tensor->chain = NULL;
  tensor->dtype = small->dtype;
  tensor->readonly = false;
  tensor->offset = 0;
  tensor->shape.ndim = small->ndim;
  int64_t stride = 1;
  for (int axis = small->ndim - 1; axis >= 0; axis--) {
    tensor->shape.lengths[axis] = small->lengths[axis];
    tensor->strides[axis] = stride;
    stride *= small->lengths[axis];
  }
  return tensor;
}

/* Works as st_peek_tensor, but leaves the check to the operation, and may leave a value on the
   stack. */
ST_INLINE const st_tensor *st_peek_operand(st_call *call, int index, st_peek *room) {
  st_found value = st_find_tensor(call->L, call->state, index, &(int){0});
  return value.full ? &value.full->tensor : value.small ? st_unpack_tiny(value.small, room) : NULL;
}

#endif
