/* Binary searches. A group of them moves in step, so that their loads overlap and none branches.

   Every search starts with the same few probes. Those are read and turned into keys once, and are
   kept as a tree in which node n has the children 2n and 2n + 1. */
#include <string.h>

#include "backend/cpu/runtime/kernels.h"
#include "backend/cpu/sort/order.h"
#include "core/parallel.h"

enum { GROUP = 64, MOST_LEVELS = 11 };

typedef struct {
  const st_search_job *job;
  st_sorter sorter;
  st_ordering ordering;
  st_kernel convert; /* NULL if the sorted elements have the dtype of the values */
  int levels;        /* of the tree */
  uint64_t choices;  /* how many places a search may still end at, once it has left the tree */
  uint64_t tree[1 << MOST_LEVELS];
  int64_t starts[1 << MOST_LEVELS]; /* the first of those places, for each way out of the tree */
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

/* Gives the keys of up to GROUP sorted elements that are `ahead` of `places`. */
ST_INLINE void probe(int size, const searching *self, const int64_t *places, int64_t count,
                     int64_t ahead, void *probes) {
  const st_tensor *sorted = self->job->sorted;
  if (self->convert || sorted->chain) {
    read_converted(self, places, count, ahead, probes);
  } else {
    int64_t stride = sorted->strides[0];
    const char *first = st_tensor_data(sorted) + ahead * stride * size;
    for (int64_t i = 0; i < count; i++)
      st_set_key(probes, i, size, st_key_at(first, places[i] * stride, size));
  }
  self->sorter.kernels->encode(probes, probes, count, self->ordering);
}

/* Adds levels to the tree while each has fewer nodes than there are values to share its cost. */
static void grow_tree(searching *self) {
  int size = (int)self->sorter.size;
  int64_t *starts = self->starts, values = st_tensor_size(self->job->values);
  starts[0] = 0;
  for (int64_t width = 1; self->choices > 1 && self->levels < MOST_LEVELS && 2 * width <= values;
       width *= 2, self->levels++) {
    int64_t step = (int64_t)(self->choices / 2);
    for (int64_t at = 0; at < width; at += GROUP) {
      uint64_t probes[GROUP];
      int64_t count = st_min(GROUP, width - at);
      probe(size, self, starts + at, count, step - 1, probes);
      for (int64_t i = 0; i < count; i++) self->tree[width + at + i] = st_key_at(probes, i, size);
    }
    for (int64_t i = width - 1; i >= 0; i--)
      starts[2 * i + 1] = starts[i] + step, starts[2 * i] = starts[i];
    self->choices -= (uint64_t)step;
  }
}

/* Takes each key down the tree. `keys` is padded to a whole group. */
ST_INLINE void descend(bool after_equals, const searching *self, const void *keys, int64_t *places,
                       int64_t count) {
  enum { IN_REGISTERS = 8 };
  for (int64_t at = 0; at < count; at += IN_REGISTERS) {
    uint64_t sought[IN_REGISTERS], nodes[IN_REGISTERS];
    for (int i = 0; i < IN_REGISTERS; i++)
      sought[i] = st_key_at(keys, at + i, self->sorter.size), nodes[i] = 1;
    for (int level = 0; level < self->levels; level++)
      for (int i = 0; i < IN_REGISTERS; i++) {
        uint64_t key = self->tree[nodes[i]];
        nodes[i] += nodes[i] + (after_equals ? key <= sought[i] : key < sought[i]);
      }
    for (int i = 0; i < IN_REGISTERS; i++)
      places[at + i] = self->starts[nodes[i] - (UINT64_C(1) << self->levels)];
  }
}

/* Moves each place on by `step` if the sorted value just before that goes in front of its key. */
ST_INLINE void advance(int size, const searching *self, const void *keys, int64_t *places,
                       int64_t count, int64_t step) {
  uint64_t probes[GROUP];
  probe(size, self, places, count, step - 1, probes);
  bool after_equals = self->job->after_equals;
  for (int64_t i = 0; i < count; i++) {
    uint64_t found = st_key_at(probes, i, size), key = st_key_at(keys, i, size);
    places[i] += step & -(int64_t)(after_equals ? found <= key : found < key);
  }
}

static void search_values(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const searching *self = context;
  const char *values = st_tensor_data(self->job->values);
  int64_t *result = (int64_t *)st_tensor_data(self->job->result);
  int64_t size = self->sorter.size;
  uint64_t keys[GROUP] = {0};
  for (int64_t at = first; at < end; at += GROUP) {
    int64_t places[GROUP], count = st_min(GROUP, end - at);
    self->sorter.kernels->encode(keys, values + at * size, count, self->ordering);
    if (self->job->after_equals)
      descend(true, self, keys, places, count);
    else
      descend(false, self, keys, places, count);
    for (uint64_t choices = self->choices; choices > 1; choices -= choices / 2)
      if (size == 4)
        advance(4, self, keys, places, count, (int64_t)(choices / 2));
      else
        advance(8, self, keys, places, count, (int64_t)(choices / 2));
    for (int64_t i = 0; i < count; i++) result[at + i] = (int64_t)((uint64_t)places[i] + 1);
  }
}

st_status st_cpu_search(st_engine *engine, const st_search_job *job) {
  st_dtype dtype = job->values->dtype, stored = job->sorted->dtype;
  searching self; /* An initializer would clear the whole tree. */
  self.job = job;
  self.sorter = st_sorter_for(engine->arch, dtype);
  self.ordering = (st_ordering){dtype, false};
  self.convert = stored == dtype ? NULL : st_cast_for(engine->arch, stored, dtype);
  self.levels = 0;
  self.choices = (uint64_t)st_tensor_size(job->sorted) + 1;
  grow_tree(&self);
  st_work work = {.task = search_values,
                  .context = &self,
                  .items = st_tensor_size(job->values),
                  .item_cost = 4 + 4 * st_bit_length((uint64_t)st_tensor_size(job->sorted))};
  /* Each thread has to fetch the tree, which pays only if it then goes down it many times. */
  work.most_workers = (int)st_clamp(work.items >> (self.levels + 1), 1, ST_MAX_THREADS);
  return st_parallel(engine, &work);
}
