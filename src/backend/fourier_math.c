#include "backend/fourier_math.h"

#include <math.h>
#include <string.h>

#include "backend/backend.h"
#include "backend/fourier_job.h"

enum { ROOTS_PER_POLL = 16 << 10 };

static int add_radix(int *radices, int count, int radix) {
  int place = count;
  for (; place > 0 && radices[place - 1] < radix; place--) radices[place] = radices[place - 1];
  radices[place] = radix;
  return count + 1;
}

int st_fourier_radices(int64_t length, int largest_prime, int radices[ST_MOST_RADICES]) {
  int count = 0, twos = __builtin_ctzll((uint64_t)length);
  length >>= twos;
  while (twos > 0) {
    /* Two passes of radix 4 are quicker than one of 8 and one of 2. */
    int bits = twos == 4 ? 2 : (int)st_min(twos, 3);
    count = add_radix(radices, count, 1 << bits);
    twos -= bits;
  }
  for (int radix = 3; radix <= largest_prime && length > 1; radix += 2)
    for (; length % radix == 0; length /= radix) count = add_radix(radices, count, radix);
  return length == 1 ? count : -1;
}

int64_t st_fourier_working_length(int64_t length, int largest_prime) {
  /* A multiple of this splits into two factors that both fill the widest packets. */
  enum { UNIT = 256 };
  if (st_fourier_radices(length, largest_prime, (int[ST_MOST_RADICES]){0}) >= 0) return length;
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

/* `taps` has the working length. */
static st_status fill_chirp(st_engine *engine, st_dtype dtype, int64_t length, void *chirp,
                            const st_tensor *taps) {
  st_complex128 *line = (st_complex128 *)st_tensor_data(taps);
  int64_t working = taps->shape.lengths[0];
  memset(line + length, 0, (size_t)(working - 2 * length + 1) * sizeof *line);
  /* The square is kept modulo 2 * length, so that it cannot overflow. */
  for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), k++) {
    if ((k + 1) % ROOTS_PER_POLL == 0) ST_TRY(st_poll(engine));
    st_complex128 z = root(square, 2 * length);
    set_entry(chirp, dtype, k, z);
    line[k] = line[k > 0 ? working - k : 0] = (st_complex128){z.re, -z.im};
  }
  return ST_OK;
}

/* The CPU transforms the filter in double precision, so that one in single adds no error but its
   own rounding. The working length has small factors, so that transform needs no filter. */
st_status st_fill_convolution(st_engine *engine, st_dtype dtype, int64_t length, void *chirp,
                              int64_t working, void *filter) {
  st_tensor taps;
  ST_TRY(st_tensor_allocate(engine, ST_COMPLEX128, &(st_shape){1, {working}}, &taps));
  st_status status = fill_chirp(engine, dtype, length, chirp, &taps);
  st_fourier_job job = {&taps, &taps, .length = working, .scale = 1 / (double)working};
  if (status == ST_OK) status = st_host_backend.fourier(engine, &job);
  /* Bins k and -k are equal but for their errors, of which their mean has less. */
  const st_complex128 *bins = (st_complex128 *)st_tensor_data(&taps);
  for (int64_t k = 0; k < working && status == ST_OK; k++) {
    st_complex128 a = bins[k], b = bins[k > 0 ? working - k : 0];
    set_entry(filter, dtype, k, (st_complex128){(a.re + b.re) / 2, (a.im + b.im) / 2});
  }
  st_tensor_release(&taps);
  return status;
}
