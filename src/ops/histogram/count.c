#include "ops/histogram/count.h"

#include "core/view.h"
#include "ops/common/parts.h"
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

bool st_counts_from_copy(const st_tensor *values) {
  return values->chain && !st_tensor_backend(values)->histogram_reads_chains;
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

typedef struct {
  const st_binning *binning;
  st_tensor values; /* borrowed; each element counts `repeats` times */
  int64_t repeats;
  const st_tensor *counts;
} counting;

static st_status count_copy(st_engine *engine, void *context, const st_part *part) {
  const counting *self = context;
  st_device *device = st_tensor_device(self->counts);
  st_tensor view = st_part_of(&self->values, part), dense;
  ST_TRY(st_dense(engine, &view, view.dtype, device, &dense));
  st_histogram_job job;
  st_plan_count(engine, self->binning, &dense, NULL, &job);
  job.repeats = self->repeats;
  job.counts = self->counts;
  st_status status = ST_PRIMITIVE(engine, device, histogram, &job);
  st_tensor_release(&dense);
  return status;
}

st_status st_count(st_engine *engine, const st_binning *binning, const st_tensor *values,
                   const st_tensor *weights, const st_tensor *counts) {
  if (binning->bins == 0 || st_tensor_size(values) == 0) return ST_OK;
  st_device *device = st_tensor_device(values);
  const st_backend *backend = st_backend_of(device);
  if (weights && !backend->weighted_histogram)
    return st_sum_weights_by_bin(engine, binning, values, weights, counts);
  if (st_counts_from_copy(values)) {
    counting self = {.binning = binning, .counts = counts};
    self.values = st_without_repeats(values, &self.repeats);
    return st_each_part(engine, &self.values.shape, st_all_axes(self.values.shape.ndim),
                        st_part_bytes(device) / st_itemsize(values->dtype), count_copy, &self);
  }
  st_histogram_job job;
  st_plan_count(engine, binning, values, weights, &job);
  job.counts = counts;
  return weights ? backend->weighted_histogram(engine, &job)
                 : ST_PRIMITIVE(engine, device, histogram, &job);
}

st_status st_clear_counts(st_engine *engine, const st_tensor *counts) {
  return ST_PRIMITIVE(engine, st_tensor_device(counts), zero, counts);
}
