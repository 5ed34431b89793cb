#include "ops/histogram/binning.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { EDGES_PER_POLL = 1 << 18 };

st_binning st_binning_by_ratio(st_dtype dtype, int64_t bins, int64_t offset, int64_t range) {
  int64_t most = dtype == ST_UINT64 ? INT64_MAX : st_highest(dtype).integer;
  int64_t lowest = st_max(offset, st_lowest(dtype).integer);
  int64_t highest = st_min(offset + range - 1, most);
  /* The fraction is rounded up, so its product with a value errs by less than 2^-32. That cannot
     change the bin, since the exact quotient is at least 1 / range below the next whole number. */
  uint64_t divisor = (uint64_t)range, rest = (uint64_t)(bins % range) << 32;
  uint64_t high = rest / divisor, low = ((rest % divisor << 32) + divisor - 1) / divisor;
  return (st_binning){.bins = lowest <= highest ? bins : 0,
                      .dtype = st_itemsize(dtype) == sizeof(uint64_t) ? ST_UINT64 : ST_UINT32,
                      .ratio = {.lowest = (uint64_t)lowest,
                                .span = (uint64_t)(highest - lowest),
                                .fraction_high = (uint32_t)high,
                                .fraction_low = (uint32_t)low,
                                .whole = (uint32_t)(bins / range),
                                .offset = (uint32_t)offset}};
}

/* Says whether a number is within the range of a dtype, or on which side of it. */
typedef enum { BELOW_ALL = -1, AMONG, ABOVE_ALL } range_side;

/* Stores the nearest int64 or uint64 on the given side of `number`. If the number is out of range,
   it stores the nearer limit, and returns on which side the number lies. */
static range_side round_to_integer(st_number number, st_dtype from, st_dtype to, bool upward,
                                   int64_t *integer) {
  bool is_signed = to == ST_INT64;
  range_side result = AMONG;
  if (number.kind == ST_KIND_FLOAT) {
    double whole = upward ? ceil(number.real) : floor(number.real);
    if (whole < (is_signed ? -0x1p63 : 0))
      result = BELOW_ALL;
    else if (whole >= (is_signed ? 0x1p63 : 0x1p64))
      result = ABOVE_ALL;
    else
      *integer = is_signed ? (int64_t)whole : (int64_t)(uint64_t)whole;
  } else {
    *integer = number.integer;
    if (number.integer < 0 && is_signed == (from == ST_UINT64))
      result = is_signed ? ABOVE_ALL : BELOW_ALL;
  }
  if (result != AMONG) *integer = (result == BELOW_ALL ? st_lowest(to) : st_highest(to)).integer;
  return result;
}

double st_round_to_real(st_number number, st_dtype dtype, bool upward) {
  if (number.kind == ST_KIND_FLOAT) return number.real;
  bool is_negative = number.integer < 0 && dtype != ST_UINT64;
  uint64_t size = is_negative ? -(uint64_t)number.integer : (uint64_t)number.integer;
  uint64_t lost = size >> 53 ? size & UINT64_MAX >> (53 + __builtin_clzll(size)) : 0;
  double real = (double)(size - lost);
  if (lost && upward != is_negative) real = nextafter(real, INFINITY);
  return is_negative ? -real : real;
}

/* Defines a function that gives the number next to `value`, which is neither 0 nor NaN, without the
   call that nextafter costs. */
#define DEFINE_NEIGHBOUR(real, integer)                     \
  static inline real next_##real(real value, bool upward) { \
    integer bits;                                           \
    memcpy(&bits, &value, sizeof bits);                     \
    bits += (value > 0) == upward ? 1 : -1;                 \
    memcpy(&value, &bits, sizeof bits);                     \
    return value;                                           \
  }
DEFINE_NEIGHBOUR(float, int32_t)
DEFINE_NEIGHBOUR(double, int64_t)

static inline float round_to_float32(double real, bool upward) {
  float nearest = (float)real;
  if (upward ? nearest >= real : nearest <= real) return nearest;
  return nearest == 0 ? (upward ? FLT_TRUE_MIN : -FLT_TRUE_MIN) : next_float(nearest, upward);
}

ST_INLINE st_number edge_at(const st_tensor *edges, int64_t index) {
  if (edges->dtype == ST_FLOAT64) return st_real(((const double *)st_tensor_data(edges))[index]);
  if (edges->dtype == ST_FLOAT32) return st_real(((const float *)st_tensor_data(edges))[index]);
  return st_element_load(edges->dtype, st_tensor_data(edges) + index * st_itemsize(edges->dtype));
}

ST_INLINE range_side store_threshold(const st_tensor *edges, int64_t index, bool upward,
                                     st_dtype dtype, void *thresholds, int64_t place) {
  st_number edge = edge_at(edges, index);
  if (st_is_integer(dtype))
    return round_to_integer(edge, edges->dtype, dtype, upward, (int64_t *)thresholds + place);
  double real =
      edge.kind == ST_KIND_FLOAT ? edge.real : st_round_to_real(edge, edges->dtype, upward);
  if (dtype == ST_FLOAT64)
    ((double *)thresholds)[place] = real;
  else
    ((float *)thresholds)[place] = round_to_float32(real, upward);
  return AMONG;
}

/* Bins that start above every value of the dtype are left out. */
static st_status store_thresholds(st_engine *engine, const st_tensor *edges, void *thresholds,
                                  st_binning *binning) {
  int64_t last = st_tensor_size(edges) - 1, bins = 0;
  for (; bins < last; bins++) {
    if ((bins + 1) % EDGES_PER_POLL == 0) ST_TRY(st_poll(engine));
    if (store_threshold(edges, bins, true, binning->dtype, thresholds, bins) == ABOVE_ALL) break;
  }
  bool is_empty =
      store_threshold(edges, last, false, binning->dtype, thresholds, bins) == BELOW_ALL;
  binning->bins = is_empty ? 0 : bins;
  return ST_OK;
}

/* Defines a function that sets a binning's scale, margin, is_even and is_exact. Each operation must
   round as it does in the kernels. Rounding keeps order, so what holds for the thresholds then
   holds for the values between them. */
#define DEFINE_MEASURE(real, tiniest)                                             \
  static void measure_##real(st_binning *binning) {                               \
    const real *thresholds = binning->thresholds, first = thresholds[0];          \
    const int64_t bins = binning->bins;                                           \
    const real scale = (real)bins / (thresholds[bins] - first);                   \
    bool is_even = true, is_exact = true;                                         \
    double margin = 0;                                                            \
    for (int64_t i = 0; i <= bins && is_even; i++) {                              \
      real threshold = thresholds[i], position = (threshold - first) * scale;     \
      double error = fabs((double)(position - (real)i));                          \
      is_even = error < 0.5 && scale > 0;                                         \
      if (is_exact && i > 0 && i < bins) {                                        \
        real below = threshold == 0 ? -(tiniest) : next_##real(threshold, false); \
        is_exact = position >= (real)i && (below - first) * scale < (real)i;      \
      }                                                                           \
      if (error > margin) margin = error;                                         \
    }                                                                             \
    binning->scale = scale;                                                       \
    binning->margin = margin;                                                     \
    binning->is_even = is_even;                                                   \
    binning->is_exact = is_exact;                                                 \
  }
DEFINE_MEASURE(float, FLT_TRUE_MIN)
DEFINE_MEASURE(double, DBL_TRUE_MIN)

static bool is_below_2_to_53(const st_tensor *edges, int64_t index) {
  return fabs(st_round_to_real(edge_at(edges, index), edges->dtype, true)) < 0x1p53;
}

st_status st_binning_by_edges(st_engine *engine, const st_tensor *values, const st_tensor *edges,
                              st_buffer *room, st_binning *binning) {
  int64_t bins = st_tensor_size(edges) - 1;
  bool are_small = is_below_2_to_53(edges, 0) && is_below_2_to_53(edges, bins);
  st_dtype dtype = st_tensor_backend(values)->threshold_dtype(values->dtype, bins, are_small);
  ST_TRY(st_buffer_allocate(engine, st_tensor_size(edges) * st_itemsize(dtype), room));
  *binning = (st_binning){.dtype = dtype, .thresholds = room->data};
  ST_TRY(store_thresholds(engine, edges, room->data, binning));
  if (dtype == ST_FLOAT32) measure_float(binning);
  if (dtype == ST_FLOAT64) measure_double(binning);
  return ST_OK;
}
