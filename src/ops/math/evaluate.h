/* Evaluates an expression on tensors: checks, broadcasts, makes the results, and launches it. */
#ifndef ST_OPS_MATH_EVALUATE_H
#define ST_OPS_MATH_EVALUATE_H

#include "expr/expression.h"
#include "ops/common/axes.h"
#include "ops/common/result.h"

typedef struct {
  const st_tensor *const *inputs; /* of the dtypes that the expression was built for */
  const st_tensor *const *outs;   /* one for each result; the list, or any of them, may be NULL */
  st_operation combine;           /* how each result updates its out; ST_OP_NONE overwrites */
  const st_axis_list *axes;       /* that results fold; NULL for all */
  st_device *device;              /* where to run if there is no tensor to say */
} st_arguments;

/* Fills one of `results` for each result of the expression. */
st_status st_evaluate(st_engine *engine, const st_expression *expression,
                      const st_arguments *arguments, st_tensor *results);

/* A tensor for an input made by st_expression_index: `first` at the start, and one more for each
   step in row-major order over `axes` of `shape`. */
st_tensor st_index_tensor(st_dtype dtype, const st_shape *shape, st_axes axes, int64_t first);

#endif
