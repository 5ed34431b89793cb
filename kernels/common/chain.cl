/* Reads chained views, which core/chain.h describes. The table holds a chain as its depth and then
   its links. A link is stored as the LINK_ words below, and then the AXIS_ words for each of its
   axes. */

enum { LINK_NDIM, LINK_MODE, LINK_FILL, LINK_SECOND_FILL, LINK_OFFSET, LINK_WORDS };
enum { AXIS_LENGTH, AXIS_BEFORE, AXIS_SOURCE_LENGTH, AXIS_STRIDE, AXIS_RECIPROCAL, AXIS_WORDS };
enum { PAD_CONSTANT, PAD_EDGE, PAD_REFLECT, PAD_WRAP };

/* A run is `count` evenly spaced positions or, with `is_fill`, that many copies of `fill`. */
typedef struct {
  idx start, step, count;
  bool is_fill;
  long fill, second_fill; /* the words of an element */
} run;

static inline idx index_under_padding(int mode, idx index, idx length) {
  if (mode == PAD_EDGE || length == 1) return index < 0 ? 0 : length - 1;
  idx period = mode == PAD_WRAP ? length : 2 * (length - 1), phase = index % period;
  if (phase < 0) phase += period;
  return phase < length ? phase : period - phase;
}

/* Adds the offset along one axis of a link to the run `lower`. The coordinate starts `at` and moves
   by `delta`. The run is cut short where the coordinate would cross between the source and its
   padding, and to one element in padding that wraps or reflects. */
static inline void follow_axis(TABLE, int mode, idx at, idx delta, run *lower) {
  const idx source_length = table[AXIS_SOURCE_LENGTH], stride = table[AXIS_STRIDE];
  idx low = table[AXIS_BEFORE], high = low + source_length - 1, index = at - low;
  if (at >= low && at <= high) {
    lower->step += delta * stride;
  } else {
    bool is_flat = mode == PAD_CONSTANT || mode == PAD_EDGE;
    idx first = at < low ? 0 : high + 1, last = at < low ? low - 1 : (idx)table[AXIS_LENGTH] - 1;
    low = is_flat ? first : at;
    high = is_flat ? last : at;
    lower->is_fill |= mode == PAD_CONSTANT;
    index = mode == PAD_CONSTANT ? 0 : index_under_padding(mode, index, source_length);
  }
  lower->start += index * stride;
  if (delta != 0) lower->count = min(lower->count, (delta > 0 ? high - at : low - at) / delta + 1);
}

/* Converts a run to the positions below the link at `table`, and keeps the longest prefix that
   stays evenly spaced. On a GPU, the link's place in the table and `ndim` are constants, and a run
   is one element. */
static inline void follow_link(TABLE, int ndim, run *upper) {
  if (upper->is_fill) return;
  const bool has_second = !GPU_SHAPE && upper->count > 1;
  run lower = {table[LINK_OFFSET],     0, upper->count, false, table[LINK_FILL],
               table[LINK_SECOND_FILL]};
  idx first = upper->start, second = has_second ? first + upper->step : 0;
  EACH_AXIS(back, ndim - 1, 15) {
    const int axis = LINK_WORDS + (ndim - 1 - back) * AXIS_WORDS;
    const idx length = table[axis + AXIS_LENGTH];
    const idx at = take(&first, length, table[axis + AXIS_RECIPROCAL]);
    const idx delta = has_second ? take(&second, length, table[axis + AXIS_RECIPROCAL]) - at : 0;
    follow_axis(table + axis, table[LINK_MODE], at, delta, &lower);
  }
  follow_axis(table + LINK_WORDS, table[LINK_MODE], first, has_second ? second - first : 0, &lower);
  *upper = lower;
}

#if !GPU_SHAPE
/* Converts a run to positions in storage, through every link of the chain at `table`. */
static inline void follow_chain(TABLE, run *upper) {
  for (int depth = *table++; depth > 0; depth--) {
    follow_link(table, table[LINK_NDIM], upper);
    table += LINK_WORDS + table[LINK_NDIM] * AXIS_WORDS;
  }
}
#endif

#define READ_RUN(k, T, follow)                                                       \
  const T input##k = run##k.is_fill ? FROM_WORDS(T, run##k.fill, run##k.second_fill) \
                                    : data##k[run##k.start + i * run##k.step];
#define READ_CHAINED(k, T, follow)             \
  run run##k = {at.of[k] + i * step##k, 0, 1}; \
  follow;                                      \
  const T input##k =                           \
      run##k.is_fill ? FROM_WORDS(T, run##k.fill, run##k.second_fill) : data##k[run##k.start];
