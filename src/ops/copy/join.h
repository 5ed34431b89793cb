/* Joining and repeating, as copies on any device. ops/common/result.h has the conventions. */
#ifndef ST_OPS_COPY_JOIN_H
#define ST_OPS_COPY_JOIN_H

#include "ops/common/result.h"

typedef struct {
  const st_tensor *const *parts;
  int count; /* at least 1 */
  int axis;  /* of the result */
  bool adds_axis;
} st_joining;

st_status st_join(st_engine *engine, const st_joining *joining, const st_tensor *out,
                  st_tensor *result);

/* Moves each element `shift` places on along `axis`, wrapping at the end. */
st_status st_roll(st_engine *engine, const st_tensor *source, int64_t shift, int axis,
                  const st_tensor *out, st_tensor *result);

/* Repeats the source along each axis. The shorter of `repeats` and the shape gets ones in front. */
st_status st_repeat(st_engine *engine, const st_tensor *source, st_shape repeats,
                    const st_tensor *out, st_tensor *result);

#endif
