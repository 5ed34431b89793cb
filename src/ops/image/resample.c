#include "ops/image/resample.h"

#include <math.h>
#include <string.h>

#include "backend/resample_job.h"
#include "ops/copy/copy.h"
#include "ops/image/picture.h"

enum { WINDOW_COLUMNS = sizeof(st_window) / sizeof(int64_t), WEIGHTS_PER_POLL = 32 << 10 };

typedef struct {
  st_resize_mode mode;
  int64_t old_length, length;
  double scale, reach; /* in old pixels: the length of a new one, and the radius of its window */
} axis_filter;

static axis_filter filter_for(st_resize_mode mode, int64_t old_length, int64_t length) {
  const double scale = (double)old_length / (double)length, stretch = fmax(scale, 1);
  const double reach = mode == ST_RESIZE_AREA    ? (scale + 1) / 2
                       : mode == ST_RESIZE_CUBIC ? 2 * stretch
                                                 : 3 * stretch;
  return (axis_filter){mode, old_length, length, scale, reach};
}

/* Gives the weight, before they are normalised, of an old pixel in a new one. The cubic is
   Catmull and Rom's, and the sinc has three lobes. */
static double weight_of(const axis_filter *filter, int64_t old, int64_t place) {
  /* In these units, an old pixel is 2 * length long and a new one 2 * old_length. */
  const double narrow = (double)filter->length, wide = (double)filter->old_length;
  const double apart = fabs((double)(2 * old + 1) * narrow - (double)(2 * place + 1) * wide);
  if (filter->mode == ST_RESIZE_AREA)
    return fmax(fmin(narrow + wide - apart, 2 * fmin(narrow, wide)), 0);
  const double x = apart / (2 * fmax(narrow, wide));
  if (filter->mode == ST_RESIZE_CUBIC)
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
  if (x >= 3 || x == floor(x)) return x == 0;
  /* The sine of three times an angle follows from the sine of the angle. */
  const double angle = M_PI * x / 3, sine = sin(angle), sinc = sine / angle;
  return sinc * sinc * (1 - 4 * sine * sine / 3);
}

/* Finds one window and its weights. Weights of 0 at its ends are left out, since they would turn an
   infinity into NaN. */
static st_status fill_window(st_engine *engine, const axis_filter *filter, int64_t place,
                             int64_t first, int64_t end, st_window *window, double *weights) {
  *window = (st_window){.first = first};
  double sum = 0;
  for (int64_t old = first; old < end; old++) {
    if ((old - first) % WEIGHTS_PER_POLL == WEIGHTS_PER_POLL - 1) ST_TRY(st_poll(engine));
    const double weight = weight_of(filter, old, place);
    if (weight == 0 && window->count == 0) {
      window->first++;
      continue;
    }
    const int64_t tap = old - window->first;
    sum += weights[tap] = weight;
    if (weight != 0) window->count = tap + 1;
    if (weight > weights[window->heaviest]) window->heaviest = tap;
  }
  for (int64_t tap = 0; tap < window->count; tap++) weights[tap] /= sum;
  return ST_OK;
}

/* Away from the ends, the weights repeat as soon as old and new pixels line up again. */
static st_status fill_windows(st_engine *engine, const axis_filter *filter,
                              const st_axis_weights *table) {
  st_window *windows = (st_window *)st_tensor_data(&table->windows);
  double *weights = (double *)st_tensor_data(&table->weights);
  const int64_t most = table->weights.shape.lengths[1], old_length = filter->old_length;
  const int64_t repeats = st_gcd(old_length, filter->length), period = filter->length / repeats;
  const int64_t old_period = old_length / repeats, places_per_poll = WEIGHTS_PER_POLL / most + 1;
  for (int64_t place = 0; place < filter->length; place++, weights += most) {
    if (place % places_per_poll == places_per_poll - 1) ST_TRY(st_poll(engine));
    const double centre = ((double)place + 0.5) * filter->scale - 0.5;
    const int64_t first = (int64_t)floor(centre - filter->reach);
    const int64_t end = (int64_t)(centre + filter->reach) + 2;
    if (first >= old_period && end <= old_length) {
      windows[place] = windows[place - period];
      windows[place].first += old_period;
      memcpy(weights, weights - period * most, (size_t)most * sizeof *weights);
    } else {
      memset(weights, 0, (size_t)most * sizeof *weights);
      ST_TRY(fill_window(engine, filter, place, st_max(first, 0), st_min(end, old_length),
                         &windows[place], weights));
    }
  }
  return ST_OK;
}

static void release_table(st_axis_weights *table) {
  st_tensor_release(&table->windows);
  st_tensor_release(&table->weights);
}

/* Makes the table of one axis beside `values`. It holds what must be released, even on failure. */
static st_status make_table(st_engine *engine, const axis_filter *filter, const st_tensor *values,
                            st_axis_weights *table) {
  const int64_t length = filter->length;
  const int64_t most = st_min((int64_t)(2 * filter->reach) + 4, filter->old_length);
  st_device *device = st_tensor_device(values);
  st_axis_weights wide = {0};
  st_tensor narrow = {0};
  st_status status =
      st_create(engine, ST_INT64, &(st_shape){2, {length, WINDOW_COLUMNS}}, NULL, &wide.windows);
  if (status == ST_OK)
    status = st_create(engine, ST_FLOAT64, &(st_shape){2, {length, most}}, NULL, &wide.weights);
  if (status == ST_OK) status = fill_windows(engine, filter, &wide);
  const st_dtype real = st_weight_dtype(values->dtype);
  if (status == ST_OK) status = st_dense(engine, &wide.weights, real, NULL, &narrow);
  if (status == ST_OK) status = st_dense(engine, &narrow, real, device, &table->weights);
  if (status == ST_OK) status = st_dense(engine, &wide.windows, ST_INT64, device, &table->windows);
  st_tensor_release(&narrow);
  release_table(&wide);
  return status;
}

static st_status run(st_engine *engine, const st_resample_job *job) {
  st_device *device = st_tensor_device(job->picture);
  st_note_traffic(engine, device, st_tensor_bytes(job->picture) + st_tensor_bytes(job->result));
  return ST_PRIMITIVE(engine, device, resample, job);
}

/* Going down first is quicker, unless that makes far more pixels halfway. But bytes that can
   overshoot are saturated halfway, as in Pillow, so their values depend on following its order. */
static st_status run_both_ways(st_engine *engine, st_resize_mode mode, const st_resample_job *job) {
  const st_tensor *picture = job->picture, *result = job->result;
  const int64_t *old_size = picture->shape.lengths, *size = result->shape.lengths;
  const bool saturates = picture->dtype == ST_UINT8 && mode != ST_RESIZE_AREA;
  const bool starts_across =
      saturates ? old_size[0] - size[0] <= 2 * st_max(old_size[1] - size[1], 0)
                : (double)size[0] * (double)old_size[1] > 4 * (double)old_size[0] * (double)size[1];
  if (!starts_across && !saturates && st_is_on_host(picture)) return run(engine, job);
  st_shape shape = picture->shape;
  shape.lengths[starts_across] = size[starts_across];
  st_tensor halfway;
  ST_TRY(st_create(engine, saturates ? ST_UINT8 : st_weight_dtype(picture->dtype), &shape,
                   st_tensor_device(picture), &halfway));
  st_resample_job first = {picture, &halfway, job->down, NULL};
  st_resample_job second = {&halfway, result, NULL, job->across};
  if (starts_across)
    first.down = second.across = NULL, first.across = job->across, second.down = job->down;
  st_status status = run(engine, &first);
  if (status == ST_OK) status = run(engine, &second);
  st_tensor_release(&halfway);
  return status;
}

st_status st_resample(st_engine *engine, const st_tensor *picture, st_resize_mode mode,
                      const st_tensor *values) {
  if (!st_has_values(picture)) return ST_OK;
  st_axis_weights tables[2] = {0};
  const st_axis_weights *axes[2] = {NULL, NULL};
  st_tensor rows;
  ST_TRY(st_dense_rows(engine, picture, values->dtype, &rows));
  st_status status = ST_OK;
  for (int axis = 0; axis < 2 && status == ST_OK; axis++) {
    const axis_filter filter =
        filter_for(mode, picture->shape.lengths[axis], values->shape.lengths[axis]);
    if (filter.length == filter.old_length) continue;
    axes[axis] = &tables[axis];
    status = make_table(engine, &filter, values, &tables[axis]);
  }
  const st_resample_job job = {&rows, values, axes[0], axes[1]};
  if (status == ST_OK)
    status = axes[0] && axes[1]   ? run_both_ways(engine, mode, &job)
             : axes[0] || axes[1] ? run(engine, &job)
                                  : st_assign(engine, values, &rows);
  release_table(&tables[0]);
  release_table(&tables[1]);
  st_tensor_release(&rows);
  return status;
}
