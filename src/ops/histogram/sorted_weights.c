/* Atomic additions of floats would give different sums from run to run, so weights are sorted by
   bin and then added in a fixed order. */
#include "ops/histogram/sorted_weights.h"

#include <math.h>
#include <string.h>

#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/reduce/reduce.h"
#include "ops/sort/order.h"

enum { HOST_EDGES, EDGES, VALUES, KEYS, SORTED, POSITIONS, WEIGHTS, TREE, HELD_COUNT };

static st_status finish(st_tensor *held, st_status status) {
  for (int i = 0; i < HELD_COUNT; i++) st_tensor_release(&held[i]);
  return status;
}

static st_tensor part_of(const st_tensor *vector, int64_t first, int64_t length) {
  st_tensor part = *vector;
  st_view_slice(&part, 0, first, length, 1);
  return part;
}

/* Fills each level of the tree from the one before. The first has `count` entries. */
static st_status sum_levels(st_engine *engine, const st_tensor *tree, int64_t count) {
  for (int64_t first = 0; count >= ST_SUM_FAN_IN; first += count, count /= ST_SUM_FAN_IN) {
    int64_t blocks = count / ST_SUM_FAN_IN;
    st_tensor level = part_of(tree, first, blocks * ST_SUM_FAN_IN), unused;
    st_tensor next = part_of(tree, first + count, blocks);
    st_view_reshape(&level, &(st_shape){2, {blocks, ST_SUM_FAN_IN}});
    st_reduce_settings settings = {.axes = {true, 1, {2}}, .dtype = ST_NO_DTYPE, .out = &next};
    ST_TRY(st_reduce(engine, ST_SUM, &level, &settings, &unused));
  }
  return ST_OK;
}

/* Sums the weights by their keys in held[KEYS], which is dense uint32. The key `first_key` stands
   for the first bin, and no key is more than one past the last bin's. */
static st_status sum_by_key(st_engine *engine, st_tensor *held, int64_t first_key,
                            const st_tensor *weights, const st_tensor *sums) {
  st_device *device = st_tensor_device(sums);
  int64_t count = st_tensor_size(weights);
  st_note_traffic(engine, device, st_tensor_bytes(&held[KEYS]) + st_tensor_bytes(weights));
  ST_TRY(st_sort_flat(engine, &held[KEYS], (uint64_t)(first_key + st_tensor_size(sums)),
                      &held[SORTED], &held[POSITIONS]));
  ST_TRY(st_dense(engine, weights, ST_FLOAT64, device, &held[WEIGHTS]));
  st_view_reshape(&held[WEIGHTS], &(st_shape){3, {1, count, 1}});
  st_shape levels = {1, {count + count / (ST_SUM_FAN_IN - 1)}};
  ST_TRY(st_create(engine, ST_FLOAT64, &levels, device, &held[TREE]));
  st_tensor leaves = part_of(&held[TREE], 0, count);
  st_take_job in_order = {&held[WEIGHTS], &held[POSITIONS], {count, 1, false}, &leaves, NULL};
  bool is_bad;
  ST_TRY(ST_PRIMITIVE(engine, device, take, &in_order, &is_bad));
  ST_TRY(sum_levels(engine, &held[TREE], count));
  st_sorted_sum_job job = {&held[SORTED], first_key, &held[TREE], sums};
  return ST_PRIMITIVE(engine, device, sum_sorted, &job);
}

st_status st_sum_weights_by_index(st_engine *engine, const st_tensor *indices,
                                  const st_tensor *weights, const st_tensor *sums) {
  st_tensor held[HELD_COUNT] = {0};
  ST_TRY(st_dense(engine, indices, ST_UINT32, st_tensor_device(sums), &held[KEYS]));
  return finish(held, sum_by_key(engine, held, 1, weights, sums));
}

/* Replaces an element by the next in sorted order, where NaN follows infinity. Returns false if it
   is the highest integer. */
static bool step_up(st_dtype dtype, void *element) {
  st_number number = st_element_load(dtype, element);
  if (!st_is_float(dtype)) {
    st_element_store(dtype, element, st_integer((int64_t)((uint64_t)number.integer + 1)));
    return number.integer != st_highest(dtype).integer;
  }
  double next = dtype == ST_FLOAT32 ? nextafterf((float)number.real, INFINITY)
                                    : nextafter(number.real, INFINITY);
  st_element_store(dtype, element, st_real(number.real == INFINITY ? NAN : next));
  return true;
}

/* Finds each value's bin by a search of the thresholds. The last threshold, the highest value that
   is counted, is first replaced by the lowest that is not. The search then gives 1 below the bins,
   2 in the first, and bins + 2 above them. */
static st_status sum_by_search(st_engine *engine, st_tensor *held, const st_binning *binning,
                               const st_tensor *values, const st_tensor *weights,
                               const st_tensor *sums) {
  st_device *device = st_tensor_device(sums);
  st_dtype dtype = binning->dtype;
  ST_TRY(st_create(engine, dtype, &(st_shape){1, {binning->bins + 1}}, NULL, &held[HOST_EDGES]));
  char *thresholds = st_tensor_data(&held[HOST_EDGES]);
  memcpy(thresholds, binning->thresholds, (size_t)st_tensor_bytes(&held[HOST_EDGES]));
  bool has_end = step_up(dtype, thresholds + binning->bins * st_itemsize(dtype));
  st_tensor edges = part_of(&held[HOST_EDGES], 0, binning->bins + has_end);
  ST_TRY(st_dense(engine, &edges, dtype, device, &held[EDGES]));
  ST_TRY(st_dense(engine, values, dtype, device, &held[VALUES]));
  ST_TRY(st_create(engine, ST_UINT32, &values->shape, device, &held[KEYS]));
  st_search_job search = {&held[EDGES], &held[VALUES], true, &held[KEYS]};
  ST_TRY(ST_PRIMITIVE(engine, device, search, &search));
  st_tensor_release(&held[VALUES]);
  st_tensor used = part_of(sums, 0, binning->bins);
  return sum_by_key(engine, held, 2, weights, &used);
}

st_status st_sum_weights_by_bin(st_engine *engine, const st_binning *binning,
                                const st_tensor *values, const st_tensor *weights,
                                const st_tensor *sums) {
  st_tensor held[HELD_COUNT] = {0};
  return finish(held, sum_by_search(engine, held, binning, values, weights, sums));
}
