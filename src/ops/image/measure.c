/* Local equalisation, thresholds, labels, regions and distances. */
#include <math.h>

#include "backend/measure_job.h"
#include "ops/common/compute_as.h"
#include "ops/copy/copy.h"
#include "ops/image/vision.h"

typedef struct {
  const st_tensor *picture;
  const int64_t *tiles;
  double clip;
} equalising;

/* As in OpenCV, both sides are lengthened, by at least one pixel for each tile, unless both are
   whole numbers of tiles. */
static st_status equalise(st_engine *engine, void *context, const st_tensor *values) {
  const equalising *self = context;
  const int64_t *size = values->shape.lengths, *tiles = self->tiles;
  const int64_t levels = INT64_C(1) << 8 * st_itemsize(values->dtype);
  const bool is_uneven = size[0] % tiles[0] || size[1] % tiles[1];
  const int64_t height = size[0] / tiles[0] + is_uneven, width = size[1] / tiles[1] + is_uneven;
  if (height > INT32_MAX / width)
    return st_refuse(engine,
                     "a tile of %" PRId64 " x %" PRId64 " pixels is too large; use more tiles",
                     height, width);
  const double area = (double)(height * width);
  const double limit = self->clip > 0 ? fmax(self->clip * area / (double)levels, 1) : area;
  st_device *device = st_tensor_device(values);
  st_tensor picture = {0}, tables;
  ST_TRY(st_create(engine, values->dtype, &(st_shape){3, {tiles[0], tiles[1], levels}}, device,
                   &tables));
  st_status status = st_dense(engine, self->picture, values->dtype, device, &picture);
  const st_clahe_job job = {&picture, values, &tables, {height, width}, (int64_t)fmin(limit, area)};
  st_note_traffic(engine, device, 3 * st_tensor_bytes(values));
  if (status == ST_OK) status = ST_PRIMITIVE(engine, device, clahe, &job);
  st_tensor_release(&picture);
  st_tensor_release(&tables);
  return status;
}

st_status st_clahe(st_engine *engine, const st_tensor *picture, const int64_t *tiles, double clip,
                   const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, picture));
  if (picture->dtype != ST_UINT8 && picture->dtype != ST_UINT16)
    return st_refuse(engine, "the picture must be uint8 or uint16, got %s; convert it with astype",
                     st_dtype_name(picture->dtype));
  st_result_spec spec = {
      picture->dtype, picture->shape, st_tensor_device(picture), out, &picture, 1};
  return st_compute_as(engine, &spec, picture->dtype, equalise, &(equalising){picture, tiles, clip},
                       result);
}

int64_t st_best_split(const st_tensor *counts) {
  const int64_t *count = (const int64_t *)st_tensor_data(counts), bins = counts->shape.lengths[0];
  int64_t light = 0, light_sum = 0, dark = 0, dark_sum = 0, best = 0;
  for (int64_t bin = 0; bin < bins; bin++) light += count[bin], light_sum += count[bin] * (bin + 1);
  double greatest = -1;
  for (int64_t bin = 0; light > 0; bin++) {
    if (count[bin] == 0) continue;
    dark += count[bin], dark_sum += count[bin] * (bin + 1);
    light -= count[bin], light_sum -= count[bin] * (bin + 1);
    const double gap =
        light > 0 ? (double)dark_sum / (double)dark - (double)light_sum / (double)light : 0;
    const double variance = (double)dark * (double)light * (gap * gap);
    if (variance > greatest) greatest = variance, best = bin;
  }
  return best;
}

/* The context is a job with the caller's own mask. */
static st_status find_labels(st_engine *engine, void *context, const st_tensor *values) {
  st_label_job *given = context;
  st_device *device = st_tensor_device(values);
  st_tensor mask;
  ST_TRY(st_dense(engine, given->mask, ST_BOOL, device, &mask));
  st_label_job job = {&mask, values, given->joins_corners, 0};
  st_note_traffic(engine, device, st_tensor_bytes(&mask) + st_tensor_bytes(values));
  st_status status = ST_PRIMITIVE(engine, device, label, &job);
  given->count = job.count;
  st_tensor_release(&mask);
  return status;
}

st_status st_label(st_engine *engine, const st_tensor *mask, bool joins_corners, st_tensor *labels,
                   int64_t *count) {
  *labels = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, mask));
  st_result_spec spec = {.dtype = ST_INT32, .shape = mask->shape, .device = st_tensor_device(mask)};
  st_label_job job = {.mask = mask, .joins_corners = joins_corners};
  ST_TRY(st_compute_as(engine, &spec, ST_INT32, find_labels, &job, labels));
  *count = job.count;
  return ST_OK;
}

static st_status measure(st_engine *engine, const st_tensor *labels, int64_t count,
                         st_tensor *const *results) {
  const st_shape shapes[] = {{1, {count}}, {2, {count, 2}}, {2, {count, 4}}};
  st_device *device = st_tensor_device(labels);
  for (int i = 0; i < ST_COUNT_OF(shapes); i++)
    ST_TRY(st_create(engine, i == 1 ? ST_FLOAT64 : ST_INT64, &shapes[i], device, results[i]));
  /* No page is touched until all three are known to fit. */
  for (int i = 0; i < ST_COUNT_OF(shapes); i++) ST_TRY(st_clear(engine, results[i]));
  st_note_traffic(engine, device, st_tensor_bytes(labels));
  if (st_tensor_size(labels) == 0) return ST_OK;
  return ST_PRIMITIVE(engine, device, regions,
                      &(st_regions_job){labels, results[0], results[1], results[2]});
}

st_status st_regions(st_engine *engine, const st_tensor *labels, int64_t count,
                     st_tensor *const *results) {
  ST_TRY(st_tensor_check(engine, labels));
  st_tensor dense;
  ST_TRY(st_dense(engine, labels, ST_INT32, st_tensor_device(labels), &dense));
  st_status status = measure(engine, &dense, count, results);
  for (int i = 0; i < 3; i++) st_keep_if_ok(status, results[i]);
  st_tensor_release(&dense);
  return status;
}

static st_status find_distances(st_engine *engine, void *context, const st_tensor *values) {
  st_device *device = st_tensor_device(values);
  st_tensor mask;
  ST_TRY(st_dense(engine, context, ST_BOOL, device, &mask));
  st_note_traffic(engine, device, st_tensor_bytes(&mask) + st_tensor_bytes(values));
  st_status status = ST_PRIMITIVE(engine, device, distance, &(st_distance_job){&mask, values});
  st_tensor_release(&mask);
  return status;
}

st_status st_distance(st_engine *engine, const st_tensor *mask, st_dtype dtype,
                      const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, mask));
  if (st_max(mask->shape.lengths[0], mask->shape.lengths[1]) > INT32_MAX)
    return st_refuse(engine, "the sides must be shorter than 2^31, got shape %s",
                     st_shape_text(&mask->shape).text);
  st_result_spec spec = {dtype, mask->shape, st_tensor_device(mask), out, &mask, 1};
  return st_compute_as(engine, &spec, st_working_dtype(dtype), find_distances, (void *)mask,
                       result);
}
