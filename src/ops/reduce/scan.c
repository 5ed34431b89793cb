#include "ops/reduce/scan.h"

#include "backend/cpu/runtime/cpu.h"
#include "backend/opencl/runtime/opencl.h"
#include "core/overlap.h"
#include "ops/copy/copy.h"
#include "ops/reduce/reduce.h"

/* Whether a device's scan can convert the source as it reads, which saves a pass. */
static bool can_scan_directly(const st_tensor *source, const st_tensor *totals) {
  bool are_whole = !st_is_float(source->dtype) && !st_is_float(totals->dtype);
  return st_tensor_device(source) && st_tensor_is_contiguous(source) &&
         (source->dtype == totals->dtype || are_whole) && !st_may_overlap(source, totals);
}

static st_status scan_into(st_engine *engine, st_operation fold, const st_tensor *source, int axis,
                           const st_tensor *totals) {
  st_tensor unused;
  bool is_direct = can_scan_directly(source, totals);
  if (!is_direct) ST_TRY(st_astype(engine, source, totals->dtype, totals, &unused));
  if (st_tensor_size(totals) == 0) return ST_OK;
  st_device *device = st_tensor_device(totals);
  if (!device) return st_cpu_scan(engine, fold, totals, axis);
  if (is_direct) st_note_traffic(engine, device, st_tensor_bytes(source) + st_tensor_bytes(totals));
  return st_opencl_scan(engine, fold, is_direct ? source : totals, totals, axis);
}

st_status st_scan(st_engine *engine, st_operation fold, const st_tensor *source, int axis,
                  st_dtype dtype, const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  if (dtype == ST_BOOL) return st_refuse(engine, "the dtype must be a number's, not bool");
  if (dtype == ST_NO_DTYPE) dtype = st_sum_dtype(source->dtype);
  st_result_spec spec = {dtype, source->shape, st_tensor_device(source), out, NULL, 0};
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
