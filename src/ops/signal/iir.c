/* SciPy's sosfilt and lfilter. With a signal and an `out` of float32 or float64, in any strided
   layout, they allocate nothing. */
#include "core/overlap.h"
#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/signal/signal.h"

/* The tensors of a job, which each hold a reference. */
enum { NUMERATORS, DENOMINATORS, SIGNAL, RESULT, STATE, TENSOR_COUNT };
enum { SECTION_TERMS = 3, MOST_COEFFICIENTS = 1 << 30 };

static bool is_wide_float(st_dtype dtype) {
  return st_is_inexact(dtype) && !st_is_half(dtype);
}

/* Shares `source` if the primitive can read it where it lies, and otherwise makes a dense copy. */
static st_status hold(st_engine *engine, const st_tensor *source, st_dtype dtype, st_tensor *held) {
  if (source->chain || source->dtype != dtype) return st_astype(engine, source, dtype, NULL, held);
  st_tensor_share(held, source);
  return ST_OK;
}

static st_status hold_coefficients(st_engine *engine, const st_iir_request *request, int which,
                                   st_tensor *held) {
  const st_tensor *sections = request->sections;
  const st_tensor *given = sections              ? sections
                           : which == NUMERATORS ? request->numerator
                                                 : request->denominator;
  const char *name = sections ? "the sections" : which == NUMERATORS ? "b" : "a";
  const st_shape *shape = &given->shape;
  if (st_is_complex(given->dtype))
    return st_refuse(engine, "%s must be real, got %s", name, st_dtype_name(given->dtype));
  bool fits =
      sections ? shape->ndim == 2 && shape->lengths[1] == 2 * SECTION_TERMS : shape->ndim < 2;
  if (!fits || st_tensor_size(given) < 1 || st_tensor_size(given) > MOST_COEFFICIENTS)
    return st_refuse(engine, "%s must be %s, got shape %s", name,
                     sections ? "one or more rows of 6" : "a vector of 1 to 2^30 coefficients",
                     st_shape_text(shape).text);
  ST_TRY(hold(engine, given, given->dtype, held));
  if (sections) st_view_slice(held, 1, (int64_t)which * SECTION_TERMS, SECTION_TERMS, 1);
  while (held->shape.ndim < 2) ST_TRY(st_view_unsqueeze(engine, held, 0));
  return ST_OK;
}

static st_status check_leads(st_engine *engine, const st_tensor *denominators, bool are_sections) {
  if (!st_is_on_host(denominators)) return ST_OK;
  for (int64_t row = 0; row < denominators->shape.lengths[0]; row++) {
    if (row % 4096 == 4095) ST_TRY(st_poll(engine));
    st_number lead;
    int64_t position = denominators->offset + row * denominators->strides[0];
    ST_TRY(st_read_element(engine, denominators, position, &lead));
    if (st_number_to_real(lead) != 0) continue;
    if (!are_sections) return st_refuse(engine, "a must not start with 0");
    return st_refuse(engine, "the denominator of section %" PRId64 " must not start with 0",
                     row + 1);
  }
  return ST_OK;
}

/* Makes held[STATE] a view of the state with an axis of sections in front. */
static st_status hold_state(st_engine *engine, const st_iir_request *request, st_tensor *held) {
  const st_tensor *state = request->state, *signal = request->signal;
  ST_TRY(st_tensor_check_writable(engine, state));
  bool is_complex = st_is_complex(signal->dtype);
  if (!is_wide_float(state->dtype) || st_is_complex(state->dtype) != is_complex)
    return st_refuse(engine, "the state must be %s, got %s",
                     is_complex ? "complex64 or complex128" : "float32 or float64",
                     st_dtype_name(state->dtype));
  int first = request->sections != NULL;
  ST_TRY(st_check_ndim(engine, signal->shape.ndim + 1));
  st_shape wanted = {signal->shape.ndim + first, {held[NUMERATORS].shape.lengths[0]}};
  for (int axis = 0; axis < signal->shape.ndim; axis++)
    wanted.lengths[first + axis] = signal->shape.lengths[axis];
  wanted.lengths[first + request->axis] =
      st_max(held[NUMERATORS].shape.lengths[1], held[DENOMINATORS].shape.lengths[1]) - 1;
  if (!st_shape_equal(&state->shape, &wanted))
    return st_refuse(engine, "the state must have shape %s, got %s", st_shape_text(&wanted).text,
                     st_shape_text(&state->shape).text);
  const st_tensor *others[] = {&held[NUMERATORS], &held[DENOMINATORS], signal, request->out};
  for (int i = 0; i < ST_COUNT_OF(others); i++)
    if (others[i] && st_may_overlap(state, others[i]))
      return st_refuse(engine, "the state must not share memory with the other tensors");
  st_tensor_share(&held[STATE], state);
  return first ? ST_OK : st_view_unsqueeze(engine, &held[STATE], 0);
}

static bool can_write_directly(const st_tensor *out, const st_tensor *held) {
  const st_tensor *signal = &held[SIGNAL];
  return is_wide_float(out->dtype) && st_is_complex(out->dtype) == st_is_complex(signal->dtype) &&
         st_shape_equal(&out->shape, &signal->shape) &&
         (!st_unless_in_place(signal, out) || !st_may_overlap(out, signal)) &&
         !st_may_overlap(out, &held[NUMERATORS]) && !st_may_overlap(out, &held[DENOMINATORS]);
}

/* The coefficients are real, so the parts of a complex signal are filtered one after the other. */
static st_status filter_part(st_engine *engine, const st_tensor *held, int axis,
                             bool is_imaginary) {
  st_tensor views[TENSOR_COUNT];
  for (int i = SIGNAL; i < TENSOR_COUNT; i++) {
    st_tensor *view = &views[i];
    *view = held[i];
    if (!view->storage) continue;
    /* No view is chained, so a part of it can be borrowed. */
    if (st_is_complex(view->dtype)) ST_TRY(st_view_part(engine, view, is_imaginary));
    st_view_swap(view, axis + (i == STATE), view->shape.ndim - 1);
  }
  st_iir_job job = {&held[NUMERATORS], &held[DENOMINATORS], &views[SIGNAL], &views[RESULT],
                    views[STATE].storage ? &views[STATE] : NULL};
  st_status status = ST_PRIMITIVE(engine, st_tensor_device(job.signal), iir_filter, &job);
  return st_step_status(status, is_imaginary);
}

static st_status filter(st_engine *engine, const st_iir_request *request, st_tensor *held,
                        st_tensor *result) {
  const st_tensor *signal = request->signal, *out = request->out;
  st_device *device = st_tensor_device(signal);
  for (int i = NUMERATORS; i <= DENOMINATORS; i++)
    ST_TRY(hold_coefficients(engine, request, i, &held[i]));
  ST_TRY(check_leads(engine, &held[DENOMINATORS], request->sections != NULL));
  st_dtype dtype = st_promote(held[NUMERATORS].dtype, held[DENOMINATORS].dtype);
  dtype = st_promote(dtype, signal->dtype);
  if (!st_is_inexact(dtype)) dtype = ST_FLOAT64;
  if (out) ST_TRY(st_check_out(engine, out, dtype, &signal->shape, device));
  if (request->state) ST_TRY(hold_state(engine, request, held));

  st_dtype working = st_working_dtype(dtype);
  ST_TRY(
      hold(engine, signal, is_wide_float(signal->dtype) ? signal->dtype : working, &held[SIGNAL]));
  bool is_direct = out && can_write_directly(out, held);
  if (is_direct)
    st_tensor_share(&held[RESULT], out);
  else
    ST_TRY(st_create(engine, working, &signal->shape, device, &held[RESULT]));
  if (!out && working != dtype) ST_TRY(st_create(engine, dtype, &signal->shape, device, result));
  st_note_traffic(engine, device, st_tensor_bytes(&held[SIGNAL]) + st_tensor_bytes(&held[RESULT]));
  for (int part = 0; st_tensor_size(signal) > 0 && part <= st_is_complex(dtype); part++)
    ST_TRY(filter_part(engine, held, request->axis, part == 1));

  if (!out && working == dtype) st_tensor_share(result, &held[RESULT]);
  if (is_direct || (!out && working == dtype)) return ST_OK;
  return st_step_status(st_assign(engine, out ? out : result, &held[RESULT]),
                        request->state != NULL);
}

st_status st_iir_filter(st_engine *engine, const st_iir_request *request, st_tensor *result) {
  *result = (st_tensor){0};
  const st_tensor *operands[] = {request->signal, request->sections, request->numerator,
                                 request->denominator, request->state};
  ST_TRY(st_tensor_check(engine, request->signal));
  const st_device *device = st_tensor_device(request->signal);
  if (!st_backend_of(device)->iir_filter)
    return st_refuse(engine,
                     "recursive filters are not available on %s; move the tensor with to(\"cpu\")",
                     st_device_name(device));
  ST_TRY(st_check_operands(engine, operands, ST_COUNT_OF(operands)));
  st_tensor held[TENSOR_COUNT] = {{0}};
  st_status status = filter(engine, request, held, result);
  for (int i = 0; i < TENSOR_COUNT; i++) st_tensor_release(&held[i]);
  return st_keep_if_ok(status, result);
}
