/* Softmax in one kernel. */
#ifndef ST_OPENCL_REDUCE_SOFTMAX_H
#define ST_OPENCL_REDUCE_SOFTMAX_H

#include "core/tensor.h"

/* Whether the kernel suits rows of this length on the device. Others go by reductions. */
bool st_opencl_has_softmax(const st_device *device, int64_t length);

/* Along the last axis, between dense float32 or float64 tensors that are the same or do not
   overlap. */
st_status st_opencl_softmax(st_engine *engine, const st_tensor *source, const st_tensor *target);

#endif
