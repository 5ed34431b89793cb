/* Resizes an image of the type ELEMENT, with the same arithmetic in the same order as
   backend/cpu/image/resize.c. BLEND is one of the four constants below, and says in which type
   neighbouring pixels are blended, if they are. */

#define NEAREST 0
#define IN_FLOAT32 1
#define IN_FLOAT64 2
#define INTEGERS_IN_FLOAT64 3

/* These two structs must match those in backend/opencl/image/resize.c. New pixel i lies over
   (i + shift) * scale in the old image. */
typedef struct {
  long length, step;
  long holds_pairs; /* whether the image has only the two neighbours of each place, in turn */
  binary64 shift, scale;
} side;

typedef struct {
  side down, across;
  long image_offset, channel_step, result_offset, height, row_length;
  long strip_length; /* a group makes this many elements of BAND rows */
  divisor channels, strips;
} layout;

#if BLEND == NEAREST || BLEND == IN_FLOAT32
typedef float real;
#define FROM_BINARY64 binary64_to_float
#elif BLEND == IN_FLOAT64
typedef double real;
#define FROM_BINARY64 as_double
#else
typedef binary64 real;
#define FROM_BINARY64
#endif

/* Holds the offsets of the two old pixels that a new one is blended from, and the weight of the
   second. */
typedef struct {
  idx first, second;
  real weight;
} taps;

static inline taps taps_of(side along, idx place) {
  const idx last = along.length - 1, step = along.step;
  binary64 centre =
      binary64_mul(binary64_add(binary64_from_ulong(place), along.shift), along.scale);
  if (BLEND == NEAREST) return (taps){min((idx)binary64_floor(centre), last) * step};
  centre = binary64_less(BINARY64_HALF, centre) ? binary64_sub(centre, BINARY64_HALF) : 0;
  const idx first = min((idx)binary64_floor(centre), last);
  const binary64 weight = binary64_sub(centre, binary64_from_ulong(first));
  const bool is_alone = weight == 0 || first == last;
  const idx stored = along.holds_pairs ? 2 * place : first;
  return (taps){stored * step, (stored + !is_alone) * step,
                FROM_BINARY64(is_alone ? BINARY64_HALF : weight)};
}

#if BLEND == INTEGERS_IN_FLOAT64
static inline real to_real(ELEMENT value) {
  return value < 0 ? binary64_from_long(value) : binary64_from_ulong(value);
}

static inline real blend(real first, real second, real weight) {
  if (first == second) return first;
  return binary64_add(binary64_mul(first, binary64_sub(BINARY64_ONE, weight)),
                      binary64_mul(second, weight));
}

/* Rounds and clamps, since a 64-bit integer may have become a float64 that is out of its range. */
static inline ELEMENT finish(real value) {
  const ulong highest = ULONG_MAX >> (64 - 8 * sizeof(ELEMENT) + ((ELEMENT)-1 < 0));
  const ulong size = binary64_round_magnitude(value);
  return value >> 63 ? 0 - min(size, highest + 1) : min(size, highest);
}
#else
static inline real to_real(ELEMENT value) {
  return value;
}

static inline real blend(real first, real second, real weight) {
  return sizeof(ELEMENT) >= 4 && first == second ? first : first * (1 - weight) + second * weight;
}

static inline ELEMENT finish(real value) {
  return sizeof(ELEMENT) < 4 ? (ELEMENT)(int)(value + 0.5f) : (ELEMENT)value;
}
#endif

static inline real blend_across(global const ELEMENT *image, idx row, taps x) {
  return blend(to_real(image[row + x.first]), to_real(image[row + x.second]), x.weight);
}

/* Each work-group makes a band of BAND rows. A work-item goes down a column of the band, so it
   finds that column's taps only once. */
kernel void resize(long first_group, global ELEMENT *result, global const ELEMENT *restrict image,
                   layout job) {
  local taps rows[BAND];
  idx strip = GROUP_NUMBER;
  const idx top = split(&strip, job.strips) * BAND, row_length = job.row_length;
  const int count = min((idx)job.height - top, (idx)BAND);
  for (int i = get_local_id(0); i < BAND; i += get_local_size(0))
    rows[i] = taps_of(job.down, top + min(i, count - 1));
  barrier(CLK_LOCAL_MEM_FENCE);
  image += job.image_offset, result += job.result_offset + top * row_length;
  const idx start = strip * job.strip_length;
  const idx end = min(start + (idx)job.strip_length, row_length);
  for (idx column = start + get_local_id(0); column < end; column += get_local_size(0)) {
    idx channel = column;
    taps x = taps_of(job.across, split(&channel, job.channels));
    x.first += channel * (idx)job.channel_step, x.second += channel * (idx)job.channel_step;
    /* Rows past the end read the last row again, so that no read waits for a branch. */
    UNROLLED for (int i = 0; i < BAND; i++) {
      const taps y = rows[i];
      const ELEMENT value = BLEND == NEAREST
                                ? image[y.first + x.first]
                                : finish(blend(blend_across(image, y.first, x),
                                               blend_across(image, y.second, x), y.weight));
      if (i < count) result[i * row_length + column] = value;
    }
  }
}
