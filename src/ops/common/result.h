/* Where an operation's result goes.

   Every operation checks its own operands, and changes nothing unless it can finish or is
   interrupted. One that takes `st_tensor *result` makes it own a reference on success, and leaves
   it holding nothing on failure. With an `out`, it writes there, and `result` holds nothing. */
#ifndef ST_OPS_COMMON_RESULT_H
#define ST_OPS_COMMON_RESULT_H

#include "ops/common/device.h"

/* Describes the dense result that an operation is about to make. */
typedef struct {
  st_dtype dtype;
  st_shape shape;
  st_device *device;
  const st_tensor *out;           /* the user's, or NULL; the result broadcasts into it */
  const st_tensor *const *inputs; /* These have been checked. NULLs are skipped. */
  int input_count;
} st_result_spec;

/* Returns the input to list in a spec, for an operation that can write each result over the element
   that it comes from. That is `source`, or NULL if `out` is those very elements. */
const st_tensor *st_unless_in_place(const st_tensor *source, const st_tensor *out);

/* Checks `out`, and makes `result` a dense tensor that overlaps no input: `out` itself if it will
   do, else a new one. */
st_status st_result_begin(st_engine *engine, const st_result_spec *spec, st_tensor *result);

/* Ends what st_result_begin began, given the status of the work. It moves the values to `out` if
   they are not there yet, and releases `result` unless it is to be returned. */
st_status st_result_finish(st_engine *engine, st_status status, const st_tensor *out,
                           st_tensor *result);

/* Releases `result` unless `status` is ST_OK, and returns `status`. */
static inline st_status st_keep_if_ok(st_status status, st_tensor *result) {
  if (status != ST_OK) st_tensor_release(result);
  return status;
}

/* Checks that a result of this dtype and shape can go to `out`. */
st_status st_check_out(st_engine *engine, const st_tensor *out, st_dtype dtype,
                       const st_shape *shape, const st_device *device);

#endif
