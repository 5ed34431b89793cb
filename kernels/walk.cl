/* What every generated kernel shares: how it finds its elements, and computes on them.

   opencl/writer.c puts these in front:
     idx               int, or long where positions need it
     RANK, INNER       the axes of the table, and the one that runs are along
     STREAM_COUNT, SCALAR_COUNT, TABLE_IN_BUFFER
     STREAMS(X)        X(stream, step along INNER: 1, 0 or ANY)
     BUFFERS(X)        X(stream, type), for those with memory of their own
     PLAIN(X)          X(stream, type, the stream whose memory it reads), for strided inputs
     MAPPED(X), INDICES(X)   X(stream, type), for the other inputs
     SCALARS(X)        X(number, type)
     STORED(X)         X(stream, type, value)
     FOLDED(X)         X(stream, type, value, fold, how blocks are merged)
     COMPUTE           the values, from input<stream> and scalar<number>

   opencl/walk.c fills the table: the lengths; for each stream its offset, an extra word (a fold's
   identity, or where a chain is) and its strides; the scalars; and the chains. */

#define ENTRY(stream) (RANK + (stream) * (RANK + 2))
#define LENGTH(axis) ((idx)table[axis])
#define EXTRA(stream) table[ENTRY(stream) + 1]
#define STRIDE(stream, axis) ((idx)table[ENTRY(stream) + 2 + (axis)])
#define FROM_WORD(T, word) as_##T((BITS_##T)(word))

#if TABLE_IN_BUFFER
#define TABLE global const long *table
#define TABLE_PARAMETER global const long *restrict table
#define OPEN_TABLE
#else
typedef struct {
  long words[ENTRY(STREAM_COUNT) + SCALAR_COUNT];
} small_table;
#define TABLE const long *table
#define TABLE_PARAMETER const small_table passed
#define OPEN_TABLE TABLE = passed.words;
#endif

#define BUFFER_PARAMETER(k, T) global T *restrict data##k,
#define PARAMETERS long first_group, BUFFERS(BUFFER_PARAMETER) TABLE_PARAMETER

#define ANY 2
#define DECLARE_STEP(k, known) const idx step##k = known == ANY ? STRIDE(k, INNER) : known;
#define DECLARE_SCALAR(n, T) const T scalar##n = FROM_WORD(T, table[ENTRY(STREAM_COUNT) + n]);
#define PREPARE OPEN_TABLE STREAMS(DECLARE_STEP) SCALARS(DECLARE_SCALAR)

/* Where each stream is, in elements. */
typedef struct {
  idx of[STREAM_COUNT];
} places;

/* No function here returns a struct, which would leave intrinsics that Oclgrind cannot run. */
static inline void start_places(TABLE, places *at) {
#define START(k, known) at->of[k] = table[ENTRY(k)];
  STREAMS(START)
}

static inline void advance(TABLE, places *at, int axis, idx count) {
#define ADVANCE(k, known) at->of[k] += count * STRIDE(k, axis);
  STREAMS(ADVANCE)
}

/* Takes the innermost coordinate off a row-major position, with no division for the outermost. */
static inline idx take(idx *position, idx length) {
  idx whole = *position;
  *position = whole < length ? 0 : length == 1 ? whole : whole / length;
  return whole - *position * length;
}

/* Moves to a row-major position within the axes from `first` to `last`. */
static inline void seek(TABLE, places *at, idx position, int first, int last) {
  UNROLLED for (int axis = last; axis >= first; axis--) {
    advance(table, at, axis, take(&position, LENGTH(axis)));
  }
}

#define READ_PLAIN(k, T, home) const T input##k = as_##T(data##home[at.of[home] + i * step##home]);
#define READ_INDEX(k, T) const T input##k = at.of[k] + i * step##k;
#define WRITE(k, T, value) data##k[at.of[k] + i * step##k] = value;

/* Computes and stores the element `place` steps from `at`, and then does `then` with its values.
   Each kernel says how to READ_MAPPED. */
#define ELEMENT(place, then)                                                             \
  {                                                                                      \
    const idx i = place;                                                                 \
    PLAIN(READ_PLAIN) MAPPED(READ_MAPPED) INDICES(READ_INDEX) COMPUTE STORED(WRITE) then \
  }

#define PACK_OF(T) \
  union {          \
    T##4 whole;    \
    T lanes[4];    \
  }
#define LOAD_PACK(k, T, home)                                                   \
  PACK_OF(T) pack##k;                                                           \
  pack##k.whole = step##home ? *(global const T##4 *)(data##home + at.of[home]) \
                             : (T##4)as_##T(data##home[at.of[home]]);
#define DECLARE_PACK(k, T, value) PACK_OF(T) pack##k;
#define READ_LANE(k, T, home) const T input##k = pack##k.lanes[i];
#define WRITE_LANE(k, T, value) pack##k.lanes[i] = value;
#define STORE_PACK(k, T, value) *(global T##4 *)(data##k + at.of[k]) = pack##k.whole;

/* The same for the four elements at `at`, with one wide access to each stream. Steps must be 1 or
   0, and places with step 1 multiples of four. */
#define PACK(then)                                                                             \
  {                                                                                            \
    PLAIN(LOAD_PACK)                                                                           \
    STORED(DECLARE_PACK)                                                                       \
    for (int i = 0; i < 4; i++) {                                                              \
      PLAIN(READ_LANE) MAPPED(READ_MAPPED) INDICES(READ_INDEX) COMPUTE STORED(WRITE_LANE) then \
    }                                                                                          \
    STORED(STORE_PACK)                                                                         \
  }

#if TABLE_IN_BUFFER
/* A chain, as in core/chain.h, is its depth and then each link with its axes. */
enum { PAD_CONSTANT, PAD_EDGE, PAD_REFLECT, PAD_WRAP };
typedef struct {
  long ndim, mode, fill, offset;
} chain_link;
typedef struct {
  long length, before, source_length, stride;
} link_axis;

/* `count` evenly spaced positions, or that many copies of `fill`. */
typedef struct {
  idx start, step, count;
  bool is_fill;
  long fill;
} run;

static inline idx index_under_padding(int mode, idx index, idx length) {
  if (mode == PAD_EDGE || length == 1) return index < 0 ? 0 : length - 1;
  idx period = mode == PAD_WRAP ? length : 2 * (length - 1), phase = index % period;
  if (phase < 0) phase += period;
  return phase < length ? phase : period - phase;
}

/* Adds one axis to `lower`, and cuts that short where the coordinate, which moves by `delta`, would
   leave the stretch from `low` to `high` that it starts in. */
static inline void follow_axis(global const link_axis *axis, int mode, idx at, idx delta,
                               run *lower) {
  idx low = axis->before, high = low + (idx)axis->source_length - 1, index = at - low;
  if (at >= low && at <= high) {
    lower->step += delta * (idx)axis->stride;
  } else {
    bool is_flat = mode == PAD_CONSTANT || mode == PAD_EDGE;
    idx first = at < low ? 0 : high + 1, last = at < low ? low - 1 : (idx)axis->length - 1;
    low = is_flat ? first : at;
    high = is_flat ? last : at;
    lower->is_fill |= mode == PAD_CONSTANT;
    index = mode == PAD_CONSTANT ? 0 : index_under_padding(mode, index, axis->source_length);
  }
  lower->start += index * (idx)axis->stride;
  if (delta != 0) lower->count = min(lower->count, (delta > 0 ? high - at : low - at) / delta + 1);
}

/* Takes a run down to storage, and keeps the longest prefix that stays evenly spaced. */
static inline void follow(global const long *chain, run *upper) {
  global const chain_link *link = (global const chain_link *)(chain + 1);
  for (int depth = chain[0]; depth > 0 && !upper->is_fill; depth--) {
    global const link_axis *axes = (global const link_axis *)(link + 1);
    run lower = {link->offset, 0, upper->count, false, link->fill};
    idx first = upper->start, second = upper->count > 1 ? first + upper->step : 0;
    for (int axis = link->ndim - 1; axis >= 0; axis--) {
      idx at = take(&first, axes[axis].length);
      idx delta = upper->count > 1 ? take(&second, axes[axis].length) - at : 0;
      follow_axis(axes + axis, link->mode, at, delta, &lower);
    }
    *upper = lower;
    link = (global const chain_link *)(axes + link->ndim);
  }
}

#define RUN_ELEMENT(k, T, i) \
  (run##k.is_fill ? FROM_WORD(T, run##k.fill) : data##k[run##k.start + (i)*run##k.step])
#endif
