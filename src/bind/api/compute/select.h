/* `t[key]` where the key is a tensor, or a table with tensors in it. A tensor is a bool mask, or
 * indices. */
#ifndef ST_BIND_API_COMPUTE_SELECT_H
#define ST_BIND_API_COMPUTE_SELECT_H

#include "bind/runtime/arguments.h"
#include "ops/index/key.h"

int st_read_selected(st_call *call);
int st_write_selected(st_call *call);

/* `view` is what the key's numbers and ranges leave. The values to write are the third argument. */
int st_read_at(st_call *call, const st_tensor *view, const st_index_key *key);
void st_write_at(st_call *call, const st_tensor *view, const st_index_key *key);

/* Returns the tensor at `index`. A nested table or a number there is first replaced by a new
   tensor, which is int64 if it is empty. */
st_tensor *st_check_tensor_like(st_call *call, int index, const char *what, st_device *device);

#endif
