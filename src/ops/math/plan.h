/* A plan holds all that follows from an expression and from the dtypes and layouts of its tensors:
   the results' shapes, the program, the loop, and the back end's plan for that job. */
#ifndef ST_OPS_MATH_PLAN_H
#define ST_OPS_MATH_PLAN_H

#include "backend/job.h"
#include "expr/plan_cache.h"
#include "ops/math/evaluate.h"

/* The plan for dense tensors is made for this many elements, and serves any fewer. Larger jobs get
   plans of their own, since their size decides whether they bypass the caches. */
enum { ST_DENSE_PLAN_ELEMENTS = 256 << 10 };

typedef struct st_plan st_plan;

typedef struct {
  st_output output;
  st_shape shape; /* of the result, unless the plan is for dense tensors */
  /* The rest is for a folded output. The job leaves totals, either in the result or in scratch, and
     a second plan may have to finish them: divide, convert or combine. */
  bool uses_scratch, needs_finish;
  double divisor;  /* that is left for the finish, or -1 */
  st_plan *finish; /* made by the first run */
} st_planned_output;

struct st_plan {
  st_cached_plan cached;
  st_device *device;
  bool is_general; /* true if its key has no layouts, so that it is fitted to each call */
  bool is_empty, has_outs;
  bool needs_finish;   /* true if some output does */
  bool needs_full_run; /* true if so, or if there is an out that is folded or is one of several */
  int output_count;
  st_planned_output *outputs;
  st_scalar_source *scalar_sources;
  st_element *scalars;
  /* For each input of the program, this is its number among the evaluation's inputs. Higher numbers
     stand for the results, which `combine` reads. */
  int16_t input_sources[ST_MAX_OPERANDS];
  uint64_t index_inputs; /* a bit for each of the program's inputs that has no storage */
  double divisors[ST_MAX_RESULTS];
  st_shape shape; /* of the loop before it is planned, unless the plan is for dense tensors */
  st_axes reduced;

  /* The first run sets these, and the job's loop. */
  st_job_plan *job_plan;
  uint64_t traffic; /* bytes that a run reads and writes; of one element, for dense tensors */
  st_job job;
};

/* Makes a plan for an evaluation whose tensors are live and on `device`, or refuses it. */
st_status st_make_plan(st_engine *engine, const st_evaluation *evaluation, st_device *device,
                       const st_plan_key *key, st_plan **plan);

/* Fits a plan to an evaluation that differs from its own only in layouts and axes, or refuses that.
   After a refusal the plan can only be fitted again, or released. */
st_status st_fit_plan(st_engine *engine, const st_evaluation *evaluation, st_plan *plan);

/* Frees what the runs of a plan have made. */
void st_forget_runs(st_cached_plan *cached);

/* The result of an output that has no out is a dense tensor of this dtype and shape, on the plan's
   device. */
static inline st_dtype st_result_dtype(const st_evaluation *evaluation, int output) {
  return evaluation->plan->outputs[output].output.dtype;
}

static inline const st_shape *st_result_shape(const st_evaluation *evaluation, int output) {
  const st_shape *shape = evaluation->dense_shape;
  return shape ? shape : &evaluation->plan->outputs[output].shape;
}

#endif
