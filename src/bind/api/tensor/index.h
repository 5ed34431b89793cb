/* Assignment, which brackets and methods share. */
#ifndef ST_BIND_API_TENSOR_INDEX_H
#define ST_BIND_API_TENSOR_INDEX_H

#include "bind/runtime/arguments.h"

/* Assigns the tensor, number, boolean or nested table at `index` to the handle `target`. */
void st_assign_value(st_call *call, const st_tensor *target, int index);

#endif
