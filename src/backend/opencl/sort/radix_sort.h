/* Sorts the lines that are too long for st_opencl_sort to merge in local memory. */
#ifndef ST_OPENCL_SORT_RADIX_SORT_H
#define ST_OPENCL_SORT_RADIX_SORT_H

#include "backend/sort_job.h"

st_status st_opencl_radix_sort(st_engine *engine, const st_sort_job *job);

#endif
