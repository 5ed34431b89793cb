/* Launches kernels/image/resize.cl. */
#include <stdio.h>

#include "backend/opencl/codegen/positions.h"
#include "backend/opencl/primitives.h"

extern const char st_kernel_text_binary64[], st_kernel_text_resize[];

enum { BAND = 8, CPU_STRIP = 2048, ELEMENT_WORK = 16 };

/* These two structs must match those in kernels/image/resize.cl. */
typedef struct {
  cl_long length, step, holds_pairs;
  double shift, scale;
} side;

typedef struct {
  side down, across;
  cl_long image_offset, channel_step, result_offset, height, row_length, strip_length;
  st_divisor channels, strips;
} layout;

/* Each scale is rounded as on the CPU, where the nearest pixel follows OpenCV. */
static side side_of(const st_resize_job *job, int axis, bool blends) {
  int64_t length = job->old_size[axis], after = job->result->shape.lengths[axis];
  st_nearest_axis nearest = st_nearest_along(length, after, job->is_centred);
  return (side){length, job->image->strides[axis], job->image->shape.lengths[axis] != length,
                blends ? 0.5 : nearest.shift,
                blends ? (double)length / (double)after : nearest.scale};
}

static const char *blend_of(st_dtype dtype) {
  if (dtype == ST_FLOAT64) return "IN_FLOAT64";
  return dtype == ST_FLOAT32 || st_itemsize(dtype) < 4 ? "IN_FLOAT32" : "INTEGERS_IN_FLOAT64";
}

static st_status resize(st_engine *engine, const st_resize_job *given, bool blends) {
  const st_tensor *image = given->image, *result = given->result;
  st_device *device = st_tensor_device(image);
  int64_t total = st_tensor_size(result), height = result->shape.lengths[0];
  int64_t largest = st_max(st_max(total, st_largest_position(image)),
                           st_max(given->old_size[0], given->old_size[1]));
  char options[128];
  snprintf(options, sizeof options, "-D ELEMENT=%s -D BLEND=%s -D WIDE=%d -D BAND=%d",
           blends ? st_opencl_type(image->dtype) : st_opencl_word(st_itemsize(image->dtype)),
           blends ? blend_of(image->dtype) : "NEAREST", st_is_wide(largest), BAND);
  st_kernel_source source = {
      .options = options,
      .files = {st_kernel_text_positions, st_kernel_text_binary64, st_kernel_text_resize}};
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_kernel(engine, device, &source, "resize", &kernel));
  int64_t size = device->gpu_shape ? st_kernel_group_size(kernel, ST_GROUP_ITEMS) : 1;
  layout job = {.down = side_of(given, 0, blends),
                .across = side_of(given, 1, blends),
                .image_offset = image->offset,
                .channel_step = image->shape.ndim > 2 ? image->strides[2] : 0,
                .result_offset = result->offset,
                .height = height,
                .row_length = total / height,
                .strip_length = device->gpu_shape ? size : CPU_STRIP,
                .channels = st_divisor_of(total / height / result->shape.lengths[1])};
  job.strips = st_divisor_of(st_divide_up(job.row_length, job.strip_length));
  st_launch_grid grid = {job.strips.length * st_divide_up(height, BAND),
                         {size},
                         job.strip_length * BAND * ELEMENT_WORK};
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(result->storage), ST_BUFFER(image->storage),
                   ST_BYTES(&job, sizeof job));
}

st_status st_opencl_resize_linear(st_engine *engine, const st_resize_job *job) {
  return resize(engine, job, true);
}

st_status st_opencl_resize_nearest(st_engine *engine, const st_resize_job *job) {
  return resize(engine, job, false);
}
