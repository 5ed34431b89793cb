#include "backend/cpu/fourier/lines.h"

static void describe_side(const st_tensor *tensor, int axis, st_fourier_side *side) {
  side->data = st_tensor_data(tensor);
  side->itemsize = st_itemsize(tensor->dtype);
  side->length = tensor->shape.lengths[axis];
  side->step = side->length > 1 ? tensor->strides[axis] * side->itemsize : side->itemsize;
  side->is_real = !st_is_complex(tensor->dtype);
  side->strides[0] = 0;
}

void st_describe_lines(const struct st_fourier_job *job, st_fourier_lines *lines) {
  st_fourier_side *source = &lines->source, *target = &lines->target;
  describe_side(job->source, job->axis, source);
  describe_side(job->target, job->axis, target);
  int last = 0;
  lines->count = lines->shape.lengths[0] = 1;
  for (int axis = 0; axis < job->target->shape.ndim; axis++) {
    int64_t length = job->target->shape.lengths[axis];
    if (axis == job->axis || length == 1) continue;
    int64_t from = job->source->strides[axis] * source->itemsize;
    int64_t to = job->target->strides[axis] * target->itemsize;
    bool merges = source->strides[last] == from * length && target->strides[last] == to * length;
    if (!merges && lines->count > 1) lines->shape.lengths[++last] = 1;
    lines->shape.lengths[last] *= length;
    lines->count *= length;
    source->strides[last] = from;
    target->strides[last] = to;
  }
  lines->shape.ndim = last + 1;
}

void st_find_lines(const st_fourier_lines *lines, const st_fourier_side *side, int64_t first,
                   int count, char **starts) {
  const int64_t *lengths = lines->shape.lengths;
  int last = lines->shape.ndim - 1;
  for (int found = 0; found < count;) {
    int64_t offset = 0, rest = first + found, run = lengths[last] - rest % lengths[last];
    for (int axis = last; axis > 0; rest /= lengths[axis--])
      offset += rest % lengths[axis] * side->strides[axis];
    offset += rest * side->strides[0];
    for (int64_t i = 0; i < run && found < count; i++)
      starts[found++] = side->data + offset + i * side->strides[last];
  }
}

st_status st_fourier_scratch(st_engine *engine, st_work *work, int64_t bytes, st_buffer *scratch) {
  int64_t workers = st_work_workers(engine, work);
  if (workers > 1) workers = st_clamp(st_memory_left(engine->memory, false) / bytes, 1, workers);
  work->most_workers = (int)workers;
  return st_buffer_allocate(engine, workers * bytes, scratch);
}
