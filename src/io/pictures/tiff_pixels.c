#include "io/pictures/tiff_pixels.h"

#include "core/parallel.h"

static const struct {
  const char *name;
  int channels;
} colour_models[] = {[ST_TIFF_GREY] = {"grey", 1},
                     [ST_TIFF_NEGATIVE] = {"min-is-white grey", 1},
                     [ST_TIFF_PALETTE] = {"a palette", 1},
                     [ST_TIFF_RGB] = {"RGB", 3},
                     [ST_TIFF_CMYK] = {"CMYK", 4}};

static bool needs_conversion(st_tiff_colours colours) {
  return colours != ST_TIFF_GREY && colours != ST_TIFF_RGB;
}

st_status st_tiff_check_pixels(st_engine *engine, const st_tiff_pixels *pixels) {
  const char *name = colour_models[pixels->colours].name;
  int64_t extras = pixels->stored.channels - colour_models[pixels->colours].channels;
  st_dtype dtype = pixels->stored.dtype;
  bool has_levels = dtype == ST_UINT8 || dtype == ST_UINT16;
  if (extras < pixels->is_premultiplied)
    return st_reject(engine, "the TIFF is damaged: its pixels have too few samples for %s", name);
  if (needs_conversion(pixels->colours) && !has_levels)
    return st_reject(engine, "%s with %s samples is not supported", name, st_dtype_name(dtype));
  if (pixels->is_premultiplied && !has_levels && dtype != ST_FLOAT32)
    return st_reject(engine, "premultiplied alpha with %s samples is not supported",
                     st_dtype_name(dtype));
  if (pixels->colours == ST_TIFF_PALETTE && extras > 0 && pixels->bits != 8)
    return st_reject(engine, "a palette with alpha of %d bits is not supported", pixels->bits);
  return ST_OK;
}

ST_INLINE uint32_t load_level(const void *levels, bool is_wide, int64_t i) {
  return is_wide ? ((const uint16_t *)levels)[i] : ((const uint8_t *)levels)[i];
}

ST_INLINE void store_level(void *levels, bool is_wide, int64_t i, uint32_t level) {
  if (is_wide)
    ((uint16_t *)levels)[i] = (uint16_t)level;
  else
    ((uint8_t *)levels)[i] = (uint8_t)level;
}

/* Samples are packed from the highest bit of each byte on. */
static void unpack_row(const st_tiff_pixels *pixels, const uint8_t *from, int64_t count, char *to,
                       int64_t step) {
  const int bits = pixels->bits;
  const uint64_t most = (1U << bits) - 1, white = bits > 8 ? UINT16_MAX : UINT8_MAX;
  const uint64_t top = pixels->colours == ST_TIFF_PALETTE ? most : white,
                 scale = (top << 32) / most;
  int64_t i = 0;
  /* Scanned pages are large. One product puts each bit of a byte into a byte of its own. */
  for (; bits == 1 && step == 1 && i + 8 <= count; i += 8) {
    uint64_t levels = (*from++ * UINT64_C(0x8040201008040201) >> 7 & 0x0101010101010101) * top;
    memcpy(to + i, &levels, sizeof levels);
  }
  uint32_t window = 0;
  for (int held = 0; i < count; i++) {
    for (; held < bits; held += 8) window = window << 8 | *from++;
    held -= bits;
    uint64_t sample = window >> held & most;
    store_level(to, bits > 8, i * step, (uint32_t)((sample * scale + (1U << 31)) >> 32));
  }
}

ST_INLINE void spread(const char *from, size_t itemsize, int64_t count, char *to, int64_t step) {
  for (size_t i = 0; i < (size_t)count; i++)
    memcpy(to + i * (size_t)step * itemsize, from + i * itemsize, itemsize);
}

static void copy_row(const char *from, int64_t itemsize, int64_t count, char *to, int64_t step) {
  switch (step == 1 ? 0 : itemsize) {
  case 0: memcpy(to, from, (size_t)(count * itemsize)); break;
  case 1: spread(from, 1, count, to, step); break;
  case 2: spread(from, 2, count, to, step); break;
  case 4: spread(from, 4, count, to, step); break;
  default: spread(from, 8, count, to, step);
  }
}

void st_tiff_place(const st_tiff_pixels *pixels, const st_tiff_block *block, const char *decoded,
                   char *picture) {
  const st_picture *stored = &pixels->stored;
  int64_t itemsize = st_itemsize(stored->dtype), step = stored->channels / block->channels;
  int64_t count = st_min(block->columns, stored->width - block->left) * block->channels;
  int64_t end = st_min(block->top + block->rows, stored->height);
  for (int64_t row = block->top; row < end; row++, decoded += block->row_bytes) {
    int64_t pixel = row * stored->width + block->left;
    char *to = picture + (pixel * stored->channels + block->first_channel) * itemsize;
    if (pixels->bits == 8 * itemsize)
      copy_row(decoded, itemsize, count, to, step);
    else
      unpack_row(pixels, (const uint8_t *)decoded, count, to, step);
  }
}

typedef struct {
  const st_tiff_pixels *pixels;
  void *stored, *result;
  int64_t channels; /* These are the result's. */
  int palette_shift;
} conversion;

static void divide_by_alpha(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const conversion job = *(conversion *)context;
  const st_picture stored = job.pixels->stored;
  const int64_t colours = colour_models[job.pixels->colours].channels;
  const bool is_wide = stored.dtype == ST_UINT16;
  const uint32_t white = is_wide ? UINT16_MAX : UINT8_MAX;
  for (int64_t at = first * stored.channels; at < end * stored.channels; at += stored.channels) {
    if (stored.dtype == ST_FLOAT32) {
      float *pixel = (float *)job.stored + at;
      for (int64_t c = 0; c < colours && pixel[colours] != 0; c++) pixel[c] /= pixel[colours];
      continue;
    }
    uint32_t alpha = load_level(job.stored, is_wide, at + colours);
    for (int64_t c = 0; c < colours && alpha != 0 && alpha != white; c++) {
      uint32_t level = (load_level(job.stored, is_wide, at + c) * white + alpha / 2) / alpha;
      store_level(job.stored, is_wide, at + c, level < white ? level : white);
    }
  }
}

static void invert(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const conversion job = *(conversion *)context;
  const bool is_wide = job.pixels->stored.dtype == ST_UINT16;
  int64_t at = first * job.channels;
  for (uint64_t eight; !is_wide && job.channels == 1 && at + 8 <= end; at += 8) {
    memcpy(&eight, (char *)job.stored + at, sizeof eight);
    memcpy((char *)job.stored + at, &(uint64_t){~eight}, sizeof eight);
  }
  for (; at < end * job.channels; at += job.channels)
    store_level(job.stored, is_wide, at, ~load_level(job.stored, is_wide, at));
}

static void look_up(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const conversion job = *(conversion *)context;
  const st_tiff_pixels pixels = *job.pixels;
  uint8_t *to = (uint8_t *)job.result + first * job.channels;
  for (int64_t i = first; i < end; i++) {
    int64_t at = i * pixels.stored.channels;
    uint32_t index = load_level(job.stored, pixels.bits > 8, at);
    for (int c = 0; c < 3; c++) *to++ = (uint8_t)(pixels.palette[c][index] >> job.palette_shift);
    for (int64_t c = 1; c < pixels.stored.channels; c++) *to++ = ((uint8_t *)job.stored)[at + c];
  }
}

/* This is Pillow's conversion, which uses no colour profile. */
static void mix_inks(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const conversion job = *(conversion *)context;
  const bool is_wide = job.pixels->stored.dtype == ST_UINT16;
  const uint32_t white = is_wide ? UINT16_MAX : UINT8_MAX;
  for (int64_t i = first; i < end; i++) {
    int64_t from = i * (job.channels + 1), to = i * job.channels;
    uint32_t light = white - load_level(job.stored, is_wide, from + 3);
    for (int c = 0; c < 3; c++) {
      uint32_t product = (white - load_level(job.stored, is_wide, from + c)) * light + white / 2;
      store_level(job.result, is_wide, to + c, product / white);
    }
    for (int64_t c = 3; c < job.channels; c++)
      store_level(job.result, is_wide, to + c, load_level(job.stored, is_wide, from + c + 1));
  }
}

/* A palette has entries of 16 bits, but some writers give it entries of 8. */
static int palette_shift(const st_tiff_pixels *pixels) {
  for (int c = 0; c < 3; c++)
    for (int i = 0; i < 1 << pixels->bits; i++)
      if (pixels->palette[c][i] > UINT8_MAX) return 8;
  return 0;
}

st_status st_tiff_convert(st_engine *engine, const st_tiff_pixels *pixels, st_tensor *picture) {
  st_picture result = pixels->stored;
  conversion job = {pixels, st_tensor_data(picture), NULL, result.channels, 0};
  st_work work = {.task = divide_by_alpha,
                  .context = &job,
                  .items = result.height * result.width,
                  .item_cost = 4 * result.channels};
  if (pixels->is_premultiplied) ST_TRY(st_parallel(engine, &work));
  if (!needs_conversion(pixels->colours)) return ST_OK;
  work.task = invert;
  if (pixels->colours == ST_TIFF_NEGATIVE) return st_parallel(engine, &work);

  work.task = mix_inks;
  if (pixels->colours == ST_TIFF_PALETTE) {
    work.task = look_up;
    job.palette_shift = palette_shift(pixels);
    result.dtype = ST_UINT8;
  }
  job.channels = result.channels += 3 - colour_models[pixels->colours].channels;
  st_shape shape = st_picture_shape(&result);
  st_tensor converted;
  ST_TRY(st_tensor_allocate(engine, result.dtype, &shape, &converted));
  job.result = st_tensor_data(&converted);
  st_status status = st_parallel(engine, &work);
  st_tensor_release(picture);
  *picture = converted;
  return status;
}
