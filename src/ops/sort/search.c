/* Binary searches in a sorted vector. */
#include "ops/copy/copy.h"
#include "ops/index/select.h"
#include "ops/sort/order.h"

enum {
  /* The vector is made dense only if it has at most this many elements for each value sought. */
  ELEMENTS_PER_VALUE = 16,
  /* A search in steps has more to pay: for each value, and to start its many operations. */
  STEP_ELEMENTS_PER_VALUE = 64,
  STEP_SETUP_ELEMENTS = 256 << 10,
};

static st_term integer(st_expression *expression, int64_t value) {
  return st_expression_constant(expression, st_integer(value), ST_INT64);
}

/* Adds `step` to each position whose probe goes in front of its value, and `shift` to all. */
static st_status advance(st_engine *engine, const st_search_job *job, const st_tensor *probes,
                         int64_t step, int64_t shift) {
  st_expression storage, *expression = &storage;
  st_expression_begin(expression, engine);
  st_term probe = st_expression_input(expression, probes->dtype);
  st_term value = st_expression_input(expression, job->values->dtype);
  st_term position = st_expression_input(expression, ST_INT64);
  /* Nothing is below a NaN in a comparison, but every number is in a sort. */
  st_term by_nan = ST_APPLY(expression, ST_OP_NE, value, value);
  if (!job->after_equals)
    by_nan = ST_APPLY(expression, ST_OP_BAND, by_nan, ST_APPLY(expression, ST_OP_EQ, probe, probe));
  st_term goes_first =
      ST_APPLY(expression, ST_OP_BOR, by_nan,
               ST_APPLY(expression, job->after_equals ? ST_OP_LE : ST_OP_LT, probe, value));
  st_term move = ST_APPLY(expression, ST_OP_WHERE, goes_first, integer(expression, step + shift),
                          integer(expression, shift));
  st_expression_store(expression, ST_APPLY(expression, ST_OP_ADD, position, move));
  st_arguments arguments = {.inputs = (const st_tensor *[]){probes, job->values, job->result},
                            .outs = (const st_tensor *[]){job->result}};
  st_tensor unused;
  return st_evaluate(engine, expression, &arguments, &unused);
}

/* Makes the probes of the primitive with a take and a comparison each, which read any view in any
   dtype. Between steps, the result holds the indices of the next probes. */
static st_status search_in_steps(st_engine *engine, const st_search_job *job) {
  int64_t length = st_tensor_size(job->sorted), step = length - length / 2;
  ST_TRY(st_fill(engine, job->result, st_integer(step)));
  while (length > 0) {
    length -= step;
    int64_t next = st_max(length - length / 2, 1);
    st_tensor probes;
    ST_TRY(st_take(engine, job->sorted, job->result, 0, NULL, &probes));
    st_status status = advance(engine, job, &probes, step, next - step);
    st_tensor_release(&probes);
    if (status != ST_OK) return status;
    step = next;
  }
  return ST_OK;
}

/* The values are dense, in a dtype that holds the sorted elements too. */
static st_status search(st_engine *engine, st_search_job job) {
  st_device *device = st_tensor_device(job.sorted);
  int64_t length = st_tensor_size(job.sorted), count = st_tensor_size(job.values);
  bool is_readable = st_backend_of(device)->search_converts ||
                     (job.sorted->dtype == job.values->dtype && !job.sorted->chain);
  if (!is_readable && (length - STEP_SETUP_ELEMENTS) / STEP_ELEMENTS_PER_VALUE > count)
    return search_in_steps(engine, &job);
  st_tensor line;
  if (is_readable && length / ELEMENTS_PER_VALUE > count)
    st_tensor_share(&line, job.sorted);
  else
    ST_TRY(st_dense(engine, job.sorted, job.values->dtype, device, &line));
  job.sorted = &line;
  st_note_traffic(engine, device, st_tensor_bytes(job.values) + st_tensor_bytes(job.result));
  st_status status = ST_PRIMITIVE(engine, device, search, &job);
  st_tensor_release(&line);
  return status;
}

/* Stores `position` for each value whose top bit is set once it has wrapped to 64 bits. */
static st_status place_wrapped(st_engine *engine, const st_search_job *job, int64_t position) {
  st_expression storage, *expression = &storage;
  st_expression_begin(expression, engine);
  st_term value =
      st_expression_cast(expression, st_expression_input(expression, job->values->dtype), ST_INT64);
  st_term has_wrapped = ST_APPLY(expression, ST_OP_LT, value, integer(expression, 0));
  st_term found = st_expression_input(expression, ST_INT64);
  st_expression_store(expression, ST_APPLY(expression, ST_OP_WHERE, has_wrapped,
                                           integer(expression, position), found));
  st_arguments arguments = {.inputs = (const st_tensor *[]){job->values, job->result},
                            .outs = (const st_tensor *[]){job->result}};
  st_tensor unused;
  return st_evaluate(engine, expression, &arguments, &unused);
}

/* No dtype holds both uint64 and a signed integer. The values then take the signedness of the
   sorted elements, and those that this wraps lie before or after them all. */
static st_status search_promoted(st_engine *engine, st_search_job job) {
  st_dtype stored = job.sorted->dtype, dtype = st_promote(stored, job.values->dtype);
  bool may_wrap = st_is_float(dtype) && !st_is_float(stored) && !st_is_float(job.values->dtype);
  if (may_wrap) dtype = stored == ST_UINT64 ? ST_UINT64 : ST_INT64;
  st_device *device = st_tensor_device(job.sorted);
  st_tensor sought;
  ST_TRY(st_dense(engine, job.values, st_backend_of(device)->sort_dtype(dtype), device, &sought));
  job.values = &sought;
  st_status status = search(engine, job);
  int64_t past_the_end = (int64_t)((uint64_t)st_tensor_size(job.sorted) + 1);
  if (status == ST_OK && may_wrap)
    status = place_wrapped(engine, &job, dtype == ST_UINT64 ? 1 : past_the_end);
  st_tensor_release(&sought);
  return status;
}

st_status st_searchsorted(st_engine *engine, const st_tensor *sorted, const st_tensor *values,
                          bool after_equals, const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  const st_tensor *inputs[] = {sorted, values};
  ST_TRY(st_check_pair(engine, sorted, values));
  ST_TRY(st_check_not_complex(engine, st_promote(sorted->dtype, values->dtype)));
  if (sorted->shape.ndim != 1)
    return st_refuse(engine, "the sorted tensor must have one axis, got shape %s",
                     st_shape_text(&sorted->shape).text);
  st_result_spec spec = {ST_INT64, values->shape, st_tensor_device(sorted), out, inputs, 2};
  ST_TRY(st_result_begin(engine, &spec, result));
  st_search_job job = {sorted, values, after_equals, result};
  st_status status = st_tensor_size(values) > 0 ? search_promoted(engine, job) : ST_OK;
  return st_result_finish(engine, status, out, result);
}
