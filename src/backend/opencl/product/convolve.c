/* Gives each convolution to CLBlast, or to the kernel that suits its shape. */
#include "backend/opencl/primitives.h"
#include "backend/opencl/product/clblast.h"

extern const char st_kernel_text_convolve[];

enum {
  FEW_FILTERS = 4,    /* This many filters or fewer would waste most of a tile. */
  SMALL_DEPTH = 4096, /* Without tiles, one work-item sums a window, which may be this large. */
  READ_WORK = 4,      /* the work of finding and reading an element of a window */
};

/* This must match `operands` in kernels/product/convolve.cl. */
typedef struct {
  cl_long weights_offset, images_offset, result_offset;
  cl_long filters, channels, depth, size[2];
  st_windowing windowing;
  st_divisor window_height, window_width, result_width, plane, groups;
} operands;

static int64_t largest_position(const st_gemm *job, const operands *layout) {
  const st_tensor *tensors[] = {job->a, job->b, job->c};
  const st_windowing *given = &layout->windowing;
  int64_t largest = 0;
  for (int i = 0; i < ST_COUNT_OF(tensors); i++)
    largest = st_max(largest, st_largest_position(tensors[i]));
  for (int side = 0; side < 2; side++) {
    largest = st_max(largest, layout->size[side] + 2 * given->padding[side] + 1);
    largest = st_max(largest, st_max(given->stride[side], given->dilation[side]));
  }
  return largest;
}

/* CLBlast has no groups, and pads both ends of a side alike. */
static bool suits_clblast(const st_convolution_job *job) {
  const st_windowing *given = job->windowing;
  for (int side = 0; side < 2; side++) {
    int64_t read = (job->result->shape.lengths[2 + side] - 1) * given->stride[side] +
                   (job->weights->shape.lengths[2 + side] - 1) * given->dilation[side] + 1;
    if (read > job->images->shape.lengths[2 + side] + 2 * given->padding[side]) return false;
  }
  return job->groups == 1;
}

st_status st_opencl_convolve(st_engine *engine, const st_convolution_job *convolution,
                             bool *lacks_bias) {
  *lacks_bias = false;
  const st_tensor *images = convolution->images, *weights = convolution->weights;
  const st_tensor *bias = convolution->bias, *result = convolution->result;
  const st_windowing *windowing = convolution->windowing;
  /* The kernels add the padding themselves, and must be able to number its positions. */
  st_shape padded = images->shape;
  for (int side = 0; side < 2; side++) padded.lengths[2 + side] += 2 * windowing->padding[side];
  ST_TRY(st_shape_check(engine, &padded, 2 * st_itemsize(images->dtype)));
  const int64_t *kernel = weights->shape.lengths, *made = result->shape.lengths;
  operands layout = {.weights_offset = weights->offset,
                     .images_offset = images->offset,
                     .result_offset = result->offset,
                     .filters = kernel[0] / convolution->groups,
                     .channels = kernel[1],
                     .depth = kernel[1] * kernel[2] * kernel[3],
                     .size = {images->shape.lengths[2], images->shape.lengths[3]},
                     .windowing = *windowing,
                     .window_height = st_divisor_of(kernel[2]),
                     .window_width = st_divisor_of(kernel[3]),
                     .result_width = st_divisor_of(made[3]),
                     .plane = st_divisor_of(made[2] * made[3]),
                     .groups = st_divisor_of(convolution->groups)};
  st_gemm job = {.c = result,
                 .a = weights,
                 .b = images,
                 .bias = bias,
                 .products = convolution->groups,
                 .rows = layout.filters,
                 .columns = made[0] * layout.plane.length,
                 .depth = layout.depth,
                 .a_along_depth = true,
                 .file = st_kernel_text_convolve,
                 .operands = ST_BYTES(&layout, sizeof layout)};
  job.largest_position = largest_position(&job, &layout);
  if (job.rows <= FEW_FILTERS && job.depth <= SMALL_DEPTH)
    return st_gemm_directly(engine, &job, "convolve_directly", job.products * job.columns,
                            job.depth * (READ_WORK + job.rows));
  if (!suits_clblast(convolution) || !st_clblast_takes_convolution(&job))
    return st_gemm_in_tiles(engine, &job);
  *lacks_bias = bias != NULL; /* CLBlast's convolution cannot add a bias. */
  return st_clblast_convolve(engine, &job, windowing);
}
