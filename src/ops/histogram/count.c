#include "ops/histogram/count.h"

#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/histogram/sorted_weights.h"

st_tensor st_without_repeats(const st_tensor *source, int64_t *repeats) {
  st_tensor view = *source;
  *repeats = 1;
  for (int axis = view.shape.ndim - 1; axis >= 0; axis--) {
    if (view.strides[axis] < 0) st_view_flip(&view, axis);
    if (view.strides[axis] != 0) continue;
    *repeats *= view.shape.lengths[axis];
    st_view_select(&view, axis, 0);
  }
  return view;
}

st_status st_ready_to_count(st_engine *engine, const st_tensor *values, st_tensor *ready) {
  st_device *device = st_tensor_device(values);
  if (!values->chain || st_backend_of(device)->histogram_takes_chains ||
      st_tensor_size(values) == 0) {
    st_tensor_share(ready, values);
    return ST_OK;
  }
  st_tensor once = *values;
  for (int axis = 0; axis < once.shape.ndim; axis++)
    if (once.strides[axis] == 0) once.shape.lengths[axis] = 1;
  ST_TRY(st_dense(engine, &once, once.dtype, device, ready));
  return st_keep_if_ok(st_view_broadcast(engine, ready, &values->shape), ready);
}

void st_plan_count(st_engine *engine, const st_binning *binning, const st_tensor *values,
                   const st_tensor *weights, st_histogram_job *job) {
  job->binning = binning;
  job->dtype = values->dtype;
  job->weight_dtype = weights ? weights->dtype : ST_NO_DTYPE;
  job->repeats = 1;
  job->counts = NULL;
  st_tensor view = weights ? *values : st_without_repeats(values, &job->repeats);
  st_loop_begin(&job->loop, &view.shape, 0);
  st_loop_add(&job->loop, &view);
  if (weights) st_loop_add(&job->loop, weights);
  st_loop_plan(&job->loop);
  st_note_traffic(engine, st_tensor_device(values), st_tensor_bytes(&view));
  if (weights) st_note_traffic(engine, st_tensor_device(values), st_tensor_bytes(weights));
}

st_status st_count(st_engine *engine, const st_binning *binning, const st_tensor *values,
                   const st_tensor *weights, const st_tensor *counts) {
  if (binning->bins == 0 || st_tensor_size(values) == 0) return ST_OK;
  st_device *device = st_tensor_device(values);
  const st_backend *backend = st_backend_of(device);
  if (weights && !backend->weighted_histogram)
    return st_sum_weights_by_bin(engine, binning, values, weights, counts);
  st_histogram_job job;
  st_plan_count(engine, binning, values, weights, &job);
  job.counts = counts;
  return weights ? backend->weighted_histogram(engine, &job)
                 : ST_PRIMITIVE(engine, device, histogram, &job);
}

st_status st_clear_counts(st_engine *engine, const st_tensor *counts) {
  return ST_PRIMITIVE(engine, st_tensor_device(counts), zero, counts);
}
