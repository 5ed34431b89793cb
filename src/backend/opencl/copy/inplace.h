/* The moves of backend/inplace_job.h on a device. ST_NO_MEMORY comes before anything has moved. */
#ifndef ST_OPENCL_COPY_INPLACE_H
#define ST_OPENCL_COPY_INPLACE_H

#include "backend/inplace_job.h"

st_status st_opencl_transpose_squares(st_engine *engine, const st_squares *squares);
st_status st_opencl_transpose_segments(st_engine *engine, const st_segments *segments);

/* Copies `count` slots from `first` on to the start of `saved` if `is_read`, and otherwise back. It
   is one command, where copies would need one for each stretch between gaps. */
st_status st_opencl_exchange_slots(st_engine *engine, const st_segments *segments, int64_t first,
                                   int64_t count, bool is_read);

#endif
