/* Converts nested tables to tensors. */
#ifndef ST_BIND_API_TENSOR_NESTED_H
#define ST_BIND_API_TENSOR_NESTED_H

#include "bind/runtime/arguments.h"

/* Pushes a new tensor with the values of the nested table, number or boolean at `index`. With
   ST_NO_DTYPE, the values decide the dtype. If `assigns` is set, the rule of assignment applies: a
   number for a bool tensor is an error. */
void st_push_nested(st_call *call, int index, st_dtype dtype, st_device *device, bool assigns);

#endif
