/* The start of every view method. */
#ifndef ST_BIND_API_TENSOR_VIEW_H
#define ST_BIND_API_TENSOR_VIEW_H

#include "bind/runtime/arguments.h"
#include "core/view.h"

/* Pushes a second handle to the first argument, for the caller to reshape. */
st_tensor *st_push_view(st_call *call);

/* Reads lengths, coefficients and an optional offset, from `index` on. */
void st_check_embedding(st_call *call, int index, st_embedding *embedding);

#endif
