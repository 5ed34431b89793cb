/* Launches kernels/image/sample.cl. */
#include <string.h>

#include "backend/opencl/image/runs.h"
#include "backend/opencl/primitives.h"
#include "backend/resample_job.h"

extern const char st_kernel_text_sample[];

/* This must match `layout` in kernels/image/sample.cl. */
typedef struct {
  cl_long picture_offset, result_offset, rows_offset, columns_offset;
  cl_long lengths[2], pitch, channels, width, total, border, run;
  union {
    double wide[9];
    float narrow[9];
  } matrix;
  cl_long fill;
} layout;

st_status st_opencl_sample(st_engine *engine, const st_sample_job *job) {
  const st_tensor *picture = job->picture, *rows = job->rows, *columns = job->columns;
  st_device *device = st_tensor_device(picture);
  const st_dtype dtype = picture->dtype;
  char options[128];
  snprintf(options, sizeof options, "-D ELEMENT=%s -D REAL=%s -D WIDTH=%d%s%s",
           job->mode == ST_SAMPLE_NEAREST ? st_opencl_word(st_itemsize(dtype))
                                          : st_opencl_type(dtype),
           st_opencl_type(st_weight_dtype(dtype)), (int)job->mode, rows ? " -D PLACE=" : "",
           rows ? st_opencl_type(rows->dtype) : "");
  st_kernel_source source = {.options = options, .files = {st_kernel_text_sample}};
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_kernel(engine, device, &source, "sample", &kernel));
  layout arguments = {.picture_offset = picture->offset,
                      .result_offset = job->result->offset,
                      .rows_offset = rows ? rows->offset : 0,
                      .columns_offset = rows ? columns->offset : 0,
                      .lengths = {picture->shape.lengths[0], picture->shape.lengths[1]},
                      .pitch = picture->strides[0],
                      .channels = st_channels_of(picture),
                      .width = job->width,
                      .total = job->height * job->width,
                      .border = job->border};
  for (int i = 0; i < ST_COUNT_OF(arguments.matrix.wide); i++) {
    if (st_facts_of(device)->fp64)
      arguments.matrix.wide[i] = job->matrix[i / 3][i % 3];
    else
      arguments.matrix.narrow[i] = (float)job->matrix[i / 3][i % 3];
  }
  memcpy(&arguments.fill, &job->fill, sizeof arguments.fill);
  const int64_t work = 32 + 4 * arguments.channels * job->mode * job->mode;
  const st_launch_grid grid = st_grid_of_runs(kernel, arguments.total, work, &arguments.run);
  if (!rows)
    return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(job->result->storage),
                     ST_BUFFER(picture->storage), ST_BYTES(&arguments, sizeof arguments));
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(job->result->storage),
                   ST_BUFFER(picture->storage), ST_BUFFER(rows->storage),
                   ST_BUFFER(columns->storage), ST_BYTES(&arguments, sizeof arguments));
}
