#include "ops/filter/filter.h"

#include "ops/common/compute_as.h"
#include "ops/copy/copy.h"

enum { PICTURE, KERNEL, DOWN, ACROSS, FOOTPRINT, OPERAND_COUNT };

typedef struct {
  st_filter filter;
  st_filter_job job;
} filtering;

/* Returns a borrowed view that has an axis of channels. */
static st_tensor with_channels(const st_tensor *picture) {
  st_tensor view = *picture;
  if (view.shape.ndim == 2) view.shape.ndim = 3, view.shape.lengths[2] = view.strides[2] = 1;
  return view;
}

static bool has_dense_rows(const st_tensor *picture) {
  int strided_axis;
  if (picture->chain) return false;
  st_tensor_dense_run(picture, &strided_axis);
  return strided_axis <= 0;
}

static st_status check_footprint(st_engine *engine, const st_tensor *footprint) {
  if (!st_is_on_host(footprint)) return ST_OK;
  for (int64_t i = 0, count = st_tensor_size(footprint); i < count; i++)
    if (st_tensor_data(footprint)[i]) return ST_OK;
  return st_refuse(engine, "the footprint has no true element");
}

static st_status run_primitive(st_engine *engine, st_filter filter, const st_filter_job *job) {
  st_device *device = st_tensor_device(job->picture);
  if (job->footprint) ST_TRY(check_footprint(engine, job->footprint));
  st_note_traffic(engine, device, st_tensor_bytes(job->picture) + st_tensor_bytes(job->result));
  switch (filter) {
  case ST_FILTER_CORRELATE: return ST_PRIMITIVE(engine, device, correlate, job);
  case ST_FILTER_FOLD: return ST_PRIMITIVE(engine, device, fold_windows, job);
  case ST_FILTER_INTEGRAL: return ST_PRIMITIVE(engine, device, integral, job);
  case ST_FILTER_MEDIAN: return ST_PRIMITIVE(engine, device, median_filter, job);
  case ST_FILTER_CANNY: return ST_PRIMITIVE(engine, device, canny, job);
  }
  __builtin_unreachable();
}

/* Puts the operands in the forms that the primitives take, and runs one. */
static st_status fill(st_engine *engine, void *context, const st_tensor *values) {
  const filtering *self = context;
  st_filter_job job = self->job;
  const st_tensor **operands[] = {&job.picture, &job.kernel, &job.down, &job.across,
                                  &job.footprint};
  st_tensor dense[OPERAND_COUNT];
  st_tensor *made = dense;
  st_status status = ST_OK;
  for (int i = 0; i < OPERAND_COUNT && status == ST_OK; i++) {
    const st_tensor *operand = *operands[i];
    if (!operand || (i == PICTURE && has_dense_rows(operand))) continue;
    const st_dtype dtype = i == PICTURE || i == FOOTPRINT ? operand->dtype : job.working;
    status = st_dense(engine, operand, dtype, st_tensor_device(values), made);
    if (status == ST_OK) *operands[i] = made++;
  }
  if (status == ST_OK) {
    const st_tensor picture = with_channels(job.picture), result = with_channels(values);
    job.picture = &picture, job.result = &result;
    status = run_primitive(engine, self->filter, &job);
  }
  while (made > dense) st_tensor_release(--made);
  return status;
}

static st_status check_window(st_engine *engine, st_filter filter, const st_filter_job *job) {
  const int64_t *window = job->window, most = st_most_median_area(job->picture->dtype);
  if (filter == ST_FILTER_MEDIAN && window[0] * window[1] > most)
    return st_refuse(engine, "the window may hold at most %" PRId64 " pixels of %s, got %s", most,
                     st_dtype_name(job->picture->dtype), st_list_text(window, 2).text);
  return ST_OK;
}

st_status st_filter_picture(st_engine *engine, st_filter filter, const st_filter_job *job,
                            st_dtype dtype, const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  const st_tensor *picture = job->picture;
  const st_tensor *operands[] = {picture, job->kernel, job->down, job->across, job->footprint};
  ST_TRY(st_check_operands(engine, operands, OPERAND_COUNT));
  ST_TRY(check_window(engine, filter, job));
  st_result_spec spec = {dtype, picture->shape, st_tensor_device(picture),
                         out,   operands,       OPERAND_COUNT};
  if (filter == ST_FILTER_CANNY) spec.shape.ndim = 2;
  if (st_tensor_size(picture) == 0 && st_shape_size(&spec.shape) > 0)
    return st_refuse(engine, "the picture must have a channel, got shape %s",
                     st_shape_text(&picture->shape).text);
  return st_compute_as(engine, &spec, dtype, fill, &(filtering){filter, *job}, result);
}
