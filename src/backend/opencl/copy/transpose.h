/* Transposing copies on a device. */
#ifndef ST_OPENCL_COPY_TRANSPOSE_H
#define ST_OPENCL_COPY_TRANSPOSE_H

#include "core/loop.h"

/* Makes the planned copy if it is a transpose that pays for tiles, and says whether it was. */
st_status st_opencl_transpose(st_engine *engine, const st_loop *loop, bool *is_done);

#endif
