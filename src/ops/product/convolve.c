/* Two-dimensional cross-correlation, which follows PyTorch's conv2d. */
#include "core/view.h"
#include "ops/common/compute_as.h"
#include "ops/common/parts.h"
#include "ops/copy/copy.h"
#include "ops/math/math.h"
#include "ops/product/network.h"

enum { IMAGES, WEIGHTS, BIAS, OPERAND_COUNT };
enum { ROWS = 2 }; /* the axis of the height, in a batch and in the weights */

typedef struct {
  const st_tensor *operands[OPERAND_COUNT];
  st_windowing windowing;
  int64_t groups;
  st_tensor held[OPERAND_COUNT]; /* the weights and the bias, dense in the working dtype */
} convolution;

/* Gives a view of the bias that broadcasts over the result. */
static st_tensor as_planes(const st_tensor *bias) {
  st_tensor planes = *bias;
  st_view_reshape(&planes, &(st_shape){3, {st_tensor_size(bias), 1, 1}});
  return planes;
}

static st_status run_job(st_engine *engine, const st_convolution_job *job) {
  const st_tensor *bias = job->bias, *batch = job->result;
  bool lacks_bias = false;
  ST_TRY(ST_PRIMITIVE(engine, st_tensor_device(batch), convolve, job, &lacks_bias));
  if (!bias || !lacks_bias) return ST_OK;
  st_tensor planes = as_planes(bias), unused;
  return st_apply(engine, ST_OP_ADD, (st_operand[]){{.tensor = batch}, {.tensor = &planes}},
                  &(st_math_settings){.dtype = ST_NO_DTYPE, .out = batch}, &unused);
}

/* Makes a dense copy of the rows that a part of the result reads, with the padding above and below
   them, which the part's windowing then leaves out. */
static st_status copy_band(st_engine *engine, const st_convolution_job *job, const st_part *part,
                           st_tensor images, st_tensor *band) {
  const st_windowing *given = job->windowing;
  int64_t top = part->first[ROWS] * given->stride[0] - given->padding[0];
  st_shape shape = images.shape;
  shape.lengths[ROWS] = (part->shape.lengths[ROWS] - 1) * given->stride[0] +
                        (job->weights->shape.lengths[ROWS] - 1) * given->dilation[0] + 1;
  ST_TRY(st_create(engine, job->result->dtype, &shape, st_tensor_device(&images), band));
  int64_t first = st_max(top, 0),
          count = st_min(top + shape.lengths[ROWS], images.shape.lengths[ROWS]) - first;
  if (count < shape.lengths[ROWS]) ST_TRY(st_fill(engine, band, st_integer(0)));
  if (count <= 0) return ST_OK;
  st_tensor inside = *band;
  st_view_slice(&inside, ROWS, first - top, count, 1);
  st_view_slice(&images, ROWS, first, count, 1);
  return st_assign(engine, &inside, &images);
}

/* Runs one part of a job whose images the back end cannot read, on a dense copy. The part is some
   whole images, or some rows of one. */
static st_status run_on_copy(st_engine *engine, void *context, const st_part *part) {
  const st_convolution_job *whole = context;
  st_device *device = st_tensor_device(whole->result);
  st_tensor images = *whole->images, result = st_part_of(whole->result, part);
  st_view_slice(&images, 0, part->first[0], part->shape.lengths[0], 1);
  st_tensor copy = {0}, sums = {0};
  st_windowing windowing = *whole->windowing;
  bool is_band = st_has_axis(part->axes, ROWS);
  if (is_band) windowing.padding[0] = 0;
  st_status status = is_band ? copy_band(engine, whole, part, images, &copy)
                             : st_dense(engine, &images, result.dtype, device, &copy);
  if (status == ST_OK && is_band)
    status = st_create(engine, result.dtype, &result.shape, device, &sums);
  st_convolution_job job = {
      &copy, whole->weights, whole->bias, &windowing, is_band ? &sums : &result, whole->groups};
  if (status == ST_OK) status = run_job(engine, &job);
  if (status == ST_OK && is_band) status = st_copy_elements(engine, &result, &sums);
  st_tensor_release(&copy);
  st_tensor_release(&sums);
  return status;
}

/* Runs a job whatever the layout and dtype of its images. If they need copying, it works in parts,
   whose copies may be as large as the result or as st_part_bytes. */
static st_status run_on_any_images(st_engine *engine, st_convolution_job job) {
  const st_tensor *images = job.images, *result = job.result;
  if (images->dtype == result->dtype && !images->chain &&
      st_tensor_backend(images)->convolve_reads_strides)
    return run_job(engine, &job);
  int64_t size = st_tensor_size(result);
  int64_t room = st_max(st_part_bytes(st_tensor_device(result)) / st_itemsize(result->dtype), size);
  bool needs_copy = images->dtype != result->dtype || !st_tensor_is_contiguous(images);
  int64_t parts = needs_copy ? st_max(st_divide_up(st_tensor_size(images), room), 1) : 1;
  return st_each_part(engine, &result->shape, 1 | 1 << ROWS, size / parts, run_on_copy, &job);
}

/* With no channels, every window sums to zero. */
static st_status fill_with_bias(st_engine *engine, const st_tensor *bias, const st_tensor *values) {
  if (!bias) return st_fill(engine, values, st_integer(0));
  st_tensor planes = as_planes(bias);
  return st_copy_elements(engine, values, &planes);
}

static st_status convolve(st_engine *engine, void *context, const st_tensor *values) {
  convolution *self = context;
  st_tensor *held = self->held, batch = *values;
  st_device *device = st_tensor_device(values);
  for (int i = WEIGHTS; i < OPERAND_COUNT; i++)
    if (self->operands[i])
      ST_TRY(st_dense(engine, self->operands[i], values->dtype, device, &held[i]));
  const st_tensor *bias = self->operands[BIAS] ? &held[BIAS] : NULL;
  if (st_tensor_size(&held[WEIGHTS]) == 0) return fill_with_bias(engine, bias, values);
  st_tensor images = *self->operands[IMAGES];
  if (images.shape.ndim == 3) ST_TRY(st_view_unsqueeze(engine, &images, 0));
  if (batch.shape.ndim == 3) ST_TRY(st_view_unsqueeze(engine, &batch, 0));
  st_note_traffic(engine, device, st_tensor_bytes(self->operands[IMAGES]));
  st_note_traffic(engine, device, st_tensor_bytes(&held[WEIGHTS]) + st_tensor_bytes(values));
  return run_on_any_images(engine, (st_convolution_job){&images, &held[WEIGHTS], bias,
                                                        &self->windowing, &batch, self->groups});
}

static st_status check_shapes(st_engine *engine, const convolution *self) {
  const st_shape *images = &self->operands[IMAGES]->shape;
  const st_shape *weights = &self->operands[WEIGHTS]->shape;
  const st_tensor *bias = self->operands[BIAS];
  if (images->ndim != 3 && images->ndim != 4)
    return st_refuse(engine, "the input must be [batch x] channels x height x width, got shape %s",
                     st_shape_text(images).text);
  int64_t channels = images->lengths[images->ndim - 3], groups = self->groups;
  if (groups < 1 || channels % groups != 0)
    return st_refuse(engine, "groups must divide the input's %" PRId64 " channels, got %" PRId64,
                     channels, groups);
  if (weights->ndim != 4 || weights->lengths[1] != channels / groups)
    return st_refuse(engine,
                     "for an input of shape %s, the weights must be filters x %" PRId64
                     " x height x width, got shape %s",
                     st_shape_text(images).text, channels / groups, st_shape_text(weights).text);
  if (weights->lengths[0] % groups != 0)
    return st_refuse(engine, "groups must divide the %" PRId64 " filters, got %" PRId64,
                     weights->lengths[0], groups);
  if (bias && !st_shape_equal(&bias->shape, &(st_shape){1, {weights->lengths[0]}}))
    return st_refuse(engine, "the bias must have shape {%" PRId64 "}, got %s", weights->lengths[0],
                     st_shape_text(&bias->shape).text);
  return ST_OK;
}

/* Replaces the length of a side by the number of windows along it. */
static st_status count_windows(st_engine *engine, const convolution *self, int side,
                               int64_t *length) {
  const st_windowing *given = &self->windowing;
  int64_t stride = given->stride[side], padding = given->padding[side];
  int64_t dilation = given->dilation[side], padded, span;
  int64_t window = self->operands[WEIGHTS]->shape.lengths[2 + side];
  if (stride < 1 || dilation < 1 || padding < 0 || padding > (INT64_MAX - *length) / 2)
    return st_refuse(engine,
                     "stride %" PRId64 " and dilation %" PRId64
                     " must be at least 1, and padding %" PRId64 " neither negative nor huge",
                     stride, dilation, padding);
  padded = *length + 2 * padding;
  if (window < 1 || __builtin_mul_overflow(window - 1, dilation, &span) || span >= padded)
    return st_refuse(engine,
                     "a window of size %" PRId64 " and dilation %" PRId64
                     " does not fit in a padded %s of %" PRId64,
                     window, dilation, side == 0 ? "height" : "width", padded);
  *length = (padded - 1 - span) / stride + 1;
  return ST_OK;
}

/* Chooses the padding that keeps the length of a side. As in PyTorch, an odd total has its larger
   half after the image. */
static st_status pad_to_keep_size(st_engine *engine, convolution *self, int side, int64_t length) {
  st_windowing *given = &self->windowing;
  int64_t window = self->operands[WEIGHTS]->shape.lengths[2 + side], total;
  if (given->stride[side] != 1)
    return st_refuse(engine, "padding 'same' needs a stride of 1, got %" PRId64,
                     given->stride[side]);
  if (window < 1 || given->dilation[side] < 1 ||
      __builtin_mul_overflow(window - 1, given->dilation[side], &total) ||
      total >= INT64_MAX - length)
    return st_refuse(engine, "cannot pad for a window of size %" PRId64 " and dilation %" PRId64,
                     window, given->dilation[side]);
  given->padding[side] = total / 2;
  return ST_OK;
}

st_status st_conv2d(st_engine *engine, const st_tensor *images, const st_tensor *weights,
                    const st_convolution_settings *settings, st_tensor *result) {
  *result = (st_tensor){0};
  convolution self = {
      {images, weights, settings->bias}, settings->windowing, settings->groups, {{0}}};
  ST_TRY(st_check_operands(engine, self.operands, OPERAND_COUNT));
  ST_TRY(check_shapes(engine, &self));
  st_dtype dtype = st_promote(images->dtype, weights->dtype);
  if (settings->bias) dtype = st_promote(dtype, settings->bias->dtype);
  ST_TRY(st_check_not_complex(engine, dtype));
  st_device *device = st_tensor_device(images);
  ST_TRY(st_check_device_dtype(engine, device, dtype));
  st_result_spec spec = {dtype, images->shape, device, settings->out, self.operands, OPERAND_COUNT};
  int64_t *lengths = spec.shape.lengths + spec.shape.ndim - 3;
  lengths[0] = weights->shape.lengths[0];
  for (int side = 0; side < 2; side++)
    ST_TRY(settings->keeps_size ? pad_to_keep_size(engine, &self, side, lengths[1 + side])
                                : count_windows(engine, &self, side, &lengths[1 + side]));
  st_status status = st_compute_as(engine, &spec, st_product_dtype(dtype), convolve, &self, result);
  for (int i = 0; i < OPERAND_COUNT; i++) st_tensor_release(&self.held[i]);
  return status;
}
