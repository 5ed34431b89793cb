/* Resizing images. The linear and nearest modes have OpenCV's choice of pixels. */
#include "backend/resample_job.h"
#include "ops/common/compute_as.h"
#include "ops/common/parts.h"
#include "ops/copy/copy.h"
#include "ops/image/picture.h"
#include "ops/image/resample.h"
#include "ops/index/select.h"

/* If an axis gets this many times shorter, its pixels are picked before anything is copied. */
enum { LEAST_SHRINK = 4 };

typedef struct {
  const st_tensor *image;
  st_resize_mode mode;
} resizing;

static bool can_read(const st_tensor *image, st_dtype dtype) {
  return image->dtype == dtype && !image->chain &&
         (st_tensor_backend(image)->resize_reads_strides || st_tensor_is_contiguous(image));
}

/* Takes the places along `axis` that the host's int64 `indices` name, and then releases
   `indices`. */
static st_status take_listed(st_engine *engine, const st_tensor *image, int axis,
                             st_tensor *indices, const st_tensor *out, st_tensor *result) {
  st_tensor moved;
  st_status status = st_dense(engine, indices, ST_INT64, st_tensor_device(image), &moved);
  if (status == ST_OK) status = st_take(engine, image, &moved, axis, out, result);
  st_tensor_release(&moved);
  st_tensor_release(indices);
  return status;
}

/* Replaces the owned `image` by the two neighbours of each of `length` new places along `axis`. */
static st_status keep_neighbours(st_engine *engine, st_tensor *image, int axis, int64_t length) {
  st_tensor indices, kept;
  ST_TRY(st_create(engine, ST_INT64, &(st_shape){1, {2 * length}}, NULL, &indices));
  int64_t *index = (int64_t *)st_tensor_data(&indices);
  int64_t old_length = image->shape.lengths[axis];
  for (int64_t place = 0; place < length; place++) {
    st_neighbours near = st_neighbours_of(old_length, (double)old_length / (double)length, place);
    index[2 * place] = near.first + 1;
    index[2 * place + 1] = near.second + 1;
  }
  ST_TRY(take_listed(engine, image, axis, &indices, NULL, &kept));
  st_tensor_release(image);
  *image = kept;
  return ST_OK;
}

/* Gives the axis along which the image shrinks by the larger factor. */
static int most_shrunk_axis(const st_tensor *image, const st_tensor *values) {
  const int64_t *old_size = image->shape.lengths, *size = values->shape.lengths;
  return (double)old_size[1] / (double)size[1] > (double)old_size[0] / (double)size[0];
}

/* Replaces the owned `image` by one that the back end can blend into `values`. A large image that
   shrinks much is not copied whole, since most of its pixels are never read. */
static st_status make_readable(st_engine *engine, st_tensor *image, const st_tensor *values) {
  st_device *device = st_tensor_device(image);
  if (can_read(image, values->dtype)) return ST_OK;
  for (int turn = 0, axis = most_shrunk_axis(image, values); turn < 2; turn++, axis = !axis) {
    int64_t length = values->shape.lengths[axis];
    bool is_large = st_tensor_size(image) > st_part_bytes(device) / st_itemsize(values->dtype);
    if (is_large && image->shape.lengths[axis] / LEAST_SHRINK >= length)
      ST_TRY(keep_neighbours(engine, image, axis, length));
  }
  st_tensor dense;
  ST_TRY(st_dense(engine, image, values->dtype, device, &dense));
  st_tensor_release(image);
  *image = dense;
  return ST_OK;
}

static st_status blend(st_engine *engine, void *context, const st_tensor *values) {
  const st_tensor *image = ((const resizing *)context)->image;
  st_device *device = st_tensor_device(image);
  st_tensor held;
  st_tensor_share(&held, image);
  st_status status = make_readable(engine, &held, values);
  if (status == ST_OK) {
    st_note_traffic(engine, device, st_tensor_bytes(&held) + st_tensor_bytes(values));
    st_resize_job job = {&held, values, image->shape.lengths, false};
    status = ST_PRIMITIVE(engine, device, resize_linear, &job);
  }
  st_tensor_release(&held);
  return status == ST_OK ? st_round_blends(engine, values, image->dtype) : status;
}

static st_status resample(st_engine *engine, void *context, const st_tensor *values) {
  const resizing *self = context;
  ST_TRY(st_resample(engine, self->image, self->mode, values));
  return st_round_blends(engine, values, self->image->dtype);
}

static st_status take_nearest(st_engine *engine, const st_tensor *image, int axis, int64_t length,
                              bool is_centred, const st_tensor *out, st_tensor *result) {
  st_tensor indices;
  ST_TRY(st_create(engine, ST_INT64, &(st_shape){1, {length}}, NULL, &indices));
  int64_t *index = (int64_t *)st_tensor_data(&indices);
  st_nearest_axis along = st_nearest_along(image->shape.lengths[axis], length, is_centred);
  for (int64_t i = 0; i < length; i++) index[i] = st_nearest_of(along, i) + 1;
  return take_listed(engine, image, axis, &indices, out, result);
}

/* Picks the nearest pixels, by the back end's primitive or by a take along each axis. The take
   within rows is the slower one, so it runs on whichever of the old and new rows are fewer. */
static st_status pick(st_engine *engine, void *context, const st_tensor *values) {
  const st_tensor *image = ((const resizing *)context)->image;
  const bool is_centred = ((const resizing *)context)->mode == ST_RESIZE_NEAREST_CENTRE;
  const st_backend *backend = st_tensor_backend(image);
  if (backend->resize_nearest && can_read(image, values->dtype)) {
    st_note_traffic(engine, st_tensor_device(image),
                    st_tensor_bytes(image) + st_tensor_bytes(values));
    return backend->resize_nearest(
        engine, &(st_resize_job){image, values, image->shape.lengths, is_centred});
  }
  const int64_t *size = values->shape.lengths;
  int axis = size[0] > image->shape.lengths[0];
  /* Columns go first if picking rows would make a large copy, of which few columns are wanted. */
  double row_bytes = (double)st_tensor_bytes(image) / (double)image->shape.lengths[0];
  bool is_large = (double)size[0] * row_bytes > (double)st_part_bytes(st_tensor_device(image));
  if (is_large && image->shape.lengths[1] / LEAST_SHRINK >= size[1] &&
      image->shape.lengths[0] / LEAST_SHRINK < size[0])
    axis = 1;
  st_tensor halfway, unused;
  ST_TRY(take_nearest(engine, image, axis, size[axis], is_centred, NULL, &halfway));
  st_status status =
      take_nearest(engine, &halfway, !axis, size[!axis], is_centred, values, &unused);
  st_tensor_release(&halfway);
  return status;
}

st_status st_resize(st_engine *engine, const st_tensor *image, const int64_t *size,
                    st_resize_mode mode, const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, image));
  ST_TRY(st_check_not_complex(engine, image->dtype));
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
  /* The mean of two pixels along each axis is also their linear blend, which is quicker. */
  const int64_t *old_size = image->shape.lengths;
  if (mode == ST_RESIZE_AREA && old_size[0] - size[0] == size[0] &&
      old_size[1] - size[1] == size[1])
    mode = ST_RESIZE_LINEAR;
  resizing self = {image, mode};
  if (mode == ST_RESIZE_NEAREST || mode == ST_RESIZE_NEAREST_CENTRE)
    return st_compute_as(engine, &spec, image->dtype, pick, &self, result);
  const bool is_linear = mode == ST_RESIZE_LINEAR;
  const st_dtype working =
      is_linear ? st_backend_of(device)->resize_dtype(image->dtype) : st_pixel_dtype(image->dtype);
  ST_TRY(st_check_device_dtype(engine, device, working));
  return st_compute_as(engine, &spec, working, is_linear ? blend : resample, &self, result);
}
