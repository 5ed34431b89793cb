/* Tensors to and from raw bytes, through the strided copy. */
#ifndef ST_OPS_COPY_BYTES_H
#define ST_OPS_COPY_BYTES_H

#include "ops/common/result.h"

/* Elements in foreign memory, at any alignment. */
typedef struct {
  const char *data; /* the first element */
  st_dtype dtype;
  st_shape shape;
  int64_t strides[ST_MAX_NDIM]; /* in bytes */
} st_raw_array;

/* The bytes that an array with a checked shape covers, relative to its first element: from `low` up
   to but not including `high`. False if they overflow. */
bool st_raw_extent(const st_raw_array *array, int64_t *low, int64_t *high);

/* Gathers the first `bytes` of the array, in row-major order, which may end inside an element. The
   array has at least that many, and does not overlap `to`. With no engine, it cannot fail. */
st_status st_gather_raw(st_engine *engine, const st_raw_array *array, char *to, int64_t bytes);

/* Gathers the first `bytes` of any tensor into the host's memory. */
st_status st_to_bytes(st_engine *engine, const st_tensor *source, char *to, int64_t bytes);

/* Gathers at most `limit` bytes of `source` into the dense tensor `target`. */
st_status st_copy_to(st_engine *engine, const st_tensor *source, const st_tensor *target,
                     int64_t limit, int64_t *written);

#endif
