/* Recursive filters and peaks. ops/common/result.h has the conventions of all operations. */
#ifndef ST_OPS_SIGNAL_SIGNAL_H
#define ST_OPS_SIGNAL_SIGNAL_H

#include "backend/signal_job.h"
#include "ops/common/result.h"

/* The filter is either `sections`, with a row of six coefficients for each, or else the two
   vectors. The state has the layout of SciPy's `zi` for that form, and is updated. */
typedef struct {
  const st_tensor *sections, *numerator, *denominator;
  const st_tensor *signal;
  int axis;
  const st_tensor *state, *out; /* Either may be NULL. */
} st_iir_request;

st_status st_iir_filter(st_engine *engine, const st_iir_request *request, st_tensor *result);

/* `tests` is a job with only its tests filled in. */
st_status st_find_peaks(st_engine *engine, const st_tensor *signal, st_peaks_job tests,
                        st_tensor *result);

#endif
