/* A distribution counts integer values in uint32 counters, in bins of equal width. */
#ifndef ST_OPS_HISTOGRAM_DISTRIBUTION_H
#define ST_OPS_HISTOGRAM_DISTRIBUTION_H

#include "ops/common/result.h"

/* A distribution that is all zeros is closed, which every function but st_distribution_close
   refuses. */
typedef struct {
  int64_t bins, offset, range;
  st_tensor counters;
  st_tensor mapped; /* holds nothing unless the counters are mapped */
  int64_t ceiling;  /* no counter is above it */
} st_distribution;

st_status st_distribution_open(st_engine *engine, int64_t bins, int64_t offset, int64_t range,
                               st_device *device, st_distribution *self);

/* Closing needs no engine. Tensors over the counters, mapped ones too, stay valid. */
void st_distribution_close(st_distribution *self);

st_status st_distribution_check(st_engine *engine, const st_distribution *self);

st_status st_distribution_clear(st_engine *engine, st_distribution *self);
st_status st_distribution_set_range(st_engine *engine, st_distribution *self, int64_t range);

/* Counts afresh, or adds to the counts. Refuses to take a counter past UINT32_MAX. */
st_status st_distribution_count(st_engine *engine, st_distribution *self, const st_tensor *values,
                                bool accumulates);

/* Gives the counts, or their running totals, as int64 on the CPU. */
st_status st_distribution_read(st_engine *engine, const st_distribution *self, bool is_cumulative,
                               const st_tensor *out, st_tensor *result);

/* Gives the uint32 counters on the CPU. They are copied only if they are on a device. */
st_status st_distribution_fetch(st_engine *engine, const st_distribution *self, st_tensor *fetched);

/* Maps the counters into the host's memory, as self->mapped. */
st_status st_distribution_map(st_engine *engine, st_distribution *self, bool is_blocking);
st_status st_distribution_unmap(st_engine *engine, st_distribution *self);

#endif
