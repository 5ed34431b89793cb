#include "backend/cpu/histogram/bin_reader.h"

/* Shorter rows are packed into one. */
enum { LONG_ROW = 128 };

static st_locator choose_locator(const st_count_kernels *kernels, const st_binning *binning) {
  if (!binning->thresholds) return kernels->by_ratio[binning->dtype];
  return (binning->is_even ? kernels->by_position : kernels->by_search)[binning->dtype];
}

/* Between integers of one size, a cast changes no bit. */
static bool needs_conversion(st_dtype from, st_dtype to) {
  if (st_is_integer(from) && st_is_integer(to)) return st_itemsize(from) != st_itemsize(to);
  return from != to;
}

void st_survey_begin(st_survey *survey, const st_census *census, st_arch arch) {
  const st_loop *loop = &census->loop;
  st_dtype dtype = census->binning->dtype;
  survey->census = census;
  survey->moves = st_moves_for(arch);
  survey->convert =
      needs_conversion(census->dtype, dtype) ? st_cast_for(arch, census->dtype, dtype) : NULL;
  survey->locate = choose_locator(ST_FOR_ARCH(arch, st_counts), census->binning);
  int64_t widest = st_max(loop->streams[0].itemsize, loop->streams[loop->count - 1].itemsize);
  int64_t elements = ST_SURVEY_TILE_BYTES / widest;
  st_tiling_begin(&survey->tiling, loop, true);
  st_tiling_cut(&survey->tiling, elements, survey->tiling.is_transposed ? LONG_ROW : elements);
}

st_rows st_survey_read(const st_survey *survey, const st_tile *tile, int stream, char *staging) {
  const st_stream *source = &survey->census->loop.streams[stream];
  st_patch patch = st_patch_of(&survey->tiling, tile, source);
  int64_t size = source->itemsize, pitch = tile->columns * size;
  bool is_packed = tile->rows > 1 && tile->columns < LONG_ROW;
  if (!is_packed && !source->chain && patch.column_step == size)
    return (st_rows){st_patch_grid(source, patch).data, tile->rows, tile->columns, patch.row_step};
  st_gather(survey->moves, (st_grid){staging, pitch, size}, source, patch);
  if (is_packed) return (st_rows){staging, 1, tile->rows * tile->columns, 0};
  return (st_rows){staging, tile->rows, tile->columns, pitch};
}

void st_survey_locate(const st_survey *survey, const void *values, int64_t count, uint32_t *slots) {
  _Alignas(ST_CACHE_LINE) char converted[ST_SURVEY_BLOCK * ST_MAX_ITEMSIZE];
  if (survey->convert) survey->convert(count, converted, &values, 0);
  survey->locate(survey->census->binning, survey->convert ? converted : values, count, slots);
}
