/* Transforms lines a bundle at a time. */
#include "backend/cpu/fourier/plan.h"

typedef struct {
  const st_fourier_job *job;
  const st_fourier_lines *lines;
  const st_cpu_fourier_plan *plan;
  int64_t run;       /* No bundle takes lines from two runs of this many. */
  int64_t per_run;   /* how many bundles a run has */
  int64_t bytes;     /* of a bundle */
  st_buffer scratch; /* a bundle for each worker */
} bundled_job;

static bool has_columns(const st_fourier_lines *lines, const st_fourier_side *side) {
  return side->strides[lines->shape.ndim - 1] == side->itemsize;
}

static void find_bundle(const bundled_job *self, const st_fourier_side *side, int64_t number,
                        st_bundled_lines *found) {
  const st_fourier_lines *lines = self->lines;
  int lanes = self->plan->kernels->lanes;
  int64_t within = number % self->per_run * lanes;
  int64_t first = number / self->per_run * self->run + within;
  int64_t innermost = lines->shape.lengths[lines->shape.ndim - 1];
  bool is_paired = self->plan->unzip.half > 0;
  found->count = (int)st_min(lanes, self->run - within);
  st_find_lines(lines, side, first, found->count, found->starts);
  found->are_adjacent = has_columns(lines, side) && first % innermost + found->count <= innermost;
  found->is_real = side->is_real;
  found->is_paired = is_paired || !side->is_real;
  found->is_swapped = self->job->is_inverse && !is_paired;
  found->length = side->length;
  found->step = side->step;
}

static void transform_bundles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const bundled_job *self = context;
  const st_fourier_kernels *kernels = self->plan->kernels;
  const st_fourier_passes *passes = &self->plan->first;
  const st_fourier_unzip *unzip = &self->plan->unzip;
  const st_fourier_side *source = &self->lines->source, *target = &self->lines->target;
  void *bundle = self->scratch.data + worker->index * self->bytes;
  bool is_paired = unzip->half > 0;
  for (int64_t number = first; number < end; number++) {
    st_bundled_lines lines;
    find_bundle(self, source, number, &lines);
    kernels->load(bundle, &lines, passes->places, passes->length + (is_paired && target->is_real));
    if (target->is_real && is_paired) kernels->unzip_bundle(bundle, unzip, passes->places);
    if (target->is_real && !is_paired)
      kernels->mirror_bundle(bundle, passes->length, passes->places);
    kernels->transform(bundle, passes);
    if (source->is_real && is_paired) kernels->unzip_bundle(bundle, unzip, NULL);
    if (source->is_real && target->length == self->job->length)
      kernels->mirror_bundle(bundle, target->length, NULL);
    find_bundle(self, target, number, &lines);
    kernels->store(bundle, &lines, self->job->scale * (source->is_real && is_paired ? 0.5 : 1));
  }
}

st_status st_fourier_in_bundles(st_engine *engine, const st_fourier_job *job,
                                const st_fourier_lines *lines, const st_cpu_fourier_plan *plan) {
  int lanes = plan->kernels->lanes;
  int64_t innermost = lines->shape.lengths[lines->shape.ndim - 1];
  int64_t elements =
      st_max(plan->first.length + 1, lines->target.is_real ? 0 : lines->target.length);
  bool keeps_columns = 2 * innermost >= lanes &&
                       (has_columns(lines, &lines->source) || has_columns(lines, &lines->target));
  bundled_job self = {.job = job,
                      .lines = lines,
                      .plan = plan,
                      .run = keeps_columns ? innermost : lines->count,
                      .bytes = st_round_up(elements * lanes * plan->itemsize, ST_CACHE_LINE)};
  self.per_run = st_divide_up(self.run, lanes);
  st_work work = {.task = transform_bundles,
                  .context = &self,
                  .items = lines->count / self.run * self.per_run,
                  .item_cost = lanes * st_fourier_cost(plan->first.length)};
  ST_TRY(st_fourier_scratch(engine, &work, self.bytes, &self.scratch));
  st_status status = st_parallel(engine, &work);
  st_buffer_free(&self.scratch);
  return status;
}
