/* Tensors as Lua values.

   A handle is a userdata that starts with an st_tensor, which it owns. A tiny tensor is a userdata
   with its elements inside and no finalizer, which makes it several times cheaper. The first call
   that needs real storage moves its elements to a handle, which it then stands for. */
#ifndef ST_BIND_RUNTIME_HANDLE_H
#define ST_BIND_RUNTIME_HANDLE_H

#include "bind/runtime/object.h"
#include "core/tensor.h"

/* Turns the table of metamethods on top of the stack into the metatable of tiny tensors, and pushes
   that of handles. */
void st_make_metatables(st_call *call);

/* Pops those two into the state. */
void st_keep_metatables(st_call *call);

/* The registry key of the weak set that holds the temporaries of the running library function. */
extern const char st_temporaries_key;

/* Adds the new tensor on top of the stack to that set, so that it is freed when the function ends,
   unless the function returns it. */
void st_note_temporary(st_call *call);

bool st_is_tensor(st_call *call, int index);

/* The tensor at `index`, or NULL if the value is none. A freed or revoked one raises. The pointer
   lasts while the value stays on the stack. May allocate. */
st_tensor *st_to_tensor(st_call *call, int index);

/* Room to look at a tiny tensor where it is. */
typedef struct {
  st_tensor tensor;
  st_storage storage;
} st_peek;

/* As st_to_tensor, but never allocates. The result must not be shared, nor written after a Lua
   allocation. */
const st_tensor *st_peek_tensor(st_call *call, int index, st_peek *room);

/* Pushes a handle that holds nothing yet, for an operation to fill. */
st_tensor *st_push_handle(st_call *call);

/* Pushes a new dense tensor, tiny if it can be, for the caller to fill as a peeked one. It reads
   `shape` before it allocates. */
const st_tensor *st_push_new(st_call *call, st_dtype dtype, const st_shape *shape,
                             st_device *device, st_peek *room);

/* Gives up the tensor at `index`, if that has not been done. */
void st_free_tensor(st_call *call, int index);

/* Keeps the memory of the tensor that st_to_tensor has just given until the handle is collected,
   even if it is freed. */
void st_pin_tensor(st_call *call, int index);

/* The trace of st.fuse during which the tensor at `index` was made, or 0. */
uint32_t st_tensor_trace(st_call *call, int index);

#endif
