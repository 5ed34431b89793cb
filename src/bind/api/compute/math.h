/* The element-wise functions and the reductions, which tensors and traced values share. */
#ifndef ST_BIND_API_COMPUTE_MATH_H
#define ST_BIND_API_COMPUTE_MATH_H

#include "bind/runtime/arguments.h"
#include "ops/reduce/reduce.h"

/* Operators, as ST_METAMETHOD, and the listed operations and the savers. */
extern const st_function st_math_functions[];

extern const st_function st_reduce_functions[];

#endif
