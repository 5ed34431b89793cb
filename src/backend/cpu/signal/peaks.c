/* Finds peaks as SciPy defines them. Every step takes time in proportion to the signal's length. */
#include <math.h>

#include "backend/cpu/signal/signal.h"
#include "core/memory.h"

enum { STEPS_PER_POLL = 1 << 18 };

typedef struct {
  st_engine *engine;
  const void *samples;
  bool is_single;
  int64_t length;
  int64_t *places, count; /* of the peaks, in order and from 0 */
} search;

ST_INLINE double sample_at(const search *self, int64_t place) {
  return self->is_single ? ((const float *)self->samples)[place]
                         : ((const double *)self->samples)[place];
}

static double height_of(const search *self, int64_t peak) {
  return sample_at(self, self->places[peak]);
}

static bool is_inside(double value, st_interval interval) {
  return (value >= interval.low) & (value <= interval.high);
}

static st_status poll_at(const search *self, int64_t step) {
  return step % STEPS_PER_POLL == 0 ? st_poll(self->engine) : ST_OK;
}

/* Adds the maxima that begin from `place` up to `end`, and returns where to go on. A flat top
   counts at its middle. Noise defeats the prediction of branches, so only flat tops take one. */
static int64_t add_maxima(search *found, st_interval height, int64_t place, int64_t end) {
  search self = *found;
  for (; place < end; place++) {
    double value = sample_at(&self, place);
    bool rises = sample_at(&self, place - 1) < value, fits = is_inside(value, height);
    int64_t start = place;
    if (__builtin_expect(sample_at(&self, place + 1) == value, 0))
      while (place + 2 < self.length && sample_at(&self, place + 1) == value) place++;
    self.places[self.count] = (start + place) >> 1;
    self.count += rises & fits & (sample_at(&self, place + 1) < value);
  }
  found->count = self.count;
  return place;
}

typedef enum { UNDECIDED, KEPT, DROPPED } verdict;

static void keep_marked(search *self, const char *verdicts) {
  int64_t kept = 0;
  for (int64_t peak = 0; peak < self->count; peak++) {
    self->places[kept] = self->places[peak];
    kept += verdicts[peak] == KEPT;
  }
  self->count = kept;
}

/* Keeps the highest peak, drops its neighbours, and so on; of equal peaks the later comes first.
   That needs no sort: a peak is kept once no undecided neighbour is higher, and until then it
   waits on a stack for the highest of them. */
static st_status thin_out(search *self, int64_t distance, int64_t *stack, char *verdicts) {
  const int64_t *places = self->places;
  for (int64_t peak = 0; peak < self->count; peak++) verdicts[peak] = UNDECIDED;
  for (int64_t next = 0, depth = 0, steps = 0; next < self->count || depth > 0;) {
    ST_TRY(poll_at(self, steps++));
    if (depth == 0) stack[depth++] = next++;
    int64_t peak = stack[depth - 1], first = peak, end, highest = peak;
    if (verdicts[peak] != UNDECIDED) {
      depth--;
      continue;
    }
    while (first > 0 && places[peak] - places[first - 1] < distance) first--;
    double best = -INFINITY;
    for (end = first; end < self->count && places[end] - places[peak] < distance; end++) {
      double height = height_of(self, end);
      bool is_better = (verdicts[end] == UNDECIDED) & (height >= best);
      best = is_better ? height : best;
      highest = is_better ? end : highest;
    }
    if (highest != peak) {
      stack[depth++] = highest;
      continue;
    }
    for (int64_t other = first; other < end; other++) verdicts[other] = DROPPED;
    verdicts[peak] = KEPT;
  }
  keep_marked(self, verdicts);
  return ST_OK;
}

/* The samples on one side of a peak, up to the first that is higher or NaN. */
typedef struct {
  int64_t place, stop; /* of the peak, and of that sample or just off the signal */
  double lowest;
} flank;

/* Drops the peaks that rise too little above their flank in the direction of `step`, and marks
   as kept the others that do not rise too much. A walk that meets an earlier peak takes over that
   one's flank from the stack, so it passes no sample twice. */
static st_status measure_flanks(const search *self, int64_t step, st_interval prominence,
                                flank *stack, char *verdicts) {
  for (int64_t done = 0, depth = 0; done < self->count; done++) {
    ST_TRY(poll_at(self, done));
    int64_t peak = step < 0 ? done : self->count - 1 - done, place = self->places[peak];
    double height = sample_at(self, place), lowest = height;
    int64_t at = place + step;
    while (at >= 0 && at < self->length && sample_at(self, at) <= height) {
      bool meets_peak = depth > 0 && stack[depth - 1].place == at;
      double low = meets_peak ? stack[depth - 1].lowest : sample_at(self, at);
      lowest = low < lowest ? low : lowest;
      at = meets_peak ? stack[--depth].stop : at + step;
    }
    stack[depth++] = (flank){place, at, lowest};
    if (height - lowest < prominence.low) verdicts[peak] = DROPPED;
    if (height - lowest <= prominence.high && verdicts[peak] != DROPPED) verdicts[peak] = KEPT;
  }
  return ST_OK;
}

/* A peak's prominence is the lesser of its rises above its two flanks. */
static st_status test_prominence(search *self, st_interval prominence, flank *stack,
                                 char *verdicts) {
  for (int64_t peak = 0; peak < self->count; peak++) verdicts[peak] = UNDECIDED;
  ST_TRY(measure_flanks(self, -1, prominence, stack, verdicts));
  ST_TRY(measure_flanks(self, 1, prominence, stack, verdicts));
  keep_marked(self, verdicts);
  return ST_OK;
}

static st_status select_peaks(search *self, const st_peaks_job *job) {
  if (self->count == 0 || (job->distance == 1 && !job->tests_prominence)) return ST_OK;
  int64_t entry_bytes = job->tests_prominence ? sizeof(flank) : sizeof(int64_t);
  st_buffer room;
  ST_TRY(st_buffer_allocate(self->engine, self->count * (entry_bytes + 1), &room));
  char *verdicts = room.data + self->count * entry_bytes;
  st_status status = ST_OK;
  if (job->distance > 1) status = thin_out(self, job->distance, (int64_t *)room.data, verdicts);
  if (status == ST_OK && job->tests_prominence)
    status = test_prominence(self, job->prominence, (flank *)room.data, verdicts);
  st_buffer_free(&room);
  return status;
}

st_status st_cpu_find_peaks(st_engine *engine, st_peaks_job *job) {
  search self = {.engine = engine,
                 .samples = st_tensor_data(job->signal),
                 .is_single = job->signal->dtype == ST_FLOAT32,
                 .length = st_tensor_size(job->signal),
                 .places = (int64_t *)st_tensor_data(job->peaks)};
  for (int64_t place = 1; place < self.length - 1;) {
    ST_TRY(st_poll(engine));
    place = add_maxima(&self, job->height, place, st_min(place + STEPS_PER_POLL, self.length - 1));
  }
  ST_TRY(select_peaks(&self, job));
  for (int64_t peak = 0; peak < self.count; peak++) self.places[peak]++;
  job->count = self.count;
  return ST_OK;
}
