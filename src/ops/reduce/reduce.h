/* Reductions. */
#ifndef ST_OPS_REDUCE_REDUCE_H
#define ST_OPS_REDUCE_REDUCE_H

#include "ops/math/math.h"

/* X(CONSTANT, name). Those before var take one pass, and can close a fused function. */
#define ST_REDUCTIONS(X) \
  X(ST_SUM, sum)         \
  X(ST_PROD, prod)       \
  X(ST_MEAN, mean)       \
  X(ST_MIN, min)         \
  X(ST_MAX, max)         \
  X(ST_ANY, any)         \
  X(ST_ALL, all)         \
  X(ST_VAR, var)         \
  X(ST_STD, std)         \
  X(ST_ARGMIN, argmin)   \
  X(ST_ARGMAX, argmax)

#define ST_REDUCTION_CONSTANT(constant, name) constant,
typedef enum { ST_REDUCTIONS(ST_REDUCTION_CONSTANT) } st_reduction;

static inline bool st_reduction_fuses(st_reduction reduction) {
  return reduction < ST_VAR;
}

typedef struct {
  st_axis_list axes;
  bool keepdims, skipnan;
  st_dtype dtype; /* to compute in, or ST_NO_DTYPE */
  double ddof;
  const st_tensor *out;
  st_operation combine;
  const st_tensor *mean; /* for a variance: NULL, or the means with their axes kept */
} st_reduce_settings;

/* The result that closes `term` with a reduction that fuses. Axes are given when it is evaluated.
 */
st_output st_expression_reduction(st_expression *expression, st_reduction reduction, st_term term,
                                  const st_reduce_settings *settings);

/* Makes a folded output leave out the places where `source` is NaN. */
void st_skip_nans(st_expression *expression, st_output *output, st_term source);

/* The evaluation of a reduction that fuses. */
typedef struct {
  st_evaluation evaluation;
  st_reduction reduction;
  const st_tensor *source;
  const st_reduce_settings *settings;
} st_reduction_call;

/* Fills `self`, and returns its evaluation. The settings must last as long as that is used. */
st_evaluation *st_begin_reduction(st_reduction_call *self, st_reduction reduction,
                                  const st_tensor *source, const st_reduce_settings *settings);

st_status st_reduce(st_engine *engine, st_reduction reduction, const st_tensor *source,
                    const st_reduce_settings *settings, st_tensor *result);

/* Gives a result of one element as a number. The settings have no out. */
st_status st_reduce_to_value(st_engine *engine, st_reduction reduction, const st_tensor *source,
                             const st_reduce_settings *settings, st_number *value);

/* Does the same over all axes, with no settings. */
st_status st_reduce_to_number(st_engine *engine, st_reduction reduction, const st_tensor *source,
                              st_number *value);

/* Evaluates an expression that has no result yet, for whether `condition` is true at every place.
 */
st_status st_holds_everywhere(st_expression *expression, st_term condition,
                              const st_tensor *const *inputs, bool *answer);

/* What sums and products of `dtype` come to, unless a dtype is given. */
st_dtype st_sum_dtype(st_dtype dtype);

#endif
