/* Histograms on the CPU. */
#ifndef ST_CPU_HISTOGRAM_COUNT_H
#define ST_CPU_HISTOGRAM_COUNT_H

#include "backend/histogram_job.h"

st_status st_cpu_count(st_engine *engine, const st_histogram_job *job);

/* For a job with weights. The order of its additions depends on its layout and bins alone. */
st_status st_cpu_weighted_histogram(st_engine *engine, const st_histogram_job *job);

/* Stores levels[v] in operand 0 of a planned loop for each byte v of operand 1, which has the same
   elements or none of them. */
st_status st_cpu_lookup_bytes(st_engine *engine, const st_loop *loop, const uint8_t *levels);

#endif
