#include "ops/math/evaluate.h"

#include "ops/math/prepare.h"
#include "ops/math/run.h"

void st_evaluation_begin(st_evaluation *evaluation, const st_expression *expression,
                         const st_arguments *arguments) {
  *evaluation = (st_evaluation){.expression = expression,
                                .input_count = expression->input_count,
                                .output_count = expression->output_count,
                                .is_elementwise = expression->index_inputs == 0,
                                .number_count = expression->number_count,
                                .numbers = expression->numbers,
                                .arguments = *arguments};
  for (const st_output *output = expression->outputs;
       output < expression->outputs + expression->output_count; output++)
    evaluation->is_elementwise &=
        !output->fold && (output->value.inputs != 0 || expression->input_count == 0);
}

st_status st_run_evaluation(st_engine *engine, st_evaluation *self, st_tensor *results) {
  /* An expression that failed may have no output yet. */
  int count = (int)st_max(self->output_count, 1);
  for (int i = 0; i < count; i++) {
    results[i].storage = NULL;
    results[i].chain = NULL;
  }
  ST_TRY(st_prepare(engine, self));
  const st_tensor *targets[ST_MAX_OUTPUTS];
  st_status status = ST_OK;
  for (int i = 0; i < count && status == ST_OK; i++) {
    targets[i] = st_out_of(self, i);
    if (targets[i]) continue;
    targets[i] = &results[i];
    status = st_create(engine, st_result_dtype(self, i), st_result_shape(self, i),
                       self->plan->device, &results[i]);
  }
  if (status == ST_OK) status = st_run_plan(engine, self, targets);
  for (int i = 0; status != ST_OK && i < count; i++) st_tensor_release(&results[i]);
  return status;
}

st_status st_evaluate(st_engine *engine, const st_expression *expression,
                      const st_arguments *arguments, st_tensor *results) {
  st_evaluation evaluation;
  st_evaluation_begin(&evaluation, expression, arguments);
  return st_run_evaluation(engine, &evaluation, results);
}

st_tensor st_index_tensor(st_dtype dtype, const st_shape *shape, st_axes axes, int64_t first) {
  st_tensor tensor;
  st_shape counted = st_shape_reduced(shape, ~axes, true);
  st_tensor_describe(&tensor, dtype, &counted);
  tensor.offset = first;
  return tensor;
}
