/* Histogram equalisation. */
#include "core/overlap.h"
#include "ops/copy/copy.h"
#include "ops/histogram/count.h"
#include "ops/histogram/histogram.h"

static st_status equalize_into(st_engine *engine, const st_tensor *image, const st_tensor *target) {
  if (st_tensor_size(image) == 0) return ST_OK;
  st_device *device = st_tensor_device(image);
  st_tensor ready;
  if (st_counts_from_copy(image))
    ST_TRY(st_dense(engine, image, image->dtype, device, &ready));
  else
    st_tensor_share(&ready, image);
  st_note_traffic(engine, device, 2 * st_tensor_bytes(target));
  st_loop loop;
  st_loop_plan_copy(&loop, target, &ready);
  st_binning binning = st_binning_by_ratio(ST_UINT8, ST_BYTE_VALUES, 0, ST_BYTE_VALUES);
  st_histogram_job counting;
  st_plan_count(engine, &binning, &ready, NULL, &counting);
  st_status status = ST_PRIMITIVE(engine, device, equalize, &(st_equalize_job){&counting, &loop});
  st_tensor_release(&ready);
  return status;
}

/* Equalisation can write to an `out` of any layout, and also over the image itself. */
static bool can_write_directly(const st_tensor *out, const st_tensor *image) {
  return out->dtype == ST_UINT8 && st_shape_equal(&out->shape, &image->shape) &&
         (st_same_elements(out, image) || !st_may_overlap(out, image));
}

st_status st_equalize(st_engine *engine, const st_tensor *image, const st_tensor *out,
                      st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, image));
  if (image->dtype != ST_UINT8)
    return st_refuse(engine, "the tensor must be uint8, got %s; convert it with astype",
                     st_dtype_name(image->dtype));
  st_device *device = st_tensor_device(image);
  if (out) ST_TRY(st_check_out(engine, out, ST_UINT8, &image->shape, device));
  if (out && can_write_directly(out, image)) return equalize_into(engine, image, out);
  ST_TRY(st_create(engine, ST_UINT8, &image->shape, device, result));
  return st_result_finish(engine, equalize_into(engine, image, result), out, result);
}
