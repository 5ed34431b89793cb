/* Converts colours a block of pixels at a time: it is split into planes of floats, changed there by
   loops that the compiler turns into packets, and merged again. */
#include "backend/cpu/filter/kernels/blocks.h"
#include "backend/cpu/image/kernels/pixel_lanes.h"
#include "backend/cpu/image/vision.h"

enum { BLOCK = 64, AHEAD = 2048, LANES = ST_PACKET_BYTES ? ST_PACKET_BYTES / sizeof(float) : 1 };

typedef float reals __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t words __attribute__((vector_size(sizeof(reals))));
typedef union {
  float values[BLOCK];
  reals packets[BLOCK / LANES];
} plane;

#define EACH_PACKET(i) _Pragma("GCC unroll 8") for (int64_t(i) = 0; (i) < BLOCK / LANES; (i)++)

/* Adding this rounds a small float with ties to even, and leaves that integer in its low bits. */
#define ROUNDER 0x1.8p23F
enum { ROUNDER_BITS = 0x4B400000 };

ST_INLINE float greater(float a, float b) {
  return a > b ? a : b;
}

ST_INLINE float lesser(float a, float b) {
  return a < b ? a : b;
}

/* This keeps a NaN. */
ST_INLINE float clamped(float x, float most) {
  return lesser(most, greater(0, x));
}

/* This takes floats, or packets of them. */
#define LUMA(red, green, blue) ((red)*0.299F + (green)*0.587F + (blue)*0.114F)

ST_INLINE void to_hsv(float *red, float *green, float *blue, bool is_bytes) {
  const float r = *red, g = *green, b = *blue, white = is_bytes ? 255 : 1;
  const float sector = is_bytes ? 30 : 60, greatest = greater(greater(r, g), b);
  const float value = !is_bytes && (isunordered(r, g) | isnan(b)) ? NAN : greatest;
  const float chroma = value - lesser(lesser(r, g), b);
  const float turn = value == r ? g - b : value == g ? b - r + chroma * 2 : r - g + chroma * 4;
  float hue = turn * sector / (chroma == 0 ? 1 : chroma);
  if (is_bytes) hue = hue + ROUNDER - ROUNDER;
  *red = hue < 0 ? hue + 6 * sector : hue;
  *green = chroma * white / (value == 0 ? 1 : fabsf(value));
  *blue = value;
}

ST_INLINE void from_hsv(float *hue, float *saturation, float *value, bool is_bytes) {
  const float turns = *hue * (is_bytes ? 1.0F / 30 : 1.0F / 60), top = *value;
  const float sixths = turns - floorf(turns * (1.0F / 6)) * 6;
  const float chroma = top * *saturation * (is_bytes ? 1.0F / 255 : 1);
  *hue = top - chroma * clamped(2 - fabsf(sixths - 3), 1);
  *saturation = top - chroma * clamped(fabsf(sixths - 2) - 1, 1);
  *value = top - chroma * clamped(fabsf(sixths - 4) - 1, 1);
}

ST_INLINE void change(plane *planes, st_conversion conversion, bool is_bytes) {
  float *a = planes[0].values, *b = planes[1].values, *c = planes[2].values;
  const float neutral = is_bytes ? 128 : 0.5F;
  switch (conversion) {
  case ST_RGB_TO_GREY:
  case ST_GREY_TO_RGB: __builtin_unreachable();
  case ST_RGB_TO_YCBCR:
    for (int i = 0; i < BLOCK; i++) {
      const float y = LUMA(a[i], b[i], c[i]);
      b[i] = (c[i] - y) * 0.564F + neutral, c[i] = (a[i] - y) * 0.713F + neutral, a[i] = y;
    }
    break;
  case ST_YCBCR_TO_RGB:
    for (int i = 0; i < BLOCK; i++) {
      const float y = a[i], cb = b[i] - neutral, cr = c[i] - neutral;
      a[i] = y + cr * 1.403F, b[i] = y - cb * 0.344F - cr * 0.714F, c[i] = y + cb * 1.773F;
    }
    break;
  case ST_RGB_TO_HSV:
    for (int i = 0; i < BLOCK; i++) to_hsv(a + i, b + i, c + i, is_bytes);
    break;
  case ST_HSV_TO_RGB:
    for (int i = 0; i < BLOCK; i++) from_hsv(a + i, b + i, c + i, is_bytes);
    break;
  }
}

/* ---- Splitting may read a word past the block, and merging may write one. */

ST_INLINE void split_bytes(plane *planes, const char *from, int64_t channels) {
#if ST_HAS_BYTE_PICKS
  /* A place with its top bit set gives a zero. */
  words places = {0};
  for (int lane = 0; lane < LANES; lane++) places[lane] = lane % 4 * (int)channels - 0x100;
  EACH_PACKET(i) {
    const st_raw pixels = st_load_halves(from + i * LANES * channels, 4 * channels);
    for (int k = 0; k < 3; k++)
      planes[k].packets[i] =
          __builtin_convertvector((words)st_pick_bytes(pixels, (st_raw)(places + k)), reals);
  }
#else
  for (int i = 0; i < BLOCK / LANES; i++, from += LANES * channels) {
    words pixels = {0};
    for (int lane = 0, word; lane < LANES; lane++)
      memcpy(&word, from + lane * channels, sizeof word), pixels[lane] = word;
    for (int k = 0; k < 3; k++)
      planes[k].packets[i] = __builtin_convertvector(pixels >> 8 * k & 0xFF, reals);
  }
#endif
}

#if defined(ST_TARGET_avx2)
/* In three packets of dense pixels, a channel is never in the same lane twice. This takes lanes 0,
   3 and 6 of the first packet, 1, 4 and 7 of the second, and the others of the third. */
ST_INLINE reals by_turns(reals first, reals second, reals third) {
  return _mm256_blend_ps(_mm256_blend_ps(first, second, 0x92), third, 0x24);
}

ST_INLINE void split_dense_floats(plane *planes, const float *from) {
  const words places = {0, 3, 6, 1, 4, 7, 2, 5};
  EACH_PACKET(i) {
    reals runs[3];
    for (int k = 0; k < 3; k++) runs[k] = _mm256_loadu_ps(from + (3 * i + k) * LANES);
    for (int k = 0; k < 3; k++)
      planes[k].packets[i] = _mm256_permutevar8x32_ps(
          by_turns(runs[(3 - k) % 3], runs[(4 - k) % 3], runs[(5 - k) % 3]), (st_raw)(places + k));
  }
}

ST_INLINE void merge_dense_floats(float *to, const plane *planes) {
  const words places = {0, 3, 6, 1, 4, 7, 2, 5};
  EACH_PACKET(i) {
    reals placed[3];
    for (int k = 0; k < 3; k++)
      placed[k] = _mm256_permutevar8x32_ps(planes[k].packets[i], (st_raw)(places + 5 * k));
    for (int k = 0; k < 3; k++)
      _mm256_storeu_ps(
          to + (3 * i + k) * LANES,
          by_turns(placed[2 * k % 3], placed[(2 * k + 1) % 3], placed[(2 * k + 2) % 3]));
  }
}
#endif

ST_INLINE void split_floats(plane *planes, const char *from, int64_t channels) {
#if defined(ST_TARGET_avx2)
  if (channels == 3) {
    split_dense_floats(planes, (const float *)from);
    return;
  }
#endif
  const int64_t step = channels * (int64_t)sizeof(float);
  for (int i = 0; i < BLOCK / LANES; i++, from += LANES * step) {
#if ST_PACKET_BYTES
    st_raw packets[4];
    for (int k = 0; k < 4; k++) packets[k] = st_load_halves(from + k * step, 4 * step);
    transpose_quads(packets);
    for (int k = 0; k < 3; k++) planes[k].packets[i] = (reals)packets[k];
#else
    for (int k = 0; k < 3; k++) planes[k].values[i] = ((const float *)from)[k];
#endif
  }
}

ST_INLINE uint32_t byte_of(float level) {
  const int32_t zero = ROUNDER_BITS;
  int32_t bits;
  memcpy(&bits, &(float){level + ROUNDER}, sizeof bits);
  bits = bits > zero ? bits : zero;
  return (uint32_t)(bits < zero + 255 ? bits : zero + 255) & 0xFF;
}

ST_INLINE void merge_bytes(char *to, const plane *planes) {
  uint32_t pixels[BLOCK];
  for (int i = 0; i < BLOCK; i++)
    pixels[i] = byte_of(planes[0].values[i]) | byte_of(planes[1].values[i]) << 8 |
                byte_of(planes[2].values[i]) << 16;
#if ST_HAS_BYTE_PICKS
  uint8_t __attribute__((vector_size(ST_PACKET_BYTES))) places = {0};
#pragma GCC unroll 32
  for (int i = 0; i < ST_PACKET_BYTES; i++) places[i] = (uint8_t)(i % QUAD * 4 / 3 % QUAD);
  for (int64_t i = 0; i < BLOCK; i += LANES) {
    st_raw packet;
    memcpy(&packet, pixels + i, sizeof packet);
    st_store_halves(to + 3 * i, 12, st_pick_bytes(packet, (st_raw)places));
  }
#else
  for (int64_t i = 0; i < BLOCK; i++) memcpy(to + 3 * i, pixels + i, sizeof *pixels);
#endif
}

ST_INLINE void merge_floats(char *to, const plane *planes) {
#if defined(ST_TARGET_avx2)
  merge_dense_floats((float *)to, planes);
#else
  const int64_t step = 3 * sizeof(float);
  for (int i = 0; i < BLOCK / LANES; i++, to += LANES * step) {
#if ST_PACKET_BYTES
    st_raw packets[4] = {0};
    for (int k = 0; k < 3; k++) packets[k] = (st_raw)planes[k].packets[i];
    transpose_quads(packets);
    for (int64_t lane = 0; lane < LANES; lane++)
      memcpy(to + lane * step, (const char *)&packets[lane % 4] + lane / 4 * QUAD, QUAD);
#else
    for (int k = 0; k < 3; k++) ((float *)to)[k] = planes[k].values[i];
#endif
  }
#endif
}

typedef void block_converter(char *to, const char *from, int64_t channels,
                             st_conversion conversion);

static void convert_bytes(char *to, const char *from, int64_t channels, st_conversion conversion) {
  plane planes[3];
  split_bytes(planes, from, channels);
  change(planes, conversion, true);
  merge_bytes(to, planes);
}

ST_INLINE void prefetch_floats(const char *pixels, int channels) {
  for (int line = 0; line < BLOCK * channels * (int)sizeof(float); line += ST_CACHE_LINE)
    st_prefetch(pixels, AHEAD + line);
}

static void convert_floats(char *to, const char *from, int64_t channels, st_conversion conversion) {
  plane planes[3];
  prefetch_floats(from, 3), prefetch_floats(to, 3);
  split_floats(planes, from, channels);
  change(planes, conversion, false);
  merge_floats(to, planes);
}

/* ---- A grey is so little work that its planes had better stay in registers. Its weights add up
   to 1 within a few roundings, so it never rounds past the white. */

ST_INLINE reals grey_at(const plane *planes, int64_t i) {
  return LUMA(planes[0].packets[i], planes[1].packets[i], planes[2].packets[i]);
}

static void grey_of_bytes(char *to, const char *from, int64_t channels, st_conversion conversion) {
  (void)conversion;
  plane planes[3];
  split_bytes(planes, from, channels);
  words levels[BLOCK / LANES];
  /* The levels are 128 less, as signed bytes. */
  EACH_PACKET(i) levels[i] = (words)(grey_at(planes, i) + (ROUNDER - 128)) - ROUNDER_BITS;
  for (int64_t i = 0; i < BLOCK / LANES; i += PACKETS_PER_BYTES)
    store_bytes(to + i * LANES, levels + i, 128);
}

ST_INLINE void store_greys(char *to, const char *from, int64_t channels) {
  plane planes[3];
  split_floats(planes, from, channels);
  EACH_PACKET(i) {
    const reals grey = grey_at(planes, i);
    memcpy(to + i * sizeof grey, &grey, sizeof grey);
  }
}

static void grey_of_floats(char *to, const char *from, int64_t channels, st_conversion conversion) {
  (void)conversion;
  prefetch_floats(from, 3);
  if (channels == 3)
    store_greys(to, from, 3);
  else
    store_greys(to, from, 4);
}

static void grey_of_pairs(char *to, const char *from, int64_t channels, st_conversion conversion) {
  float levels[BLOCK * 4 + 1], greys[BLOCK];
  for (int64_t i = 0; i < BLOCK * channels; i++) levels[i] = ((const uint16_t *)from)[i];
  levels[BLOCK * channels] = 0;
  grey_of_floats((char *)greys, (const char *)levels, channels, conversion);
  for (int i = 0; i < BLOCK; i++)
    ((uint16_t *)to)[i] = (uint16_t)(int32_t)(greys[i] + ROUNDER - ROUNDER);
}

static block_converter *converter_for(st_conversion conversion, int64_t size) {
  if (conversion != ST_RGB_TO_GREY) return size == 1 ? convert_bytes : convert_floats;
  return size == 1 ? grey_of_bytes : size == 2 ? grey_of_pairs : grey_of_floats;
}

static void convert(const st_colour_job *job, int64_t first, int64_t end) {
  const int64_t size = st_itemsize(job->picture->dtype), channels = st_channels_of(job->picture);
  const int64_t old_step = channels * size, step = st_channels_of(job->result) * size;
  const char *from = st_tensor_data(job->picture) + first * old_step;
  char *to = st_tensor_data(job->result) + first * step;
  block_converter *convert_block = converter_for(job->conversion, size);
  /* Two pixels always remain, to hold the word past a block. They go through copies. */
  for (; end - first >= BLOCK + 2; first += BLOCK, from += BLOCK * old_step, to += BLOCK * step)
    convert_block(to, from, channels, job->conversion);
  float old_pixels[2 * BLOCK * 4 + 1] = {0}, pixels[2 * BLOCK * 3 + 1];
  memcpy(old_pixels, from, (size_t)((end - first) * old_step));
  for (int64_t at = 0; at < end - first; at += BLOCK)
    convert_block((char *)pixels + at * step, (char *)old_pixels + at * old_step, channels,
                  job->conversion);
  memcpy(to, pixels, (size_t)((end - first) * step));
}

const st_colour_kernels ST_ARCH_NAME(st_colours) = {convert};
