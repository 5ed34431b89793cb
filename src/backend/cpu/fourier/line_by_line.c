/* Transforms one line at a time, in a list of steps. Threads share short lines, and share each step
   of a long line. The arithmetic is the same either way. */
#include <string.h>

#include "backend/cpu/fourier/plan.h"

enum { MOST_STEPS = 12, SHARED_STEPS_FROM = 48 << 10 };

/* A step reads one of these and writes one. The spares are scratch. */
typedef enum { SOURCE, TARGET, SPARE, OTHER_SPARE, PLACE_COUNT } place;

typedef struct line_job line_job;
typedef struct step step;

/* Says where one step of one line works. */
typedef struct {
  const line_job *job;
  const step *step;
  char *from, *to;
  void *bundle;
  char *const *next; /* the places of the line to prefetch, or NULL */
} site;

struct step {
  void (*run)(const site *at, int64_t first, int64_t end);
  place from, to;
  int64_t items, item_cost;
  bool is_inverse;
  double scale;        /* for transform_rest */
  const void *factors; /* for multiply */
};

struct line_job {
  const st_fourier_lines *lines;
  const st_cpu_fourier_plan *plan;
  int64_t length; /* the job's */
  int count;
  step steps[MOST_STEPS];
  int64_t bytes[PLACE_COUNT]; /* what the steps need of each place */
  int64_t bundle_bytes, worker_bytes;
  st_buffer scratch; /* for each worker */
};

ST_INLINE void move_sized(char *to, int64_t to_step, const char *from, int64_t from_step,
                          int64_t count, int64_t bytes) {
  for (int64_t i = 0; i < count; i++) memcpy(to + i * to_step, from + i * from_step, (size_t)bytes);
}

static void move(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                 int64_t bytes) {
  if (to_step == bytes && from_step == bytes)
    memcpy(to, from, (size_t)(count * bytes));
  else if (bytes == 4)
    move_sized(to, to_step, from, from_step, count, 4);
  else if (bytes == 8)
    move_sized(to, to_step, from, from_step, count, 8);
  else
    move_sized(to, to_step, from, from_step, count, 16);
}

/* Returns the bytes that an element of one side takes in a spare. */
static int64_t spare_step(const line_job *job, const st_fourier_side *side) {
  return job->plan->unzip.half > 0 ? side->itemsize : job->plan->itemsize;
}

static void gather(const site *at, int64_t first, int64_t end) {
  const st_fourier_side *source = &at->job->lines->source;
  int64_t pitch = spare_step(at->job, source), present = st_clamp(source->length, first, end);
  int64_t zeros_from = pitch == source->itemsize ? present : first;
  memset(at->to + zeros_from * pitch, 0, (size_t)((end - zeros_from) * pitch));
  if (present > first)
    move(at->to + first * pitch, pitch, at->from + first * source->step, source->step,
         present - first, source->itemsize);
}

static void scatter(const site *at, int64_t first, int64_t end) {
  const st_fourier_side *target = &at->job->lines->target;
  int64_t pitch = spare_step(at->job, target);
  move(at->to + first * target->step, target->step, at->from + first * pitch, pitch, end - first,
       target->itemsize);
}

static void unzip(const site *at, int64_t first, int64_t end) {
  const st_cpu_fourier_plan *plan = at->job->plan;
  plan->kernels->unzip(at->to, at->from, &plan->unzip, at->step->is_inverse, first, end);
}

static void mirror(const site *at, int64_t first, int64_t end) {
  at->job->plan->kernels->mirror(at->to, at->job->length, first, end);
}

static void multiply(const site *at, int64_t first, int64_t end) {
  const step *self = at->step;
  at->job->plan->kernels->multiply(at->to, at->from, self->factors, self->is_inverse, first, end);
}

/* Clears elements that come after the line's own, up to the working length. */
static void pad(const site *at, int64_t first, int64_t end) {
  const st_cpu_fourier_plan *plan = at->job->plan;
  memset(at->to + (plan->base.key.length + first) * plan->itemsize, 0,
         (size_t)((end - first) * plan->itemsize));
}

/* Describes one bundle of a dense matrix's columns. */
static void find_columns(const st_cpu_fourier_plan *plan, char *matrix, int64_t rows,
                         int64_t columns, int64_t number, st_bundled_lines *found) {
  int lanes = plan->kernels->lanes;
  found->count = (int)st_min(lanes, columns - number * lanes);
  for (int i = 0; i < found->count; i++)
    found->starts[i] = matrix + (number * lanes + i) * plan->itemsize;
  found->are_adjacent = found->is_paired = true;
  found->is_real = found->is_swapped = false;
  found->length = rows;
  found->step = columns * plan->itemsize;
}

/* A matrix's columns are read and written in an order that the processor cannot foresee, so each
   bundle prefetches its share of one side of the next line. Unless this is inlined, GCC finds that
   it has no effect and drops it. */
ST_INLINE void prefetch_share(const site *at, place where, const st_fourier_side *side,
                              int64_t number) {
  if (!at->next || side->step != side->itemsize) return;
  int64_t bytes = side->length * side->step, share = st_divide_up(bytes, at->step->items);
  for (int64_t i = number * share; i < st_min((number + 1) * share, bytes); i += ST_CACHE_LINE)
    st_prefetch(at->next[where], i);
}

static void transform_columns(const site *at, int64_t first, int64_t end) {
  const st_cpu_fourier_plan *plan = at->job->plan;
  const st_fourier_kernels *kernels = plan->kernels;
  int64_t rows = plan->first.length, row_bytes = rows * plan->itemsize;
  for (int64_t number = first; number < end; number++) {
    st_bundled_lines lines;
    find_columns(plan, at->from, rows, plan->second.length, number, &lines);
    lines.is_swapped = at->step->is_inverse;
    kernels->load(at->bundle, &lines, plan->first.places, rows);
    prefetch_share(at, SOURCE, &at->job->lines->source, number);
    kernels->transform(at->bundle, &plan->first);
    kernels->twiddle(at->bundle, rows, plan->lane_twiddles,
                     (const char *)plan->bundle_twiddles + number * row_bytes);
    for (int i = 0; i < lines.count; i++)
      lines.starts[i] = at->to + (number * kernels->lanes + i) * row_bytes;
    lines.are_adjacent = lines.is_swapped = false;
    lines.step = plan->itemsize;
    kernels->store(at->bundle, &lines, 1);
  }
}

/* Transforms, in place, the columns of what transform_columns has stored. */
static void transform_rest(const site *at, int64_t first, int64_t end) {
  const st_cpu_fourier_plan *plan = at->job->plan;
  const st_fourier_kernels *kernels = plan->kernels;
  for (int64_t number = first; number < end; number++) {
    st_bundled_lines lines;
    find_columns(plan, at->to, plan->second.length, plan->first.length, number, &lines);
    kernels->load(at->bundle, &lines, plan->second.places, lines.length);
    prefetch_share(at, TARGET, &at->job->lines->target, number);
    kernels->transform(at->bundle, &plan->second);
    lines.is_swapped = at->step->is_inverse;
    kernels->store(at->bundle, &lines, at->step->scale);
  }
}

/* Adds a step that needs `elements` complex elements of the place that it writes. */
static void add(line_job *self, step added, int64_t elements) {
  added.item_cost = st_max(added.item_cost, 2);
  self->steps[self->count++] = added;
  int64_t bytes = st_round_up(elements * self->plan->itemsize, ST_CACHE_LINE);
  self->bytes[added.to] = st_max(self->bytes[added.to], bytes);
}

/* Adds a transform of the working length. */
static void add_matrix(line_job *self, place from, place to, bool is_inverse, double scale) {
  const st_cpu_fourier_plan *plan = self->plan;
  int64_t lanes = plan->kernels->lanes, rows = plan->first.length, columns = plan->second.length;
  add(self,
      (step){transform_columns, from, to, st_divide_up(columns, lanes),
             lanes * st_fourier_cost(rows), .is_inverse = is_inverse},
      plan->working_length);
  add(self,
      (step){transform_rest, to, to, st_divide_up(rows, lanes), lanes * st_fourier_cost(columns),
             .is_inverse = is_inverse, .scale = scale},
      plan->working_length);
  self->bundle_bytes = st_round_up(st_max(rows, columns) * lanes * plan->itemsize, ST_CACHE_LINE);
}

static void add_product(line_job *self, place from, place to, const void *factors, int64_t length,
                        bool is_inverse) {
  add(self, (step){multiply, from, to, length, .is_inverse = is_inverse, .factors = factors},
      length);
}

/* Adds the transform of the complex line. `from` is not the other spare, and `to` not the spare. */
static void add_transform(line_job *self, place from, place to, bool is_inverse, double scale) {
  const st_cpu_fourier_plan *plan = self->plan;
  int64_t length = plan->base.key.length, working = plan->working_length;
  if (!plan->chirp) {
    add_matrix(self, from, to, is_inverse, scale);
    return;
  }
  add_product(self, from, SPARE, plan->chirp, length, is_inverse);
  add(self, (step){pad, SPARE, SPARE, .items = working - length}, working);
  add_matrix(self, SPARE, OTHER_SPARE, false, 1);
  add_product(self, OTHER_SPARE, OTHER_SPARE, plan->filter, working, is_inverse);
  add_matrix(self, OTHER_SPARE, SPARE, true, scale);
  add_product(self, SPARE, to, plan->chirp, length, is_inverse);
}

static void list_steps(line_job *self, const st_fourier_job *job) {
  const st_fourier_side *source = &self->lines->source, *target = &self->lines->target;
  int64_t n = job->length, half = self->plan->unzip.half, length = half ? half : n;
  int64_t wanted = target->is_real ? n / 2 + 1 : n;
  bool is_odd_real = !half && (source->is_real || target->is_real);
  bool is_ready = source->step == source->itemsize && source->length == wanted && !is_odd_real &&
                  source->data != target->data;
  bool has_room = target->step == target->itemsize &&
                  (!is_odd_real || (source->is_real && target->length == n));
  place from = is_ready ? SOURCE : SPARE, to = has_room ? TARGET : OTHER_SPARE;
  if (!is_ready) add(self, (step){gather, SOURCE, SPARE, .items = wanted}, length + 1);
  if (target->is_real && half) {
    add(self, (step){unzip, from, SPARE, half / 2 + 1, .is_inverse = true}, half);
    from = SPARE;
  } else if (target->is_real) {
    add(self, (step){mirror, SPARE, SPARE, .items = (n + 1) / 2}, n);
  }
  add_transform(self, from, to, job->is_inverse && !half,
                job->scale * (source->is_real && half ? 0.5 : 1));
  if (source->is_real && half) add(self, (step){unzip, to, to, .items = half / 2 + 1}, half + 1);
  /* Of an odd line's first half, this only clears the imaginary part at the start. */
  if (source->is_real && (!half || target->length == n))
    add(self, (step){mirror, to, to, .items = target->length == n ? (n + 1) / 2 : 1}, n);
  if (!has_room) add(self, (step){scatter, OTHER_SPARE, TARGET, .items = target->length}, 0);
}

static void find_places(const line_job *self, int64_t line, char *spares, char **places) {
  st_find_lines(self->lines, &self->lines->source, line, 1, &places[SOURCE]);
  st_find_lines(self->lines, &self->lines->target, line, 1, &places[TARGET]);
  places[SPARE] = spares;
  places[OTHER_SPARE] = spares + self->bytes[SPARE];
}

static void run_lines(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const line_job *self = context;
  char *bundle = self->scratch.data + worker->index * self->worker_bytes;
  char *places[PLACE_COUNT], *next[PLACE_COUNT];
  find_places(self, first, bundle + self->bundle_bytes, next);
  for (int64_t line = first; line < end; line++) {
    memcpy(places, next, sizeof places);
    bool has_next = line + 1 < self->lines->count;
    if (has_next) find_places(self, line + 1, bundle + self->bundle_bytes, next);
    for (const step *each = self->steps; each < self->steps + self->count; each++)
      each->run(
          &(site){self, each, places[each->from], places[each->to], bundle, has_next ? next : NULL},
          0, each->items);
  }
}

static st_status share_lines(st_engine *engine, line_job *self) {
  st_work work = {.task = run_lines, .context = self, .items = self->lines->count};
  for (int i = 0; i < self->count; i++)
    work.item_cost += self->steps[i].items * self->steps[i].item_cost;
  self->worker_bytes = self->bundle_bytes + self->bytes[SPARE] + self->bytes[OTHER_SPARE];
  ST_TRY(st_fourier_scratch(engine, &work, self->worker_bytes, &self->scratch));
  st_status status = st_parallel(engine, &work);
  st_buffer_free(&self->scratch);
  return status;
}

static void run_items(void *context, const st_worker *worker, int64_t first, int64_t end) {
  site at = *(const site *)context;
  at.bundle = at.job->scratch.data + worker->index * at.job->bundle_bytes;
  at.step->run(&at, first, end);
}

/* Shares each step of one line. */
static st_status share_steps(st_engine *engine, line_job *self, char *const *places) {
  st_work work = {.task = run_items,
                  .items = self->plan->second.length,
                  .item_cost = st_fourier_cost(self->plan->first.length)};
  ST_TRY(st_fourier_scratch(engine, &work, self->bundle_bytes, &self->scratch));
  st_status status = ST_OK;
  for (const step *each = self->steps; each < self->steps + self->count && status == ST_OK;
       each++) {
    site at = {self, each, places[each->from], places[each->to], NULL, NULL};
    work.context = &at;
    work.items = each->items;
    work.item_cost = each->item_cost;
    status = st_parallel(engine, &work);
    if (status == ST_OK) status = st_poll(engine);
  }
  st_buffer_free(&self->scratch);
  return status;
}

st_status st_fourier_line_by_line(st_engine *engine, const st_fourier_job *job,
                                  const st_fourier_lines *lines, const st_cpu_fourier_plan *plan) {
  line_job self = {.lines = lines, .plan = plan, .length = job->length};
  list_steps(&self, job);
  if (plan->working_length < SHARED_STEPS_FROM) return share_lines(engine, &self);
  st_buffer spares;
  ST_TRY(st_buffer_allocate(engine, self.bytes[SPARE] + self.bytes[OTHER_SPARE], &spares));
  st_status status = ST_OK;
  for (int64_t line = 0; line < lines->count && status == ST_OK; line++) {
    char *places[PLACE_COUNT];
    find_places(&self, line, spares.data, places);
    status = share_steps(engine, &self, places);
  }
  st_buffer_free(&spares);
  return status;
}
