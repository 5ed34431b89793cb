/* Chooses how to sort, and launches kernels/sort/merge_sort.cl where a tile is enough. */
#include <stdio.h>

#include "backend/opencl/primitives.h"
#include "backend/opencl/sort/radix_sort.h"
#include "backend/opencl/sort/sort_key.h"

extern const char st_kernel_text_merge_sort[];

enum {
  RUN = 8, /* Each work-item has this many keys. It is a power of two up to 32. */
  /* Keeping the start of each tile beats a radix sort only if it shortens a line by this factor. */
  LEAST_SHRINK = 4,
  MOST_KEPT_ON_CPU = 16, /* A CPU merges tiles so slowly that a radix sort beats it for any more. */
  ELEMENT_WORK = 64,
  LONGEST_LINE = INT32_MAX,
};

/* Returns the exponent of the least power of two that is at least `count` and at least RUN. */
static int bits_to_hold(int64_t count) {
  return 64 - __builtin_clzll((uint64_t)st_max(count, RUN) - 1);
}

/* Returns the length of a line once only the first `kept` of each of its tiles are left. */
static int64_t length_left(const st_sort_job *job, int64_t tile) {
  return job->length / tile * job->kept + st_min(job->length % tile, job->kept);
}

/* `given` holds the position of each of the source's elements. If it is NULL, an element's position
   is its index in its line. */
static st_status sort_tiles(st_engine *engine, const st_tile_kernels *built, const st_sort_job *job,
                            const st_tensor *given) {
  const st_tensor *source = job->source;
  int64_t tile = built->items * RUN, lines = st_tensor_size(source) / job->length;
  int64_t parts = st_divide_up(job->length, tile);
  int line_bits = bits_to_hold(st_min(job->length, tile));
  st_launch_grid grid = {
      st_divide_up(lines * parts, tile >> line_bits), {built->items}, tile * ELEMENT_WORK};
  st_key_rule rule = st_key_rule_of(source->dtype, job->descending);
  return ST_LAUNCH(engine, built->kernels[0], &grid, ST_BYTES(&rule, sizeof rule),
                   ST_BUFFER_AND_OFFSET(source), ST_OPTIONAL_BUFFER(given, source),
                   ST_OPTIONAL_BUFFER(job->values, source),
                   ST_OPTIONAL_BUFFER(job->positions, source), ST_LONG(lines), ST_INT(job->length),
                   ST_INT(parts), ST_INT(length_left(job, tile)), ST_INT(line_bits),
                   ST_INT(job->kept), ST_INT(bits_to_hold(job->kept)));
}

/* Keeps the start of each sorted tile until a line fits in one. Equal candidates stay in the order
   of their positions, so the result is still that of a stable sort. */
static st_status sort_in_rounds(st_engine *engine, const st_tile_kernels *built,
                                const st_sort_job *job, const st_tensor *given) {
  int64_t tile = built->items * RUN;
  if (job->length <= tile) return sort_tiles(engine, built, job, given);
  st_device *device = st_tensor_device(job->source);
  st_tensor values, positions = {0};
  st_sort_job round = *job, rest = *job;
  rest.source = round.values = &values;
  rest.length = length_left(job, tile);
  round.positions = &positions;
  int64_t count = st_tensor_size(job->source) / job->length * rest.length;
  ST_TRY(st_opencl_scratch(engine, device, job->source->dtype, count, &values));
  st_status status = st_opencl_scratch(engine, device, ST_INT64, count, &positions);
  if (status == ST_OK) status = sort_tiles(engine, built, &round, given);
  if (status == ST_OK) status = sort_in_rounds(engine, built, &rest, &positions);
  st_tensor_release(&values);
  st_tensor_release(&positions);
  return status;
}

static bool suits_tiles(const st_sort_job *job, int64_t items) {
  if (job->length <= items * RUN) return true;
  bool keeps_few = st_tensor_device(job->source)->gpu_shape || job->kept <= MOST_KEPT_ON_CPU;
  return keeps_few && job->kept * LEAST_SHRINK <= items * RUN;
}

st_status st_opencl_sort(st_engine *engine, const st_sort_job *job) {
  st_device *device = st_tensor_device(job->source);
  if (job->length > LONGEST_LINE)
    return st_refuse(engine,
                     "%s can put at most %d elements in order, got %" PRId64
                     "; split the tensor, or move it with to(\"cpu\")",
                     device->id, LONGEST_LINE, job->length);
  if (!suits_tiles(job, ST_GROUP_ITEMS)) return st_opencl_radix_sort(engine, job);
  int64_t itemsize = st_itemsize(job->source->dtype);
  char options[48];
  snprintf(options, sizeof options, "-D WORD=%s -D RUN=%d", st_opencl_word(itemsize), RUN);
  st_tile_program program = {
      .source = {.options = options, .files = {st_kernel_text_sort_key, st_kernel_text_merge_sort}},
      .names = {"sort_tiles"},
      .most_items = ST_GROUP_ITEMS,
      .item_bytes = (RUN + 1) * (itemsize + (int64_t)sizeof(cl_ushort)),
      .other_bytes = 64};
  st_tile_kernels built;
  ST_TRY(st_opencl_tile_kernels(engine, device, &program, &built));
  return suits_tiles(job, built.items) ? sort_in_rounds(engine, &built, job, NULL)
                                       : st_opencl_radix_sort(engine, job);
}
