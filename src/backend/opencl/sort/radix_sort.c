/* Launches the passes of kernels/sort/radix_sort.cl. */
#include "backend/opencl/sort/radix_sort.h"

#include <stdio.h>

#include "backend/opencl/primitives.h"
#include "backend/opencl/sort/sort_key.h"

extern const char st_kernel_text_prefix_sum[], st_kernel_text_radix_sort[];

enum {
  DIGIT_BITS = 8,
  DIGITS = 1 << DIGIT_BITS,
  /* A work-item takes this many elements of a tile. It is odd to avoid bank conflicts, and below 32
     so that a uint has a bit for each. */
  RUN = 17,
  GROUPS_PER_UNIT = 8, /* More groups would only lengthen the table of counts. */
  ELEMENT_WORK = 16,
  LONGEST_PART = 1 << 16, /* The kernel numbers a part's elements in 16 bits. */
};

enum { COUNT, SCATTER };

/* This must match radix_pass in kernels/sort/radix_sort.cl. `kept` is the length of a line in the
   pass's results. */
typedef struct {
  st_key_rule rule;
  cl_int length, parts, part_length, kept, shift, bits, is_last, unused;
} radix_pass;

/* The plan owns its tensors. `words` and `positions` are double buffers, whose two sides the passes
   write to in turn. The last pass but one writes to side 1. */
typedef struct {
  const st_sort_job *job;
  st_tile_kernels built;
  radix_pass pass;
  int key_bits, passes;
  st_tensor table, words[2], positions[2];
} radix_plan;

static st_status build_kernels(st_engine *engine, radix_plan *plan) {
  st_device *device = st_tensor_device(plan->job->source);
  int64_t itemsize = st_itemsize(plan->job->source->dtype), word = sizeof(cl_uint);
  char options[48];
  snprintf(options, sizeof options, "-D WORD=%s -D RUN=%d", st_opencl_word(itemsize), RUN);
  st_tile_program program = {
      .source = {.options = options,
                 .files = {st_kernel_text_sort_key, st_kernel_text_prefix_sum,
                           st_kernel_text_radix_sort}},
      .names = {[COUNT] = "count_digits", [SCATTER] = "scatter_digits"},
      .most_items = device->gpu_shape ? ST_GROUP_ITEMS : 1,
      /* Each work-item needs local memory for its share of the tile, 8 words of counters and 2
         words of the prefix sum. */
      .item_bytes = RUN * st_max(itemsize, word) + 10 * word,
      .other_bytes = DIGITS * word + 128};
  return st_opencl_tile_kernels(engine, device, &program, &plan->built);
}

static void cut_into_parts(radix_plan *plan) {
  const st_sort_job *job = plan->job;
  const st_device *device = st_tensor_device(job->source);
  int64_t share = st_tensor_size(job->source) / (device->compute_units * GROUPS_PER_UNIT);
  int64_t least = device->gpu_shape ? 1 : 16 * DIGITS;
  int64_t tile = plan->built.items * RUN;
  int64_t part_length =
      tile * st_min(st_divide_up(st_max(share, least), tile), LONGEST_PART / tile);
  plan->pass = (radix_pass){.rule = st_key_rule_of(job->source->dtype, job->descending),
                            .length = (cl_int)job->length,
                            .parts = (cl_int)st_divide_up(job->length, part_length),
                            .part_length = (cl_int)part_length};
}

/* Returns a view of int64 positions whose offset counts uints, as the kernels expect. */
static st_tensor in_halves(const st_tensor *positions) {
  st_tensor view = *positions;
  view.offset *= 2;
  return view;
}

/* Allocates the double buffers. If the results hold whole lines, they serve as side 0, which the
   last pass does not read. */
static st_status allocate_sides(st_engine *engine, radix_plan *plan) {
  const st_sort_job *job = plan->job;
  st_device *device = st_tensor_device(job->source);
  int64_t count = st_tensor_size(job->source);
  for (int side = 1; side >= 0 && plan->passes > 2 - side; side--) {
    bool may_borrow = side == 0 && job->kept == job->length;
    if (may_borrow && job->values)
      st_tensor_share(&plan->words[side], job->values);
    else
      ST_TRY(st_opencl_scratch(engine, device, job->source->dtype, count, &plan->words[side]));
    if (!job->positions) continue;
    st_tensor halves = in_halves(job->positions);
    if (may_borrow)
      st_tensor_share(&plan->positions[side], &halves);
    else
      ST_TRY(st_opencl_scratch(engine, device, ST_UINT32, count, &plan->positions[side]));
  }
  int64_t lines = count / job->length, cells = (int64_t)DIGITS * plan->pass.parts;
  ST_TRY(st_opencl_scratch(engine, device, ST_UINT32, lines * cells, &plan->table));
  plan->table.shape = (st_shape){2, {lines, cells}};
  st_dense_strides(&plan->table.shape, 1, plan->table.strides);
  return ST_OK;
}

static st_status run_pass(st_engine *engine, const radix_plan *plan, int number) {
  const st_sort_job *job = plan->job;
  radix_pass pass = plan->pass;
  pass.shift = number * DIGIT_BITS;
  pass.bits = (cl_int)st_min(plan->key_bits - pass.shift, DIGIT_BITS);
  pass.is_last = number == plan->passes - 1;
  pass.kept = (cl_int)(pass.is_last ? job->kept : job->length);
  int side = (plan->passes - 1 - number) % 2;
  const st_tensor *source = number == 0 ? job->source : &plan->words[!side];
  const st_tensor *values = pass.is_last ? job->values : &plan->words[side];
  const st_tensor *given = NULL, *positions = NULL;
  st_tensor halves;
  if (job->positions) {
    halves = in_halves(job->positions);
    given = number == 0 ? NULL : &plan->positions[!side];
    positions = pass.is_last ? &halves : &plan->positions[side];
  }
  st_launch_grid grid = {st_tensor_size(&plan->table) / DIGITS,
                         {plan->built.items},
                         st_min(pass.part_length, pass.length) * ELEMENT_WORK};
  ST_TRY(ST_LAUNCH(engine, plan->built.kernels[COUNT], &grid, ST_BYTES(&pass, sizeof pass),
                   ST_BUFFER_AND_OFFSET(source), ST_BUFFER(plan->table.storage)));
  ST_TRY(st_opencl_scan(engine, &(st_scan_job){ST_OP_ADD, &plan->table, &plan->table, 1}));
  return ST_LAUNCH(engine, plan->built.kernels[SCATTER], &grid, ST_BYTES(&pass, sizeof pass),
                   ST_BUFFER_AND_OFFSET(source), ST_OPTIONAL_BUFFER(given, source),
                   ST_OPTIONAL_BUFFER(values, source), ST_OPTIONAL_BUFFER(positions, source),
                   ST_BUFFER(plan->table.storage));
}

st_status st_opencl_radix_sort(st_engine *engine, const st_sort_job *job) {
  radix_plan plan = {.job = job};
  plan.key_bits =
      job->highest ? 64 - __builtin_clzll(job->highest) : 8 * (int)st_itemsize(job->source->dtype);
  plan.passes = (int)st_divide_up(plan.key_bits, DIGIT_BITS);
  ST_TRY(build_kernels(engine, &plan));
  cut_into_parts(&plan);
  st_status status = allocate_sides(engine, &plan);
  for (int number = 0; status == ST_OK && number < plan.passes; number++)
    status = run_pass(engine, &plan, number);
  st_tensor_release(&plan.table);
  for (int side = 0; side < 2; side++) {
    st_tensor_release(&plan.words[side]);
    st_tensor_release(&plan.positions[side]);
  }
  return status;
}
