#include "ops/create/random.h"

#include <math.h>

#include "ops/common/compute_as.h"

typedef struct {
  const st_sampling *sampling;
  st_draw draw;
} drawing;

static double rounded_to(st_dtype dtype, double value) {
  st_element element;
  st_element_store(dtype, &element, st_real(value));
  return st_element_load(dtype, &element).real;
}

/* Gives the largest value of `dtype` that is no more than `bound`, by lowering the bound until it
   rounds down. */
static double at_most(st_dtype dtype, double bound) {
  double value = rounded_to(dtype, bound), step = fmax(fabs(bound) * 0x1p-25, 0x1p-150);
  while (value > bound) {
    value = rounded_to(dtype, bound - step);
    step *= 1.5;
  }
  return value;
}

/* Finds the bounds that keep a rounded value at least `low` and below `high`. */
static st_uniform_law uniform_law(st_dtype dtype, double low, double high) {
  double most = at_most(dtype, nextafter(high, -INFINITY)), least = 0 - at_most(dtype, -low);
  if (least > most) least = most = low;
  return (st_uniform_law){low, high - low, least, most, st_dtypes[dtype].precision};
}

static st_status draw_values(st_engine *engine, void *context, const st_tensor *values) {
  const drawing *self = context;
  st_number a = self->sampling->parameters[0], b = self->sampling->parameters[1];
  st_device *device = st_tensor_device(values);
  st_note_traffic(engine, device, st_tensor_bytes(values));
  st_random_job job = {.law = self->sampling->law, .draw = self->draw, .result = values};
  switch (job.law) {
  case ST_UNIFORM: job.uniform = uniform_law(values->dtype, a.real, b.real); break;
  case ST_NORMAL:
    job.normal.mean = a.real;
    job.normal.std = b.real;
    break;
  case ST_INTEGERS:
    job.integers.low = (uint64_t)a.integer;
    job.integers.span = (uint64_t)b.integer - (uint64_t)a.integer;
    break;
  case ST_PERMUTATION: break;
  }
  return ST_PRIMITIVE(engine, device, random, &job);
}

static st_status check_reals(st_engine *engine, const st_sampling *sampling) {
  st_dtype dtype = sampling->dtype;
  st_number a = sampling->parameters[0], b = sampling->parameters[1];
  if (!st_is_float(dtype))
    return st_refuse(engine, "the dtype must be a float, not %s", st_dtype_name(dtype));
  bool are_finite = isfinite(rounded_to(dtype, a.real)) && isfinite(rounded_to(dtype, b.real));
  if (sampling->law == ST_NORMAL && !(are_finite && b.real >= 0))
    return st_refuse(engine, "mean %s and std %s must be finite in %s, and std 0 or more",
                     st_number_text(a).text, st_number_text(b).text, st_dtype_name(dtype));
  if (sampling->law == ST_UNIFORM && !(are_finite && a.real <= b.real && isfinite(b.real - a.real)))
    return st_refuse(engine, "low %s to high %s must be a finite range in %s, low first",
                     st_number_text(a).text, st_number_text(b).text, st_dtype_name(dtype));
  return ST_OK;
}

static st_status check_integers(st_engine *engine, const st_sampling *sampling) {
  st_dtype dtype = sampling->dtype;
  if (!st_is_integer(dtype))
    return st_refuse(engine, "the dtype must be an integer, not %s", st_dtype_name(dtype));
  st_element unused;
  for (int i = 0; i < 2; i++)
    ST_TRY(st_element_convert(engine, dtype, &unused, sampling->parameters[i]));
  int64_t low = sampling->parameters[0].integer, high = sampling->parameters[1].integer;
  if (dtype == ST_UINT64 ? (uint64_t)low <= (uint64_t)high : low <= high) return ST_OK;
  return st_refuse(engine, "low %" PRId64 " is above high %" PRId64 " in %s", low, high,
                   st_dtype_name(dtype));
}

st_status st_sample(st_engine *engine, st_draw *next, const st_sampling *sampling,
                    st_tensor *result) {
  *result = (st_tensor){0};
  st_device *device = sampling->device;
  if (sampling->out) ST_TRY(st_tensor_check(engine, sampling->out));
  if (sampling->law == ST_INTEGERS)
    ST_TRY(check_integers(engine, sampling));
  else if (sampling->law != ST_PERMUTATION)
    ST_TRY(check_reals(engine, sampling));
  ST_TRY(st_shape_check(engine, &sampling->shape, st_itemsize(sampling->dtype)));
  st_result_spec spec = {sampling->dtype, sampling->shape, device, sampling->out, NULL, 0};
  ST_TRY(st_check_device_dtype(engine, device, spec.dtype));
  bool widens = sampling->law == ST_NORMAL && !st_backend_of(device)->draws_half_normals;
  ST_TRY(st_compute_as(engine, &spec, widens ? st_working_dtype(spec.dtype) : spec.dtype,
                       draw_values, &(drawing){sampling, *next}, result));
  next->draw++;
  return ST_OK;
}
