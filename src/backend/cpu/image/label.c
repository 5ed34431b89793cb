/* Labels connected components by their runs. Runs are numbered in row-major order, and the root of
   a component is its first run, so numbering the roots gives the order of appearance. */
#include "backend/cpu/image/vision.h"
#include "core/memory.h"
#include "core/parallel.h"

/* Each band of rows is linked by one worker, which touches only that band's runs. */
enum { BAND = 32, WORD_BITS = 64 };

typedef struct {
  st_label_job *job;
  const st_label_kernels *kernels;
  int64_t height, width, words;
  uint64_t *bits;
  int64_t *first_runs; /* for each row, and then the number of all runs */
  int32_t *parents;    /* These become the labels. A few on either side may be read. */
} labelling;

static st_run_row row_at(const labelling *self, int64_t row) {
  return (st_run_row){self->bits + row * self->words, (int32_t)self->first_runs[row]};
}

static void link_to_above(const labelling *self, int64_t row) {
  self->kernels->link(self->parents, row_at(self, row - 1), row_at(self, row), self->words,
                      self->job->joins_corners);
}

static void pack_rows(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const labelling *self = context;
  const char *mask = st_tensor_data(self->job->mask);
  for (int64_t row = first; row < end; row++)
    self->first_runs[row + 1] =
        self->kernels->pack(self->bits + row * self->words, mask + row * self->width, self->width);
}

static void link_bands(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const labelling *self = context;
  for (int64_t row = first * BAND; row < st_min(end * BAND, self->height); row++) {
    const int32_t last = (int32_t)self->first_runs[row + 1];
    for (int32_t run = (int32_t)self->first_runs[row]; run < last; run++) self->parents[run] = run;
    if (row % BAND) link_to_above(self, row);
  }
}

static void paint_rows(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const labelling *self = context;
  int32_t *labels = (int32_t *)st_tensor_data(self->job->labels);
  for (int64_t row = first; row < end; row++)
    self->kernels->paint(labels + row * self->width, row_at(self, row), self->parents, self->width);
}

static st_status label_runs(st_engine *engine, labelling *self) {
  int32_t *parents = self->parents, count = 0;
  const int64_t runs = self->first_runs[self->height];
  const int64_t row_cost = self->words + 32 * runs / self->height;
  ST_TRY(st_parallel(engine, &(st_work){.task = link_bands,
                                        .context = self,
                                        .items = st_divide_up(self->height, BAND),
                                        .item_cost = BAND * row_cost}));
  for (int64_t row = BAND; row < self->height; row += BAND) link_to_above(self, row);
  /* A parent comes before its children, so it already has its label. */
  parents[-1] = 0;
  for (int64_t start = 0; start < runs; start += ST_COST_PER_POLL) {
    ST_TRY(st_poll(engine));
    for (int64_t run = start; run < st_min(start + ST_COST_PER_POLL, runs); run++)
      parents[run] = parents[run] == run ? ++count : parents[parents[run]];
  }
  self->job->count = count;
  return st_parallel(engine, &(st_work){.task = paint_rows,
                                        .context = self,
                                        .items = self->height,
                                        .item_cost = 2 * self->width});
}

static st_status label_rows(st_engine *engine, labelling *self) {
  ST_TRY(st_parallel(engine, &(st_work){.task = pack_rows,
                                        .context = self,
                                        .items = self->height,
                                        .item_cost = self->width}));
  self->first_runs[0] = 0;
  for (int64_t row = 0; row < self->height; row++)
    self->first_runs[row + 1] += self->first_runs[row];
  const int64_t runs = self->first_runs[self->height];
  if (runs > INT32_MAX)
    return st_refuse(engine, "the mask has %" PRId64 " runs of true, too many for int32 labels",
                     runs);
  st_buffer parents;
  const int64_t bytes = (runs + 1) * (int64_t)sizeof(int32_t) + ST_COMMON_PACKET_BYTES;
  ST_TRY(st_buffer_allocate(engine, bytes, &parents));
  self->parents = (int32_t *)parents.data + 1;
  st_status status = label_runs(engine, self);
  st_buffer_free(&parents);
  return status;
}

st_status st_cpu_label(st_engine *engine, st_label_job *job) {
  const int64_t height = job->mask->shape.lengths[0], width = job->mask->shape.lengths[1];
  const int64_t words = st_divide_up(width, WORD_BITS);
  st_buffer rows;
  ST_TRY(st_buffer_allocate(engine, (height * (words + 1) + 1) * (int64_t)sizeof(uint64_t), &rows));
  st_status status =
      label_rows(engine, &(labelling){.job = job,
                                      .kernels = ST_FOR_ARCH(engine->arch, st_labels),
                                      .height = height,
                                      .width = width,
                                      .words = words,
                                      .bits = (uint64_t *)rows.data,
                                      .first_runs = (int64_t *)rows.data + height * words});
  st_buffer_free(&rows);
  return status;
}
