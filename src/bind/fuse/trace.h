/* A trace is the graph of a function, for one combination of dtypes. */
#ifndef ST_BIND_FUSE_TRACE_H
#define ST_BIND_FUSE_TRACE_H

#include "bind/fuse/cache.h"
#include "expr/graph/terms.h"
#include "ops/math/evaluate.h"

/* This is a userdata, whose user value is the table of its templates. */
typedef struct st_trace {
  st_graph graph;   /* empty once the trace has been finalized */
  bool uses_shapes; /* true if it holds only for the shapes and the device that it was made with */
  /* A flat trace is one expression, and needs no pipeline unless its arguments' shapes differ. */
  bool is_flat, minds_shapes;
  st_flat_graph flat;
  st_evaluation evaluation; /* a call copies this, and adds its numbers and tensors */
} st_trace;

/* Calls the function of the st_fused at `fused` on stand-ins for the first `count` values of the
   stack, whose tensors are on `device`, and pushes the finished trace. */
st_trace *st_push_trace(st_call *call, int fused, int count, st_device *device);

/* Returns whether a flat trace that minds shapes suits these inputs. It does not if its results
   would differ in shape, nor if it would compute a dear value many times over and `may_be_slow` is
   not set. */
bool st_suits_one_pass(const st_trace *trace, const st_tensor *const *inputs, bool may_be_slow);

#endif
