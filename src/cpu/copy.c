/* The strided copy. */
#include <string.h>

#include "core/parallel.h"
#include "core/regions.h"
#include "cpu/cpu.h"
#include "cpu/gather.h"

enum {
  TILE_BYTES = 64 << 10,
  NARROW_TILE_BYTES = 8 << 10, /* for tiles that are visited once per column, or per channel */
  SOURCE_RUN_BYTES = 256,      /* what a transposed tile reads from one place */
  LEAST_RUN = 16,              /* the same in elements, for wide ones */
  STAGED_FROM_BYTES = 1 << 20, /* from here on, crowded rows cost more than a second copy */
  LONGEST_ELEMENT = 64,
  STREAMED_FROM_BYTES = ST_CACHE_BYTES / 2,
  PIECE_BYTES = 16 * ST_CACHE_LINE,
  LEAST_JOINED_ROW_BYTES = 32,
  STREAMED_ROW_BYTES = 4 * ST_CACHE_LINE,
};

typedef struct {
  st_tiling tiling;
  const st_move_kernels *moves;
  bool streams;          /* whether the target bypasses the caches */
  bool joins_rows;       /* whether a staged tile is one run of the target */
  int64_t overhang;      /* columns past its own that a tile may need, to end its rows on a line */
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

/* Streamed rows want to be long. Short of that, a tile had better fit the first-level cache. */
static int64_t transposed_side(int64_t size, bool is_large) {
  if (size <= 2) return size == 1 && is_large ? 256 : 128;
  return size <= 4 && is_large ? 128 : size <= 16 ? 64 : 32;
}

static void plan_copy(copy_plan *plan, st_loop *loop, st_arch arch) {
  absorb_dense_run(loop);
  st_tiling *tiling = &plan->tiling;
  st_tiling_begin(tiling, loop, false);
  int64_t size = loop->streams[0].itemsize, width = st_tiling_row_length(tiling);
  bool is_narrow = width < ST_SHORT_ROW ||
                   (tiling->is_transposed && loop->shape.lengths[tiling->row_axis] < ST_SHORT_ROW);
  int64_t side = transposed_side(size, st_shape_size(&loop->shape) >= STREAMED_FROM_BYTES / size);
  int64_t elements = (is_narrow ? NARROW_TILE_BYTES : TILE_BYTES) / size;
  if (tiling->is_transposed && !is_narrow)
    elements = st_min(width, side) * st_max(SOURCE_RUN_BYTES / size, LEAST_RUN);
  st_tiling_cut(tiling, elements, tiling->is_transposed ? side : elements);
  plan->moves = st_moves_for(arch);
  plan->streams = plan->joins_rows = false;
  plan->overhang = plan->staging_pitch = 0;
}

static bool starts_rows_on_lines(const st_tiling *tiling, const st_stream *stream) {
  uint64_t bits = (uintptr_t)stream->storage->data + (uint64_t)stream->offset;
  for (int axis = 0; axis < tiling->loop->shape.ndim; axis++)
    if (axis != tiling->column_axis) bits |= (uint64_t)stream->strides[axis];
  return bits % ST_CACHE_LINE == 0;
}

/* Rows too short to stream by themselves may follow each other in the target. */
static void plan_short_rows(copy_plan *plan, int64_t row_bytes) {
  const st_tiling *tiling = &plan->tiling;
  plan->streams &= tiling->is_transposed && row_bytes >= LEAST_JOINED_ROW_BYTES &&
                   st_row_stride(tiling, &tiling->loop->streams[0]) == row_bytes;
  plan->joins_rows = plan->streams;
  if (plan->streams) plan->staging_pitch = row_bytes;
}

static void plan_rows(copy_plan *plan) {
  const st_tiling *tiling = &plan->tiling;
  const st_loop *loop = tiling->loop;
  const st_stream *target = &loop->streams[0], *source = &loop->streams[1];
  int64_t size = target->itemsize, row_bytes = tiling->columns * size;
  if (st_column_stride(tiling, target) != size) return;
  int64_t bytes = st_shape_size(&loop->shape) * size;
  plan->streams = bytes >= STREAMED_FROM_BYTES;
  if (row_bytes < STREAMED_ROW_BYTES) {
    plan_short_rows(plan, row_bytes);
    return;
  }
  bool is_crowded = tiling->is_transposed && tiling->rows >= ST_SHORT_ROW &&
                    st_crowds_cache(st_column_stride(tiling, source)) &&
                    st_crowds_cache(st_row_stride(tiling, target));
  if (!plan->streams && !(is_crowded && bytes >= STAGED_FROM_BYTES)) return;
  if (!source->chain && st_column_stride(tiling, source) == size) return;
  if (plan->streams && tiling->is_transposed && ST_CACHE_LINE % size == 0 &&
      !starts_rows_on_lines(tiling, target))
    plan->overhang = ST_CACHE_LINE / size;
  plan->staging_pitch = st_padded_pitch(row_bytes + plan->overhang * size);
}

/* The part of the source that a tile reads. */
static st_patch source_patch(const copy_plan *plan, const st_tile *tile) {
  const st_tiling *tiling = &plan->tiling;
  st_patch patch = st_patch_of(tiling, tile, &tiling->loop->streams[1]);
  patch.columns = st_min(patch.columns + plan->overhang,
                         st_tiling_row_length(tiling) - tile->index[tiling->column_axis]);
  return patch;
}

/* The source of the next tile, as runs of bytes, to be fetched while this one is written. No
   processor foresees short runs by itself, and none reads on while a staged tile goes out. */
typedef struct {
  const char *data;
  int64_t count, step, bytes;
  int64_t fetched; /* of the first run */
} upcoming;

static upcoming upcoming_of(const copy_plan *plan, const st_tile *next) {
  const st_stream *source = &plan->tiling.loop->streams[1];
  if (!next || source->chain || !plan->tiling.is_transposed) return (upcoming){0};
  st_patch patch = source_patch(plan, next);
  if (patch.row_step != source->itemsize) return (upcoming){0};
  const char *data = st_patch_grid(source, patch).data;
  int64_t bytes = patch.rows * source->itemsize;
  if (patch.column_step == bytes) return (upcoming){data, 1, 0, patch.columns * bytes, 0};
  return (upcoming){data, patch.columns, patch.column_step, bytes, 0};
}

static void fetch(upcoming *runs, int64_t bytes) {
  while (bytes > 0 && runs->count > 0) {
    int64_t end = st_min(runs->fetched + bytes, runs->bytes);
    bytes -= end - runs->fetched;
    for (; runs->fetched < end; runs->fetched += ST_CACHE_LINE)
      st_prefetch(runs->data, runs->fetched);
    if (runs->fetched < runs->bytes) return;
    st_prefetch(runs->data, runs->bytes - 1);
    runs->fetched = 0;
    if (--runs->count > 0) runs->data += runs->step;
  }
}

/* In pieces that end on lines, with as much fetched before each, or more for an overhang. */
static void write_run(const copy_plan *plan, char *to, const char *from, int64_t bytes,
                      upcoming *runs) {
  for (int64_t done = 0, piece; done < bytes; done += piece) {
    piece = bytes - done;
    if (runs->count > 0 && piece >= 2 * PIECE_BYTES)
      piece = PIECE_BYTES - (int64_t)((uintptr_t)(to + done) % ST_CACHE_LINE);
    fetch(runs, piece + (plan->overhang ? piece / 4 : 0));
    if (plan->streams)
      plan->moves->stream(to + done, from + done, piece);
    else
      memcpy(to + done, from + done, (size_t)piece);
  }
}

/* Part of a line cannot be streamed, so with an overhang each row is cut where its lines begin. */
static void write_by_rows(const copy_plan *plan, const st_tile *tile, const st_tile *next,
                          char *scratch) {
  const st_stream *target = &plan->tiling.loop->streams[0], *source = target + 1;
  st_grid to = st_patch_grid(target, st_patch_of(&plan->tiling, tile, target));
  st_patch patch = source_patch(plan, tile);
  st_grid from = {scratch, plan->staging_pitch, target->itemsize};
  if (plan->staging_pitch)
    st_gather(plan->moves, from, source, patch);
  else
    from = st_patch_grid(source, patch);
  upcoming runs = upcoming_of(plan, next);
  if (plan->joins_rows) {
    write_run(plan, to.data, from.data, tile->rows * to.row_step, &runs);
    return;
  }
  bool is_first = tile->index[plan->tiling.column_axis] == 0;
  for (int64_t row = 0; row < tile->rows; row++) {
    char *start = to.data + row * to.row_step;
    int64_t skew = plan->overhang ? (int64_t)(-(uintptr_t)start % ST_CACHE_LINE) : 0;
    int64_t begin = is_first ? 0 : skew;
    int64_t end = st_min(tile->columns * target->itemsize + skew, patch.columns * target->itemsize);
    write_run(plan, start + begin, from.data + row * from.row_step + begin, end - begin, &runs);
  }
}

static void move_tile(const copy_plan *plan, const st_tile *tile) {
  const st_stream *target = &plan->tiling.loop->streams[0], *source = target + 1;
  st_gather(plan->moves, st_patch_grid(target, st_patch_of(&plan->tiling, tile, target)), source,
            st_patch_of(&plan->tiling, tile, source));
}

static void copy_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const copy_plan *plan = context;
  st_tile next;
  st_tile_seek(&plan->tiling, first, &next);
  for (int64_t number = first; number < end; number++) {
    st_tile tile = next;
    st_tile_next(&plan->tiling, &next);
    if (plan->streams || plan->staging_pitch)
      write_by_rows(plan, &tile, number + 1 < plan->tiling.count ? &next : NULL, worker->scratch);
    else
      move_tile(plan, &tile);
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
  plan_rows(&plan);
  int64_t elements = plan.tiling.rows * plan.tiling.columns;
  st_work work = {.task = copy_tiles,
                  .context = &plan,
                  .items = plan.tiling.count,
                  .item_cost = loop->streams[1].chain
                                   ? 4 * elements * loop->streams[1].chain->depth
                                   : elements * loop->streams[0].itemsize / 4 + 1,
                  .scratch_bytes = plan.tiling.rows * plan.staging_pitch};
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
    move_tile(&plan, &tile);
}
