/* The two kernels for one ELEMENT type. An element is converted to WIDENED, and then blended as a
   REAL. */

static void NAME(across)(void *restrict blends, const void *row, const st_taps *taps) {
  typedef PIXEL_OF(WIDENED) widened;
  typedef PIXEL_OF(REAL) pixel;
  REAL *to = blends;
  const ELEMENT *from = row;
  for (int64_t i = 0; i < taps->whole; i += taps->channels) {
    const ELEMENT *a = from + taps->first[i], *b = from + taps->second[i];
    pixel first = __builtin_convertvector((widened){a[0], a[1], a[2], a[3]}, pixel);
    pixel second = __builtin_convertvector((widened){b[0], b[1], b[2], b[3]}, pixel);
    REAL weight = taps->weights.WEIGHTS[i];
    pixel blend = first * (1 - weight) + second * weight;
    memcpy(to + i, &blend, sizeof blend);
  }
  int64_t i = taps->whole;
  for (; i + ST_PIXEL_LANES <= taps->count; i += ST_PIXEL_LANES) {
    const int64_t *a = taps->first + i, *b = taps->second + i;
    widened first = {from[a[0]], from[a[1]], from[a[2]], from[a[3]]};
    widened second = {from[b[0]], from[b[1]], from[b[2]], from[b[3]]};
    pixel weight;
    memcpy(&weight, taps->weights.WEIGHTS + i, sizeof weight);
    pixel blend = __builtin_convertvector(first, pixel) * (1 - weight) +
                  __builtin_convertvector(second, pixel) * weight;
    memcpy(to + i, &blend, sizeof blend);
  }
  for (; i < taps->count; i++) {
    REAL weight = taps->weights.WEIGHTS[i];
    to[i] = (REAL)from[taps->first[i]] * (1 - weight) + (REAL)from[taps->second[i]] * weight;
  }
}

static void NAME(between)(void *restrict row, const void *upper, const void *lower, double weight,
                          int64_t count) {
  REAL second = (REAL)weight, first = 1 - second;
  for (int64_t i = 0; i < count; i++)
    ((ELEMENT *)row)[i] =
        (ELEMENT)FINISH(((const REAL *)upper)[i] * first + ((const REAL *)lower)[i] * second);
}

#undef ELEMENT
#undef NAME
