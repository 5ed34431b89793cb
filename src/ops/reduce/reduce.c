#include "ops/reduce/reduce.h"

#include "ops/copy/copy.h"
#include "ops/reduce/variance.h"

st_dtype st_sum_dtype(st_dtype dtype) {
  switch (st_dtype_kind(dtype)) {
  case ST_KIND_BOOL:
  case ST_KIND_INTEGER: return st_is_unsigned(dtype) ? ST_UINT64 : ST_INT64;
  case ST_KIND_FLOAT:
  case ST_KIND_COMPLEX: return dtype;
  }
  __builtin_unreachable();
}

static st_dtype mean_dtype(st_dtype dtype) {
  return st_is_inexact(dtype) ? dtype : ST_FLOAT64;
}

static st_dtype result_dtype(st_reduction reduction, st_dtype source, st_dtype given) {
  if (given != ST_NO_DTYPE) return given;
  switch (reduction) {
  case ST_SUM:
  case ST_PROD: return st_sum_dtype(source);
  case ST_MEAN: return mean_dtype(source);
  case ST_VAR:
  case ST_STD: return st_part_dtype(mean_dtype(source));
  case ST_ANY:
  case ST_ALL: return ST_BOOL;
  default: return source;
  }
}

static st_status check_dtype(st_engine *engine, st_reduction reduction, st_dtype source,
                             st_dtype dtype) {
  if (reduction == ST_MEAN ? !st_is_inexact(dtype)
                           : (reduction == ST_VAR || reduction == ST_STD) && !st_is_float(dtype))
    return st_refuse(engine, "the dtype must be a float, not %s", st_dtype_name(dtype));
  if ((reduction == ST_ANY || reduction == ST_ALL) && dtype != ST_BOOL)
    return st_refuse(engine, "the dtype must be bool, not %s", st_dtype_name(dtype));
  if (reduction != ST_MIN && reduction != ST_MAX) return ST_OK;
  ST_TRY(st_check_not_complex(engine, dtype));
  return st_check_conversion(engine, source, dtype);
}

static st_operation fold_of(st_reduction reduction, st_dtype dtype) {
  bool is_bool = dtype == ST_BOOL;
  switch (reduction) {
  case ST_PROD: return is_bool ? ST_OP_BAND : ST_OP_MUL;
  case ST_ALL:
  case ST_MIN: return is_bool ? ST_OP_BAND : ST_OP_MINIMUM;
  case ST_ANY:
  case ST_MAX: return is_bool ? ST_OP_BOR : ST_OP_MAXIMUM;
  default: return is_bool ? ST_OP_BOR : ST_OP_ADD;
  }
}

void st_skip_nans(st_expression *expression, st_output *output, st_term source) {
  if (!st_is_inexact(source.dtype)) return;
  st_dtype dtype = output->value.dtype;
  st_element identity = st_fold_identity(output->fold, dtype);
  st_term kept = ST_APPLY(expression, ST_OP_EQ, source, source);
  output->value =
      ST_APPLY(expression, ST_OP_WHERE, kept, output->value,
               st_expression_constant(expression, st_element_load(dtype, &identity), dtype));
  output->counts = output->divides || (output->needs_elements && st_is_float(dtype));
  output->kept = output->divides ? st_expression_cast(expression, kept, ST_INT64) : kept;
}

st_output st_expression_reduction(st_expression *expression, st_reduction reduction, st_term term,
                                  const st_reduce_settings *settings) {
  st_term source = st_expression_cast(expression, term, term.dtype);
  st_dtype dtype = result_dtype(reduction, source.dtype, settings->dtype);
  if (expression->status == ST_OK)
    expression->status = check_dtype(expression->engine, reduction, source.dtype, dtype);
  st_term value = st_expression_cast(expression, source, dtype);
  st_output output = {.value = st_expression_cast(expression, value, st_working_dtype(dtype)),
                      .fold = fold_of(reduction, dtype),
                      .dtype = dtype,
                      .keepdims = settings->keepdims,
                      .needs_elements = reduction == ST_MIN || reduction == ST_MAX,
                      .divides = reduction == ST_MEAN};
  if (settings->skipnan) st_skip_nans(expression, &output, source);
  return output;
}

static st_status evaluate_output(st_expression *expression, const st_output *output,
                                 const st_tensor *const *inputs, const st_reduce_settings *settings,
                                 st_tensor *result) {
  st_expression_output(expression, output);
  st_arguments arguments = {.inputs = inputs,
                            .outs = &settings->out,
                            .combine = settings->combine,
                            .axes = &settings->axes};
  return st_evaluate(expression->engine, expression, &arguments, result);
}

/* Reads a rank-0 result, and releases it. */
static st_status take_number(st_engine *engine, st_tensor *scalar, st_number *value) {
  st_status status = st_read_element(engine, scalar, scalar->offset, value);
  st_tensor_release(scalar);
  return status;
}

static st_status refuse_all_nan(st_engine *engine, const st_tensor *extremes) {
  if (!st_is_float(extremes->dtype) || st_tensor_size(extremes) == 0) return ST_OK;
  st_number lowest;
  ST_TRY(st_reduce_to_number(engine, ST_MIN, extremes, &lowest));
  return lowest.real == lowest.real ? ST_OK
                                    : st_refuse(engine, "every element to choose from is NaN");
}

/* Returns whether the back end can search the source in one pass. For that it must be dense, with
   its reduced axes next to each other. */
static bool can_search(const st_tensor *source, st_axes axes, const st_reduce_settings *settings) {
  st_axes lowest = axes & -axes;
  return st_tensor_backend(source)->find_extremes && axes != 0 && ((axes + lowest) & axes) == 0 &&
         st_tensor_size(source) > 0 && st_tensor_is_contiguous(source) && !settings->combine &&
         (settings->dtype == ST_NO_DTYPE || settings->dtype == source->dtype) &&
         !st_is_half(source->dtype);
}

static st_status search(st_engine *engine, bool is_max, const st_tensor *source, st_axes axes,
                        const st_reduce_settings *settings, st_tensor *result) {
  st_extremes_job job = {source, result, 1, 1, 1, is_max, settings->skipnan};
  for (int axis = 0; axis < source->shape.ndim; axis++) {
    int64_t *count = st_has_axis(axes, axis) ? &job.length
                     : axes >> axis          ? &job.blocks
                                             : &job.width;
    *count *= source->shape.lengths[axis];
  }
  st_device *device = st_tensor_device(source);
  st_result_spec spec = {ST_INT64, st_shape_reduced(&source->shape, axes, settings->keepdims),
                         device,   settings->out,
                         &source,  1};
  ST_TRY(st_result_begin(engine, &spec, result));
  st_note_traffic(engine, device, st_tensor_bytes(source) + st_tensor_bytes(result));
  return st_result_finish(engine, st_backend_of(device)->find_extremes(engine, &job), settings->out,
                          result);
}

/* The second pass of argmin and argmax finds the lowest position that holds `extremes`. */
static st_status reduce_positions(st_engine *engine, const st_tensor *source,
                                  const st_tensor *extremes, st_axes axes,
                                  const st_reduce_settings *settings, st_tensor *result) {
  st_tensor positions = st_index_tensor(ST_INT64, &source->shape, axes, 1);
  if (st_tensor_size(&positions) < INT32_MAX) positions.dtype = ST_INT32;
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_term value = st_expression_cast(&expression, st_expression_input(&expression, source->dtype),
                                     extremes->dtype);
  st_term found =
      ST_APPLY(&expression, ST_OP_EQ, value, st_expression_input(&expression, extremes->dtype));
  if (!settings->skipnan && st_is_float(value.dtype))
    found = ST_APPLY(&expression, ST_OP_BOR, found, ST_APPLY(&expression, ST_OP_ISNAN, value));
  st_term position =
      ST_APPLY(&expression, ST_OP_WHERE, found, st_expression_index(&expression, positions.dtype),
               st_expression_number(&expression, st_highest(positions.dtype)));
  st_output output = {
      .value = position, .fold = ST_OP_MINIMUM, .dtype = ST_INT64, .keepdims = settings->keepdims};
  return evaluate_output(&expression, &output, (const st_tensor *[]){source, extremes, &positions},
                         settings, result);
}

static st_status find_extremes(st_engine *engine, bool is_max, const st_tensor *source,
                               const st_reduce_settings *settings, st_tensor *result) {
  st_axes axes;
  ST_TRY(st_tensor_check(engine, source));
  ST_TRY(st_check_not_complex(engine, source->dtype));
  ST_TRY(st_resolve_axes(engine, &settings->axes, source->shape.ndim, &axes));
  bool is_searched = can_search(source, axes, settings);
  /* To skip NaNs, the extremes are needed first, since they show whether a line has no number. */
  if (is_searched && !(settings->skipnan && st_is_float(source->dtype)))
    return search(engine, is_max, source, axes, settings, result);
  st_reduce_settings first = {.axes = settings->axes,
                              .keepdims = true,
                              .skipnan = settings->skipnan,
                              .dtype = settings->dtype};
  st_tensor extremes;
  ST_TRY(st_reduce(engine, is_max ? ST_MAX : ST_MIN, source, &first, &extremes));
  st_status status = settings->skipnan ? refuse_all_nan(engine, &extremes) : ST_OK;
  if (status == ST_OK)
    status = is_searched ? search(engine, is_max, source, axes, settings, result)
                         : reduce_positions(engine, source, &extremes, axes, settings, result);
  st_tensor_release(&extremes);
  return status;
}

static void build_reduction(const st_evaluation *evaluation, st_expression *expression) {
  const st_reduction_call *self = (const st_reduction_call *)evaluation;
  st_term source = st_expression_input(expression, self->source->dtype);
  st_output output = st_expression_reduction(expression, self->reduction, source, self->settings);
  st_expression_output(expression, &output);
}

st_evaluation *st_begin_reduction(st_reduction_call *self, st_reduction reduction,
                                  const st_tensor *source, const st_reduce_settings *settings) {
  uint64_t name = (uint64_t)reduction << 16 | (uint64_t)settings->dtype << 8 |
                  (uint64_t)settings->keepdims << 1 | settings->skipnan;
  *self = (st_reduction_call){{.name = name << ST_NAME_SOURCE_BITS | ST_NAMED_BY_REDUCTION,
                               .build = build_reduction,
                               .input_count = 1,
                               .output_count = 1,
                               .arguments = {&self->source, settings->out ? &settings->out : NULL,
                                             settings->combine, &settings->axes, NULL}},
                              reduction,
                              source,
                              settings};
  return &self->evaluation;
}

st_status st_reduce(st_engine *engine, st_reduction reduction, const st_tensor *source,
                    const st_reduce_settings *settings, st_tensor *result) {
  st_reduction_call self;
  if (st_reduction_fuses(reduction))
    return st_run_evaluation(engine, st_begin_reduction(&self, reduction, source, settings),
                             result);
  *result = (st_tensor){0};
  if (reduction == ST_ARGMIN || reduction == ST_ARGMAX)
    return find_extremes(engine, reduction == ST_ARGMAX, source, settings, result);
  st_dtype dtype = result_dtype(reduction, source->dtype, settings->dtype);
  ST_TRY(check_dtype(engine, reduction, source->dtype, dtype));
  return (st_is_complex(source->dtype) ? st_complex_variance : st_variance)(
      engine, source, dtype, reduction == ST_STD, settings, result);
}

st_status st_reduce_to_value(st_engine *engine, st_reduction reduction, const st_tensor *source,
                             const st_reduce_settings *settings, st_number *value) {
  st_tensor scalar;
  ST_TRY(st_reduce(engine, reduction, source, settings, &scalar));
  return take_number(engine, &scalar, value);
}

st_status st_reduce_to_number(st_engine *engine, st_reduction reduction, const st_tensor *source,
                              st_number *value) {
  static const st_reduce_settings none = {.dtype = ST_NO_DTYPE};
  return st_reduce_to_value(engine, reduction, source, &none, value);
}

st_status st_holds_everywhere(st_expression *expression, st_term condition,
                              const st_tensor *const *inputs, bool *answer) {
  st_reduce_settings settings = {.dtype = ST_NO_DTYPE};
  st_output output = st_expression_reduction(expression, ST_ALL, condition, &settings);
  st_tensor scalar;
  st_number value;
  ST_TRY(evaluate_output(expression, &output, inputs, &settings, &scalar));
  ST_TRY(take_number(expression->engine, &scalar, &value));
  *answer = value.integer;
  return ST_OK;
}
