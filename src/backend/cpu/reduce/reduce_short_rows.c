/* Folds the columns of many short rows. Several rows that follow each other are taken for one long
   row, which fills packets, and the totals of its parts are folded afterwards. */
#include "backend/cpu/runtime/cpu.h"
#include "backend/cpu/runtime/kernels.h"

enum { WIDEST = 1024, LEAST_FACTOR = 4, LEAST_ELEMENTS = 64 << 10 };

static bool has_joinable_rows(const st_job *job) {
  const st_loop *loop = &job->loop;
  if (job->program.result_count > 1 || loop->shape.ndim != 2 || !st_has_axis(loop->reduced, 0) ||
      st_has_axis(loop->reduced, 1) || st_shape_size(&loop->shape) < LEAST_ELEMENTS)
    return false;
  for (const st_loop_operand *input = loop->operands + 1; input < loop->operands + loop->count;
       input++)
    if (input->strides[1] != input->itemsize ||
        input->strides[0] != loop->shape.lengths[1] * input->itemsize)
      return false;
  return true;
}

/* Returns how many rows to take for one, or 0 if rows should not be joined. */
static int64_t rows_to_join(const st_job *job) {
  if (!has_joinable_rows(job)) return 0;
  const int64_t *lengths = job->loop.shape.lengths;
  for (int64_t factor = WIDEST / lengths[1]; factor >= LEAST_FACTOR; factor--)
    if (lengths[0] % factor == 0) return factor * lengths[1] >= WIDEST / 8 ? factor : 0;
  return 0;
}

typedef struct {
  st_job_plan base;
  st_job *job;
  int64_t factor;
} large_plan;

/* The job is large, so planning its two passes at each run costs nothing of note. */
static st_status run_joined(st_engine *engine, st_job_plan *plan) {
  const st_job *job = ((large_plan *)plan)->job;
  int64_t factor = ((large_plan *)plan)->factor;
  _Alignas(ST_CACHE_LINE) char totals[WIDEST * ST_MAX_ITEMSIZE];
  st_storage storage = {.data = totals};
  int64_t columns = job->loop.shape.lengths[1], size = job->loop.operands[0].itemsize;
  st_job pass = *job;
  pass.divisors = NULL;
  pass.loop.shape.lengths[0] /= factor;
  pass.loop.shape.lengths[1] *= factor;
  for (int i = 1; i < pass.loop.count; i++) pass.loop.operands[i].strides[0] *= factor;
  pass.loop.operands[0] = (st_loop_operand){&storage, NULL, size, 0, {0, size}};
  ST_TRY(st_run_job_once(engine, &pass, st_cpu_prepare_fold));

  st_result result = job->program.results[0];
  st_node input = {ST_OP_INPUT, job->program.nodes[result.node].dtype, {0}};
  pass.program = (st_program){1, 1, 0, 1, &input, &(st_result){0, result.fold}};
  pass.loop.shape = (st_shape){2, {factor, columns}};
  pass.loop.count = 2;
  pass.loop.operands[0] = job->loop.operands[0];
  pass.loop.operands[1] = (st_loop_operand){&storage, NULL, size, 0, {columns * size, size}};
  pass.divisors = job->divisors;
  return st_run_job_once(engine, &pass, st_cpu_prepare_fold);
}

/* The blocks of a job that outgrows the caches depend on which operands share a storage, and they
   decide the order of a sum. No key holds that, so such a job is planned at each run. */
static bool may_outgrow_caches(const st_loop *loop) {
  int64_t bytes_each = 0;
  for (int i = 0; i < loop->count; i++) bytes_each += loop->operands[i].itemsize;
  return st_min(st_shape_size(&loop->shape), ST_CACHE_BYTES) * bytes_each >= ST_CACHE_BYTES;
}

static st_status run_afresh(st_engine *engine, st_job_plan *plan) {
  return st_run_job_once(engine, ((large_plan *)plan)->job, st_cpu_prepare_fold);
}

st_status st_cpu_prepare_reduction(st_engine *engine, st_job *job, st_job_plan **plan) {
  st_operation fold = (st_operation)job->program.results[0].fold;
  if (job->program.result_count == 1 && (fold == ST_OP_BAND || fold == ST_OP_BOR) &&
      job->loop.reduced == st_all_axes(job->loop.shape.ndim))
    return st_cpu_prepare_any_all(engine, job, plan);
  ST_TRY(st_cpu_prepare_windows(engine, job, plan));
  if (*plan) return ST_OK;
  int64_t factor = rows_to_join(job);
  if (!factor && !may_outgrow_caches(&job->loop)) return st_cpu_prepare_fold(engine, job, plan);
  large_plan *self = st_allocate(engine, sizeof *self);
  if (!self) return ST_NO_MEMORY;
  *self = (large_plan){{factor ? run_joined : run_afresh}, job, factor};
  *plan = &self->base;
  return ST_OK;
}
