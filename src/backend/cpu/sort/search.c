/* Binary searches, a group in step, so that their loads overlap and none of them branches. */
#include "backend/cpu/sort/order.h"
#include "core/parallel.h"

enum { GROUP = 64 };

typedef struct {
  const st_lines *sorted;
  st_sorter sorter;
  const char *values;
  bool after_equals;
  int64_t *result;
} searching;

/* Moves each place on by `step` if the sorted value just before that goes in front of its key. */
ST_INLINE void advance(int size, const searching *self, const void *keys, int64_t *places,
                       int64_t count, int64_t step) {
  uint64_t probes[GROUP];
  const char *ahead = self->sorted->data + (step - 1) * size;
  for (int64_t i = 0; i < count; i++)
    st_set_key(probes, i, size, st_key_at(ahead, places[i], size));
  self->sorter.kernels->encode(probes, probes, count, self->sorted->ordering);
  bool after_equals = self->after_equals;
  for (int64_t i = 0; i < count; i++) {
    uint64_t probe = st_key_at(probes, i, size), key = st_key_at(keys, i, size);
    places[i] += step & -(int64_t)(after_equals ? probe <= key : probe < key);
  }
}

static void search_values(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const searching *self = context;
  int64_t size = self->sorter.size;
  for (int64_t at = first; at < end; at += GROUP) {
    uint64_t keys[GROUP];
    int64_t places[GROUP] = {0}, count = st_min(GROUP, end - at);
    self->sorter.kernels->encode(keys, self->values + at * size, count, self->sorted->ordering);
    for (int64_t choices = self->sorted->length + 1; choices > 1; choices -= choices / 2)
      if (size == 4)
        advance(4, self, keys, places, count, choices / 2);
      else
        advance(8, self, keys, places, count, choices / 2);
    for (int64_t i = 0; i < count; i++) self->result[at + i] = places[i] + 1;
  }
}

st_status st_cpu_search(st_engine *engine, const st_search_job *job) {
  const st_tensor *values = job->values;
  st_lines sorted = {
      st_tensor_data(job->sorted), 1, st_tensor_size(job->sorted), {values->dtype, false}};
  searching self = {&sorted, st_sorter_for(engine->arch, values->dtype), st_tensor_data(values),
                    job->after_equals, (int64_t *)st_tensor_data(job->result)};
  st_work work = {.task = search_values,
                  .context = &self,
                  .items = st_tensor_size(values),
                  .item_cost = 4 + 4 * st_bit_length((uint64_t)sorted.length)};
  return st_parallel(engine, &work);
}
