#include "backend/fourier_math.h"

#include <math.h>
#include <string.h>

#include "core/engine.h"

enum { ROOTS_PER_POLL = 16 << 10 };

static int add_radix(int *radices, int count, int radix) {
  int place = count;
  for (; place > 0 && radices[place - 1] < radix; place--) radices[place] = radices[place - 1];
  radices[place] = radix;
  return count + 1;
}

int st_fourier_radices(int64_t length, int radices[ST_MOST_RADICES]) {
  int count = 0, twos = __builtin_ctzll((uint64_t)length);
  length >>= twos;
  while (twos > 0) {
    /* Two passes of radix 4 are quicker than one of 8 and one of 2. */
    int bits = twos == 4 ? 2 : (int)st_min(twos, 3);
    count = add_radix(radices, count, 1 << bits);
    twos -= bits;
  }
  for (int radix = 3; radix <= ST_LARGEST_RADIX && length > 1; radix += 2)
    for (; length % radix == 0; length /= radix) count = add_radix(radices, count, radix);
  return length == 1 ? count : -1;
}

int64_t st_fourier_working_length(int64_t length) {
  /* A multiple of this splits into two factors that both fill the widest packets. */
  enum { UNIT = 256 };
  if (st_fourier_radices(length, (int[ST_MOST_RADICES]){0}) >= 0) return length;
  int64_t least = st_divide_up(2 * length - 1, UNIT), best = INT64_MAX;
  for (int64_t fives = 1; fives <= 25; fives *= 5)
    for (int64_t odd = fives; odd <= 9 * fives; odd *= 3) {
      int64_t units = odd;
      while (units < least) units *= 2;
      best = st_min(best, units);
    }
  return best * UNIT;
}

/* Symmetry brings the angle into the first eighth of the circle exactly. What a double then loses
   of it goes in as a correction. */
static st_complex128 root(int64_t turn, int64_t order) {
  static const long double eighth_of_circle = 0.785398163397448309615660845819875721L;
  int64_t eighths = 8 * (turn % order), octant = eighths / order, rest = eighths % order;
  if (octant % 2) rest = order - rest;
  long double angle = eighth_of_circle * (long double)rest / (long double)order;
  double high = (double)angle, low = (double)(angle - high), cosine = cos(high), sine = sin(high);
  double near = cosine - low * sine, far = sine + low * cosine;
  bool is_steep = (octant + 1) / 2 % 2;
  double x = is_steep ? far : near, y = is_steep ? near : far;
  return (st_complex128){octant >= 2 && octant < 6 ? 0 - x : x, octant < 4 ? 0 - y : y};
}

static void set_entry(void *table, st_dtype dtype, int64_t place, st_complex128 z) {
  if (dtype == ST_COMPLEX64)
    ((st_complex64 *)table)[place] = (st_complex64){(float)z.re, (float)z.im};
  else
    ((st_complex128 *)table)[place] = z;
}

void st_set_root(void *table, st_dtype dtype, int64_t place, int64_t turn, int64_t order) {
  set_entry(table, dtype, place, root(turn, order));
}

st_status st_fill_roots(st_engine *engine, void *table, st_dtype dtype, int64_t count,
                        int64_t first, int64_t step, int64_t order) {
  for (int64_t k = 0; k < count; k++) {
    if ((k + 1) % ROOTS_PER_POLL == 0) ST_TRY(st_poll(engine));
    st_set_root(table, dtype, k, first + k * step, order);
  }
  return ST_OK;
}

st_status st_fill_chirp(st_engine *engine, st_dtype dtype, int64_t length, void *chirp,
                        int64_t working_length, void *filter) {
  int64_t itemsize = st_itemsize(dtype);
  memset((char *)filter + length * itemsize, 0,
         (size_t)((working_length - 2 * length + 1) * itemsize));
  /* The square is kept modulo 2 * length, so that it cannot overflow. */
  for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), k++) {
    if ((k + 1) % ROOTS_PER_POLL == 0) ST_TRY(st_poll(engine));
    st_complex128 z = root(square, 2 * length), conjugate = {z.re, -z.im};
    set_entry(chirp, dtype, k, z);
    set_entry(filter, dtype, k, conjugate);
    if (k > 0) set_entry(filter, dtype, working_length - k, conjugate);
  }
  return ST_OK;
}
