#include "backend/cpu/histogram/bin_reader.h"

/* The rows of a tile are joined into one if they are shorter than this. */
enum { LONG_ROW = 128 };

static st_locator choose_locator(const st_count_kernels *kernels, const st_binning *binning) {
  if (!binning->thresholds) return kernels->by_ratio[binning->dtype];
  return (binning->is_even ? kernels->by_position : kernels->by_search)[binning->dtype];
}

/* A cast between integers of the same size changes no bit, so it is skipped. */
static bool needs_conversion(st_dtype from, st_dtype to) {
  if (st_is_integer(from) && st_is_integer(to)) return st_itemsize(from) != st_itemsize(to);
  return from != to;
}

void st_bin_reader_begin(st_bin_reader *reader, const st_histogram_job *job, st_arch arch) {
  const st_loop *loop = &job->loop;
  st_dtype dtype = job->binning->dtype;
  reader->job = job;
  reader->moves = st_moves_for(arch);
  reader->convert =
      needs_conversion(job->dtype, dtype) ? st_cast_for(arch, job->dtype, dtype) : NULL;
  reader->locate = choose_locator(ST_FOR_ARCH(arch, st_counts), job->binning);
  int64_t widest = st_max(loop->operands[0].itemsize, loop->operands[loop->count - 1].itemsize);
  int64_t elements = ST_BIN_READER_TILE_BYTES / widest;
  st_tiling_begin(&reader->tiling, loop, true);
  st_tiling_cut(&reader->tiling, elements, reader->tiling.is_transposed ? LONG_ROW : elements);
}

st_rows st_bin_reader_read(const st_bin_reader *reader, const st_tile *tile, int operand,
                           char *staging) {
  const st_loop_operand *source = &reader->job->loop.operands[operand];
  st_patch patch = st_patch_of(&reader->tiling, tile, source);
  int64_t size = source->itemsize, pitch = tile->columns * size;
  bool is_packed = tile->rows > 1 && tile->columns < LONG_ROW;
  if (!is_packed && !source->chain && patch.column_step == size)
    return (st_rows){st_patch_grid(source, patch).data, tile->rows, tile->columns, patch.row_step};
  st_gather(reader->moves, (st_grid){staging, pitch, size}, source, patch);
  if (is_packed) return (st_rows){staging, 1, tile->rows * tile->columns, 0};
  return (st_rows){staging, tile->rows, tile->columns, pitch};
}

void st_bin_reader_locate(const st_bin_reader *reader, const void *values, int64_t count,
                          uint32_t *slots) {
  _Alignas(ST_CACHE_LINE) char converted[ST_BIN_READER_BLOCK * ST_MAX_WORD_SIZE];
  if (reader->convert) reader->convert(count, converted, &values, 0);
  reader->locate(reader->job->binning, reader->convert ? converted : values, count, slots);
}
