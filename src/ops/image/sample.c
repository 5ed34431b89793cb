/* Reading a picture between its pixels. */
#include <string.h>

#include "core/view.h"
#include "ops/common/compute_as.h"
#include "ops/copy/copy.h"
#include "ops/image/picture.h"
#include "ops/image/vision.h"

/* Places are taken in rows of their last axis, unless those are shorter than this. */
enum { LEAST_ROW = 64 };

/* Makes the places along one axis dense floats, of the result's shape. */
static st_status dense_places(st_engine *engine, const st_tensor *places, const st_shape *shape,
                              st_dtype dtype, st_tensor *result) {
  st_tensor all = *places;
  ST_TRY(st_view_broadcast(engine, &all, shape));
  return st_dense(engine, &all, dtype, st_tensor_device(places), result);
}

/* The CPU can read any strides, slowly. That beats a copy if few of the pixels are read. */
static bool is_read_in_place(const st_sample_job *job, const st_tensor *values) {
  enum { COPIES_PER_READ = 8 };
  const st_tensor *picture = job->picture;
  return !st_tensor_device(picture) && !picture->chain && picture->dtype == values->dtype &&
         st_tensor_size(values) < st_tensor_size(picture) / COPIES_PER_READ / job->mode / job->mode;
}

/* The context is a job with the caller's own picture and places. */
static st_status fill(st_engine *engine, void *context, const st_tensor *values) {
  st_sample_job job = *(const st_sample_job *)context;
  st_device *device = st_tensor_device(values);
  const st_dtype dtype = job.picture->dtype;
  if (job.picture->shape.lengths[0] == 0 || job.picture->shape.lengths[1] == 0)
    return st_refuse(engine, "a picture of shape %s has no pixel to read",
                     st_shape_text(&job.picture->shape).text);
  st_tensor picture, rows = {0}, columns = {0};
  if (is_read_in_place(&job, values))
    st_tensor_share(&picture, job.picture);
  else
    ST_TRY(st_dense_rows(engine, job.picture, values->dtype, &picture));
  st_status status = ST_OK;
  if (job.rows) {
    st_shape shape = values->shape;
    shape.ndim -= picture.shape.ndim - 2;
    const st_dtype both = st_promote(st_promote(job.rows->dtype, job.columns->dtype), ST_FLOAT32);
    const st_dtype real = st_device_has_float64(device) ? both : ST_FLOAT32;
    status = dense_places(engine, job.rows, &shape, real, &rows);
    if (status == ST_OK) status = dense_places(engine, job.columns, &shape, real, &columns);
    const int64_t count = st_shape_size(&shape),
                  last = shape.ndim ? shape.lengths[shape.ndim - 1] : 1;
    job.width = last < LEAST_ROW ? count : last, job.height = count / job.width;
    job.rows = &rows, job.columns = &columns;
  }
  job.picture = &picture, job.result = values;
  st_note_traffic(engine, device, 2 * st_tensor_bytes(values));
  if (status == ST_OK) status = ST_PRIMITIVE(engine, device, sample, &job);
  st_tensor_release(&picture);
  st_tensor_release(&rows);
  st_tensor_release(&columns);
  return status == ST_OK ? st_round_blends(engine, values, dtype) : status;
}

/* `shape` is that of the result, less the channels. */
static st_status run(st_engine *engine, st_sample_job *job, const st_shape *shape,
                     const st_sample_settings *settings, st_tensor *result) {
  const st_tensor *picture = job->picture, *inputs[] = {picture, job->rows, job->columns};
  *result = (st_tensor){0};
  ST_TRY(st_check_operands(engine, inputs, ST_COUNT_OF(inputs)));
  st_result_spec spec = {picture->dtype, *shape, st_tensor_device(picture),
                         settings->out,  inputs, ST_COUNT_OF(inputs)};
  if (picture->shape.ndim > 2) {
    ST_TRY(st_check_ndim(engine, shape->ndim + 1));
    spec.shape.lengths[spec.shape.ndim++] = picture->shape.lengths[2];
  }
  const bool blends = settings->mode != ST_SAMPLE_NEAREST;
  const st_dtype working = blends ? st_pixel_dtype(picture->dtype) : picture->dtype;
  if (blends) ST_TRY(st_check_device_dtype(engine, spec.device, working));
  ST_TRY(st_element_convert(engine, picture->dtype, &job->fill, settings->value));
  if (working != picture->dtype)
    st_element_store(working, &job->fill, st_element_load(picture->dtype, &job->fill));
  job->mode = settings->mode, job->border = settings->border;
  return st_compute_as(engine, &spec, working, fill, job, result);
}

st_status st_sample_picture(st_engine *engine, const st_tensor *picture, const st_tensor *rows,
                            const st_tensor *columns, const st_sample_settings *settings,
                            st_tensor *result) {
  st_shape shape = rows->shape;
  ST_TRY(st_shape_broadcast(engine, &shape, &columns->shape));
  st_sample_job job = {.picture = picture, .rows = rows, .columns = columns};
  return run(engine, &job, &shape, settings, result);
}

st_status st_warp(st_engine *engine, const st_tensor *picture, const double *matrix,
                  const int64_t *size, const st_sample_settings *settings, st_tensor *result) {
  st_sample_job job = {.picture = picture, .height = size[0], .width = size[1]};
  memcpy(job.matrix, matrix, sizeof job.matrix);
  return run(engine, &job, &(st_shape){2, {size[0], size[1]}}, settings, result);
}
