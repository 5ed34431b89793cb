/* Presents a convolution to gemm.cl as a matrix product. The left matrix is the weights. The right
   matrix has a column for each window of each image, and is never stored. All tensors are dense.
   Each group is one product of a batch. */

/* This must match `operands` in backend/opencl/product/convolve.c. Each pair is for the height and
   the width. The filters and the channels are those of one group. */
typedef struct {
  long weights_offset, images_offset, result_offset;
  long filters, channels, depth, size[2], stride[2], padding[2], dilation[2];
  divisor window_height, window_width, result_width, plane, groups;
} operands;

static inline starts find_starts(const operands *job, idx group) {
  const long filter = group * job->filters;
  return (starts){job->weights_offset + filter * job->depth,
                  job->images_offset + group * job->channels * job->size[0] * job->size[1],
                  job->result_offset + filter * (long)job->plane.length, filter};
}

static inline ELEMENT read_left(global const ELEMENT *weights, const operands *job, idx filter,
                                idx k) {
  return weights[filter * (idx)job->depth + k];
}

/* Holds the first plane of a window's image, and the window's top left corner, which may lie in the
   padding. */
typedef struct {
  idx plane, y, x;
} corner;

static inline corner corner_of(const operands *job, idx image, idx pixel) {
  const idx y = split(&pixel, job->result_width);
  return (corner){image * (idx)job->groups.length * (idx)job->channels,
                  y * (idx)job->stride[0] - (idx)job->padding[0],
                  pixel * (idx)job->stride[1] - (idx)job->padding[1]};
}

static inline ELEMENT read_pixel(global const ELEMENT *images, const operands *job, corner from,
                                 idx channel, idx down, idx across, bool is_wanted) {
  const idx height = job->size[0], width = job->size[1];
  const idx y = from.y + down * (idx)job->dilation[0];
  const idx x = from.x + across * (idx)job->dilation[1];
  const bool is_inside = is_wanted & (y >= 0) & (y < height) & (x >= 0) & (x < width);
  return is_inside ? images[((from.plane + channel) * height + y) * width + x] : 0;
}

static inline ELEMENT read_right(global const ELEMENT *images, const operands *job, idx k,
                                 idx column, bool is_wanted) {
  const idx image = split(&column, job->plane);
  idx down = split(&k, job->window_width);
  const idx channel = split(&down, job->window_height);
  return read_pixel(images, job, corner_of(job, image, column), channel, down, k, is_wanted);
}

static inline idx place_of(const operands *job, idx filter, idx column) {
  const idx image = split(&column, job->plane);
  return (image * (idx)job->groups.length * (idx)job->filters + filter) * (idx)job->plane.length +
         column;
}

#ifndef SIDE
/* This must match FEW_FILTERS in backend/opencl/product/convolve.c. */
#define FEW_FILTERS 4

/* Convolves without tiles, since a few filters would fill little of one. It reads each window once
   for all the filters. */
kernel void convolve_directly(PRODUCT_PARAMETERS, shares share) {
  const int filters = job.filters;
  EACH_RESULT(number, share) {
    idx pixel = number, group = split(&pixel, job.plane);
    const idx image = split(&group, job.groups);
    const starts start = find_starts(&job, group);
    const corner from = corner_of(&job, image, pixel);
    ELEMENT sums[FEW_FILTERS];
    EACH_AXIS(f, filters, FEW_FILTERS)
    sums[f] = bias_start < 0 ? 0 : bias[bias_start + start.bias + f];
    for (int channel = 0, k = 0; channel < (int)job.channels; channel++)
      for (int down = 0; down < (int)job.window_height.length; down++)
        for (int across = 0; across < (int)job.window_width.length; across++, k++) {
          const ELEMENT value = read_pixel(b + start.b, &job, from, channel, down, across, true);
          EACH_AXIS(f, filters, FEW_FILTERS) {
            sums[f] = MULTIPLY_ADD(read_left(a + start.a, &job, f, k), value, sums[f]);
          }
        }
    const idx first = (number - pixel) * filters + pixel;
    EACH_AXIS(f, filters, FEW_FILTERS) {
      c[job.result_offset + first + f * (idx)job.plane.length] = sums[f];
    }
  }
}
#endif
