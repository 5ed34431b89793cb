/* The code that every generated kernel shares, to find its elements and compute on them.

   backend/opencl/codegen/source_writer.c defines these macros in front of this file:
     RANK, KEPT, INNER  the number of the table's axes, how many of them are not reduced, and the
                        axis that runs are along
     PACK_WIDTH         the length of a unit, which is a pack along INNER or a single element
     TURNS, TURN_AXIS   how many units a work-item holds at once, and the axis along which they lie,
                        or -1 if they are spaced by the size of the work-group
     OPERAND_COUNT, SCALAR_COUNT, and TABLE_WORDS, which is 0 for a table in a buffer
     INTERIOR           where the table describes the interior of its padded views, or 0
     OPERANDS(X)        X(operand, step along INNER: 1, 0 or ANY)
     BUFFERS(X)         X(operand, type), for the operands with a buffer of their own
     PLAIN(X)           X(operand, type, the operand whose buffer it reads), for strided inputs
     CHAINED(X)         X(operand, type, statements that take run<operand> down its chain)
     INDICES(X)         X(operand, type), for the inputs whose values are their own positions
     SCALARS(X)         X(number, type)
     STORED(X)          X(operand, type, value), for the element-wise results
     FOLDED(X)          X(operand, type, value, fold, how blocks are merged), for the reductions
     TOTAL_ROOM         a type as large as any total
     COMPUTE            declarations of the values, from input<operand> and scalar<number>
   The units that one work-item takes are its share.

   backend/opencl/codegen/indexer.c fills the table with these words, in order:
   - the length of each axis
   - the reciprocal of the number of shares along each axis
   - for each operand, its offset, an extra word (a fold's identity, or where the table holds its
     chain) and its strides
   - the scalars, and then a divisor for each result
   - with an INTERIOR, all those again, with offsets and strides that need no chains there, and then
     the interior's first and end coordinates along each axis
   - the chains

   A GPU's kernel has its work in a function that it calls in two ways. A share that lies inside
   the interior gets that part of the table, and the constant `is_inside`. Any other follows the
   chains, one unit at a time if it is on the border of an interior. */

#define ENTRY(operand) (2 * RANK + (operand) * (RANK + 2))
#define LENGTH(axis) ((idx)table[axis])
#define EXTRA(operand) table[ENTRY(operand) + 1]
#define STRIDE(operand, axis) ((idx)table[ENTRY(operand) + 2 + (axis)])
#define FROM_WORD(T, word) as_##T((BITS_##T)(word))
#define TO_WORD(T, value) JOIN(as_, BITS_##T)(value)

/* Only complex128 takes a second word. It is never packed, so its words are the first two lanes. */
#define FROM_WORDS(T, low, high) as_##T(JOIN(WORDS_, BITS_##T)(low, high))
#define WORDS_uchar(low, high) (uchar)(low)
#define WORDS_ushort(low, high) (ushort)(low)
#define WORDS_uint(low, high) (uint)(low)
#define WORDS_ulong(low, high) (ulong)(low)
#define WORDS_ulong2(low, high) (ulong2)((ulong)(low), (ulong)(high))
#define GET_LANE(T, words, lane) \
  FROM_WORDS(T, lane_of(words, lane, sizeof(T) > 8 ? 8 : sizeof(T)), lane_of(words, 1, 8))
#define SET_LANE(T, words, lane, value) \
  JOIN(SET_, BITS_##T)(words, lane, sizeof(T), TO_WORD(T, value))
#define SET_uchar set_lane
#define SET_ushort set_lane
#define SET_uint set_lane
#define SET_ulong set_lane
#define SET_ulong2(words, lane, size, bits) \
  set_lane(words, 0, 8, (bits).x), set_lane(words, 1, 8, (bits).y)

#define DIVISOR(operand, T) FROM_WORD(T, table[ENTRY(OPERAND_COUNT) + SCALAR_COUNT + (operand)])

#if TABLE_WORDS == 0
#define TABLE global const long *table
#define TABLE_PARAMETER global const long *restrict table
#define OPEN_TABLE
#else
typedef struct {
  long words[TABLE_WORDS];
} small_table;
#define TABLE const long *table
#define TABLE_PARAMETER const small_table passed
#define OPEN_TABLE TABLE = passed.words;
#endif

#define BUFFER_PARAMETER(k, T) global T *restrict data##k,
#define PARAMETERS long first_group, BUFFERS(BUFFER_PARAMETER) TABLE_PARAMETER

#define POINTER_PARAMETER(k, T) global T *data##k,
#define POINTER(k, T) data##k,
#define SHARE_PARAMETERS BUFFERS(POINTER_PARAMETER) TABLE, bool is_inside
#define INSIDE BUFFERS(POINTER) table + INTERIOR, true
#define OUTSIDE BUFFERS(POINTER) table, false
#define IS_ON_BORDER (INTERIOR > 0 && !is_inside)

#define ANY 2
#define DECLARE_STEP(k, known) const idx step##k = known == ANY ? STRIDE(k, INNER) : known;
#define DECLARE_SCALAR(n, T) const T scalar##n = FROM_WORD(T, table[ENTRY(OPERAND_COUNT) + n]);
#define PREPARE OPERANDS(DECLARE_STEP) SCALARS(DECLARE_SCALAR)

/* Holds the current position of each operand, in elements. */
typedef struct {
  idx of[OPERAND_COUNT];
} places;

/* No function here returns a struct, since that compiles to intrinsics which Oclgrind cannot
   run. */
static inline void start_places(TABLE, places *at) {
#define START(k, known) at->of[k] = table[ENTRY(k)];
  OPERANDS(START)
}

static inline void advance(TABLE, places *at, int axis, idx count) {
#define ADVANCE(k, known) \
  at->of[k] += count * (axis == INNER && known != ANY ? known : STRIDE(k, axis));
  OPERANDS(ADVANCE)
}

#define SHARE_LENGTH(axis) ((axis) == TURN_AXIS ? TURNS : (axis) == INNER ? PACK_WIDTH : 1)

/* Splits one axis off `position`, which counts work-items' shares, and returns the coordinate at
   which that share starts. The `outermost` axis needs no division. */
static inline idx take_axis(TABLE, idx *position, int axis, int outermost) {
  const int share = SHARE_LENGTH(axis);
  if (axis == outermost) return *position * share;
  return take(position, (LENGTH(axis) + share - 1) / share, table[RANK + axis]) * share;
}

/* Advances `at` to a row-major position within the axes from `first` to `last`. Returns the
   coordinate along the axis `watched`. */
static inline idx seek_along(TABLE, places *at, idx position, int first, int last, int watched) {
  idx found = 0;
  UNROLLED for (int axis = last; axis >= first; axis--) {
    const idx coordinate = take_axis(table, &position, axis, first);
    advance(table, at, axis, coordinate);
    if (axis == watched) found = coordinate;
  }
  return found;
}

#define seek(table, at, position, first, last) seek_along(table, at, position, first, last, -1)

/* Returns true if the share at a row-major position within the axes up to `last` is all in the
   interior. */
static inline bool lies_inside(TABLE, idx position, int last) {
  if (!INTERIOR) return false;
  bool is_inside = true;
  UNROLLED for (int axis = last; axis >= 0; axis--) {
    const idx first = take_axis(table, &position, axis, 0);
    const idx end = min(first + SHARE_LENGTH(axis), LENGTH(axis));
    is_inside &= (first >= (idx)table[2 * (INTERIOR + axis)]) &
                 (end <= (idx)table[2 * (INTERIOR + axis) + 1]);
  }
  return is_inside;
}

#define READ_PLAIN(k, T, home) const T input##k = as_##T(data##home[at.of[home] + i * step##home]);
#define READ_INDEX(k, T) const T input##k = at.of[k] + i * step##k;
#define WRITE(k, T, value) data##k[at.of[k] + i * step##k] = value;

/* Computes and stores the element that is `place` steps from `at`, and then runs the statements
   `then`, which can use its values. `read_chained` is READ_CHAINED, or READ_RUN in a kernel that
   follows whole runs down their chains. */
#define ELEMENT_READING(read_chained, place, then)                                         \
  {                                                                                        \
    const idx i = place;                                                                   \
    PLAIN(READ_PLAIN) CHAINED(read_chained) INDICES(READ_INDEX) COMPUTE STORED(WRITE) then \
  }
#define ELEMENT(place, then) ELEMENT_READING(READ_CHAINED, place, then)

/* An operand that is broadcast along INNER loads one element instead of a pack. */
#define IS_PACKED(k) (PACK_WIDTH > 1 && step##k != 0)
#define DECLARE_HELD(k, T, unused) uint held##k[TURNS][PACK_WORDS(PACK_WIDTH * sizeof(T))];
#define HOLD_PLAIN(k, T, home)                       \
  load_pack(held##k[turn], data##home + at.of[home], \
            (IS_PACKED(home) ? PACK_WIDTH : 1) * sizeof(T));
#define HOLD_CHAINED(k, T, follow)           \
  {                                          \
    const idx i = 0;                         \
    READ_CHAINED(k, T, follow)               \
    SET_LANE(T, held##k[turn], 0, input##k); \
  }
#define READ_LANE(k, T, unused) const T input##k = GET_LANE(T, held##k[turn], IS_PACKED(k) ? i : 0);
#define DECLARE_PACK(k, T, value) uint pack##k[PACK_WORDS(PACK_WIDTH * sizeof(T))];
#define WRITE_LANE(k, T, value) SET_LANE(T, pack##k, i, value);
#define STORE_PACK(k, T, value) store_pack(data##k + at.of[k], pack##k, PACK_WIDTH * sizeof(T));

/* Works as ELEMENT does, on every element of the units at `starts` for which `is_wanted` is set.
   Both are arrays of TURNS entries. All loads come before any store, so that a GPU waits for memory
   only once. */
#define UNITS(starts, is_wanted, then)                                                            \
  {                                                                                               \
    PLAIN(DECLARE_HELD)                                                                           \
    CHAINED(DECLARE_HELD)                                                                         \
    EACH(turn, TURNS)                                                                             \
      if (is_wanted[turn]) {                                                                      \
        const places at = starts[turn];                                                           \
        PLAIN(HOLD_PLAIN) CHAINED(HOLD_CHAINED)                                                   \
      }                                                                                           \
    EACH(turn, TURNS)                                                                             \
      if (is_wanted[turn]) {                                                                      \
        const places at = starts[turn];                                                           \
        STORED(DECLARE_PACK)                                                                      \
        EACH(i, PACK_WIDTH) {                                                                     \
          PLAIN(READ_LANE) CHAINED(READ_LANE) INDICES(READ_INDEX) COMPUTE STORED(WRITE_LANE) then \
        }                                                                                         \
        STORED(STORE_PACK)                                                                        \
      }                                                                                           \
  }
