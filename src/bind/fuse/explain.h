/* The lists that st.explain returns. */
#ifndef ST_BIND_FUSE_EXPLAIN_H
#define ST_BIND_FUSE_EXPLAIN_H

#include "bind/fuse/run.h"
#include "ops/math/evaluate.h"

/* These push the passes of the st_compiled at `index`, or the one pass of an evaluation. */
void st_push_passes(st_call *call, int index);
void st_push_one_pass(st_call *call, st_evaluation *evaluation);

#endif
