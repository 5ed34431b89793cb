/* `t[key]` where the key is a tensor: a bool mask, or indices along the first axis. */
#ifndef ST_BIND_API_COMPUTE_SELECT_H
#define ST_BIND_API_COMPUTE_SELECT_H

#include "bind/runtime/arguments.h"

int st_read_selected(st_call *call);
int st_write_selected(st_call *call);

/* Returns the tensor at `index`. A nested table or a number there is first replaced by a new
   tensor, which is int64 if it is empty. */
st_tensor *st_check_tensor_like(st_call *call, int index, const char *what, st_device *device);

#endif
