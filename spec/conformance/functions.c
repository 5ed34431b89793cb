/* Measures the error of the float functions' kernels, and fails if one is above its limit.

   usage: functions sample BATCHES SEED [FUNCTION...]
            tries seeded inputs of both dtypes on every architecture, against long double
          functions float32 STEP ARCH [FUNCTION...]
            tries every STEP-th float32, against the float64 kernel */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/arch.h"
#include "backend/cpu/runtime/kernels.h"

enum { BATCH = 2048 };
#define COUNT(array) ((int)(sizeof(array) / sizeof(array)[0]))

static long double sigmoidl(long double x) {
  return 1 / (1 + expl(-x));
}

typedef struct {
  st_operation operation;
  long double (*of_one)(long double);
  long double (*of_two)(long double, long double);
} function;

static const function functions[] = {
    {ST_OP_EXP, expl, NULL},         {ST_OP_EXP2, exp2l, NULL},   {ST_OP_EXPM1, expm1l, NULL},
    {ST_OP_SINH, sinhl, NULL},       {ST_OP_COSH, coshl, NULL},   {ST_OP_TANH, tanhl, NULL},
    {ST_OP_SIGMOID, sigmoidl, NULL}, {ST_OP_ERF, erfl, NULL},     {ST_OP_LOG, logl, NULL},
    {ST_OP_LOG2, log2l, NULL},       {ST_OP_LOG10, log10l, NULL}, {ST_OP_LOG1P, log1pl, NULL},
    {ST_OP_ASINH, asinhl, NULL},     {ST_OP_ACOSH, acoshl, NULL}, {ST_OP_ATANH, atanhl, NULL},
    {ST_OP_CBRT, cbrtl, NULL},       {ST_OP_SIN, sinl, NULL},     {ST_OP_COS, cosl, NULL},
    {ST_OP_TAN, tanl, NULL},         {ST_OP_ASIN, asinl, NULL},   {ST_OP_ACOS, acosl, NULL},
    {ST_OP_ATAN, atanl, NULL},       {ST_OP_ATAN2, NULL, atan2l}, {ST_OP_HYPOT, NULL, hypotl},
    {ST_OP_POW, NULL, powl},         {ST_OP_ERFC, erfcl, NULL},   {ST_OP_LGAMMA, lgammal, NULL},
};

typedef union {
  float narrow[BATCH];
  double wide[BATCH];
} batch;

typedef struct {
  double ulps, a, b;
} worst_case;

static void run(st_arch arch, st_dtype dtype, const function *f, batch *out, const batch *a,
                const batch *b) {
  st_math_for(arch, dtype)->operations[f->operation](BATCH, out, (const void *[]){a, b, NULL}, 0);
}

/* A wrong NaN or sign has an infinite error. An infinity counts as the first value out of range. */
static double ulps_between(st_dtype dtype, long double got, long double exact) {
  const bool is_wide = dtype == ST_FLOAT64;
  if (isnan(got) || isnan(exact)) return isnan(got) && isnan(exact) ? 0 : INFINITY;
  if (!signbit(got) != !signbit(exact)) return INFINITY;
  if (exact == 0 || isinf(exact)) return got == exact ? 0 : INFINITY;
  const long double top = is_wide ? 0x1p1024L : 0x1p128L;
  got = fabsl(got) < top ? fabsl(got) : top;
  exact = fabsl(exact) < top ? fabsl(exact) : top;
  const int exponent = (int)st_max(ilogbl(exact), is_wide ? DBL_MIN_EXP - 1 : FLT_MIN_EXP - 1);
  return (double)scalbnl(fabsl(got - exact),
                         (is_wide ? DBL_MANT_DIG : FLT_MANT_DIG) - 1 - exponent);
}

static bool report(st_arch arch, st_dtype dtype, const function *f, worst_case worst) {
  const bool has_fma = arch != ST_ARCH_PLAIN && arch != ST_ARCH_SSE2;
  double limit = f->operation == ST_OP_ERFC ? 1.5 : 1;
  if (f->operation == ST_OP_SIGMOID && !(has_fma && dtype == ST_FLOAT64)) limit = 2.5;
  printf("%-6s float%d %-7s %.4f ULP at %.17g", st_arch_name(arch), dtype == ST_FLOAT64 ? 64 : 32,
         st_operations[f->operation].name, worst.ulps, worst.a);
  if (f->of_two) printf(", %.17g", worst.b);
  puts(worst.ulps <= limit ? "" : "  FAILED");
  fflush(stdout);
  return worst.ulps <= limit;
}

static double between(double low, double high) {
  return low + (high - low) * (drand48() + drand48() * 0x1p-48);
}

#define ANY_OF(array) (array)[lrand48() % COUNT(array)]

static double either_sign(double x) {
  return lrand48() % 2 ? x : -x;
}

/* Returns a value whose distance from `anchor` may have any magnitude. */
static double near(double anchor, bool is_wide) {
  return anchor + either_sign(anchor * exp2(-between(1, is_wide ? 56 : 27)));
}

static const double specials[] = {0,
                                  1,
                                  2,
                                  0.5,
                                  3,
                                  INFINITY,
                                  NAN,
                                  DBL_MAX,
                                  DBL_MIN,
                                  DBL_TRUE_MIN,
                                  FLT_MAX,
                                  FLT_MIN,
                                  FLT_TRUE_MIN,
                                  17,
                                  0.3};

/* Draws from the whole range, and from near the places where a method changes. */
static double draw(bool is_wide) {
  static const double reaches[] = {0.1, 1, 1, 2, 4, 8, 40, 150, 1100, 1e7};
  static const double anchors[] = {0.5, 1,        1,        2,      4,      6,    20,
                                   40,  87,       88.7228,  89.416, 103.97, 126,  128,
                                   708, 709.7827, 710.4758, 745.13, 1022,   1024, 0x1p22};
  const double lowest = is_wide ? -1075 : -150, highest = is_wide ? 1024 : 128;
  switch (lrand48() % 10) {
  case 0: return exp2(between(lowest, highest));
  case 1: return exp2(between(is_wide ? -60 : -30, is_wide ? 60 : 30));
  case 2: return near(ANY_OF(anchors), is_wide);
  case 3: return near(exp2(floor(between(is_wide ? -60 : -30, 8))), is_wide);
  case 4: return near(floor(between(1, 200)) * (lrand48() % 2 ? M_LN2 : 1) / 32, is_wide);
  case 5: return near(floor(exp2(between(0, 24))) * M_PI_4, is_wide);
  case 6: return lrand48() % 8 ? (double)(floor(between(1, 0x1p22)) * acosl(0)) : ANY_OF(specials);
  default: return between(0, ANY_OF(reaches));
  }
}

/* Half of the time, the second operand suits the first: a slope where atan2 changes its method, or
   an exponent whose power is in range. */
static double draw_second(const function *f, double first, bool is_wide) {
  static const double slopes[] = {0.5, 1, 2};
  if (lrand48() % 2) return draw(is_wide);
  if (f->operation != ST_OP_POW) return first * near(ANY_OF(slopes), is_wide);
  const double exponent = between(0, is_wide ? 1080 : 155) / log2(fabs(first));
  return first < 0 ? round(exponent) : lrand48() % 2 ? exponent : exponent * drand48() / 8;
}

/* The first batch starts with every pair of special values. */
static void fill(const function *f, bool is_wide, bool is_first, batch *a, batch *b,
                 long double *exact) {
  const int kinds = COUNT(specials);
  for (int i = 0; i < BATCH; i++) {
    double x = either_sign(draw(is_wide));
    double y = f->of_two ? either_sign(draw_second(f, x, is_wide)) : 0;
    if (is_first && i < 4 * kinds * kinds) {
      x = specials[i / 4 % kinds] * (i & 1 ? -1 : 1);
      y = specials[i / 4 / kinds] * (i & 2 ? -1 : 1);
    }
    if (is_wide)
      a->wide[i] = x, b->wide[i] = y;
    else
      x = a->narrow[i] = (float)x, y = b->narrow[i] = (float)y;
    exact[i] = f->of_two ? f->of_two(x, y) : f->of_one(x);
  }
}

static double element(const batch *values, bool is_wide, int i) {
  return is_wide ? values->wide[i] : values->narrow[i];
}

static bool check_sample(const function *f, st_dtype dtype, long batches, long seed) {
  static batch a, b, got;
  static long double exact[BATCH];
  const bool is_wide = dtype == ST_FLOAT64;
  worst_case worst[ST_ARCH_COUNT] = {{0}};
  srand48(seed);
  for (long done = 0; done < batches; done++) {
    fill(f, is_wide, done == 0, &a, &b, exact);
    for (st_arch arch = 0; arch < ST_ARCH_COUNT; arch++) {
      if (!st_arch_runs(arch)) continue;
      run(arch, dtype, f, &got, &a, &b);
      for (int i = 0; i < BATCH; i++) {
        double ulps = ulps_between(dtype, element(&got, is_wide, i), exact[i]);
        if (ulps > worst[arch].ulps)
          worst[arch] = (worst_case){ulps, element(&a, is_wide, i), element(&b, is_wide, i)};
      }
    }
  }
  bool has_passed = true;
  for (st_arch arch = 0; arch < ST_ARCH_COUNT; arch++)
    if (st_arch_runs(arch)) has_passed &= report(arch, dtype, f, worst[arch]);
  return has_passed;
}

/* Marks the results that may be more than `ulps` from the exact ones. It has no branch, so that the
   compiler can vectorise it. */
static void mark_doubts(const float *got, const double *exact, double ulps, int32_t *is_doubtful) {
  const float margin = (float)(ulps * 0x1p-23) * (1 - 0x1p-20F);
  for (int i = 0; i < BATCH; i++) {
    union {
      float value;
      int32_t bits;
    } result = {got[i]}, rounded = {(float)exact[i]}, power = {(float)(exact[i] * (1 - 0x1p-24))};
    power.bits &= 0x7F800000;
    const int32_t is_rounded = result.bits == rounded.bits;
    const int32_t is_near = (fabsf((float)(got[i] - exact[i])) < margin * power.value) &
                            (power.value > 0x1p-90F) & (power.value < INFINITY);
    is_doubtful[i] = !(is_rounded | is_near |
                       ((result.value != result.value) & (rounded.value != rounded.value)));
  }
}

static bool check_float32(const function *f, st_arch arch, uint64_t step) {
  static batch x, wide_x, got, exact;
  static int32_t is_doubtful[BATCH];
  worst_case worst = {.ulps = 0.5}; /* which is the error of rounding alone */
  for (uint64_t first = 0; first <= UINT32_MAX; first += BATCH * step) {
    for (int i = 0; i < BATCH; i++) {
      const uint32_t bits = (uint32_t)first + (uint32_t)i * (uint32_t)step;
      memcpy(&x.narrow[i], &bits, sizeof bits);
      wide_x.wide[i] = x.narrow[i];
    }
    run(arch, ST_FLOAT32, f, &got, &x, &x);
    run(st_arch_best(), ST_FLOAT64, f, &exact, &wide_x, &wide_x);
    mark_doubts(got.narrow, exact.wide, worst.ulps, is_doubtful);
    for (int i = 0; i < BATCH; i++) {
      if (!is_doubtful[i]) continue;
      double ulps = ulps_between(ST_FLOAT32, got.narrow[i], exact.wide[i]);
      if (ulps > worst.ulps) worst = (worst_case){ulps, x.narrow[i], 0};
    }
  }
  return report(arch, ST_FLOAT32, f, worst);
}

static int fail(const char *message) {
  fprintf(stderr, "functions: %s\n", message);
  return 2;
}

int main(int argc, char **argv) {
  const long amount = argc > 3 ? strtol(argv[2], NULL, 10) : 0;
  if (amount < 1)
    return fail("give `sample BATCHES SEED` or `float32 STEP ARCH`, then any functions");
  const bool is_sample = strcmp(argv[1], "sample") == 0;
  if (is_sample && LDBL_MANT_DIG < 64) return fail("long double is too short to be a reference");
  st_arch arch = ST_ARCH_COUNT;
  for (st_arch each = 0; each < ST_ARCH_COUNT; each++)
    if (st_arch_runs(each) && strcmp(argv[3], st_arch_name(each)) == 0) arch = each;
  if (strcmp(argv[3], "best") == 0) arch = st_arch_best();
  if (!is_sample && arch == ST_ARCH_COUNT) return fail("this processor has no such architecture");
  bool has_passed = true;
  int checked = 0;
  for (const function *f = functions; f < functions + COUNT(functions); f++) {
    bool is_wanted = argc == 4;
    for (int i = 4; i < argc; i++) is_wanted |= !strcmp(argv[i], st_operations[f->operation].name);
    if (!is_wanted || (!is_sample && f->of_two)) continue;
    checked++;
    if (is_sample) {
      has_passed &= check_sample(f, ST_FLOAT32, amount, strtol(argv[3], NULL, 10));
      has_passed &= check_sample(f, ST_FLOAT64, amount, strtol(argv[3], NULL, 10));
    } else {
      has_passed &= check_float32(f, arch, (uint64_t)amount);
    }
  }
  return checked < argc - 4 ? fail("one of those functions has no such check") : !has_passed;
}
