/* Histogram equalisation. */
#include "backend/cpu/histogram/count.h"
#include "backend/opencl/histogram/count.h"
#include "core/overlap.h"
#include "ops/histogram/count.h"
#include "ops/histogram/histogram.h"

static const st_shape table_shape = {1, {ST_BYTE_VALUES}};

static st_status count_bytes(st_engine *engine, const st_tensor *image, const st_tensor *counts) {
  st_binning binning = st_binning_by_ratio(ST_UINT8, ST_BYTE_VALUES, 0, ST_BYTE_VALUES);
  ST_TRY(st_clear_counts(engine, counts));
  return st_count(engine, &binning, image, NULL, counts);
}

/* The result is in memory, so 510 times its size cannot overflow. */
static void find_levels(const int64_t *counts, int64_t size, uint8_t *levels) {
  int64_t first = 0, total = 0;
  for (int value = 0; value < ST_BYTE_VALUES; value++) {
    total += counts[value];
    if (first == 0) first = total;
    int64_t spread = size - first;
    levels[value] = (uint8_t)(spread ? (510 * (total - first) + spread) / (2 * spread) : value);
  }
}

static st_status equalize_on_cpu(st_engine *engine, const st_tensor *image, const st_loop *loop) {
  int64_t counts[ST_BYTE_VALUES];
  uint8_t levels[ST_BYTE_VALUES];
  st_storage header;
  st_tensor table = st_tensor_over(&header, counts, ST_INT64, &table_shape);
  ST_TRY(count_bytes(engine, image, &table));
  find_levels(counts, st_tensor_size(image), levels);
  return st_cpu_lookup_bytes(engine, loop, levels);
}

static st_status equalize_on_device(st_engine *engine, const st_tensor *image,
                                    const st_loop *loop) {
  st_tensor counts;
  ST_TRY(st_create(engine, ST_INT64, &table_shape, st_tensor_device(image), &counts));
  st_status status = count_bytes(engine, image, &counts);
  if (status == ST_OK) status = st_opencl_equalize(engine, loop, counts.storage);
  st_tensor_release(&counts);
  return status;
}

static st_status equalize_into(st_engine *engine, const st_tensor *image, const st_tensor *target) {
  if (st_tensor_size(image) == 0) return ST_OK;
  st_device *device = st_tensor_device(image);
  st_tensor ready;
  ST_TRY(st_ready_to_count(engine, image, &ready));
  st_note_traffic(engine, device, 2 * st_tensor_bytes(target));
  st_loop loop;
  st_loop_plan_copy(&loop, target, &ready);
  st_status status =
      device ? equalize_on_device(engine, &ready, &loop) : equalize_on_cpu(engine, &ready, &loop);
  st_tensor_release(&ready);
  return status;
}

/* Any layout will do, and so will the image itself. */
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
