#include "ops/create/random.h"

#include <math.h>

#include "backend/opencl/random/random.h"
#include "backend/opencl/runtime/launch.h"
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

/* The largest value of `dtype` that is no more than `bound`: step down until rounding does too. */
static double at_most(st_dtype dtype, double bound) {
  double value = rounded_to(dtype, bound), step = fmax(fabs(bound) * 0x1p-25, 0x1p-150);
  while (value > bound) {
    value = rounded_to(dtype, bound - step);
    step *= 1.5;
  }
  return value;
}

/* Rounding must not carry a value out of the range, least of all to `high` itself. */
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
  switch (self->sampling->law) {
  case ST_UNIFORM: {
    st_uniform_law law = uniform_law(values->dtype, a.real, b.real);
    return (device ? st_opencl_uniform : st_cpu_uniform)(engine, self->draw, &law, values);
  }
  case ST_NORMAL:
    return (device ? st_opencl_normal : st_cpu_normal)(engine, self->draw, a.real, b.real, values);
  case ST_INTEGERS:
    return (device ? st_opencl_integers : st_cpu_integers)(
        engine, self->draw, (uint64_t)a.integer, (uint64_t)b.integer - (uint64_t)a.integer, values);
  default: return (device ? st_opencl_permutation : st_cpu_permutation)(engine, self->draw, values);
  }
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
  if (device) ST_TRY(st_opencl_check_dtype(engine, device, spec.dtype));
  bool widens = device && sampling->law == ST_NORMAL;
  ST_TRY(st_compute_as(engine, &spec, widens ? st_working_dtype(spec.dtype) : spec.dtype,
                       draw_values, &(drawing){sampling, *next}, result));
  next->draw++;
  return ST_OK;
}
