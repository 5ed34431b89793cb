/* The host's side of kernels/sort/sort_key.cl. */
#ifndef ST_OPENCL_SORT_SORT_KEY_H
#define ST_OPENCL_SORT_SORT_KEY_H

#include "backend/opencl/runtime/work_groups.h"

extern const char st_kernel_text_sort_key[];

typedef struct {
  cl_ulong flip;     /* the bits to invert, for the sign and the direction */
  cl_ulong infinity; /* its bits in a float dtype, and else 0 */
  cl_ulong ceiling;  /* 1 for bool, in which any other byte but 0 is true too */
} st_key_rule;

st_key_rule st_key_rule_of(st_dtype dtype, bool descending);

/* A kernel from `text`, in a program with the keys of `tensor`'s elements, on its device. */
st_status st_opencl_key_kernel(st_engine *engine, const st_tensor *tensor, const char *text,
                               const char *name, const st_device_kernel **kernel);

#endif
