/* Evaluates an expression on tensors, in two steps. Preparing (prepare.h) checks the tensors and
   finds a plan for their dtypes and layouts, which it makes only if the engine has none. Running
   (run.h) hands the plan the tensors' memory and the numbers. */
#ifndef ST_OPS_MATH_EVALUATE_H
#define ST_OPS_MATH_EVALUATE_H

#include "core/axes.h"
#include "expr/expression.h"
#include "ops/common/result.h"

typedef struct {
  const st_tensor *const *inputs; /* of the dtypes that the expression was built for */
  const st_tensor *const *outs;   /* one for each output; the list, or any of them, may be NULL */
  st_operation combine;           /* how each result updates its out; ST_OP_NONE overwrites */
  const st_axis_list *axes;       /* that outputs fold; NULL for all */
  st_device *device;              /* where to run if there is no tensor to say */
} st_arguments;

/* A name stands for an expression, so that its plan is found without building it. The low bits say
   who gave the name, and the others are the giver's. */
typedef enum {
  ST_UNNAMED,
  ST_NAMED_BY_OPERATION,
  ST_NAMED_BY_REDUCTION,
  ST_NAMED_BY_COPY,
  ST_NAMED_BY_TRACE,
  ST_NAMED_BY_STAGE,
} st_name_source;
enum { ST_NAME_SOURCE_BITS = 8 };

typedef struct st_evaluation {
  /* Equal names, with inputs of equal dtypes, must stand for equal expressions. */
  uint64_t name;
  /* The expression, or NULL if `build` adds it to an empty one when a plan has to be made. */
  const st_expression *expression;
  void (*build)(const struct st_evaluation *evaluation, st_expression *expression);
  int input_count, output_count;
  /* True if nothing is folded, no input is an index, and each output has its shape from an input
     unless there is none. Dense tensors of one shape then share one plan, whatever the shape. */
  bool is_elementwise;
  bool streams; /* as in st_job; equal names must agree on it */
  /* These replace the first of the expression's numbers in this evaluation. */
  int number_count;
  const st_number *numbers;
  st_arguments arguments;

  /* st_prepare sets the rest. */
  struct st_plan *plan;
  uint64_t plans_released;     /* the engine's count; the plan is valid while that stays the same */
  const st_shape *dense_shape; /* that of all the tensors, if they get the plan for dense ones */
  int64_t dense_count;         /* of the elements in that shape, or 0 */
} st_evaluation;

/* Starts an evaluation of `expression`, with its own numbers and no name. */
void st_evaluation_begin(st_evaluation *evaluation, const st_expression *expression,
                         const st_arguments *arguments);

static inline const st_tensor *st_out_of(const st_evaluation *evaluation, int output) {
  return evaluation->arguments.outs ? evaluation->arguments.outs[output] : NULL;
}

/* Prepares and runs an evaluation, and fills one of `results` for each output. */
st_status st_run_evaluation(st_engine *engine, st_evaluation *self, st_tensor *results);

/* Does the same for an expression that has no name. */
st_status st_evaluate(st_engine *engine, const st_expression *expression,
                      const st_arguments *arguments, st_tensor *results);

/* Returns a tensor for an input made by st_expression_index. Its value is `first` at the start, and
   one more for each step in row-major order over `axes` of `shape`. */
st_tensor st_index_tensor(st_dtype dtype, const st_shape *shape, st_axes axes, int64_t first);

#endif
