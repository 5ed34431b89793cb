/* The operands of conv2d, for gemm.cl. The left matrix is the weights. The right one has a column
   for each window of each image, and is never stored. All tensors are dense. */

/* Also declared in src/opencl/convolve.c. Each pair is for the height and the width. */
typedef struct {
  long weights_offset, images_offset, result_offset;
  long filters, channels, depth, size[2], stride[2], padding[2], dilation[2];
  divisor window_height, window_width, result_width, plane;
} operands;

static inline starts find_starts(const operands *job, INDEX product) {
  return (starts){job->weights_offset, job->images_offset, job->result_offset};
}

static inline ELEMENT read_left(global const ELEMENT *weights, const operands *job, INDEX filter,
                                INDEX k) {
  return weights[filter * (INDEX)job->depth + k];
}

/* The top left corner of a window, which may lie in the padding, and its image's first plane. */
typedef struct {
  INDEX plane, y, x;
} corner;

static inline corner corner_of(const operands *job, INDEX image, INDEX pixel) {
  const INDEX y = split(&pixel, job->result_width);
  return (corner){image * (INDEX)job->channels, y * (INDEX)job->stride[0] - (INDEX)job->padding[0],
                  pixel * (INDEX)job->stride[1] - (INDEX)job->padding[1]};
}

static inline ELEMENT read_pixel(global const ELEMENT *images, const operands *job, corner from,
                                 INDEX channel, INDEX down, INDEX across, bool is_wanted) {
  const INDEX height = job->size[0], width = job->size[1];
  const INDEX y = from.y + down * (INDEX)job->dilation[0];
  const INDEX x = from.x + across * (INDEX)job->dilation[1];
  const bool is_inside = is_wanted & (y >= 0) & (y < height) & (x >= 0) & (x < width);
  return is_inside ? images[((from.plane + channel) * height + y) * width + x] : 0;
}

static inline ELEMENT read_right(global const ELEMENT *images, const operands *job, INDEX k,
                                 INDEX column, bool is_wanted) {
  const INDEX image = split(&column, job->plane);
  INDEX down = split(&k, job->window_width);
  const INDEX channel = split(&down, job->window_height);
  return read_pixel(images, job, corner_of(job, image, column), channel, down, k, is_wanted);
}

static inline INDEX place_of(const operands *job, INDEX filter, INDEX column) {
  const INDEX image = split(&column, job->plane);
  return (image * (INDEX)job->filters + filter) * (INDEX)job->plane.length + column;
}

#ifndef SIDE
/* Also declared in src/opencl/convolve.c. */
#define FEW_FILTERS 4

/* For a few filters, which would fill little of a tile. Each window is read once for them all. */
kernel void convolve_directly(PRODUCT_PARAMETERS, shares share) {
  const int filters = job.filters;
  a += job.weights_offset, b += job.images_offset, c += job.result_offset;
  EACH_RESULT(column, share) {
    INDEX pixel = column;
    const INDEX image = split(&pixel, job.plane);
    const corner from = corner_of(&job, image, pixel);
    ELEMENT sums[FEW_FILTERS];
    EACH_AXIS(f, filters, FEW_FILTERS) sums[f] = bias_start < 0 ? 0 : bias[bias_start + f];
    for (int channel = 0, k = 0; channel < (int)job.channels; channel++)
      for (int down = 0; down < (int)job.window_height.length; down++)
        for (int across = 0; across < (int)job.window_width.length; across++, k++) {
          const ELEMENT value = read_pixel(b, &job, from, channel, down, across, true);
          EACH_AXIS(f, filters, FEW_FILTERS) {
            sums[f] = MULTIPLY_ADD(read_left(a, &job, f, k), value, sums[f]);
          }
        }
    EACH_AXIS(f, filters, FEW_FILTERS) c[place_of(&job, f, column)] = sums[f];
  }
}
#endif
