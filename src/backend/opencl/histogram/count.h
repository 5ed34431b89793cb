/* Histograms on a device. */
#ifndef ST_OPENCL_HISTOGRAM_COUNT_H
#define ST_OPENCL_HISTOGRAM_COUNT_H

#include "backend/histogram_job.h"

/* For values that are not mapped, with no weights. Thresholds are int64 or uint64 for values that
   are no floats, and else in the working dtype of the values. */
st_status st_opencl_count(st_engine *engine, const st_histogram_job *job);

/* Zeroes dense counts. */
st_status st_opencl_clear_counts(st_engine *engine, const st_tensor *counts);

/* As st_cpu_lookup_bytes, from a view that is not mapped, with the levels that equalise 256 int64
   `counts`. Those are used up. */
st_status st_opencl_equalize(st_engine *engine, const st_loop *loop, const st_storage *counts);

#endif
