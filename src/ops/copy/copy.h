/* Copies, casts and transfers. ops/common/result.h has the conventions of all operations. */
#ifndef ST_OPS_COPY_COPY_H
#define ST_OPS_COPY_COPY_H

#include "ops/common/result.h"

/* Copies as one step of another operation, so it keeps no plan, and checks nothing: the tensors are
   on one device, have elements of one size and do not overlap, and `source` broadcasts to `target`.
 */
st_status st_copy_elements(st_engine *engine, const st_tensor *target, const st_tensor *source);

/* Broadcasts, and converts within a kind or upward. */
st_status st_assign(st_engine *engine, const st_tensor *target, const st_tensor *source);
st_status st_fill(st_engine *engine, const st_tensor *target, st_number value);

/* Fills a new dense tensor with zeros, which needs no plan. */
st_status st_clear(st_engine *engine, const st_tensor *target);

/* A dense copy in `dtype`, by the rules of astype. `out` may be NULL. */
st_status st_astype(st_engine *engine, const st_tensor *source, st_dtype dtype,
                    const st_tensor *out, st_tensor *result);

/* A dense copy on `device`. `out` may be NULL. */
st_status st_transfer(st_engine *engine, const st_tensor *source, st_device *device,
                      const st_tensor *out, st_tensor *result);

/* A contiguous tensor of that dtype, on that device: `source` itself if it is one already. */
st_status st_dense(st_engine *engine, const st_tensor *source, st_dtype dtype, st_device *device,
                   st_tensor *result);

/* A view where strides allow, else a copy if `may_copy` is set. One length may be -1. */
st_status st_reshape(st_engine *engine, const st_tensor *source, st_shape shape, bool may_copy,
                     st_tensor *result);

/* One element, by its position in the terms of the tensor's offset and strides. */
st_status st_read_element(st_engine *engine, const st_tensor *tensor, int64_t position,
                          st_number *value);
st_status st_write_element(st_engine *engine, const st_tensor *tensor, int64_t position,
                           st_number value);

#endif
