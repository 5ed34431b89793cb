/* Runs an expression into tensors that exist, on their device. */
#ifndef ST_OPS_MATH_LAUNCH_H
#define ST_OPS_MATH_LAUNCH_H

#include "expr/expression.h"

typedef struct {
  const st_expression *expression;
  const st_tensor *const *inputs; /* checked, and each broadcasts to `shape` */
  const st_shape *shape;
  st_axes reduced;
  bool may_overlap; /* false if every target is new */
  int target_count;
  st_result results[2 * ST_MAX_OUTPUTS];
  /* Each of its node's dtype, with length 1 along the axes that it folds. */
  const st_tensor *targets[2 * ST_MAX_OUTPUTS];
  double divisors[2 * ST_MAX_OUTPUTS]; /* as in st_job; all 1 on the CPU */
} st_launch;

/* Converts the numbers even if the shape is empty, so that a bad one is always refused. Reads every
   input before it changes any. */
st_status st_launch_run(st_engine *engine, const st_launch *launch);

#endif
