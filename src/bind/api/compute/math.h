/* The element-wise functions and the reductions, which st.fuse also records. */
#ifndef ST_BIND_API_COMPUTE_MATH_H
#define ST_BIND_API_COMPUTE_MATH_H

#include "bind/runtime/arguments.h"
#include "ops/reduce/reduce.h"

/* Operators, as ST_METAMETHOD, and the listed operations and the savers. */
extern const st_function st_math_functions[];

/* These run the operation in the call's variant, as a function with settings or as an operator. */
int st_apply_function(st_call *call);
int st_apply_operator(st_call *call);

extern const st_function st_reduce_functions[];

/* Reads the second argument of the running reduction. Returns the stack index of its `out`. */
int st_read_reduce_settings(st_call *call, st_reduce_settings *settings);

#endif
