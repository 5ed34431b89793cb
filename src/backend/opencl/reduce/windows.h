/* Reductions over short sliding windows, which a GPU reads through registers. In each function,
   `area` is the count of positions that meet in one result. */
#ifndef ST_OPENCL_REDUCE_WINDOWS_H
#define ST_OPENCL_REDUCE_WINDOWS_H

#include "backend/opencl/codegen/indexer.h"

/* Returns true if a finished indexer describes such a reduction, and then reorders its axes for the
   kernel. */
bool st_place_windows(st_indexer *indexer, int64_t area);

st_status st_windows_kernel(st_engine *engine, const st_indexer *indexer, int64_t area,
                            const st_device_kernel **kernel);

st_status st_launch_windows(st_engine *engine, const st_indexer *indexer, int64_t area,
                            const st_device_kernel *kernel);

#endif
