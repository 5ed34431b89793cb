/* What every generated kernel shares: how it finds its elements, and computes on them.

   backend/opencl/codegen/source_writer.c puts these in front:
     RANK, KEPT, INNER  the axes of the table, how many of them are not reduced, and the one that
                        runs are along
     PACK_WIDTH         the elements of a unit, which is a pack along INNER or a single element
     TURNS, TURN_AXIS   the units that a work-item holds at once, and the axis along which they lie,
                        or -1 if they are a group's length apart
     OPERAND_COUNT, SCALAR_COUNT, and TABLE_WORDS, which is 0 for a table in a buffer
     OPERANDS(X)         X(operand, step along INNER: 1, 0 or ANY)
     BUFFERS(X)         X(operand, type), for those with memory of their own
     PLAIN(X)           X(operand, type, the operand whose memory it reads), for strided inputs
     MAPPED(X)          X(operand, type, statements that take run<operand> down its chain)
     INDICES(X)         X(operand, type), for the inputs that are their own positions
     SCALARS(X)         X(number, type)
     STORED(X)          X(operand, type, value)
     FOLDED(X)          X(operand, type, value, fold, how blocks are merged)
     COMPUTE            the values, from input<operand> and scalar<number>

   backend/opencl/codegen/indexer.c fills the table: the lengths; the reciprocals of the counts of
   units; for each operand its offset, an extra word (a fold's identity, or where a chain is) and
   its strides; the scalars; a divisor for each result; and the chains. */

#define ENTRY(operand) (2 * RANK + (operand) * (RANK + 2))
#define LENGTH(axis) ((idx)table[axis])
#define EXTRA(operand) table[ENTRY(operand) + 1]
#define STRIDE(operand, axis) ((idx)table[ENTRY(operand) + 2 + (axis)])
#define FROM_WORD(T, word) as_##T((BITS_##T)(word))
#define TO_WORD(T, value) JOIN(as_, BITS_##T)(value)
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

#define ANY 2
#define DECLARE_STEP(k, known) const idx step##k = known == ANY ? STRIDE(k, INNER) : known;
#define DECLARE_SCALAR(n, T) const T scalar##n = FROM_WORD(T, table[ENTRY(OPERAND_COUNT) + n]);
#define PREPARE OPEN_TABLE OPERANDS(DECLARE_STEP) SCALARS(DECLARE_SCALAR)

/* Where each operand is, in elements. */
typedef struct {
  idx of[OPERAND_COUNT];
} places;

/* No function here returns a struct, which would leave intrinsics that Oclgrind cannot run. */
static inline void start_places(TABLE, places *at) {
#define START(k, known) at->of[k] = table[ENTRY(k)];
  OPERANDS(START)
}

/* Mesa drops the stores to a struct that is copied whole and then overwritten. */
static inline void copy_places(places *to, const places *from) {
#define COPY_PLACE(k, known) to->of[k] = from->of[k];
  OPERANDS(COPY_PLACE)
}

static inline void advance(TABLE, places *at, int axis, idx count) {
#define ADVANCE(k, known) \
  at->of[k] += count * (axis == INNER && known != ANY ? known : STRIDE(k, axis));
  OPERANDS(ADVANCE)
}

/* Takes one axis off a position that counts the shares of work-items, and gives the coordinate at
   which that share starts. The axis `outermost` needs no division. */
static inline idx take_axis(TABLE, idx *position, int axis, int outermost) {
  const int share = axis == TURN_AXIS ? TURNS : axis == INNER ? PACK_WIDTH : 1;
  if (axis == outermost) return *position * share;
  return take(position, (LENGTH(axis) + share - 1) / share, table[RANK + axis]) * share;
}

/* Moves to a row-major position within the axes from `first` to `last`. Returns its coordinate
   along the axis `watched`. */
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

#define READ_PLAIN(k, T, home) const T input##k = as_##T(data##home[at.of[home] + i * step##home]);
#define READ_INDEX(k, T) const T input##k = at.of[k] + i * step##k;
#define WRITE(k, T, value) data##k[at.of[k] + i * step##k] = value;

/* Computes and stores the element `place` steps from `at`, and then does `then` with its values.
   `read_mapped` is READ_MAPPED, or what a kernel that follows whole runs has instead. */
#define ELEMENT_READING(read_mapped, place, then)                                        \
  {                                                                                      \
    const idx i = place;                                                                 \
    PLAIN(READ_PLAIN) MAPPED(read_mapped) INDICES(READ_INDEX) COMPUTE STORED(WRITE) then \
  }
#define ELEMENT(place, then) ELEMENT_READING(READ_MAPPED, place, then)

/* The pack of a operand that stands still along INNER is one element. */
#define IS_PACKED(k) (PACK_WIDTH > 1 && step##k != 0)
#define DECLARE_HELD(k, T, ...) uint held##k[TURNS][PACK_WORDS(PACK_WIDTH * sizeof(T))];
#define HOLD_PLAIN(k, T, home)                       \
  load_pack(held##k[turn], data##home + at.of[home], \
            (IS_PACKED(home) ? PACK_WIDTH : 1) * sizeof(T));
#define HOLD_MAPPED(k, T, follow)                                \
  {                                                              \
    const idx i = 0;                                             \
    READ_MAPPED(k, T, follow)                                    \
    set_lane(held##k[turn], 0, sizeof(T), TO_WORD(T, input##k)); \
  }
#define READ_LANE(k, T, ...) \
  const T input##k = FROM_WORD(T, lane_of(held##k[turn], IS_PACKED(k) ? i : 0, sizeof(T)));
#define DECLARE_PACK(k, T, value) uint pack##k[PACK_WORDS(PACK_WIDTH * sizeof(T))];
#define WRITE_LANE(k, T, value) set_lane(pack##k, i, sizeof(T), TO_WORD(T, value));
#define STORE_PACK(k, T, value) store_pack(data##k + at.of[k], pack##k, PACK_WIDTH * sizeof(T));

/* The same as ELEMENT for each element of the units at `starts` that `is_wanted`, both arrays of
   TURNS. All loads come before any store, so that a GPU waits for memory once. */
#define UNITS(starts, is_wanted, then)                                                           \
  {                                                                                              \
    PLAIN(DECLARE_HELD)                                                                          \
    MAPPED(DECLARE_HELD)                                                                         \
    EACH(turn, TURNS)                                                                            \
      if (is_wanted[turn]) {                                                                     \
        const places at = starts[turn];                                                          \
        PLAIN(HOLD_PLAIN) MAPPED(HOLD_MAPPED)                                                    \
      }                                                                                          \
    EACH(turn, TURNS)                                                                            \
      if (is_wanted[turn]) {                                                                     \
        const places at = starts[turn];                                                          \
        STORED(DECLARE_PACK)                                                                     \
        EACH(i, PACK_WIDTH) {                                                                    \
          PLAIN(READ_LANE) MAPPED(READ_LANE) INDICES(READ_INDEX) COMPUTE STORED(WRITE_LANE) then \
        }                                                                                        \
        STORED(STORE_PACK)                                                                       \
      }                                                                                          \
  }
