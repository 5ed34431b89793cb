/* The strided copy. */
#include "core/parallel.h"
#include "cpu/cpu.h"
#include "cpu/gather.h"

enum {
  TILE_BYTES = 64 << 10,
  NARROW_TILE_BYTES = 8 << 10, /* for tiles that are visited once per column, or per channel */
  LONGEST_ELEMENT = 64,
  STREAMED_ROW_BYTES = 4 * ST_CACHE_LINE,
};

typedef struct {
  st_tiling tiling;
  const st_move_kernels *moves;
  bool streams;          /* whether the target bypasses the caches */
  int64_t staging_pitch; /* 0 unless tiles are put together in scratch first */
} copy_plan;

/* A short run that is dense on both sides, such as a pixel, moves as one element. */
static void absorb_dense_run(st_loop *loop) {
  st_stream *target = &loop->streams[0], *source = &loop->streams[1];
  int last = loop->shape.ndim - 1;
  int64_t size = target->itemsize, bytes = loop->shape.lengths[last] * size;
  if (last == 0 || source->chain || bytes > LONGEST_ELEMENT) return;
  if (target->strides[last] != size || source->strides[last] != size) return;
  target->itemsize = source->itemsize = bytes;
  loop->shape.ndim--;
}

static int64_t transposed_side(int64_t size) {
  return size == 1 ? 256 : size <= 4 ? 128 : size <= 16 ? 64 : 32;
}

static void plan_copy(copy_plan *plan, st_loop *loop, st_arch arch) {
  absorb_dense_run(loop);
  st_tiling *tiling = &plan->tiling;
  st_tiling_begin(tiling, loop, false);
  int64_t size = loop->streams[0].itemsize, width = st_tiling_row_length(tiling);
  bool is_narrow = width < ST_SHORT_ROW ||
                   (tiling->is_transposed && loop->shape.lengths[tiling->row_axis] < ST_SHORT_ROW);
  int64_t elements = (is_narrow ? NARROW_TILE_BYTES : TILE_BYTES) / size;
  st_tiling_cut(tiling, elements, tiling->is_transposed ? transposed_side(size) : elements);
  plan->moves = st_moves_for(arch);
  plan->streams = false;
  plan->staging_pitch = 0;
}

static void plan_streaming(copy_plan *plan) {
  const st_tiling *tiling = &plan->tiling;
  const st_loop *loop = tiling->loop;
  const st_stream *target = &loop->streams[0], *source = &loop->streams[1];
  int64_t size = target->itemsize, row_bytes = tiling->columns * size;
  if (st_column_stride(tiling, target) != size || row_bytes < STREAMED_ROW_BYTES) return;
  if (st_shape_size(&loop->shape) * size < ST_CACHE_BYTES / 2) return;
  plan->streams = true;
  /* An odd number of lines, so that a column of the tile spreads over the cache's sets. */
  if (source->chain || st_column_stride(tiling, source) != size)
    plan->staging_pitch = (st_divide_up(row_bytes, ST_CACHE_LINE) | 1) * ST_CACHE_LINE;
}

static void copy_tile(const copy_plan *plan, const st_tile *tile, char *scratch) {
  const st_stream *target = &plan->tiling.loop->streams[0], *source = target + 1;
  st_grid to = st_patch_grid(target, st_patch_of(&plan->tiling, tile, target));
  st_patch patch = st_patch_of(&plan->tiling, tile, source);
  if (!plan->streams) {
    st_gather(plan->moves, to, source, patch);
    return;
  }
  st_grid from = {scratch, plan->staging_pitch, target->itemsize};
  if (plan->staging_pitch)
    st_gather(plan->moves, from, source, patch);
  else
    from = st_patch_grid(source, patch);
  for (int64_t row = 0; row < tile->rows; row++)
    plan->moves->stream(to.data + row * to.row_step, from.data + row * from.row_step,
                        tile->columns * target->itemsize);
}

static void copy_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const copy_plan *plan = context;
  st_tile tile;
  st_tile_seek(&plan->tiling, first, &tile);
  for (int64_t number = first; number < end; number++, st_tile_next(&plan->tiling, &tile))
    copy_tile(plan, &tile, worker->scratch);
  if (plan->streams) plan->moves->fence();
}

st_status st_cpu_copy(st_engine *engine, st_loop *loop) {
  copy_plan plan;
  plan_copy(&plan, loop, engine->arch);
  plan_streaming(&plan);
  int64_t elements = plan.tiling.rows * plan.tiling.columns;
  st_work work = {.task = copy_tiles,
                  .context = &plan,
                  .items = plan.tiling.count,
                  .item_cost = loop->streams[1].chain
                                   ? 4 * elements
                                   : elements * loop->streams[0].itemsize / 4 + 1,
                  .scratch_bytes = plan.tiling.rows * plan.staging_pitch};
  return st_parallel(engine, &work);
}

void st_cpu_copy_alone(st_loop *loop) {
  copy_plan plan;
  plan_copy(&plan, loop, st_arch_best());
  copy_tiles(&plan, &(st_worker){0}, 0, plan.tiling.count);
}
