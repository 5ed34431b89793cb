/* The helpers that the view methods share with st.transform and st.fuse. */
#ifndef ST_BIND_API_TENSOR_VIEW_H
#define ST_BIND_API_TENSOR_VIEW_H

#include "bind/runtime/arguments.h"
#include "core/view.h"

/* Pushes a new view of the whole first argument, whose layout the caller then changes. */
st_tensor *st_push_view(st_call *call);

extern const st_function st_view_functions[];

/* Pushes the result of `pad` for the running call's arguments, and gives their padding. */
void st_push_padded(st_call *call, st_padding *padding);

/* Reads lengths, coefficients and an optional offset from the three arguments that start at
   `index`. */
void st_check_embedding(st_call *call, int index, st_embedding *embedding);

/* Reads the name of a mode of `pad`. */
st_pad_mode st_check_pad_mode(st_call *call, int index, const char *what);

#endif
