/* Complex values, and the functions that make and take apart complex tensors. */
#ifndef ST_BIND_API_COMPUTE_COMPLEX_H
#define ST_BIND_API_COMPUTE_COMPLEX_H

#include "bind/runtime/arguments.h"

/* These are the module's functions, and then the operators and methods of a value. In both, an
   entry that computes has its operation as its variant. */
extern const st_function st_complex_functions[], st_complex_value_functions[];

extern const st_class st_complex_class;

/* Returns what a value's operator or method gives, or st.complex of two numbers. An operation with
   one operand ignores `b`. */
st_number st_complex_arithmetic(st_call *call, st_operation operation, st_number a, st_number b);

/* Returns the operation that gives the field of a value which the key at `index` names, if any. */
st_operation st_complex_field(lua_State *L, int index);

#endif
