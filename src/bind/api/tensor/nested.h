/* Nested tables to tensors. */
#ifndef ST_BIND_API_TENSOR_NESTED_H
#define ST_BIND_API_TENSOR_NESTED_H

#include "bind/runtime/arguments.h"

/* Pushes a new tensor with the values of the nested table, number or boolean at `index`. `dtype`
   may be ST_NO_DTYPE. If `assigns` is set, numbers do not go down to bool. */
void st_push_nested(st_call *call, int index, st_dtype dtype, st_device *device, bool assigns);

#endif
