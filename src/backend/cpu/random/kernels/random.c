/* Random words, and floats from them, with the same bits on every architecture. */
#include "backend/cpu/random/random.h"

#include "backend/cpu/packet/packet.h"

#include <sleef.h>

/* SLEEF's cinz functions give the same bits everywhere, since they never fuse a multiplication. */
#if defined(ST_TARGET_avx2)
#define SAME_EVERYWHERE(name) Sleef_cinz_##name##d4_u35avx
#define multiply_low_halves(a, b) (lanes) _mm256_mul_epu32((__m256i)(a), (__m256i)(b))
typedef __m256d reals;
#elif defined(ST_TARGET_sse2)
#define SAME_EVERYWHERE(name) Sleef_cinz_##name##d2_u35sse2
#define multiply_low_halves(a, b) (lanes) _mm_mul_epu32((__m128i)(a), (__m128i)(b))
typedef __m128d reals;
#elif defined(ST_TARGET_neon)
#define SAME_EVERYWHERE(name) Sleef_cinz_##name##d2_u35advsimdnofma
#define multiply_low_halves(a, b) \
  (lanes) vmull_u32(vmovn_u64((uint64x2_t)(a)), vmovn_u64((uint64x2_t)(b)))
typedef float64x2_t reals;
#else
#define SAME_EVERYWHERE(name) Sleef_cinz_##name##d1_u35purec
#define multiply_low_halves(a, b) (((a)&UINT32_MAX) * (b))
typedef double reals;
#endif

typedef uint64_t lanes __attribute__((vector_size(sizeof(reals))));
enum { LANES = sizeof(lanes) / sizeof(uint64_t), ROUNDS = 10 };

/* Each lane has a block of its own. Only the low half of a lane counts. */
static void words(uint64_t *to, st_draw draw, uint64_t first, int64_t count) {
  lanes zero = {0}, block = zero, keys[ROUNDS][2];
  for (uint64_t round = 0; round < ROUNDS; round++) {
    keys[round][0] = zero + (draw.seed + round * 0x9E3779B9);
    keys[round][1] = zero + ((draw.seed >> 32) + round * 0xBB67AE85);
  }
  for (int lane = 0; lane < LANES; lane++) block[lane] = first / 2 + (uint64_t)lane;
  for (int64_t at = 0; at < count; at += 2 * LANES, block += (uint64_t)LANES) {
    lanes a = block, b = block >> 32, c = zero + draw.draw, d = c >> 32;
    for (int round = 0; round < ROUNDS; round++) {
      lanes left = multiply_low_halves(a, zero + 0xD2511F53);
      lanes right = multiply_low_halves(c, zero + 0xCD9E8D57);
      a = right >> 32 ^ (b ^ keys[round][0]), b = right;
      c = left >> 32 ^ (d ^ keys[round][1]), d = left;
    }
    lanes even = (a & UINT32_MAX) | b << 32, odd = (c & UINT32_MAX) | d << 32;
    for (int64_t lane = 0; lane < LANES; lane++)
      to[at + 2 * lane] = even[lane], to[at + 2 * lane + 1] = odd[lane];
  }
}

/* The top 53 bits as a fraction, exactly, with no conversion that packets lack. */
ST_INLINE double fraction_of(uint64_t word) {
  uint64_t bits[] = {UINT64_C(0x3ff) << 52 | word >> 12, -(word >> 11 & 1) & UINT64_C(0x3ca) << 52};
  double from_one, last_bit;
  memcpy(&from_one, &bits[0], sizeof from_one);
  memcpy(&last_bit, &bits[1], sizeof last_bit);
  return from_one - 1 + last_bit;
}

static void uniform(double *restrict values, const uint64_t *from, int64_t count,
                    const st_uniform_law *law) {
  uint64_t kept = UINT64_MAX << (64 - law->bits);
  for (int64_t i = 0; i < count; i++) {
    double value = law->low + law->span * fraction_of(from[i] & kept);
    value = value < law->most ? value : law->most;
    values[i] = value > law->least ? value : law->least;
  }
}

static void normal(double *restrict values, const uint64_t *from, int64_t count, double mean,
                   double std) {
  for (int64_t at = 0; at < count; at += 2 * LANES) {
    union {
      reals all;
      double each[LANES];
    } tail, turn, across, up;
    for (int64_t lane = 0; lane < LANES; lane++) {
      tail.each[lane] = 1 - fraction_of(from[at + 2 * lane]);
      turn.each[lane] = 2 * fraction_of(from[at + 2 * lane + 1]);
    }
    reals radius = st_sqrt_float64(-2 * SAME_EVERYWHERE(log)(tail.all));
    __auto_type sine_and_cosine = SAME_EVERYWHERE(sincospi)(turn.all);
    across.all = mean + std * (radius * sine_and_cosine.y);
    up.all = mean + std * (radius * sine_and_cosine.x);
    for (int64_t lane = 0; lane < LANES; lane++)
      values[at + 2 * lane] = across.each[lane], values[at + 2 * lane + 1] = up.each[lane];
  }
}

const st_random_kernels ST_ARCH_NAME(st_randoms) = {words, uniform, normal};
