#include "ops/histogram/count.h"

#include <string.h>

#include "backend/cpu/histogram/count.h"
#include "backend/opencl/histogram/count.h"
#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/histogram/sorted_weights.h"

enum { MOST_BYTES_CLEARED_AT_ONCE = 1 << 20 };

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
  if (!device || !values->chain || st_tensor_size(values) == 0) {
    st_tensor_share(ready, values);
    return ST_OK;
  }
  st_tensor once = *values;
  for (int axis = 0; axis < once.shape.ndim; axis++)
    if (once.strides[axis] == 0) once.shape.lengths[axis] = 1;
  ST_TRY(st_dense(engine, &once, once.dtype, device, ready));
  return st_keep_if_ok(st_view_broadcast(engine, ready, &values->shape), ready);
}

st_status st_count(st_engine *engine, const st_binning *binning, const st_tensor *values,
                   const st_tensor *weights, const st_tensor *counts) {
  if (binning->bins == 0 || st_tensor_size(values) == 0) return ST_OK;
  if (weights && st_tensor_device(weights))
    return st_weighted_histogram_on_device(engine, binning, values, weights, counts);
  st_histogram_job job;
  job.binning = binning;
  job.dtype = values->dtype;
  job.weight_dtype = weights ? weights->dtype : ST_NO_DTYPE;
  job.repeats = 1;
  job.counts = counts;
  st_tensor view = weights ? *values : st_without_repeats(values, &job.repeats);
  st_loop_begin(&job.loop, &view.shape, 0);
  st_loop_add(&job.loop, &view);
  if (weights) st_loop_add(&job.loop, weights);
  st_loop_plan(&job.loop);
  st_device *device = st_tensor_device(values);
  st_note_traffic(engine, device, st_tensor_bytes(&view));
  if (device) return st_opencl_count(engine, &job);
  if (!weights) return st_cpu_count(engine, &job);
  st_note_traffic(engine, NULL, st_tensor_bytes(weights));
  return st_cpu_weighted_histogram(engine, &job);
}

st_status st_clear_counts(st_engine *engine, const st_tensor *counts) {
  int64_t bytes = st_tensor_bytes(counts);
  if (st_tensor_device(counts)) return st_opencl_clear_counts(engine, counts);
  if (bytes > MOST_BYTES_CLEARED_AT_ONCE) return st_fill(engine, counts, st_boolean(false));
  memset(st_tensor_data(counts), 0, (size_t)bytes);
  return ST_OK;
}
