#include "ops/histogram/distribution.h"

#include "core/overlap.h"
#include "ops/copy/copy.h"
#include "ops/histogram/count.h"
#include "ops/histogram/mapping.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/scan.h"

static st_status check_between(st_engine *engine, const char *what, int64_t value, int64_t low,
                               int64_t high) {
  if (value >= low && value <= high) return ST_OK;
  return st_refuse(engine, "%s must be from %" PRId64 " to %" PRId64 ", got %" PRId64, what, low,
                   high, value);
}

st_status st_distribution_open(st_engine *engine, int64_t bins, int64_t offset, int64_t range,
                               st_device *device, st_distribution *self) {
  ST_TRY(check_between(engine, "num_bins", bins, 1, ST_MAX_BINS));
  ST_TRY(check_between(engine, "offset", offset, INT32_MIN, INT32_MAX));
  ST_TRY(check_between(engine, "range", range, 1, UINT32_MAX));
  *self = (st_distribution){.bins = bins, .offset = offset, .range = range};
  ST_TRY(st_create(engine, ST_UINT32, &(st_shape){1, {bins}}, device, &self->counters));
  return st_keep_if_ok(st_clear_counts(engine, &self->counters), &self->counters);
}

void st_distribution_close(st_distribution *self) {
  st_tensor_release(&self->mapped);
  st_tensor_release(&self->counters);
}

st_status st_distribution_check(st_engine *engine, const st_distribution *self) {
  return self->counters.storage ? ST_OK : st_refuse(engine, "the distribution has been closed");
}

/* Gives the checked counters, or their mapping while there is one. */
static st_status reach_counters(st_engine *engine, const st_distribution *self,
                                const st_tensor **counters) {
  ST_TRY(st_distribution_check(engine, self));
  *counters = self->mapped.storage ? &self->mapped : &self->counters;
  return st_tensor_check(engine, *counters);
}

st_status st_distribution_clear(st_engine *engine, st_distribution *self) {
  const st_tensor *counters;
  ST_TRY(reach_counters(engine, self, &counters));
  ST_TRY(st_clear_counts(engine, counters));
  self->ceiling = 0;
  return ST_OK;
}

st_status st_distribution_set_range(st_engine *engine, st_distribution *self, int64_t range) {
  ST_TRY(check_between(engine, "range", range, 1, UINT32_MAX));
  ST_TRY(st_distribution_clear(engine, self));
  self->range = range;
  return ST_OK;
}

static st_status refuse_wrapping(st_engine *engine, const st_tensor *totals, int64_t highest) {
  st_number bin;
  ST_TRY(st_reduce_to_number(engine, ST_ARGMAX, totals, &bin));
  return st_refuse(engine,
                   "bin %" PRId64 " would count %" PRIu64 ", more than the %" PRIu32
                   " that a counter holds",
                   bin.integer, (uint64_t)highest, UINT32_MAX);
}

/* `totals` is uint64, since a view's size and a counter together may pass INT64_MAX. */
static st_status count_through(st_engine *engine, st_distribution *self, const st_binning *binning,
                               const st_tensor *values, bool accumulates, const st_tensor *totals) {
  ST_TRY(accumulates ? st_assign(engine, totals, &self->counters)
                     : st_clear_counts(engine, totals));
  ST_TRY(st_count(engine, binning, values, NULL, totals));
  st_number highest;
  ST_TRY(st_reduce_to_number(engine, ST_MAX, totals, &highest));
  if ((uint64_t)highest.integer > UINT32_MAX)
    return refuse_wrapping(engine, totals, highest.integer);
  st_tensor unused;
  self->ceiling = UINT32_MAX;
  ST_TRY(st_astype(engine, totals, ST_UINT32, &self->counters, &unused));
  self->ceiling = highest.integer;
  return ST_OK;
}

/* Counts into wider counters, and changes the real ones only once the totals are known to fit. */
static st_status count_in_64_bits(st_engine *engine, st_distribution *self,
                                  const st_binning *binning, const st_tensor *values,
                                  bool accumulates) {
  st_tensor totals;
  ST_TRY(st_create(engine, ST_UINT64, &self->counters.shape, st_tensor_device(values), &totals));
  st_status status = count_through(engine, self, binning, values, accumulates, &totals);
  st_tensor_release(&totals);
  return status;
}

static st_status count_checked(st_engine *engine, st_distribution *self, const st_tensor *values,
                               bool accumulates) {
  st_binning binning = st_binning_by_ratio(values->dtype, self->bins, self->offset, self->range);
  int64_t size = st_tensor_size(values);
  if (accumulates && size <= UINT32_MAX && size > UINT32_MAX - self->ceiling) {
    st_number highest;
    ST_TRY(st_reduce_to_number(engine, ST_MAX, &self->counters, &highest));
    self->ceiling = highest.integer;
  }
  int64_t room = UINT32_MAX - (accumulates ? self->ceiling : 0);
  if (size > room || st_counts_from_copy(values) || st_may_overlap(values, &self->counters))
    return count_in_64_bits(engine, self, &binning, values, accumulates);
  if (!accumulates) ST_TRY(st_distribution_clear(engine, self));
  self->ceiling += size;
  return st_count(engine, &binning, values, NULL, &self->counters);
}

st_status st_distribution_count(st_engine *engine, st_distribution *self, const st_tensor *values,
                                bool accumulates) {
  ST_TRY(st_distribution_check(engine, self));
  if (self->mapped.storage) return st_refuse(engine, "the counters are mapped; call unmap first");
  ST_TRY(st_tensor_check(engine, values));
  if (!st_is_integer(values->dtype))
    return st_refuse(engine, "a distribution counts integers, not %s; histogram takes any dtype",
                     st_dtype_name(values->dtype));
  ST_TRY(st_check_device(engine, values, st_tensor_device(&self->counters)));
  return count_checked(engine, self, values, accumulates);
}

st_status st_distribution_fetch(st_engine *engine, const st_distribution *self,
                                st_tensor *fetched) {
  const st_tensor *counters;
  ST_TRY(reach_counters(engine, self, &counters));
  return st_dense(engine, counters, ST_UINT32, NULL, fetched);
}

st_status st_distribution_read(st_engine *engine, const st_distribution *self, bool is_cumulative,
                               const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  st_tensor fetched;
  ST_TRY(st_distribution_fetch(engine, self, &fetched));
  st_status status = is_cumulative ? st_scan(engine, ST_OP_ADD, &fetched, 0, ST_INT64, out, result)
                                   : st_astype(engine, &fetched, ST_INT64, out, result);
  st_tensor_release(&fetched);
  return status;
}

st_status st_distribution_map(st_engine *engine, st_distribution *self, bool is_blocking) {
  ST_TRY(st_distribution_check(engine, self));
  if (self->mapped.storage) return st_refuse(engine, "the counters are already mapped");
  return st_map(engine, &self->counters, is_blocking, &self->mapped);
}

st_status st_distribution_unmap(st_engine *engine, st_distribution *self) {
  ST_TRY(st_distribution_check(engine, self));
  if (!self->mapped.storage) return st_refuse(engine, "the counters are not mapped");
  self->ceiling = UINT32_MAX; /* The script may have written anything to the counters. */
  ST_TRY(st_unmap(engine, &self->mapped));
  st_tensor_release(&self->mapped);
  return ST_OK;
}
