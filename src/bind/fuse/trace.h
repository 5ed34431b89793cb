/* Tracing: a fused function runs once on stand-ins for its arguments, which record an expression.
 */
#ifndef ST_BIND_FUSE_TRACE_H
#define ST_BIND_FUSE_TRACE_H

#include "bind/runtime/arguments.h"
#include "ops/reduce/reduce.h"

/* A number step is one Lua operator applied to numbers. `result`, `a` and `b` index the
   expression's numbers. Lua itself runs the step at each call, so it means just what it does
   outside st.fuse. */
typedef struct {
  int16_t operator, result, a, b;
} st_number_step;

typedef struct {
  uint32_t serial; /* equal to the state's current_trace while it records */
  /* These lists hold the methods and operators of its stand-ins. NULL ends them. */
  const st_function *const *fusable;
  st_expression expression;
  /* The arguments that are numbers come first in `expression.numbers`, in their order. */
  int step_count;
  st_number_step steps[ST_MAX_SCALARS];
  bool folds;
  st_axis_list axes;
  st_evaluation evaluation; /* a call copies this, and adds its numbers and tensors */
} st_trace;

/* Calls the function at `function` on stand-ins for the first `count` values of the stack, and
   pushes the finished trace. */
st_trace *st_push_trace(st_call *call, int function, int count, const st_function *const *fusable);

/* These record a call whose arguments include a traced value, and push its stand-in. */
int st_trace_operation(st_call *call, st_operation operation, st_dtype dtype, bool is_operator);
int st_trace_reduction(st_call *call, st_reduction reduction, const st_reduce_settings *settings);

#endif
