/* Resizing images, with OpenCV's choice of pixels. */
#include "ops/common/compute_as.h"
#include "ops/copy/copy.h"
#include "ops/index/select.h"
#include "ops/math/math.h"
#include "ops/product/network.h"

typedef struct {
  const st_tensor *image;
} resizing;

static st_status resample(st_engine *engine, const st_tensor *image, bool blends,
                          const st_tensor *values) {
  st_device *device = st_tensor_device(image);
  st_tensor held;
  if (st_backend_of(device)->resize_takes_strides && image->dtype == values->dtype && !image->chain)
    st_tensor_share(&held, image);
  else
    ST_TRY(st_dense(engine, image, values->dtype, device, &held));
  st_note_traffic(engine, device, st_tensor_bytes(&held) + st_tensor_bytes(values));
  st_resize_job job = {&held, values};
  st_status status = blends ? ST_PRIMITIVE(engine, device, resize_linear, &job)
                            : ST_PRIMITIVE(engine, device, resize_nearest, &job);
  st_tensor_release(&held);
  return status;
}

static st_status blend(st_engine *engine, void *context, const st_tensor *values) {
  const st_tensor *image = ((const resizing *)context)->image;
  ST_TRY(resample(engine, image, true, values));
  if (st_is_float(image->dtype) || !st_is_float(values->dtype)) return ST_OK;
  st_tensor unused;
  return st_apply(engine, ST_OP_ROUND, &(st_operand){.tensor = values},
                  &(st_math_settings){.dtype = ST_NO_DTYPE, .out = values}, &unused);
}

static st_status take_nearest(st_engine *engine, const st_tensor *image, int axis, int64_t length,
                              const st_tensor *out, st_tensor *result) {
  st_tensor indices;
  ST_TRY(st_create(engine, ST_INT64, &(st_shape){1, {length}}, NULL, &indices));
  int64_t old_length = image->shape.lengths[axis], *index = (int64_t *)st_tensor_data(&indices);
  /* The reciprocal of a quotient, since that is how OpenCV rounds. */
  double scale = 1 / ((double)length / (double)old_length);
  for (int64_t i = 0; i < length; i++)
    index[i] = st_min((int64_t)((double)i * scale) + 1, old_length);
  st_status status = st_take(engine, image, &indices, axis, out, result);
  st_tensor_release(&indices);
  return status;
}

/* Picking within rows is the slower step, so it is given the fewer rows. */
static st_status pick(st_engine *engine, void *context, const st_tensor *values) {
  const st_tensor *image = ((const resizing *)context)->image;
  if (st_tensor_backend(image)->resize_nearest) return resample(engine, image, false, values);
  const int64_t *size = values->shape.lengths;
  int axis = size[0] > image->shape.lengths[0];
  st_tensor halfway, unused;
  ST_TRY(take_nearest(engine, image, axis, size[axis], NULL, &halfway));
  st_status status = take_nearest(engine, &halfway, !axis, size[!axis], values, &unused);
  st_tensor_release(&halfway);
  return status;
}

st_status st_resize(st_engine *engine, const st_tensor *image, const int64_t *size,
                    st_resize_mode mode, const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, image));
  st_device *device = st_tensor_device(image);
  st_result_spec spec = {image->dtype, image->shape, device, out, &image, 1};
  int64_t *lengths = spec.shape.lengths;
  if (image->shape.ndim < 2 || image->shape.ndim > 3 || lengths[0] == 0 || lengths[1] == 0)
    return st_refuse(engine,
                     "the image must be height x width [x channels] with a pixel, got shape %s",
                     st_shape_text(&image->shape).text);
  if (size[0] < 1 || size[1] < 1)
    return st_refuse(engine, "the height and width must be at least 1, got %s",
                     st_list_text(size, 2).text);
  lengths[0] = size[0], lengths[1] = size[1];
  bool blends = mode == ST_RESIZE_LINEAR;
  st_dtype working = blends ? st_backend_of(device)->resize_dtype(image->dtype) : image->dtype;
  if (blends) ST_TRY(st_check_device_dtype(engine, device, working));
  return st_compute_as(engine, &spec, working, blends ? blend : pick, &(resizing){image}, result);
}
