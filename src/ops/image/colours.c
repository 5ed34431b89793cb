/* Converting colours. */
#include "ops/common/compute_as.h"
#include "ops/copy/copy.h"
#include "ops/image/vision.h"

/* The context is a job with the caller's own picture. */
static st_status fill(st_engine *engine, void *context, const st_tensor *values) {
  const st_colour_job *given = context;
  st_device *device = st_tensor_device(values);
  st_tensor picture;
  ST_TRY(st_dense(engine, given->picture, values->dtype, device, &picture));
  st_note_traffic(engine, device, st_tensor_bytes(&picture) + st_tensor_bytes(values));
  st_status status = ST_PRIMITIVE(engine, device, convert_colours,
                                  &(st_colour_job){&picture, values, given->conversion});
  st_tensor_release(&picture);
  return status;
}

st_status st_convert_colours(st_engine *engine, const st_tensor *picture, st_conversion conversion,
                             const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, picture));
  const int64_t *size = picture->shape.lengths;
  const st_shape shape = {conversion == ST_RGB_TO_GREY ? 2 : 3, {size[0], size[1], 3}};
  st_result_spec spec = {picture->dtype, shape, st_tensor_device(picture), out, &picture, 1};
  st_colour_job job = {.picture = picture, .conversion = conversion};
  return st_compute_as(engine, &spec, picture->dtype, fill, &job, result);
}
