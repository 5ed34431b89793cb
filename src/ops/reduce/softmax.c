/* Softmax from expressions and reductions, or in one primitive where the back end has it. */
#include "core/overlap.h"
#include "ops/common/compute_as.h"
#include "ops/copy/copy.h"
#include "ops/product/network.h"
#include "ops/reduce/reduce.h"

typedef struct {
  const st_tensor *source;
  int axis;
  bool is_log;
} softmax;

/* Computes exp(x - max), which cannot overflow. */
static st_status store_powers(st_engine *engine, const st_tensor *source, const st_tensor *peaks,
                              const st_tensor *powers) {
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_term value = st_expression_input(&expression, source->dtype);
  st_term peak = st_expression_input(&expression, peaks->dtype);
  st_term below = st_expression_apply(&expression, ST_OP_SUB, (st_term[]){value, peak}, peak.dtype);
  st_expression_store(&expression, ST_APPLY(&expression, ST_OP_EXP, below));
  st_tensor unused;
  st_arguments arguments = {.inputs = (const st_tensor *[]){source, peaks}, .outs = &powers};
  return st_evaluate(engine, &expression, &arguments, &unused);
}

/* A source that the kernel cannot read is first converted to where its results go. */
static st_status normalize_lines(st_engine *engine, st_softmax_job job, bool is_log) {
  const st_tensor *source = job.source, *values = job.target;
  st_tensor unused;
  bool is_direct = source->dtype == values->dtype && st_tensor_is_contiguous(source) &&
                   !st_may_overlap(source, values);
  if (!is_direct) ST_TRY(st_astype(engine, source, values->dtype, values, &unused));
  st_note_traffic(engine, st_tensor_device(values), 2 * st_tensor_bytes(values));
  if (!is_direct) job.source = values;
  const st_backend *backend = st_tensor_backend(values);
  return (is_log ? backend->log_softmax : backend->softmax)(engine, &job);
}

static st_softmax_job job_along(const st_tensor *source, int axis, const st_tensor *target) {
  st_softmax_job job = {source, target, source->shape.lengths[axis], 1};
  for (int inner = axis + 1; inner < source->shape.ndim; inner++)
    job.width *= source->shape.lengths[inner];
  return job;
}

static st_status normalize(st_engine *engine, void *context, const st_tensor *values) {
  const softmax *self = context;
  const st_device *device = st_tensor_device(values);
  const st_backend *backend = st_backend_of(device);
  st_softmax_job job = job_along(self->source, self->axis, values);
  if (backend->softmax && backend->softmax_suits(device, job.length, job.width))
    return normalize_lines(engine, job, self->is_log);
  st_tensor per_line, unused;
  st_reduce_settings along = {
      .axes = {true, 1, {self->axis + 1}}, .keepdims = true, .dtype = values->dtype};
  ST_TRY(st_reduce(engine, ST_MAX, self->source, &along, &per_line));
  along.out = &per_line;
  st_status status = store_powers(engine, self->source, &per_line, values);
  bool has_overwritten = status == ST_OK && st_may_overlap(self->source, values);
  if (status == ST_OK) status = st_reduce(engine, ST_SUM, values, &along, &unused);
  if (status == ST_OK)
    status = st_apply(engine, ST_OP_DIV, (st_operand[]){{.tensor = values}, {.tensor = &per_line}},
                      &(st_math_settings){.dtype = ST_NO_DTYPE, .out = values}, &unused);
  st_tensor_release(&per_line);
  return st_step_status(status, has_overwritten);
}

static st_status run(st_engine *engine, softmax *self, const st_tensor *out, st_tensor *result) {
  const st_tensor *source = self->source;
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  ST_TRY(st_check_not_complex(engine, source->dtype));
  st_dtype dtype = st_is_float(source->dtype) ? source->dtype : ST_FLOAT64;
  const st_tensor *input = st_unless_in_place(source, out);
  st_result_spec spec = {dtype, source->shape, st_tensor_device(source), out, &input, 1};
  return st_compute_as(engine, &spec, st_working_dtype(dtype), normalize, self, result);
}

st_status st_softmax(st_engine *engine, const st_tensor *source, int axis, const st_tensor *out,
                     st_tensor *result) {
  return run(engine, &(softmax){source, axis, false}, out, result);
}

bool st_log_softmax_suits(const st_tensor *source, int axis) {
  const st_backend *backend = st_tensor_backend(source);
  if (!backend->log_softmax || st_is_complex(source->dtype)) return false;
  st_softmax_job job = job_along(source, axis, NULL);
  return backend->softmax_suits(st_tensor_device(source), job.length, job.width);
}

st_status st_log_softmax(st_engine *engine, const st_tensor *source, int axis, st_tensor *result) {
  return run(engine, &(softmax){source, axis, true}, NULL, result);
}
