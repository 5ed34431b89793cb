#include "backend/cpu/reduce/fold.h"

#include <math.h>

#include "backend/cpu/math/tile_plan.h"

/* Returns the integer dtype that is twice as wide as `dtype`, which is a bool or an integer. */
static st_dtype doubled(st_dtype dtype) {
  if (dtype == ST_BOOL) return ST_UINT16;
  _Static_assert(ST_INT64 == ST_INT8 + 3 && ST_UINT64 == ST_UINT8 + 3, "dtypes go by width");
  return (st_dtype)(dtype + 1);
}

st_fold st_fold_of(const st_job *job, int result, st_arch arch, bool by_windows) {
  const st_program *program = &job->program;
  st_operation operation = (st_operation)program->results[result].fold;
  st_dtype dtype = program->nodes[program->results[result].node].dtype;
  st_dtype source = program->nodes[st_folded_node(job, result)].dtype;
  st_dtype total = source == dtype ? dtype : by_windows ? doubled(source) : ST_INT64;
  st_fold fold = {.result = result,
                  .size = st_itemsize(total),
                  .identity = st_fold_identity(operation, total),
                  .of_totals = st_fold_for(arch, operation, total),
                  .combine = st_math_for(arch, total)->operations[operation],
                  .convert = total == dtype ? NULL : st_cast_for(arch, total, dtype)};
  fold.of_elements =
      source == dtype ? fold.of_totals : ST_FOR_ARCH(arch, st_folds)->widening_sums[source];
  if (job->divisors && job->divisors[result] != 1) {
    /* A power of two has an exact reciprocal, and multiplying is quicker. */
    double divisor = job->divisors[result];
    bool has_reciprocal = divisor >= 1 && frexp(divisor, &(int){0}) == 0.5;
    fold.divide = st_math_for(arch, dtype)->operations[has_reciprocal ? ST_OP_MUL : ST_OP_DIV];
    st_element_store(dtype, fold.divisor, st_real(has_reciprocal ? 1 / divisor : divisor));
    st_splat(fold.divisor, fold.divisor, st_itemsize(dtype));
  }
  return fold;
}
