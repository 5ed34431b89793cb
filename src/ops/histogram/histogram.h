/* Histograms of any dtype, and equalisation. */
#ifndef ST_OPS_HISTOGRAM_HISTOGRAM_H
#define ST_OPS_HISTOGRAM_HISTOGRAM_H

#include "ops/common/result.h"

typedef struct {
  const st_tensor *edges; /* or NULL, for `bins` of equal width */
  int64_t bins;
  bool has_range;
  double low, high;
  const st_tensor *weights; /* or NULL */
} st_histogram_settings;

/* Both results are on the device of `values`. */
st_status st_histogram(st_engine *engine, const st_tensor *values,
                       const st_histogram_settings *settings, st_tensor *counts, st_tensor *edges);

st_status st_equalize(st_engine *engine, const st_tensor *image, const st_tensor *out,
                      st_tensor *result);

#endif
