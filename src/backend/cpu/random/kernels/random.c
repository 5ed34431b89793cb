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
enum { LANES = sizeof(lanes) / sizeof(uint64_t), ROUNDS = 10, SIDE_BY_SIDE = 2 };

/* Stores lanes of `even` and `odd` by turns. With four lanes, their order is 0, 2, 1, 3. */
ST_INLINE void store_pairs(void *to, lanes even, lanes odd) {
#if ST_PACKET_BYTES
  st_raw pairs[] = {st_zip_low((st_raw)even, (st_raw)odd, 8),
                    st_zip_high((st_raw)even, (st_raw)odd, 8)};
#else
  lanes pairs[] = {even, odd};
#endif
  memcpy(to, &pairs[0], sizeof even);
  memcpy((char *)to + sizeof even, &pairs[1], sizeof odd);
}

/* Each lane has a block of its own, and only the low half of a lane counts. A round has to wait for
   the one before, so several packets go through the rounds side by side. */
static void words(uint64_t *to, st_draw draw, uint64_t first, int64_t count) {
  lanes zero = {0}, block = zero, keys[ROUNDS][2];
  for (uint64_t round = 0; round < ROUNDS; round++) {
    keys[round][0] = zero + (draw.seed + round * 0x9E3779B9);
    keys[round][1] = zero + ((draw.seed >> 32) + round * 0xBB67AE85);
  }
  /* Zips work within 16 bytes, so this is the order of lanes from which they give that of words. */
  for (int lane = 0; lane < LANES; lane++)
    block[lane] = first / 2 + (uint64_t)(lane / 2 + lane % 2 * (LANES / 2));
  for (int64_t at = 0; at < count; at += 2 * LANES * SIDE_BY_SIDE) {
    lanes a[SIDE_BY_SIDE], b[SIDE_BY_SIDE], c[SIDE_BY_SIDE], d[SIDE_BY_SIDE];
    for (int i = 0; i < SIDE_BY_SIDE; i++, block += (uint64_t)LANES)
      a[i] = block, b[i] = block >> 32, c[i] = zero + draw.draw, d[i] = c[i] >> 32;
#pragma GCC unroll 10
    for (int round = 0; round < ROUNDS; round++) {
      for (int i = 0; i < SIDE_BY_SIDE; i++) {
        lanes left = multiply_low_halves(a[i], zero + 0xD2511F53);
        lanes right = multiply_low_halves(c[i], zero + 0xCD9E8D57);
        a[i] = right >> 32 ^ (b[i] ^ keys[round][0]), b[i] = right;
        c[i] = left >> 32 ^ (d[i] ^ keys[round][1]), d[i] = left;
      }
    }
    for (int64_t i = 0; i < SIDE_BY_SIDE; i++)
      store_pairs(to + at + 2 * LANES * i, (a[i] & UINT32_MAX) | b[i] << 32,
                  (c[i] & UINT32_MAX) | d[i] << 32);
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

static bool integers(uint64_t *values, const uint64_t *from, int64_t count, uint64_t low,
                     uint32_t choices) {
  lanes doubts = {0}, factor = doubts + choices;
  for (int64_t at = 0; at < count; at += LANES) {
    lanes word;
    memcpy(&word, from + at, sizeof word);
    /* These are bits 32 to 95 of the product. If the first 32 of them are 0, less one is negative.
     */
    lanes upper =
        multiply_low_halves(word >> 32, factor) + (multiply_low_halves(word, factor) >> 32);
    lanes value = low + (upper >> 32);
    doubts |= (upper & UINT32_MAX) - 1;
    memcpy(values + at, &value, sizeof value);
  }
  for (int lane = 0; lane < LANES; lane++)
    if (doubts[lane] >> 63) return false;
  return true;
}

/* Each function has a loop of its own, in which the processor can overlap its calls. */
static void normal(double *restrict values, const uint64_t *from, int64_t count, double mean,
                   double std) {
  union {
    reals packets[ST_RANDOM_BLOCK / 2 / LANES];
    double each[ST_RANDOM_BLOCK / 2];
  } across, up;
  const int64_t pairs = count / 2;
  for (int64_t i = 0; i < pairs; i++) {
    across.each[i] = 1 - fraction_of(from[2 * i]);
    up.each[i] = 2 * fraction_of(from[2 * i + 1]);
  }
  for (int64_t i = 0; i < pairs / LANES; i++)
    across.packets[i] = SAME_EVERYWHERE(log)(across.packets[i]);
  for (int64_t i = 0; i < pairs / LANES; i++) {
    reals radius = st_sqrt_float64(-2 * across.packets[i]);
    __auto_type sine_and_cosine = SAME_EVERYWHERE(sincospi)(up.packets[i]);
    across.packets[i] = radius * sine_and_cosine.y;
    up.packets[i] = radius * sine_and_cosine.x;
  }
  for (int64_t i = 0; i < pairs; i++) {
    values[2 * i] = mean + std * across.each[i];
    values[2 * i + 1] = mean + std * up.each[i];
  }
}

const st_random_kernels ST_ARCH_NAME(st_randoms) = {words, uniform, integers, normal};
