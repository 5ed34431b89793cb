/* Fills `count` elements of the size of WORD with random values, two from each block of Philox. */

#define PAIR_OF(type) type##2
#define PAIR_OF_EXPANDED(type) PAIR_OF(type)
typedef PAIR_OF_EXPANDED(WORD) pair;

#define FILL_PARAMETERS \
  long first_group, global WORD *result, long offset, long count, long run, draw from

static inline void write_pair(global WORD *result, long offset, long count, long block, WORD first,
                              WORD second) {
  global WORD *to = result + offset + 2 * block;
  const bool is_whole = 2 * block + 1 < count;
  if (is_whole && offset % 2 == 0) {
    *(global pair *)to = (pair)(first, second);
    return;
  }
  to[0] = first;
  if (is_whole) to[1] = second;
}

kernel void draw_integers(FILL_PARAMETERS, ulong low, ulong choices) {
  EACH_PLACE(block, (count + 1) / 2, run) {
    const ulong2 words = philox(from, block);
    write_pair(result, offset, count, block, low + choose(from, words.x, 2 * block, choices),
               low + choose(from, words.y, 2 * block + 1, choices));
  }
}

/* This must match st_uniform_law in backend/random_job.h. */
typedef struct {
  binary64 low, span, least, most;
  int bits;
} uniform_law;

static inline WORD uniform_from(ulong word, uniform_law law) {
  const binary64 unit = (ulong)(1023 - law.bits) << 52;
  const binary64 fraction = binary64_mul(binary64_from_ulong(word >> (64 - law.bits)), unit);
  binary64 value = binary64_add(law.low, binary64_mul(law.span, fraction));
  value = binary64_less(value, law.most) ? value : law.most;
  value = binary64_less(law.least, value) ? value : law.least;
  if (sizeof(WORD) == 8) return value;
  if (sizeof(WORD) == 4) return as_uint(binary64_to_float(value));
  return binary64_narrow(value, 8 * sizeof(WORD), law.bits);
}

kernel void draw_uniform(FILL_PARAMETERS, uniform_law law) {
  EACH_PLACE(block, (count + 1) / 2, run) {
    const ulong2 words = philox(from, block);
    write_pair(result, offset, count, block, uniform_from(words.x, law),
               uniform_from(words.y, law));
  }
}

#ifdef REAL
/* Draws normal values by the Box-Muller transform. The uniform fractions are reduced to their range
   as integers, so that a float32 keeps its relative accuracy where the logarithm, the sine or the
   cosine is near 0. */
kernel void draw_normal(FILL_PARAMETERS, REAL mean, REAL std) {
  const REAL unit = 0x1p-53f;
  EACH_PLACE(block, (count + 1) / 2, run) {
    const ulong2 words = philox(from, block);
    const long head = words.x >> 11, turn = words.y >> 11;
    const REAL logarithm =
        head < 1L << 52 ? log1p(-(REAL)head * unit) : log((REAL)((1L << 53) - head) * unit);
    const long quarters = (turn + (1L << 50)) >> 51;
    const REAL rest = (REAL)(turn - (quarters << 51)) * (2 * unit);
    const REAL radius = quarters & 2 ? -sqrt(-2 * logarithm) : sqrt(-2 * logarithm);
    const REAL sine = radius * sinpi(rest), cosine = radius * cospi(rest);
    write_pair(result, offset, count, block, BITS_OF(fma(std, quarters & 1 ? -sine : cosine, mean)),
               BITS_OF(fma(std, quarters & 1 ? cosine : sine, mean)));
  }
}
#endif
