/* Filters lines a tile of time at once, in float64. With feedback, the lanes of a packet hold
   different lines. Without it, they hold consecutive samples of one line. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "backend/cpu/signal/signal.h"
#include "core/memory.h"
#include "core/number.h"
#include "core/parallel.h"

enum { MOST_LANES = ST_MAX_PACKET_BYTES / 8, TILE_SAMPLES = 1024, LEAST_TILE = 16 };
/* A larger filter works in counted memory. */
enum { MOST_SCRATCH_BYTES = 256 << 10 };

typedef struct {
  const st_iir_job *job;
  const st_filter_kernels *kernels;
  bool has_feedback;
  int64_t sections, order, lines, length, lanes, tile;
  /* A worker's share of memory holds these many doubles, in this order. */
  int64_t coefficient_count, state_count, sample_count;
  char *room; /* This is NULL if the shares are the workers' scratch. */
  int64_t share_bytes;
} filtering;

/* The elements of one line of a tensor, along its last axis. */
typedef struct {
  char *data;
  int64_t step; /* in elements */
  bool is_single;
} line;

/* The batch axes of `tensor` are those from `first_axis` on, but for the last. */
static line line_at(const st_tensor *tensor, int first_axis, int64_t index) {
  int last = tensor->shape.ndim - 1;
  int64_t offset = 0;
  for (int axis = last - 1; axis >= first_axis; axis--) {
    offset += index % tensor->shape.lengths[axis] * tensor->strides[axis];
    index /= tensor->shape.lengths[axis];
  }
  return (line){st_tensor_data(tensor) + offset * st_itemsize(tensor->dtype), tensor->strides[last],
                tensor->dtype == ST_FLOAT32};
}

static void read_line(line from, int64_t first, int64_t count, double *to, int64_t lanes) {
  const float *singles = (const float *)from.data;
  const double *doubles = (const double *)from.data;
  if (from.is_single)
    for (int64_t i = 0; i < count; i++) to[i * lanes] = singles[(first + i) * from.step];
  else
    for (int64_t i = 0; i < count; i++) to[i * lanes] = doubles[(first + i) * from.step];
}

static void write_line(line to, int64_t first, int64_t count, const double *from, int64_t lanes) {
  float *singles = (float *)to.data;
  double *doubles = (double *)to.data;
  if (to.is_single)
    for (int64_t i = 0; i < count; i++) singles[(first + i) * to.step] = (float)from[i * lanes];
  else
    for (int64_t i = 0; i < count; i++) doubles[(first + i) * to.step] = from[i * lanes];
}

static double coefficient_at(const st_tensor *rows, int64_t row, int64_t column) {
  if (column >= rows->shape.lengths[1]) return 0;
  int64_t offset = row * rows->strides[0] + column * rows->strides[1];
  const char *element = st_tensor_data(rows) + offset * st_itemsize(rows->dtype);
  st_number number = st_element_load(rows->dtype, element);
  return rows->dtype == ST_UINT64 ? (double)(uint64_t)number.integer : st_number_to_real(number);
}

static void read_coefficients(const filtering *self, double *to) {
  const int64_t terms = self->order + 1;
  for (int64_t section = 0; section < self->sections; section++, to += 2 * terms) {
    double lead = coefficient_at(self->job->denominators, section, 0);
    for (int64_t k = 0; k < terms; k++) {
      to[k] = coefficient_at(self->job->numerators, section, k) / lead;
      to[terms + k] = coefficient_at(self->job->denominators, section, k) / lead;
    }
  }
}

/* Copies the state of one line between the job's tensor and a lane. */
static void move_state(const filtering *self, int64_t index, double *lane, bool is_read) {
  const st_tensor *state = self->job->state;
  for (int64_t section = 0; state && self->order > 0 && section < self->sections; section++) {
    line delays = line_at(state, 1, index);
    delays.data += section * state->strides[0] * st_itemsize(state->dtype);
    double *held = lane + section * self->order * self->lanes;
    if (is_read)
      read_line(delays, 0, self->order, held, self->lanes);
    else
      write_line(delays, 0, self->order, held, self->lanes);
  }
}

/* In silence the state decays to subnormal numbers, and may stay among them for good. Many
   processors take a hundred times as long over those. */
static void flush_subnormals(double *values, int64_t count) {
  for (int64_t i = 0; i < count; i++) values[i] = fabs(values[i]) < DBL_MIN ? 0 : values[i];
}

/* Filters the lines from `first` on, one in each lane. Returns false if the host interrupts. */
static bool filter_lines(const filtering *self, const st_worker *worker, const st_filter *filter,
                         double *samples, int64_t first) {
  const int64_t lanes = self->lanes, count = st_min(lanes, self->lines - first);
  const int64_t delays = self->sections * self->order * lanes;
  line inputs[MOST_LANES], outputs[MOST_LANES];
  memset(filter->state, 0, (size_t)delays * sizeof(double));
  if (count < lanes) memset(samples, 0, (size_t)(self->tile * lanes) * sizeof(double));
  for (int64_t lane = 0; lane < count; lane++) {
    inputs[lane] = line_at(self->job->signal, 0, first + lane);
    outputs[lane] = line_at(self->job->result, 0, first + lane);
    move_state(self, first + lane, filter->state + lane, true);
  }
  for (int64_t time = 0, cost = 0; time < self->length; time += self->tile) {
    int64_t length = st_min(self->tile, self->length - time);
    for (int64_t lane = 0; lane < count; lane++)
      read_line(inputs[lane], time, length, samples + lane, lanes);
    if (self->has_feedback) {
      self->kernels->feed_back(filter, samples, length);
      flush_subnormals(filter->state, delays);
      for (int64_t lane = 0; lane < count; lane++)
        write_line(outputs[lane], time, length, samples + lane, lanes);
    } else {
      memset(samples + length, 0, ST_FILTER_MARGIN * sizeof(double));
      memset(filter->state + delays, 0, (size_t)(length + ST_FILTER_MARGIN) * sizeof(double));
      self->kernels->feed_forward(filter, samples, length);
      write_line(outputs[0], time, length, filter->state, 1);
      memmove(filter->state, filter->state + length, (size_t)delays * sizeof(double));
    }
    if ((cost += length * (delays + 1)) < ST_COST_PER_POLL) continue;
    if (st_worker_stopped(worker)) return false;
    cost = 0;
  }
  for (int64_t lane = 0; lane < count; lane++)
    move_state(self, first + lane, filter->state + lane, false);
  return true;
}

static void filter_groups(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const filtering *self = context;
  char *share = self->room ? self->room + worker->index * self->share_bytes : worker->scratch;
  double *coefficients = (double *)share, *state = coefficients + self->coefficient_count;
  double *samples = state + self->state_count + ST_FILTER_MARGIN;
  read_coefficients(self, coefficients);
  memset(samples - ST_FILTER_MARGIN, 0, ST_FILTER_MARGIN * sizeof(double));
  st_filter filter = {self->sections, self->order, coefficients, state};
  for (int64_t group = first; group < end; group++)
    if (!filter_lines(self, worker, &filter, samples, group * self->lanes)) return;
}

static void plan(filtering *self) {
  const st_shape *b = &self->job->numerators->shape, *a = &self->job->denominators->shape;
  const st_shape *shape = &self->job->signal->shape;
  self->sections = b->lengths[0];
  self->order = st_max(b->lengths[1], a->lengths[1]) - 1;
  self->has_feedback = a->lengths[1] > 1;
  self->length = shape->lengths[shape->ndim - 1];
  self->lines = st_shape_size(shape) / self->length;
  self->lanes = self->has_feedback ? self->kernels->lanes : 1;
  /* The tile does not depend on the lanes, since its ends decide when subnormals are flushed. */
  int64_t delays = self->sections * self->order;
  self->tile = st_clamp(8 * ST_COST_PER_POLL / (delays + 1), LEAST_TILE,
                        self->has_feedback ? TILE_SAMPLES / 4 : TILE_SAMPLES);
  self->coefficient_count = st_round_up(2 * (delays + self->sections), MOST_LANES);
  int64_t sums = self->has_feedback ? 0 : self->tile + ST_FILTER_MARGIN;
  self->state_count = st_round_up(delays * self->lanes + sums, MOST_LANES);
  self->sample_count = st_round_up(self->tile * self->lanes + 2 * ST_FILTER_MARGIN, MOST_LANES);
  self->share_bytes =
      (self->coefficient_count + self->state_count + self->sample_count) * (int64_t)sizeof(double);
}

st_status st_cpu_iir_filter(st_engine *engine, const st_iir_job *job) {
  filtering self = {.job = job, .kernels = ST_FOR_ARCH(engine->arch, st_filters)};
  plan(&self);
  bool is_large = self.share_bytes > MOST_SCRATCH_BYTES;
  int64_t cost = self.has_feedback ? 8 + 4 * self.sections * self.order : 2 + self.order / 2;
  st_work work = {.task = filter_groups,
                  .context = &self,
                  .items = st_divide_up(self.lines, self.lanes),
                  .item_cost = st_min(self.length, INT32_MAX) * st_min(cost, 1 << 20),
                  .scratch_bytes = is_large ? 0 : self.share_bytes};
  st_buffer room = {0};
  if (is_large)
    ST_TRY(st_buffer_allocate(engine, self.share_bytes * st_work_workers(engine, &work), &room));
  self.room = room.data;
  st_status status = st_parallel(engine, &work);
  st_buffer_free(&room);
  return status;
}
