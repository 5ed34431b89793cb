/* The host's side of kernels/sort/sort_key.cl. */
#ifndef ST_OPENCL_SORT_SORT_KEY_H
#define ST_OPENCL_SORT_SORT_KEY_H

#include "backend/opencl/runtime/work_groups.h"

extern const char st_kernel_text_sort_key[];

typedef struct {
  cl_ulong flip;     /* the bits to invert, for the sign and the direction */
  cl_ulong infinity; /* the bits of infinity in a float dtype, and otherwise 0 */
  cl_ulong ceiling;  /* This is 1 for bool, so that every non-zero byte sorts as true. */
} st_key_rule;

st_key_rule st_key_rule_of(st_dtype dtype, bool descending);

/* Gives the kernel `name` from `text`, built with the sort keys for `tensor`'s elements, on its
   device. */
st_status st_opencl_key_kernel(st_engine *engine, const st_tensor *tensor, const char *text,
                               const char *name, const st_device_kernel **kernel);

#endif
