#include "ops/reduce/scan.h"

#include "core/overlap.h"
#include "ops/copy/copy.h"
#include "ops/reduce/reduce.h"

/* Returns whether the scan can read the source where it is, which saves a pass. */
static bool can_scan_directly(const st_tensor *source, const st_tensor *totals) {
  bool are_whole = !st_is_inexact(source->dtype) && !st_is_inexact(totals->dtype);
  return st_tensor_is_contiguous(source) && (source->dtype == totals->dtype || are_whole) &&
         !st_may_overlap(source, totals);
}

static st_status scan_into(st_engine *engine, st_operation fold, const st_tensor *source, int axis,
                           const st_tensor *totals) {
  st_tensor unused;
  bool is_direct = can_scan_directly(source, totals);
  if (!is_direct) ST_TRY(st_astype(engine, source, totals->dtype, totals, &unused));
  if (st_tensor_size(totals) == 0) return ST_OK;
  st_device *device = st_tensor_device(totals);
  if (is_direct) st_note_traffic(engine, device, st_tensor_bytes(source) + st_tensor_bytes(totals));
  st_scan_job job = {fold, is_direct ? source : totals, totals, axis};
  return ST_PRIMITIVE(engine, device, scan, &job);
}

st_status st_scan(st_engine *engine, st_operation fold, const st_tensor *source, int axis,
                  st_dtype dtype, const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  if (dtype == ST_BOOL) return st_refuse(engine, "the dtype must be a number's, not bool");
  if (dtype == ST_NO_DTYPE)
    dtype = st_is_extreme(fold) ? source->dtype : st_sum_dtype(source->dtype);
  if (st_is_extreme(fold)) ST_TRY(st_check_not_complex(engine, dtype));
  /* The source is converted into the totals before the scan, which may then run out of memory and
     be repeated. So the totals must not replace a source that they differ from. */
  const st_tensor *input = st_unless_in_place(source, out);
  st_result_spec spec = {dtype, source->shape, st_tensor_device(source), out, &input, 1};
  if (!st_is_half(dtype)) {
    ST_TRY(st_result_begin(engine, &spec, result));
    return st_result_finish(engine, scan_into(engine, fold, source, axis, result), out, result);
  }
  st_tensor wide;
  ST_TRY(st_scan(engine, fold, source, axis, ST_FLOAT32, NULL, &wide));
  st_status status = st_astype(engine, &wide, dtype, out, result);
  st_tensor_release(&wide);
  return status;
}
