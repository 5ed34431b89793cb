/* Launches kernels/reduce/reduce.cl, for jobs with folded results. If the outputs are too few to
   keep a device busy, the positions of each are cut into parts, and a second launch folds the
   parts' totals. The cut depends only on the job, so results do not vary with the device's size. A
   part that is too long for one work-group is folded in stretches, with a launch for each. */
#include <stdio.h>

#include "backend/opencl/codegen/indexer.h"
#include "backend/opencl/reduce/windows.h"

extern const char st_kernel_text_reduce[];

enum {
  NARROW = 8,        /* Fewer columns than this do not fill a CPU's packets. */
  STRIP = 1024,      /* One work-item on a CPU takes this many columns. */
  CPU_ITEMS = 128,   /* This many work-items keep a CPU busy. */
  GPU_GROUPS = 1024, /* This many work-groups keep a GPU busy. */
  /* A GPU's work-item folds enough positions to pay for merging the group's totals. */
  MOST_PER_LANE = 16,
  COALESCED = 32, /* This many neighbouring outputs make one wide access. */
  /* A GPU's work-item must load this many units at once to keep memory busy. */
  TURNS = 4,
  MOST_CODE = 512, /* All the turns of a work-item have at most this many operations. */
};

typedef struct {
  st_indexer indexer;
  const st_device_kernel *kernel;
  int64_t outputs, length;
  int64_t parts, part_length, stretch;
  int64_t across, group_size; /* the groups of one part, and the items in each */
  int64_t position_work;      /* a group's work for one position */
  int64_t spread; /* the kernel's first argument of its own: lane_bits, per_item or strips */
  int64_t local_bytes;
} reduction;

static int folded_count(const st_job *job) {
  int count = 0;
  for (int i = 0; i < job->program.result_count; i++) count += st_is_folded(&job->program, i);
  return count;
}

/* Returns the room that each total gets. */
static int64_t total_bytes(const st_job *job) {
  int64_t bytes = ST_MAX_WORD_SIZE;
  for (int i = 0; i < job->program.result_count; i++)
    if (st_is_folded(&job->program, i)) bytes = st_max(bytes, job->loop.operands[i].itemsize);
  return bytes;
}

/* Returns true if the inputs are denser along the axis `kept` than along `reduced`. The loop's
   order cannot tell, since it follows the results first. */
static bool is_dense_along_kept(const st_job *job, int kept, int reduced) {
  if (kept < 0 || reduced < 0) return reduced < 0;
  for (int i = 0; i < job->loop.count; i++) {
    const st_loop_operand *operand = &job->loop.operands[i];
    int64_t along_kept = st_abs(operand->strides[kept]), along = st_abs(operand->strides[reduced]);
    if (!operand->storage || along_kept == 0 || along == 0) continue;
    /* A sliding window is equally dense along both axes, so the longer one is the better. */
    if (along_kept == along)
      return job->loop.shape.lengths[kept] > job->loop.shape.lengths[reduced];
    return along_kept < along;
  }
  return kept > reduced;
}

static void place_axes(reduction *self, const st_job *job) {
  const st_loop *loop = &job->loop;
  int reduced = __builtin_popcount(loop->reduced), kept = loop->shape.ndim - reduced;
  st_indexer *indexer = &self->indexer;
  if (loop->operands[0].storage->device->gpu_shape)
    kept = (int)st_max(kept, 1), reduced = (int)st_max(reduced, 1);
  else
    kept = reduced =
        (2 * st_max(kept, reduced) <= ST_USUAL_RANK ? ST_USUAL_RANK : ST_FULL_RANK) / 2;
  st_indexer_begin(indexer, job, kept + reduced);
  indexer->form.kept = (int8_t)kept;
  int last_kept = kept - 1, last = kept + reduced - 1, places[] = {last_kept, last};
  int64_t sizes[] = {1, 1};
  for (int axis = loop->shape.ndim - 1; axis >= 0; axis--) {
    indexer->axes[places[st_has_axis(loop->reduced, axis)]--] = axis;
    sizes[st_has_axis(loop->reduced, axis)] *= loop->shape.lengths[axis];
  }
  self->outputs = sizes[0];
  self->length = sizes[1];
  bool by_columns =
      is_dense_along_kept(job, indexer->axes[last_kept], indexer->axes[last]) &&
      st_indexer_length(indexer, last_kept) >= (indexer->device->gpu_shape ? 2 : NARROW);
  indexer->form.inner = (int8_t)(by_columns ? last_kept : last);
  st_indexer_finish(indexer);
  /* Totals in scratch lie further apart than the outputs do, so they may need 64-bit positions. */
  indexer->form.is_wide |=
      (double)self->outputs * folded_count(job) * 2 * (double)total_bytes(job) > INT32_MAX;
}

/* Cuts the reduced positions into parts of at least `shortest`, until there are `wanted`
   work-groups. Each group folds `elements` elements for each position. */
static void cut_parts(reduction *self, int64_t wanted, int64_t shortest, int64_t elements) {
  int64_t parts = st_max(wanted / self->across, 1);
  self->part_length = st_round_up(st_divide_up(self->length, parts), shortest);
  self->part_length = st_min(self->part_length, self->length);
  self->parts = st_divide_up(self->length, self->part_length);
  self->position_work = elements * self->indexer.work;
  self->stretch = st_round_up(st_divide_up(ST_GROUP_WORK, self->position_work), shortest);
}

static int64_t power_of_two_from(int64_t count, int64_t most) {
  int64_t power = 1;
  while (power < count && power < most) power *= 2;
  return power;
}

static bool runs_along_rows(const st_indexer *indexer) {
  return indexer->form.inner == indexer->form.rank - 1;
}

/* Chooses a pack width that divides the row, since a partial pack would need extra code in every
   lane. */
static void choose_units(st_indexer *indexer) {
  int64_t width = runs_along_rows(indexer) ? st_indexer_pack_width(indexer) : 1, turns = TURNS;
  while (st_indexer_length(indexer, indexer->form.inner) % width != 0)
    width = width > ST_NARROWEST_PACK ? width / 2 : 1;
  while (turns > 1 && turns * width * indexer->code_size > MOST_CODE) turns /= 2;
  indexer->form.width = (int8_t)width;
  indexer->form.turns = (int8_t)turns;
}

static st_status plan_groups(st_engine *engine, reduction *self) {
  st_indexer *indexer = &self->indexer;
  choose_units(indexer);
  ST_TRY(st_indexer_kernel(engine, indexer, st_kernel_text_reduce, NULL, "reduce_groups",
                           &self->kernel));
  int64_t item_bytes = total_bytes(indexer->job) * st_max(folded_count(indexer->job), 1);
  int64_t size = st_kernel_group_size(
      self->kernel, st_min(ST_GROUP_ITEMS, self->kernel->local_bytes / item_bytes));
  self->length /= indexer->form.width;
  /* A small job gets more lanes with less to do, since its time is that of the longest lane, and is
     not set by bandwidth. */
  int64_t per_lane =
      st_clamp(self->outputs * self->length / (GPU_GROUPS * ST_GROUP_ITEMS), TURNS, MOST_PER_LANE);
  bool by_rows = runs_along_rows(indexer);
  int64_t neighbours = by_rows ? 1 : power_of_two_from(self->outputs, st_min(COALESCED, size));
  int64_t lanes = power_of_two_from(self->length / per_lane, size / neighbours);
  if (by_rows)
    lanes = st_max(lanes, power_of_two_from(self->length / TURNS, st_min(COALESCED, size)));
  self->spread = __builtin_ctzll((uint64_t)lanes);
  self->local_bytes = size * item_bytes;
  self->group_size = size;
  self->across = st_divide_up(self->outputs, size / lanes);
  cut_parts(self, GPU_GROUPS, lanes * MOST_PER_LANE, size / lanes * indexer->form.width);
  return ST_OK;
}

static st_status plan_rows(st_engine *engine, reduction *self) {
  self->spread = st_divide_up(ST_ITEM_ELEMENTS, self->length);
  self->across = st_divide_up(self->outputs, self->spread);
  cut_parts(self, CPU_ITEMS, ST_ITEM_ELEMENTS, self->spread);
  return st_indexer_kernel(engine, &self->indexer, st_kernel_text_reduce, NULL, "reduce_rows",
                           &self->kernel);
}

/* With more results, strips are narrower, since each result keeps three arrays of that width on the
   stack. */
static st_status plan_columns(st_engine *engine, reduction *self) {
  int64_t columns = st_indexer_length(&self->indexer, self->indexer.form.inner);
  int64_t strip = STRIP / power_of_two_from(folded_count(self->indexer.job), STRIP);
  self->spread = st_divide_up(columns, strip);
  self->across = self->outputs / columns * self->spread;
  int64_t width = st_min(columns, strip);
  cut_parts(self, CPU_ITEMS, st_max(ST_ITEM_ELEMENTS / width, 256), width);
  char options[32];
  snprintf(options, sizeof options, "-D STRIP=%d", (int)strip);
  return st_indexer_kernel(engine, &self->indexer, st_kernel_text_reduce, options, "reduce_columns",
                           &self->kernel);
}

static st_status plan(st_engine *engine, reduction *self) {
  self->group_size = 1;
  self->local_bytes = 0;
  if (self->indexer.device->gpu_shape) return plan_groups(engine, self);
  return runs_along_rows(&self->indexer) ? plan_rows(engine, self) : plan_columns(engine, self);
}

static bool has_stretches(const reduction *self) {
  return self->stretch < self->part_length;
}

static st_status launch_stretch(st_engine *engine, const reduction *self, int64_t folded) {
  int64_t stretch = st_min(self->stretch, self->part_length - folded);
  int64_t excess_gap = has_stretches(self) ? self->outputs * self->parts : 0;
  st_launch_grid grid = {
      self->across * self->parts, {self->group_size}, stretch * self->position_work};
  st_kernel_argument own[] = {ST_LONG(self->outputs),
                              ST_LONG(self->length),
                              ST_LONG(self->part_length),
                              ST_LONG(self->across),
                              ST_LONG(st_reciprocal(self->across)),
                              ST_LONG(folded),
                              ST_LONG(stretch),
                              ST_LONG(excess_gap),
                              ST_LONG(self->spread),
                              ST_LOCAL(self->local_bytes)};
  int count = ST_COUNT_OF(own) - (self->indexer.device->gpu_shape ? 0 : 1);
  return st_indexer_launch(engine, &self->indexer, self->kernel, &grid, own, count);
}

static st_status launch(st_engine *engine, const reduction *self) {
  for (int64_t folded = 0; folded < self->part_length; folded += self->stretch)
    ST_TRY(st_step_status(launch_stretch(engine, self, folded), folded > 0));
  return ST_OK;
}

/* Folds the totals of one result's parts, and stores the result. The parts take the place of a
   reduced axis, which a loop with parts always has. */
static st_status fold_parts(st_engine *engine, const st_job *job, int result,
                            const st_loop_operand *totals, const reduction *first_pass) {
  st_result wanted = job->program.results[result], folded = {0, wanted.fold};
  st_node input = {ST_OP_INPUT, job->program.nodes[wanted.node].dtype, {0}};
  st_job second = {
      .program = {.node_count = 1,
                  .input_count = 1,
                  .result_count = 1,
                  .nodes = &input,
                  .results = &folded},
      .divisors = job->divisors ? &job->divisors[result] : NULL,
      .loop = {job->loop.shape, job->loop.reduced, 2, {job->loop.operands[result], *totals}}};
  st_loop *loop = &second.loop;
  for (int axis = 0; axis < loop->shape.ndim; axis++)
    if (st_has_axis(loop->reduced, axis)) loop->shape.lengths[axis] = 1;
  int spare = __builtin_ctz(loop->reduced);
  loop->shape.lengths[spare] = first_pass->parts;
  loop->operands[1].strides[spare] = first_pass->outputs * totals->itemsize;
  st_loop_plan(loop);
  reduction self;
  place_axes(&self, &second);
  ST_TRY(plan(engine, &self));
  self.part_length = self.stretch = self.length;
  self.parts = 1;
  return launch(engine, &self);
}

/* Sends each folded result to dense totals in `scratch`, one part after another. */
static void redirect(st_job *job, st_storage *scratch, int64_t bytes_each) {
  st_shape kept = st_shape_reduced(&job->loop.shape, job->loop.reduced, true);
  int64_t offset = 0;
  for (int i = 0; i < job->program.result_count; i++) {
    if (!st_is_folded(&job->program, i)) continue;
    st_loop_operand *operand = &job->loop.operands[i];
    operand->storage = scratch;
    operand->offset = offset;
    offset += bytes_each;
    st_dense_strides(&kept, operand->itemsize, operand->strides);
    for (int axis = 0; axis < kept.ndim; axis++)
      if (st_has_axis(job->loop.reduced, axis)) operand->strides[axis] = 0;
  }
}

static st_status reduce_in_parts(st_engine *engine, const st_job *job, reduction self) {
  int64_t bytes_each =
      self.outputs * self.parts * total_bytes(job) * (has_stretches(&self) ? 2 : 1);
  st_storage *scratch;
  ST_TRY(st_opencl_allocate(engine, self.indexer.device, bytes_each * folded_count(job), &scratch));
  st_job first = *job;
  first.divisors = NULL;
  redirect(&first, scratch, bytes_each);
  self.indexer.job = &first;
  st_status status = launch(engine, &self);
  for (int i = 0; i < job->program.result_count && status == ST_OK; i++)
    if (st_is_folded(&job->program, i))
      status = st_step_status(fold_parts(engine, job, i, &first.loop.operands[i], &self),
                              job->overwrites_source);
  st_storage_release(scratch);
  return status;
}

typedef struct {
  st_opencl_plan base;
  reduction reduction;
  bool has_windows;
} reduction_plan;

static st_status choose(st_engine *engine, st_opencl_plan *base) {
  reduction_plan *self = (reduction_plan *)base;
  reduction *chosen = &self->reduction;
  place_axes(chosen, base->job);
  self->has_windows = st_place_windows(&chosen->indexer, chosen->length);
  if (!self->has_windows) return plan(engine, chosen);
  return st_windows_kernel(engine, &chosen->indexer, chosen->length, &chosen->kernel);
}

static st_status launch_plan(st_engine *engine, st_opencl_plan *base) {
  const reduction *self = &((reduction_plan *)base)->reduction;
  if (((reduction_plan *)base)->has_windows)
    return st_launch_windows(engine, &self->indexer, self->length, self->kernel);
  return self->parts == 1 && !has_stretches(self) ? launch(engine, self)
                                                  : reduce_in_parts(engine, base->job, *self);
}

st_status st_opencl_prepare_reduction(st_engine *engine, st_job *job, st_job_plan **made) {
  static const st_opencl_plan_kind kind = {sizeof(reduction_plan), choose, launch_plan};
  return st_opencl_make_plan(engine, job, &kind, made);
}
