/* Selecting by indices and by masks. ops/common/result.h has the conventions of all operations. */
#ifndef ST_OPS_INDEX_SELECT_H
#define ST_OPS_INDEX_SELECT_H

#include "ops/index/key.h"
#include "ops/math/math.h"

/* Gives the slices along `axis` that the indices name. The shape of `indices` replaces that
   axis. */
st_status st_take(st_engine *engine, const st_tensor *source, const st_tensor *indices, int axis,
                  const st_tensor *out, st_tensor *result);

/* Gives row v + 1 of `table` for each unsigned v in `values`. */
st_status st_lookup(st_engine *engine, const st_tensor *table, const st_tensor *values,
                    const st_tensor *out, st_tensor *result);

/* Assigns or combines `values`, broadcast to what st_take would give, in the indices' order. */
st_status st_put(st_engine *engine, const st_tensor *target, const st_tensor *indices, int axis,
                 const st_operand *values, st_operation combine);

/* These two do the same along the axes of a key, with nothing to combine. */
st_status st_take_at(st_engine *engine, const st_tensor *source, const st_index_key *key,
                     st_tensor *result);
st_status st_put_at(st_engine *engine, const st_tensor *target, const st_index_key *key,
                    const st_operand *values);

/* These two give each line along `axis` its own indices, as st_key_along does. */
st_status st_take_along(st_engine *engine, const st_tensor *source, const st_tensor *indices,
                        int axis, const st_tensor *out, st_tensor *result);
st_status st_put_along(st_engine *engine, const st_tensor *target, const st_tensor *indices,
                       int axis, const st_operand *values, st_operation combine);

/* A bool mask has the shape of the leading axes, which become one axis of its true elements. */
st_status st_take_masked(st_engine *engine, const st_tensor *source, const st_tensor *mask,
                         st_tensor *result);
st_status st_put_masked(st_engine *engine, const st_tensor *target, const st_tensor *mask,
                        const st_operand *values);

st_status st_nonzero(st_engine *engine, const st_tensor *source, st_tensor *result);

/* Counts how often each index from 1 occurs, or sums its `weights`, which may be NULL. A `length`
   of -1 stands for the largest index. */
st_status st_bincount(st_engine *engine, const st_tensor *indices, const st_tensor *weights,
                      int64_t length, const st_tensor *out, st_tensor *result);

#endif
