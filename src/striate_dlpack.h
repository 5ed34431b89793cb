/* Exchanges CPU tensors with other libraries through DLPack 0.6 or later. Failures are
   reported as in striate.h. */
#ifndef STRIATE_DLPACK_H
#define STRIATE_DLPACK_H

#include <dlpack/dlpack.h>

#include "striate.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Pushes a tensor that owns `tensor`, as striate_give does: the deleter runs exactly once, also
   when the call fails. */
STRIATE_API int striate_push_dlpack(struct lua_State *L, DLManagedTensor *tensor);

/* Shares the writable, strided CPU tensor at `index`, or returns NULL. A loan cannot be exported.
   A view with a negative stride is copied, since some consumers abort on one. The caller runs the
   deleter once, on any thread, before or after lua_close. */
STRIATE_API DLManagedTensor *striate_to_dlpack(struct lua_State *L, int index);

/* These two do the same for DLPack 1.x, whose header defines the struct. They read and set its
   read-only flag, so a read-only tensor can be exported. A copy is flagged as one. */
struct DLManagedTensorVersioned;
STRIATE_API int striate_push_dlpack_versioned(struct lua_State *L,
                                              struct DLManagedTensorVersioned *tensor);
STRIATE_API struct DLManagedTensorVersioned *striate_to_dlpack_versioned(struct lua_State *L,
                                                                         int index);

#ifdef __cplusplus
}
#endif

#endif
