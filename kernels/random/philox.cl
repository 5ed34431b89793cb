/* Random words and integers, by the rules of src/backend/random_job.h. */

typedef struct {
  ulong seed, number;
} draw;

/* Returns the random words at positions 2 * block and 2 * block + 1. */
static inline ulong2 philox(draw from, ulong block) {
  uint a = block, b = block >> 32, c = from.number, d = from.number >> 32;
  UNROLLED for (uint round = 0; round < 10; round++) {
    const ulong left = (ulong)a * 0xD2511F53U, right = (ulong)c * 0xCD9E8D57U;
    a = (uint)(right >> 32) ^ b ^ ((uint)from.seed + round * 0x9E3779B9U), b = right;
    c = (uint)(left >> 32) ^ d ^ ((uint)(from.seed >> 32) + round * 0xBB67AE85U), d = left;
  }
  return (ulong2)((ulong)b << 32 | a, (ulong)d << 32 | c);
}

static inline ulong word_at(draw from, ulong position) {
  const ulong2 words = philox(from, position / 2);
  return position % 2 ? words.y : words.x;
}

/* Turns a random word into an integer below `choices`, or into any 64-bit integer if that is 0.
   This is Lemire's method: a word that would bias the result is replaced by one from a draw whose
   number differs in its top byte. */
static inline ulong choose(draw from, ulong word, ulong position, ulong choices) {
  if (word * choices < choices) {
    const ulong unfair = (0 - choices) % choices;
    for (ulong retry = 1; retry <= 255 && word * choices < unfair; retry++)
      word = word_at((draw){from.seed, from.number ^ retry << 56}, position);
  }
  return choices ? mul_hi(word, choices) : word;
}

/* Each work-item takes `run` of `count` places, and its neighbours take the places between. */
#define EACH_PLACE(place, count, run)                                           \
  for (long place = GROUP_NUMBER * get_local_size(0) * (run) + get_local_id(0), \
            end = min(place + (long)get_local_size(0) * (run), (long)(count));  \
       place < end; place += get_local_size(0))
