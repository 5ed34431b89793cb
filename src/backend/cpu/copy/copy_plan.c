#include "backend/cpu/copy/copy_plan.h"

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

/* A short run that is dense on both sides, such as a pixel, moves as one element. */
static void absorb_dense_run(st_loop *loop) {
  st_loop_operand *target = &loop->operands[0], *source = &loop->operands[1];
  int last = loop->shape.ndim - 1;
  int64_t size = target->itemsize, bytes = loop->shape.lengths[last] * size;
  if (last == 0 || source->chain || bytes > LONGEST_ELEMENT) return;
  if (target->strides[last] != size || source->strides[last] != size) return;
  target->itemsize = source->itemsize = bytes;
  loop->shape.ndim--;
}

static bool is_large(const st_loop *loop) {
  return st_shape_size(&loop->shape) >= STREAMED_FROM_BYTES / loop->operands[0].itemsize;
}

void st_group_chained_runs(st_loop *loop, st_chain *grouped) {
  st_loop_operand *target = &loop->operands[0], *source = &loop->operands[1];
  const int last = loop->shape.ndim - 1;
  const int64_t size = target->itemsize, count = loop->shape.lengths[last], bytes = count * size;
  if (last == 0 || !source->chain || bytes > LONGEST_ELEMENT) return;
  if (target->strides[last] != size || source->strides[last] != size || source->offset % bytes != 0)
    return;
  for (int axis = 0; axis < last; axis++)
    if (source->strides[axis] % bytes != 0) return;
  if (!st_chain_group(source->chain, count, grouped)) return;
  source->chain = grouped;
  target->itemsize = source->itemsize = bytes;
  loop->shape.ndim--;
}

static bool has_long_runs(const st_loop *loop) {
  const st_loop_operand *source = &loop->operands[1];
  const st_chain *link = source->chain;
  const int last = loop->shape.ndim - 1;
  if (!link || link->below || source->strides[last] != source->itemsize) return false;
  const st_link_axis *run = &link->axes[link->ndim - 1];
  int64_t length = st_min(run->source_length, loop->shape.lengths[last]);
  /* The runs must be the rows of a plane, so that one block has many of them. */
  return run->stride == 1 && length >= ST_SHORT_ROW && last > 0 &&
         source->strides[last - 1] == run->length * source->itemsize &&
         loop->shape.lengths[last - 1] >= ST_SHORT_ROW;
}

bool st_copy_needs_regions(const st_loop *loop) {
  return is_large(loop) || !has_long_runs(loop);
}

/* Whether one operand has a few channels side by side, and the other has them as dense planes. */
static bool has_pixels(const st_loop *loop, int interleaved, int channel_axis, int pixel_axis) {
  const st_loop_operand *pixels = &loop->operands[interleaved],
                        *planes = &loop->operands[!interleaved];
  int64_t size = pixels->itemsize, channels = loop->shape.lengths[channel_axis];
  return !loop->operands[1].chain && size <= ST_MAX_WORD_SIZE && (size & (size - 1)) == 0 &&
         channels <= ST_MOST_CHANNELS && pixels->strides[channel_axis] == size &&
         pixels->strides[pixel_axis] == channels * size && planes->strides[pixel_axis] == size;
}

static st_shuffle shuffle_of(const st_tiling *tiling) {
  if (!tiling->is_transposed || tiling->row_axis < 0) return ST_NO_SHUFFLE;
  if (has_pixels(tiling->loop, 0, tiling->column_axis, tiling->row_axis)) return ST_JOINS;
  return has_pixels(tiling->loop, 1, tiling->row_axis, tiling->column_axis) ? ST_SPLITS
                                                                            : ST_NO_SHUFFLE;
}

/* Streamed rows want to be long. Short of that, a tile had better fit the first-level cache, of
   which a crowded target can use little. */
static int64_t transposed_side(const st_tiling *tiling) {
  const st_loop_operand *target = &tiling->loop->operands[0];
  int64_t size = target->itemsize;
  if (size > ST_MAX_WORD_SIZE) return size <= 16 ? 64 : 32;
  if (is_large(tiling->loop)) return size <= 2 ? 256 : 128;
  bool crowds_alone = st_crowds_cache(st_row_stride(tiling, target)) &&
                      !st_crowds_cache(st_column_stride(tiling, target + 1));
  return size > 2 && crowds_alone ? 64 : 128;
}

static void cut_tiles(st_tiling *tiling, bool shuffles) {
  const st_loop *loop = tiling->loop;
  int64_t size = loop->operands[0].itemsize, width = st_tiling_row_length(tiling);
  bool is_narrow = width < ST_SHORT_ROW ||
                   (tiling->is_transposed && loop->shape.lengths[tiling->row_axis] < ST_SHORT_ROW);
  int64_t side = is_narrow ? STREAMED_ROW_BYTES / size : transposed_side(tiling);
  bool is_one_pass = shuffles || (!tiling->is_transposed && width <= ST_MOST_CHANNELS &&
                                  st_column_stride(tiling, &loop->operands[0]) == size &&
                                  !loop->operands[1].chain);
  int64_t elements = (is_narrow && !is_one_pass ? NARROW_TILE_BYTES : TILE_BYTES) / size;
  if (tiling->is_transposed && !is_narrow)
    elements = st_min(width, side) * st_max(SOURCE_RUN_BYTES / size, LEAST_RUN);
  st_tiling_cut(tiling, elements, tiling->is_transposed ? st_max(side, ST_SHORT_ROW) : elements);
}

void st_plan_copy(st_copy_plan *plan, st_loop *loop, st_arch arch) {
  absorb_dense_run(loop);
  *plan = (st_copy_plan){.moves = st_moves_for(arch), .has_long_runs = has_long_runs(loop)};
  st_tiling_begin(&plan->tiling, loop, false);
  /* Within the caches, the order of the rows matters less than the cost of starting a tile. */
  if (!plan->tiling.is_transposed && !is_large(loop)) st_tiling_use_many_rows(&plan->tiling);
  plan->shuffle = shuffle_of(&plan->tiling);
  cut_tiles(&plan->tiling, plan->shuffle != ST_NO_SHUFFLE);
}

/* None if the target's rows start on lines. */
static int64_t overhang_of(const st_tiling *tiling) {
  const st_loop_operand *operand = &tiling->loop->operands[0];
  uint64_t bits = (uintptr_t)operand->storage->data + (uint64_t)operand->offset;
  for (int axis = 0; axis < tiling->loop->shape.ndim; axis++)
    if (axis != tiling->column_axis) bits |= (uint64_t)operand->strides[axis];
  bool is_needed = bits % ST_CACHE_LINE != 0 && ST_CACHE_LINE % operand->itemsize == 0;
  return is_needed ? ST_CACHE_LINE / operand->itemsize : 0;
}

static bool plan_streamed_shuffle(st_copy_plan *plan, const st_streaming_kernels *kernels) {
  const st_tiling *tiling = &plan->tiling;
  int64_t size = tiling->loop->operands[0].itemsize;
  if (!plan->shuffle || st_max(tiling->rows, tiling->columns) * size < ST_PLANE_PIECE_BYTES)
    return false;
  plan->shuffler = plan->shuffle == ST_JOINS ? kernels->joined[size] : kernels->split[size];
  if (!plan->shuffler) return false;
  plan->streaming = kernels;
  plan->overhang = plan->shuffle == ST_SPLITS ? overhang_of(tiling) : 0;
  plan->staging_pitch = st_padded_pitch(ST_PLANE_PIECE_BYTES + plan->overhang * size);
  return true;
}

/* In a strip, rows of the source that crowd the cache and straddle lines would evict each other
   before both lines are read. Narrower elements are copied first, and escape that. */
static st_deliverer strip_kernel(const st_tiling *tiling, const st_streaming_kernels *kernels) {
  const st_loop_operand *source = &tiling->loop->operands[1];
  int64_t size = source->itemsize, pitch = st_column_stride(tiling, source);
  if (source->chain || size > ST_MAX_WORD_SIZE || st_row_stride(tiling, source) != size)
    return NULL;
  bool thrashes = size >= 4 && st_crowds_cache(pitch) && pitch % ST_CACHE_LINE != 0;
  return thrashes ? NULL : kernels->transposed[size];
}

static void plan_streamed_transposition(st_copy_plan *plan) {
  st_tiling *tiling = &plan->tiling;
  int64_t size = tiling->loop->operands[0].itemsize;
  plan->overhang = overhang_of(tiling);
  if (plan->overhang && tiling->columns < st_tiling_row_length(tiling)) {
    /* Longer rows make up for the overhang, which is read twice. Only for 4 bytes do they still
       leave a strip small enough. */
    int64_t columns = plan->transposer && size == 4 && tiling->rows >= ST_SHORT_ROW
                          ? tiling->columns * 3 / 2
                          : tiling->columns;
    st_tiling_resize(tiling, tiling->rows, columns - columns % plan->overhang);
  }
  plan->staging_pitch = st_padded_pitch((tiling->columns + plan->overhang) * size);
  /* Memory gives short runs faster than it takes them, if they continue the ones before. */
  st_tiling_go_down_first(tiling);
}

static void plan_streaming(st_copy_plan *plan, const st_streaming_kernels *kernels) {
  if (plan_streamed_shuffle(plan, kernels)) return;
  const st_tiling *tiling = &plan->tiling;
  const st_loop_operand *target = &tiling->loop->operands[0], *source = target + 1;
  int64_t row_bytes = tiling->columns * target->itemsize;
  plan->joins_rows = tiling->is_transposed && row_bytes >= LEAST_JOINED_ROW_BYTES &&
                     st_row_stride(tiling, target) == row_bytes;
  if (row_bytes < STREAMED_ROW_BYTES && !plan->joins_rows) return;
  plan->streaming = kernels;
  plan->transposer = strip_kernel(tiling, kernels);
  if (plan->joins_rows)
    plan->staging_pitch = row_bytes;
  else if (tiling->is_transposed)
    plan_streamed_transposition(plan);
  else if (source->chain || st_column_stride(tiling, source) != source->itemsize)
    plan->staging_pitch = st_padded_pitch(row_bytes);
}

static bool is_crowded(const st_tiling *tiling) {
  const st_loop *loop = tiling->loop;
  const st_loop_operand *target = &loop->operands[0], *source = target + 1;
  return tiling->is_transposed && tiling->rows >= ST_SHORT_ROW &&
         tiling->columns * target->itemsize >= STREAMED_ROW_BYTES &&
         st_shape_size(&loop->shape) * target->itemsize >= STAGED_FROM_BYTES &&
         st_crowds_cache(st_column_stride(tiling, source)) &&
         st_crowds_cache(st_row_stride(tiling, target));
}

void st_plan_staging(st_copy_plan *plan, st_arch arch) {
  const st_tiling *tiling = &plan->tiling;
  const st_loop_operand *target = &tiling->loop->operands[0];
  if (st_column_stride(tiling, target) != target->itemsize) return;
  if (is_large(tiling->loop))
    plan_streaming(plan, ST_FOR_ARCH(arch, st_streaming));
  else if (is_crowded(tiling))
    plan->staging_pitch = st_padded_pitch(tiling->columns * target->itemsize);
}
