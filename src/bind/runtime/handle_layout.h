/* The layout of the userdata that bind/runtime/handle.h describes, for hot paths that read it
   inline. */
#ifndef ST_BIND_RUNTIME_HANDLE_LAYOUT_H
#define ST_BIND_RUNTIME_HANDLE_LAYOUT_H

#include "bind/runtime/handle.h"

enum { ST_PACKED_AXES = 6 };

/* Packs the dtype and shape of a small contiguous CPU tensor into one word. */
typedef union {
  struct {
    uint8_t dtype, ndim, lengths[ST_PACKED_AXES]; /* lengths past the last axis are 0 */
  };
  uint64_t word;
} st_packed_layout;

/* No real layout equals these words, since their first bytes are not dtypes. */
#define ST_NOT_PACKED_YET UINT64_MAX
#define ST_UNPACKABLE UINT64_C(0xfefefefefefefefe)
/* This one marks a freed temporary that nothing refers to, which the next body may use again. */
#define ST_SPARE_HANDLE UINT64_C(0xfdfdfdfdfdfdfdfd)

_Static_assert(ST_TINY_BYTES <= UINT8_MAX, "a tiny tensor's lengths fit in a byte");

typedef struct {
  st_tensor tensor;
  st_packed_layout layout;
  uint32_t trace;
  uint32_t returned_at; /* the latest sweep of temporaries at which it was a result */
  st_storage *pinned;   /* a second reference to the storage, which only the finalizer releases */
} st_handle;

typedef struct {
  st_handle *moved; /* kept alive by st_anchor */
  st_packed_layout layout;
  uint32_t trace;
  bool is_freed;
  _Alignas(ST_MAX_WORD_SIZE) char data[];
} st_tiny;

ST_INLINE st_packed_layout st_pack_layout(st_dtype dtype, const st_shape *shape) {
  st_packed_layout layout = {{(uint8_t)dtype, (uint8_t)shape->ndim, {0}}};
  for (int axis = 0; axis < shape->ndim; axis++) {
    if (axis == ST_PACKED_AXES || (uint64_t)shape->lengths[axis] > UINT8_MAX)
      return (st_packed_layout){.word = ST_UNPACKABLE};
    layout.lengths[axis] = (uint8_t)shape->lengths[axis];
  }
  return layout;
}

ST_INLINE st_tiny *st_push_tiny(st_call *call, st_packed_layout layout, int64_t bytes) {
  st_tiny *made = st_new_anchor(call->L, sizeof *made + (size_t)bytes);
  *made = (st_tiny){.layout = layout, .trace = call->state->current_trace};
  lua_rawgeti(call->L, LUA_REGISTRYINDEX, call->state->tiny_reference);
  lua_setmetatable(call->L, -2);
  return made;
}

/* Says which kind of tensor a value is. Both are set for a tiny tensor that has moved to a
   handle. */
typedef struct {
  st_handle *full;
  st_tiny *small;
} st_found;

/* Finds out whether the value at `index` is a tensor. It may leave the value's metatable on the
   stack, and then adds 1 to `pushed`. */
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
  tensor->dtype = small->layout.dtype;
  tensor->readonly = false;
  tensor->offset = 0;
  tensor->shape.ndim = small->layout.ndim;
  int64_t stride = 1;
  for (int axis = small->layout.ndim - 1; axis >= 0; axis--) {
    tensor->shape.lengths[axis] = small->layout.lengths[axis];
    tensor->strides[axis] = stride;
    stride *= small->layout.lengths[axis];
  }
  return tensor;
}

ST_INLINE const st_tensor *st_peek_found(st_found value, st_peek *room) {
  return value.full ? &value.full->tensor : value.small ? st_unpack_tiny(value.small, room) : NULL;
}

/* Works as st_peek_tensor, but leaves the check to the operation, and may leave a value on the
   stack. */
ST_INLINE const st_tensor *st_peek_operand(st_call *call, int index, st_peek *room) {
  return st_peek_found(st_find_tensor(call->L, call->state, index, &(int){0}), room);
}

#endif
