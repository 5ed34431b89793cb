/* The strided copy. */
#include <string.h>

#include "core/parallel.h"
#include "core/regions.h"
#include "cpu/cpu.h"
#include "cpu/gather.h"
#include "cpu/stream.h"

enum {
  TILE_BYTES = 64 << 10,
  NARROW_TILE_BYTES = 8 << 10, /* for tiles that are visited once per column, or per channel */
  SOURCE_RUN_BYTES = 256,      /* what a transposed tile reads from one place */
  LEAST_RUN = 16,              /* the same in elements, for wide ones */
  STAGED_FROM_BYTES = 1 << 20, /* from here on, crowded rows cost more than a second copy */
  LONGEST_ELEMENT = 64,
  STREAMED_FROM_BYTES = ST_CACHE_BYTES / 2,
  LEAST_JOINED_ROW_BYTES = 32,
  STREAMED_ROW_BYTES = 4 * ST_CACHE_LINE,
};

typedef struct {
  st_tiling tiling;
  const st_move_kernels *moves;
  const st_stream_kernels *streams; /* NULL unless the target bypasses the caches */
  st_deliverer shuffler;            /* if the copy splits or joins a few channels */
  bool joins_rows;                  /* whether a staged tile is one run of the target */
  int64_t overhang;                 /* as in st_delivery */
  int64_t staging_pitch;            /* 0 unless tiles are put together in scratch first */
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

static bool is_large(const st_loop *loop) {
  return st_shape_size(&loop->shape) >= STREAMED_FROM_BYTES / loop->streams[0].itemsize;
}

/* Streamed rows want to be long. Short of that, a tile had better fit the first-level cache. */
static int64_t transposed_side(int64_t size, bool streams) {
  if (size <= 2) return streams ? 256 : 128;
  return size <= 8 && streams ? 128 : size <= 16 ? 64 : 32;
}

static void plan_copy(copy_plan *plan, st_loop *loop, st_arch arch) {
  absorb_dense_run(loop);
  *plan = (copy_plan){.moves = st_moves_for(arch)};
  st_tiling *tiling = &plan->tiling;
  st_tiling_begin(tiling, loop, false);
  int64_t size = loop->streams[0].itemsize, width = st_tiling_row_length(tiling);
  bool is_narrow = width < ST_SHORT_ROW ||
                   (tiling->is_transposed && loop->shape.lengths[tiling->row_axis] < ST_SHORT_ROW);
  int64_t side = transposed_side(size, is_large(loop));
  int64_t elements = (is_narrow ? NARROW_TILE_BYTES : TILE_BYTES) / size;
  if (tiling->is_transposed && !is_narrow)
    elements = st_min(width, side) * st_max(SOURCE_RUN_BYTES / size, LEAST_RUN);
  st_tiling_cut(tiling, elements, tiling->is_transposed ? side : elements);
}

/* None if the target's rows start on lines. */
static int64_t overhang_of(const st_tiling *tiling) {
  const st_stream *stream = &tiling->loop->streams[0];
  uint64_t bits = (uintptr_t)stream->storage->data + (uint64_t)stream->offset;
  for (int axis = 0; axis < tiling->loop->shape.ndim; axis++)
    if (axis != tiling->column_axis) bits |= (uint64_t)stream->strides[axis];
  bool is_needed = bits % ST_CACHE_LINE != 0 && ST_CACHE_LINE % stream->itemsize == 0;
  return is_needed ? ST_CACHE_LINE / stream->itemsize : 0;
}

/* Whether one stream has a few channels side by side, along `channel_axis`, and the other has them
   as dense planes. */
static bool shuffles_channels(const st_loop *loop, int interleaved, int channel_axis,
                              int pixel_axis) {
  const st_stream *pixels = &loop->streams[interleaved], *planes = &loop->streams[!interleaved];
  int64_t size = pixels->itemsize, channels = loop->shape.lengths[channel_axis];
  return !loop->streams[1].chain && size <= ST_MAX_ITEMSIZE && channels <= ST_MOST_CHANNELS &&
         pixels->strides[channel_axis] == size && pixels->strides[pixel_axis] == channels * size &&
         planes->strides[pixel_axis] == size;
}

/* These go piece by piece, so their tiles can be long. */
static bool plan_channels(copy_plan *plan, const st_stream_kernels *kernels) {
  st_tiling *tiling = &plan->tiling;
  const st_loop *loop = tiling->loop;
  int64_t size = loop->streams[0].itemsize;
  if (!tiling->is_transposed || tiling->row_axis < 0) return false;
  bool joins = shuffles_channels(loop, 0, tiling->column_axis, tiling->row_axis);
  bool splits = shuffles_channels(loop, 1, tiling->row_axis, tiling->column_axis);
  int64_t plane_bytes = size * loop->shape.lengths[joins ? tiling->row_axis : tiling->column_axis];
  if (!(joins || splits) || plane_bytes < ST_PLANE_PIECE_BYTES) return false;
  plan->shuffler = joins ? kernels->joined[size] : kernels->split[size];
  if (!plan->shuffler) return false;
  st_tiling_cut(tiling, TILE_BYTES / size, ST_MOST_CHANNELS);
  plan->streams = kernels;
  plan->overhang = splits ? overhang_of(tiling) : 0;
  plan->staging_pitch = st_padded_pitch(ST_PLANE_PIECE_BYTES + plan->overhang * size);
  return true;
}

static void plan_streamed_transposition(copy_plan *plan) {
  st_tiling *tiling = &plan->tiling;
  int64_t size = tiling->loop->streams[0].itemsize;
  plan->overhang = overhang_of(tiling);
  /* Long rows make up for the overhang, which is read twice. */
  if (plan->overhang && tiling->rows >= ST_SHORT_ROW && size == 4)
    st_tiling_cut(tiling, tiling->rows * tiling->columns * 3 / 2, tiling->columns * 3 / 2);
  plan->staging_pitch = st_padded_pitch((tiling->columns + plan->overhang) * size);
  /* Memory gives short runs faster than it takes them, if they continue the ones before. */
  st_tiling_go_down_first(tiling);
}

static void plan_streaming(copy_plan *plan, const st_stream_kernels *kernels) {
  if (plan_channels(plan, kernels)) return;
  const st_tiling *tiling = &plan->tiling;
  const st_stream *target = &tiling->loop->streams[0], *source = target + 1;
  int64_t row_bytes = tiling->columns * target->itemsize;
  plan->joins_rows = tiling->is_transposed && row_bytes >= LEAST_JOINED_ROW_BYTES &&
                     st_row_stride(tiling, target) == row_bytes;
  if (row_bytes < STREAMED_ROW_BYTES && !plan->joins_rows) return;
  plan->streams = kernels;
  if (plan->joins_rows)
    plan->staging_pitch = row_bytes;
  else if (tiling->is_transposed)
    plan_streamed_transposition(plan);
  else if (source->chain || st_column_stride(tiling, source) != source->itemsize)
    plan->staging_pitch = st_padded_pitch(row_bytes);
}

static bool is_crowded(const st_tiling *tiling) {
  const st_loop *loop = tiling->loop;
  const st_stream *target = &loop->streams[0], *source = target + 1;
  return tiling->is_transposed && tiling->rows >= ST_SHORT_ROW &&
         tiling->columns * target->itemsize >= STREAMED_ROW_BYTES &&
         st_shape_size(&loop->shape) * target->itemsize >= STAGED_FROM_BYTES &&
         st_crowds_cache(st_column_stride(tiling, source)) &&
         st_crowds_cache(st_row_stride(tiling, target));
}

static void plan_rows(copy_plan *plan, st_arch arch) {
  const st_tiling *tiling = &plan->tiling;
  const st_stream *target = &tiling->loop->streams[0];
  if (st_column_stride(tiling, target) != target->itemsize) return;
  if (is_large(tiling->loop))
    plan_streaming(plan, ST_FOR_ARCH(arch, st_streams));
  else if (is_crowded(tiling))
    plan->staging_pitch = st_padded_pitch(tiling->columns * target->itemsize);
}

/* The part of the source that a tile reads. */
static st_patch source_patch(const copy_plan *plan, const st_tile *tile) {
  const st_tiling *tiling = &plan->tiling;
  st_patch patch = st_patch_of(tiling, tile, &tiling->loop->streams[1]);
  patch.columns = st_min(patch.columns + plan->overhang,
                         st_tiling_row_length(tiling) - tile->index[tiling->column_axis]);
  return patch;
}

static st_ahead ahead_of(const copy_plan *plan, const st_tile *next) {
  const st_stream *source = &plan->tiling.loop->streams[1];
  if (!next || source->chain || !plan->tiling.is_transposed) return (st_ahead){0};
  st_patch patch = source_patch(plan, next);
  if (patch.row_step != source->itemsize) return (st_ahead){0};
  return st_ahead_of(st_patch_grid(source, patch).data, patch.columns,
                     patch.rows * source->itemsize, patch.column_step);
}

static st_grid target_grid(const copy_plan *plan, const st_tile *tile) {
  const st_stream *target = &plan->tiling.loop->streams[0];
  return st_patch_grid(target, st_patch_of(&plan->tiling, tile, target));
}

/* The kernel that takes this tile from where it lies, if there is one. */
static st_deliverer deliverer_of(const copy_plan *plan, st_patch patch) {
  const st_stream *source = &plan->tiling.loop->streams[1];
  int64_t size = source->itemsize;
  if (!plan->staging_pitch) return plan->streams->direct;
  if (plan->shuffler) return plan->shuffler;
  bool has_strips = !source->chain && size <= ST_MAX_ITEMSIZE && patch.row_step == size &&
                    patch.rows * size >= ST_CACHE_LINE &&
                    patch.columns * size >= ST_MAX_PACKET_BYTES;
  return has_strips ? plan->streams->transposed[size] : NULL;
}

static void stream_tile(const copy_plan *plan, const st_tile *tile, const st_tile *next,
                        st_grid staging) {
  const st_stream *source = &plan->tiling.loop->streams[1];
  st_patch patch = source_patch(plan, tile);
  st_delivery delivery = {.to = target_grid(plan, tile),
                          .rows = tile->rows,
                          .columns = tile->columns,
                          .overhang = plan->overhang,
                          .read_columns = patch.columns,
                          .is_first = tile->index[plan->tiling.column_axis] == 0,
                          .is_one_run = plan->joins_rows,
                          .ahead = ahead_of(plan, next),
                          .staging = staging};
  st_deliverer deliver = deliverer_of(plan, patch);
  if (deliver)
    delivery.from = st_patch_grid(source, patch);
  else
    st_gather(plan->moves, staging, source, patch);
  (deliver ? deliver : plan->streams->staged)(&delivery);
}

static void move_tile(const copy_plan *plan, const st_tile *tile, st_grid to) {
  const st_stream *source = &plan->tiling.loop->streams[1];
  st_gather(plan->moves, to, source, st_patch_of(&plan->tiling, tile, source));
}

static void stage_tile(const copy_plan *plan, const st_tile *tile, const st_tile *next,
                       st_grid staging) {
  st_grid to = target_grid(plan, tile);
  st_ahead ahead = ahead_of(plan, next);
  int64_t bytes = tile->columns * to.column_step;
  move_tile(plan, tile, staging);
  for (int64_t row = 0; row < tile->rows; row++) {
    for (int64_t due = 0; due < bytes; due += ST_BURST_BYTES) st_fetch_burst(&ahead);
    memcpy(to.data + row * to.row_step, staging.data + row * staging.row_step, (size_t)bytes);
  }
}

static void copy_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const copy_plan *plan = context;
  st_grid staging = {worker->scratch, plan->staging_pitch, plan->tiling.loop->streams[0].itemsize};
  st_tile next;
  st_tile_seek(&plan->tiling, first, &next);
  for (int64_t number = first; number < end; number++) {
    st_tile tile = next;
    st_tile_next(&plan->tiling, &next);
    if (plan->streams)
      stream_tile(plan, &tile, number + 1 < plan->tiling.count ? &next : NULL, staging);
    else if (plan->staging_pitch)
      stage_tile(plan, &tile, number + 1 < plan->tiling.count ? &next : NULL, staging);
    else
      move_tile(plan, &tile, target_grid(plan, &tile));
  }
  if (plan->streams) plan->moves->fence();
}

typedef struct {
  st_engine *engine;
  st_loop *loop;
} request;

static st_status copy_region(void *context) {
  st_engine *engine = ((request *)context)->engine;
  st_loop *loop = ((request *)context)->loop;
  copy_plan plan;
  plan_copy(&plan, loop, engine->arch);
  plan_rows(&plan, engine->arch);
  int64_t elements = plan.tiling.rows * plan.tiling.columns;
  st_work work = {
      .task = copy_tiles,
      .context = &plan,
      .items = plan.tiling.count,
      .item_cost = loop->streams[1].chain ? 4 * elements * loop->streams[1].chain->depth
                                          : elements * loop->streams[0].itemsize / 4 + 1,
      .scratch_bytes = (plan.shuffler ? ST_MOST_CHANNELS : plan.tiling.rows) * plan.staging_pitch};
  return st_parallel(engine, &work);
}

st_status st_cpu_copy(st_engine *engine, st_loop *loop) {
  return st_each_region(loop, copy_region, &(request){engine, loop});
}

void st_cpu_copy_alone(st_loop *loop) {
  copy_plan plan;
  plan_copy(&plan, loop, st_arch_best());
  st_tile tile;
  st_tile_seek(&plan.tiling, 0, &tile);
  for (int64_t left = plan.tiling.count; left > 0; left--, st_tile_next(&plan.tiling, &tile))
    move_tile(&plan, &tile, target_grid(&plan, &tile));
}
