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

/* Pops both metatables, and keeps them in the state. */
void st_keep_metatables(st_call *call);

bool st_is_tensor(st_call *call, int index);

/* Returns the tensor at `index`, or NULL if the value is not a tensor. A freed or revoked tensor
   raises an error. The pointer is valid while the value stays on the stack. The call may
   allocate. */
st_tensor *st_to_tensor(st_call *call, int index);

/* Holds the description of a tiny tensor, so that it can be read with no move to a handle. */
typedef struct {
  st_tensor tensor;
  st_storage storage;
} st_peek;

/* Works as st_to_tensor does, but never allocates. The result must not be shared, and must not be
   written to after a Lua allocation. */
const st_tensor *st_peek_tensor(st_call *call, int index, st_peek *room);

/* Pushes a handle that holds nothing yet, for an operation to fill. Inside a library function it
   joins the state's list of temporaries, which are freed when the function ends unless it returns
   them. */
st_tensor *st_push_handle(st_call *call);

/* Pushes a new dense tensor, which is tiny if it can be. The caller fills it under the rules of
   st_peek_tensor. `shape` is read before anything is allocated. */
const st_tensor *st_push_new(st_call *call, st_dtype dtype, const st_shape *shape,
                             st_device *device, st_peek *room);

/* Frees the tensor at `index`, unless it is already freed. */
void st_free_tensor(st_call *call, int index);

/* Keeps a tensor's memory alive until its handle is collected, even if the script frees the tensor.
   st_to_tensor must just have been called on `index`. */
void st_pin_tensor(st_call *call, int index);

/* Returns the serial number of the st.fuse trace during which the tensor at `index` was made, or
   0. */
uint32_t st_tensor_trace(st_call *call, int index);

#endif
