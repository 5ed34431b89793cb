/* Binary searches, a group in step, so that their loads overlap and none of them branches. */
#include <string.h>

#include "backend/cpu/runtime/kernels.h"
#include "backend/cpu/sort/order.h"
#include "core/parallel.h"

enum { GROUP = 64 };

typedef struct {
  const st_search_job *job;
  st_sorter sorter;
  st_ordering ordering;
  st_kernel convert; /* NULL if the sorted elements have the dtype of the values */
} searching;

/* Reads the sorted elements `ahead` of `places` from any view, in the dtype of the values. */
static void read_converted(const searching *self, const int64_t *places, int64_t count,
                           int64_t ahead, void *probes) {
  const st_tensor *sorted = self->job->sorted;
  int64_t size = st_itemsize(sorted->dtype);
  uint64_t elements[GROUP];
  char *to = self->convert ? (char *)elements : probes;
  for (int64_t i = 0; i < count; i++) {
    st_run run = {.start = sorted->offset + (places[i] + ahead) * sorted->strides[0], .count = 1};
    if (sorted->chain) run = st_chain_follow(sorted->chain, run);
    const void *element =
        run.fill ? (const char *)run.fill : sorted->storage->data + run.start * size;
    memcpy(to + i * size, element, (size_t)size);
  }
  if (self->convert) self->convert(count, probes, (const void *[ST_MAX_ARITY]){elements}, 0);
}

/* Moves each place on by `step` if the sorted value just before that goes in front of its key. */
ST_INLINE void advance(int size, const searching *self, const void *keys, int64_t *places,
                       int64_t count, int64_t step) {
  const st_tensor *sorted = self->job->sorted;
  uint64_t probes[GROUP];
  if (self->convert || sorted->chain) {
    read_converted(self, places, count, step - 1, probes);
  } else {
    int64_t stride = sorted->strides[0];
    const char *ahead = st_tensor_data(sorted) + (step - 1) * stride * size;
    for (int64_t i = 0; i < count; i++)
      st_set_key(probes, i, size, st_key_at(ahead, places[i] * stride, size));
  }
  self->sorter.kernels->encode(probes, probes, count, self->ordering);
  bool after_equals = self->job->after_equals;
  for (int64_t i = 0; i < count; i++) {
    uint64_t probe = st_key_at(probes, i, size), key = st_key_at(keys, i, size);
    places[i] += step & -(int64_t)(after_equals ? probe <= key : probe < key);
  }
}

static void search_values(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const searching *self = context;
  const char *values = st_tensor_data(self->job->values);
  int64_t *result = (int64_t *)st_tensor_data(self->job->result);
  int64_t size = self->sorter.size, length = st_tensor_size(self->job->sorted);
  for (int64_t at = first; at < end; at += GROUP) {
    uint64_t keys[GROUP];
    int64_t places[GROUP] = {0}, count = st_min(GROUP, end - at);
    self->sorter.kernels->encode(keys, values + at * size, count, self->ordering);
    for (uint64_t choices = (uint64_t)length + 1; choices > 1; choices -= choices / 2)
      if (size == 4)
        advance(4, self, keys, places, count, (int64_t)(choices / 2));
      else
        advance(8, self, keys, places, count, (int64_t)(choices / 2));
    for (int64_t i = 0; i < count; i++) result[at + i] = (int64_t)((uint64_t)places[i] + 1);
  }
}

st_status st_cpu_search(st_engine *engine, const st_search_job *job) {
  st_dtype dtype = job->values->dtype, stored = job->sorted->dtype;
  searching self = {job,
                    st_sorter_for(engine->arch, dtype),
                    {dtype, false},
                    stored == dtype ? NULL : st_cast_for(engine->arch, stored, dtype)};
  st_work work = {.task = search_values,
                  .context = &self,
                  .items = st_tensor_size(job->values),
                  .item_cost = 4 + 4 * st_bit_length((uint64_t)st_tensor_size(job->sorted))};
  return st_parallel(engine, &work);
}
