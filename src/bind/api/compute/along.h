/* Binds an operation that takes one tensor and the settings `axis` and `out`. */
#ifndef ST_BIND_API_COMPUTE_ALONG_H
#define ST_BIND_API_COMPUTE_ALONG_H

#include "bind/runtime/arguments.h"

typedef st_status (*st_axis_operation)(st_engine *engine, const st_tensor *source, int axis,
                                       const st_tensor *out, st_tensor *result);

/* The axis is the last by default. */
static inline int st_run_along_axis(st_call *call, st_axis_operation operation) {
  enum { AXIS, OUT };
  int first = ST_SETTINGS(call, 2, "axis", "out");
  const st_tensor *source = st_check_self(call), *out = st_opt_tensor(call, first + OUT, "out");
  int axis = st_opt_axis(call, first + AXIS, source->shape.ndim, -1);
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, operation(call->engine, source, axis, out, result));
  return 1;
}

#endif
