/* Launches kernels/image/resample.cl. */
#include "backend/opencl/image/runs.h"
#include "backend/opencl/primitives.h"
#include "backend/resample_job.h"

extern const char st_kernel_text_resample[];

/* This must match `layout` in kernels/image/resample.cl. */
typedef struct {
  cl_long picture_offset, result_offset, pitch, channels, total, row_length, goes_down;
  cl_long most_weights, run;
} layout;

st_status st_opencl_resample(st_engine *engine, const st_resample_job *job) {
  const st_tensor *picture = job->picture, *result = job->result;
  const st_axis_weights *axis = job->down ? job->down : job->across;
  char options[128];
  snprintf(options, sizeof options, "-D SOURCE=%s -D TARGET=%s -D REAL=%s",
           st_opencl_type(picture->dtype), st_opencl_type(result->dtype),
           st_opencl_type(axis->weights.dtype));
  st_kernel_source source = {.options = options, .files = {st_kernel_text_resample}};
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_kernel(engine, st_tensor_device(picture), &source, "resample", &kernel));
  layout arguments = {.picture_offset = picture->offset,
                      .result_offset = result->offset,
                      .pitch = picture->strides[0],
                      .channels = st_channels_of(picture),
                      .total = st_tensor_size(result),
                      .row_length = st_tensor_size(result) / result->shape.lengths[0],
                      .goes_down = job->down != NULL,
                      .most_weights = axis->weights.shape.lengths[1]};
  const st_launch_grid grid =
      st_grid_of_runs(kernel, arguments.total, 4 * arguments.most_weights, &arguments.run);
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(result->storage), ST_BUFFER(picture->storage),
                   ST_BUFFER(axis->windows.storage), ST_BUFFER(axis->weights.storage),
                   ST_BYTES(&arguments, sizeof arguments));
}
