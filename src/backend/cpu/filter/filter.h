/* The CPU's primitives for the filters of pictures. */
#ifndef ST_CPU_FILTER_FILTER_H
#define ST_CPU_FILTER_FILTER_H

#include "backend/filter_job.h"

st_status st_cpu_correlate(st_engine *engine, const st_filter_job *job);
st_status st_cpu_fold_windows(st_engine *engine, const st_filter_job *job);
st_status st_cpu_integral(st_engine *engine, const st_filter_job *job);
st_status st_cpu_median_filter(st_engine *engine, const st_filter_job *job);
st_status st_cpu_canny(st_engine *engine, const st_filter_job *job);

#endif
