/* Weighted sums of lines of one ELEMENT type. */

/* Loads a packet of elements, or one element into every lane. */
ST_INLINE REALS NAME(load)(const char *from, bool is_single) {
  REALS values = {0};
  if (is_single || LANES == 1) return (REAL) * (const ELEMENT *)from - values;
#if ST_PACKET_BYTES
  if (!IS_INTEGER) {
    memcpy(&values, from, sizeof values);
  } else if (sizeof(ELEMENT) == 2) {
    values = __builtin_convertvector((WORDS)st_load_widened(from, 2), REALS);
  } else {
    values = __builtin_convertvector((WORDS)st_load_bytes_32(from), REALS);
  }
#endif
  return values;
}

ST_INLINE void NAME(weigh_packets)(REAL *to, const char *from, int64_t pitch, st_window window,
                                   const REAL *weights, REAL bias, int packets, bool is_single) {
  const int64_t step = LANES * sizeof(ELEMENT);
  REALS sums[WAYS], bases[WAYS];
  for (int i = 0; i < packets; i++) {
    sums[i] = bias - (REALS){0};
    bases[i] = NAME(load)(from + window.heaviest * pitch + i * step, is_single);
  }
#pragma GCC unroll 1
  for (int64_t tap = 0; tap < window.count; tap++) {
    for (int i = 0; i < packets; i++) {
      const REALS values = NAME(load)(from + tap * pitch + i * step, is_single);
      sums[i] += (IS_INTEGER ? values : values - bases[i]) * weights[tap];
    }
  }
  for (int i = 0; i < packets; i++) {
    const REALS sum =
        IS_INTEGER ? sums[i] : SELECT(IS_FINITE(bases[i]), bases[i] + sums[i], bases[i]);
    memcpy(to + i * LANES, &sum, is_single ? sizeof(REAL) : sizeof sum);
  }
}

static void NAME(weigh)(const st_weighing *given) {
  const st_weighing lines = *given;
  const int64_t size = sizeof(ELEMENT), length = lines.length, pitch = lines.from_pitch;
  const int64_t most = lines.axis->weights.shape.lengths[1];
  const st_window *windows = (const st_window *)st_tensor_data(&lines.axis->windows) + lines.first;
  const REAL *weights = (const REAL *)st_tensor_data(&lines.axis->weights) + lines.first * most;
  const REAL bias = (REAL)lines.bias;
  for (int64_t line = 0; line < lines.count; line++, weights += most) {
    const st_window window = windows[line];
    const char *from = lines.from + (window.first - lines.origin) * pitch;
    REAL *to = (REAL *)(lines.to + line * lines.to_pitch);
    int64_t at = 0;
    for (; at + WAYS * LANES <= length; at += WAYS * LANES)
      NAME(weigh_packets)(to + at, from + at * size, pitch, window, weights, bias, WAYS, false);
    /* The last packet steps back to end with the line. */
    for (; at < length && length >= LANES; at += LANES) {
      at = st_min(at, length - LANES);
      NAME(weigh_packets)(to + at, from + at * size, pitch, window, weights, bias, 1, false);
    }
    for (; at < length; at++)
      NAME(weigh_packets)(to + at, from + at * size, pitch, window, weights, bias, 1, true);
  }
}
