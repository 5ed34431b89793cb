/* The moves of core/inplace.h on a device. ST_NO_MEMORY comes before anything has moved. */
#ifndef ST_OPENCL_INPLACE_H
#define ST_OPENCL_INPLACE_H

#include "core/inplace.h"

st_status st_opencl_transpose_squares(st_engine *engine, const st_squares *squares);
st_status st_opencl_transpose_segments(st_engine *engine, const st_segments *segments);

#endif
