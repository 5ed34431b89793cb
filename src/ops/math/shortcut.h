/* Small dense operands skip the planner, which would take longer than the work. Whatever a shortcut
   does not take, st_apply or st_evaluate computes to the same bits, or refuses. */
#ifndef ST_OPS_MATH_SHORTCUT_H
#define ST_OPS_MATH_SHORTCUT_H

#include "backend/cpu/math/routine.h"
#include "ops/math/math.h"

/* One kernel on checked operands of one dtype and shape, and numbers that need no promotion. */
typedef struct {
  st_operation operation;
  const st_operand *operands;
  const st_tensor *model; /* one of them */
  st_dtype dtype;         /* of the result */
  int64_t count;
} st_direct;

/* Whether the operation is such a one. `out` is checked, or NULL. */
bool st_direct_plan(const st_engine *engine, st_direct *direct, st_operation operation,
                    const st_operand *operands, const st_tensor *out);

/* Checks the operands again, and writes the dense result to `to`. */
st_status st_direct_run(st_engine *engine, const st_direct *direct, void *to);

/* What an expression keeps from one evaluation to the next. Starts as all zeros. */
typedef struct {
  bool is_tried, is_usable;
  st_arch arch;
  int input_count, scalar_count;
  int16_t inputs[ST_ROUTINE_NODES], scalars[ST_ROUTINE_NODES];
  st_routine routine;
} st_shortcut;

/* st_evaluate, for an expression with no index that is evaluated again and again. */
st_status st_evaluate_again(st_engine *engine, const st_expression *expression,
                            st_shortcut *shortcut, const st_arguments *arguments,
                            st_tensor *results);

#endif
