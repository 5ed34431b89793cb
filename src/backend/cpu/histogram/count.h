/* Histograms on the CPU. */
#ifndef ST_CPU_HISTOGRAM_COUNT_H
#define ST_CPU_HISTOGRAM_COUNT_H

#include "backend/histogram_job.h"

st_status st_cpu_count(st_engine *engine, const st_histogram_job *job);

/* Runs a job with weights. The order of its additions depends only on the layout and the bins. */
st_status st_cpu_weighted_histogram(st_engine *engine, const st_histogram_job *job);

st_status st_cpu_equalize(st_engine *engine, const st_equalize_job *job);

st_dtype st_cpu_threshold_dtype(st_dtype dtype, int64_t bins, bool are_edges_below_2_to_53);

#endif
