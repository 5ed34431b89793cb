/* Blends the windows of one ELEMENT type, with a pixel in each lane. */

typedef struct {
  REALS fraction;
  REALS before, next, last; /* the cubic weights, less that of the pixel which `fraction` is past */
} NAME(weights);

ST_INLINE NAME(weights) NAME(weights_at)(const char *fractions) {
  const REAL slope = ST_CUBIC_SLOPE;
  REALS past;
  memcpy(&past, fractions, sizeof past);
  const REALS rest = 1 - past, both = slope * past * rest;
  return (NAME(weights)){past, both * rest, ((slope + 2) * rest - (slope + 3)) * rest * rest + 1,
                         both * past};
}

/* Weighs differences, so that a constant stays exact. A float that is hit exactly, or is not
   finite, is the result, since its neighbours could only turn it into NaN. */
ST_INLINE REALS NAME(interpolate)(const REALS *values, NAME(weights) weights, int width) {
  const REALS base = values[width / 2 - 1];
  const REALS blend = base + (width == ST_SAMPLE_LINEAR ? (values[1] - base) * weights.fraction
                                                        : (values[0] - base) * weights.before +
                                                              (values[2] - base) * weights.next +
                                                              (values[3] - base) * weights.last);
  return IS_INTEGER ? blend : SELECT(weights.fraction + base * 0 > 0, blend, base);
}

ST_INLINE REALS NAME(element)(const char *plane, int shift) {
  WORDS words;
  memcpy(&words, plane, sizeof words);
  if (!IS_INTEGER) return (REALS)words;
  return __builtin_convertvector(words >> shift & (sizeof(ELEMENT) == 1 ? 0xFF : 0xFFFF), REALS);
}

ST_INLINE void NAME(blend)(st_sample_block *block, int64_t count, int64_t channels,
                           int64_t pixel_bytes, int width) {
  const int64_t size = sizeof(REAL);
  for (int64_t channel = 0; channel < channels; channel++) {
    int64_t words[ST_SAMPLE_CUBIC];
    int shifts[ST_SAMPLE_CUBIC];
    for (int column = 0; column < width; column++) {
      const int64_t byte = column * pixel_bytes + channel * (int64_t)sizeof(ELEMENT);
      words[column] = byte / size, shifts[column] = (int)(byte % size) * 8;
    }
    for (int64_t at = 0; at < count * size; at += sizeof(REALS)) {
      const NAME(weights) across = NAME(weights_at)(block->fractions[1] + at);
      REALS rows[ST_SAMPLE_CUBIC], values[ST_SAMPLE_CUBIC];
      for (int row = 0; row < width; row++) {
        for (int column = 0; column < width; column++)
          values[column] = NAME(element)(block->words[row][words[column]] + at, shifts[column]);
        rows[row] = NAME(interpolate)(values, across, width);
      }
      REALS blend = NAME(interpolate)(rows, NAME(weights_at)(block->fractions[0] + at), width);
      if (IS_INTEGER) blend += (REAL)0.5;
      memcpy(block->blends[channel] + at, &blend, sizeof blend);
    }
  }
}

static void NAME(linear)(st_sample_block *block, int64_t count, int64_t channels,
                         int64_t pixel_bytes) {
  NAME(blend)(block, count, channels, pixel_bytes, ST_SAMPLE_LINEAR);
}

static void NAME(cubic)(st_sample_block *block, int64_t count, int64_t channels,
                        int64_t pixel_bytes) {
  NAME(blend)(block, count, channels, pixel_bytes, ST_SAMPLE_CUBIC);
}
