/* Runs a compiled pipeline for a script. */
#ifndef ST_BIND_FUSE_RUN_H
#define ST_BIND_FUSE_RUN_H

#include "bind/runtime/arguments.h"
#include "expr/pipeline/pipeline.h"

/* This is a userdata, whose first user value is the table of its templates. A finalizer can bring
   back a fused function whose pipelines are due to be finalized, so a run in progress delays that.
 */
typedef struct {
  st_pipeline pipeline;
  st_device *device;
  int runs;
  bool is_finalized;
} st_compiled;

/* Compiles a graph for these inputs, which must be live and on one device, and pushes the result.
   It pops the table of templates. */
st_compiled *st_push_compiled(st_call *call, const st_graph *graph, const st_tensor *const *inputs);

/* Returns whether a pipeline suits inputs that have its dtypes. */
bool st_was_compiled_for(const st_compiled *compiled, const st_tensor *const *inputs);

typedef struct {
  int count;             /* of the arguments, which start the stack */
  const bool *is_static; /* for each of them */
  int outs;              /* the stack index of the first of the outs, or 0 if there are none */
  st_operation combine;
} st_run_arguments;

/* Returns the pipeline at `index`, and pushes a value that keeps it whole until the call ends. */
const st_pipeline *st_hold_pipeline(st_call *call, int index);

/* Runs the pipeline at `index`, and pushes its results. */
void st_run_compiled(st_call *call, int index, const st_run_arguments *arguments);

/* Applies Lua's operator for `operation`. One that takes one operand ignores `b`. */
st_number st_do_arithmetic(st_call *call, st_operation operation, st_number a, st_number b);

#endif
