/* Runs a program with folded results. The first KEPT axes are kept, and the others are reduced.

   There are `outputs` totals, each over `length` positions. Those positions are cut into parts.
   Each part is run by `across` work-groups, and stores its totals `outputs` elements after those of
   the part before. The order of the folds depends only on the shape and the program. A few elements
   at a time are folded into a block, and blocks into a total. Float sums add their blocks with
   Kahan's compensation, so the error does not grow with the length.

   One launch folds a `stretch` of each part, after the `folded` positions of earlier launches. If
   there are several launches, each total keeps its compensation `excess_gap` elements further
   on. */

#define LAST_KEPT (KEPT - 1)

#define DIRECTLY(T, fold, total, excess, block) total = fold(T, total, block);
#define COMPENSATED(T, fold, total, excess, block)               \
  {                                                              \
    const T term = block - excess, sum = total + term;           \
    excess = fabs(sum) < INFINITY ? (sum - total) - term : (T)0; \
    total = sum;                                                 \
  }

#define BY_PARTS(T, fold, total, excess, block) COMPENSATED(T, fold, total, excess, block)

/* A float sum is a mean if the host gives it a divisor. A complex sum never has one. */
#define FINISH_BY_PARTS(k, T, total) total
#define FINISH_DIRECTLY(k, T, total) total
#define FINISH_COMPENSATED(k, T, total) (DIVISOR(k, T) == 1 ? total : total / DIVISOR(k, T))

#define IDENTITY(k, T) FROM_WORDS(T, EXTRA(k), 0)
#define BEGIN_TOTAL(k, T, value, fold, merge) T total##k = IDENTITY(k, T), excess##k = 0;
#define BEGIN_BLOCK(k, T, value, fold, merge) T block##k = IDENTITY(k, T);
#define FOLD_VALUE(k, T, value, fold, merge) block##k = fold(T, block##k, value);
#define END_BLOCK(k, T, value, fold, merge) merge(T, fold, total##k, excess##k, block##k)
#define TOTAL_PLACE(k) (base.of[k] + part * (idx)outputs)
#define ADD_STRETCH(k, T, fold, merge, place, latest) \
  {                                                   \
    global T *kept = data##k + (place);               \
    T total = latest, excess = 0;                     \
    if (folded > 0) {                                 \
      total = kept[0], excess = kept[excess_gap];     \
      merge(T, fold, total, excess, latest)           \
    }                                                 \
    kept[0] = total, kept[excess_gap] = excess;       \
  }

/* Stores totals, or adds them to those of earlier launches. `each` is the head of a loop, or is
   empty. The test stays outside that loop, where it costs a short job nothing. */
#define LEAVE_TOTALS(each, k, T, fold, merge, place, latest) \
  if (excess_gap > 0) {                                      \
    each ADD_STRETCH(k, T, fold, merge, place, latest)       \
  } else {                                                   \
    each data##k[place] = FINISH_##merge(k, T, latest);      \
  }
#define END_TOTAL(k, T, value, fold, merge) \
  LEAVE_TOTALS(, k, T, fold, merge, TOTAL_PLACE(k), total##k)

#define REDUCE_PARAMETERS                                                                 \
  PARAMETERS, long outputs, long length, long part_length, long across, long over_across, \
      long folded, long stretch, long excess_gap
#define PREPARE_PART                                       \
  OPEN_TABLE                                               \
  PREPARE                                                  \
  idx part = GROUP_NUMBER;                                 \
  const idx group = take(&part, across, over_across);      \
  const idx first = part * (idx)part_length + (idx)folded; \
  const idx end = min(first + (idx)stretch, (idx)length);

#if defined(WINDOW_ROWS)

#define BEGIN_WINDOWS(k, T, value, fold, merge) \
  T totals##k[TURNS];                           \
  EACH(turn, TURNS) totals##k[turn] = IDENTITY(k, T);
#define FOLD_ROW(k, T, value, fold, merge) totals##k[turn] = fold(T, totals##k[turn], block##k);
#define END_WINDOW(k, T, value, fold, merge) \
  data##k[base.of[k] + turn * STRIDE(k, TURN_AXIS)] = FINISH_##merge(k, T, totals##k[turn]);

#define SHARED_ROWS (WINDOW_ROWS + TURNS - 1)

static inline void fold_windows(SHARE_PARAMETERS, idx position) {
  PREPARE
  places base;
  start_places(table, &base);
  const idx along = seek_along(table, &base, position, 0, LAST_KEPT, TURN_AXIS);
  const int windows = min(LENGTH(TURN_AXIS) - along, (idx)TURNS);
  const int at_once = IS_ON_BORDER || SHARED_ROWS * WINDOW_COLUMNS > 96 ? 1 : SHARED_ROWS;
  FOLDED(BEGIN_WINDOWS)
#pragma unroll 1
  for (int done = 0; done < SHARED_ROWS; done += at_once)
    EACH(later, at_once) {
      const int row = done + later;
      FOLDED(BEGIN_BLOCK)
      EACH(column, WINDOW_COLUMNS) {
        places at = base;
        advance(table, &at, KEPT, min(row, WINDOW_ROWS + windows - 2));
        seek(table, &at, column, KEPT + 1, RANK - 1);
        ELEMENT(0, FOLDED(FOLD_VALUE))
      }
      EACH(turn, TURNS)
        if (row >= turn && row < turn + WINDOW_ROWS) {
          FOLDED(FOLD_ROW)
        }
    }
  EACH(turn, TURNS)
    if (turn < windows) {
      FOLDED(END_WINDOW)
    }
}

/* Reduces sliding windows, which have WINDOW_ROWS rows of WINDOW_COLUMNS positions. Each of the
   `count` work-items holds TURNS neighbouring windows in registers, and folds each row that they
   share only once. So if TURNS is above 1, a step along TURN_AXIS must move every input as far as a
   step along the first reduced axis does. */
kernel void reduce_windows(PARAMETERS, long count) {
  OPEN_TABLE
  if (ITEM_NUMBER >= count) return;
  if (lies_inside(table, ITEM_NUMBER, LAST_KEPT))
    fold_windows(INSIDE, ITEM_NUMBER);
  else
    fold_windows(OUTSIDE, ITEM_NUMBER);
}

#elif GPU_SHAPE

#define SHARED(k, T) ((local T *)(shared + slot##k * size))
#define NUMBER_SLOT(k, T, value, fold, merge) slot##k,
#define SHARE(k, T, value, fold, merge) SHARED(k, T)[item] = total##k;
#define FOLD_PARTNER(k, T, value, fold, merge)                \
  {                                                           \
    const T other = SHARED(k, T)[item + reach * spacing];     \
    SHARED(k, T)[item] = total##k = fold(T, total##k, other); \
  }
enum { FOLDED(NUMBER_SLOT) };

#define DECLARE_TOTAL(k, T, value, fold, merge) T total##k;
#define GIVE_TOTAL(k, T, value, fold, merge) given->total##k = total##k;
#define TAKE_TOTAL(k, T, value, fold, merge) T total##k = own.total##k;
typedef struct {
  FOLDED(DECLARE_TOTAL)
} lane_totals;

/* Folds the units of one output from `first` up to `end`, `lanes` apart. A block is the units that
   a work-item holds at once. */
static inline void fold_lane(SHARE_PARAMETERS, idx output, idx first, idx end, int lanes,
                             lane_totals *given) {
  PREPARE
  const int at_once = IS_ON_BORDER ? 1 : TURNS;
  places base;
  start_places(table, &base);
  seek(table, &base, output, 0, LAST_KEPT);
  FOLDED(BEGIN_TOTAL)
#pragma unroll 1
  for (idx position = first; position < end; position += at_once * lanes) {
    places starts[TURNS];
    bool is_wanted[TURNS];
    EACH(turn, TURNS) {
      starts[turn] = base;
      is_wanted[turn] = turn == 0 || (turn < at_once && position + turn * lanes < end);
      if (is_wanted[turn]) seek(table, &starts[turn], position + turn * lanes, KEPT, RANK - 1);
    }
    FOLDED(BEGIN_BLOCK)
    UNITS(starts, is_wanted, FOLDED(FOLD_VALUE))
    FOLDED(END_BLOCK)
  }
  FOLDED(GIVE_TOTAL)
}

/* Each output is shared by 2 ^ lane_bits work-items, its lanes. Neighbouring work-items take
   neighbouring lanes or neighbouring outputs, whichever is dense in memory. Positions count
   units. */
kernel void reduce_groups(REDUCE_PARAMETERS, long lane_bits, local TOTAL_ROOM *shared) {
  PREPARE_PART
  const int item = get_local_id(0), size = get_local_size(0), lanes = 1 << (int)lane_bits;
  const int per_group = size >> (int)lane_bits;
  const bool lanes_adjoin = INNER == RANK - 1;
  const int lane = lanes_adjoin ? item & (lanes - 1) : item >> (31 - clz(per_group));
  const int spacing = lanes_adjoin ? 1 : per_group;
  const idx output =
      group * per_group + (lanes_adjoin ? item >> (int)lane_bits : item & (per_group - 1));
  const bool is_idle = output >= outputs;
  lane_totals own;
  if (!is_idle && lies_inside(table, output, LAST_KEPT))
    fold_lane(INSIDE, output, first + lane, end, lanes, &own);
  else
    fold_lane(OUTSIDE, is_idle ? 0 : output, first + lane, is_idle ? 0 : end, lanes, &own);
  FOLDED(TAKE_TOTAL)
  FOLDED(SHARE)
  for (int reach = lanes / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) {
      FOLDED(FOLD_PARTNER)
    }
  }
  if (lane == 0 && !is_idle) {
    places base;
    start_places(table, &base);
    seek(table, &base, output, 0, LAST_KEPT);
    FOLDED(END_TOTAL)
  }
}

#elif INNER == RANK - 1

#define LANES 32
#define BEGIN_LANES(k, T, value, fold, merge) \
  T lanes##k[LANES];                          \
  for (int lane = 0; lane < LANES; lane++) lanes##k[lane] = block##k;
#define FOLD_LANE(k, T, value, fold, merge) lanes##k[lane] = fold(T, lanes##k[lane], value);
#define END_LANES(k, T, value, fold, merge)                             \
  for (int lane = 0; lane < 8; lane++)                                  \
    for (int other = 8; other < LANES; other += 8)                      \
      lanes##k[lane] = fold(T, lanes##k[lane], lanes##k[lane + other]); \
  for (int lane = 0; lane < 8; lane++) block##k = fold(T, block##k, lanes##k[lane]);

/* Reduces on a CPU, when the dense axis is reduced. The lanes are independent totals, which lets
   the compiler use packets. */
kernel void reduce_rows(REDUCE_PARAMETERS, long per_item) {
  PREPARE_PART
  const idx last_output = min((group + 1) * per_item, outputs) - 1;
  for (idx output = group * per_item; output <= last_output; output++) {
    places base;
    start_places(table, &base);
    seek(table, &base, output, 0, LAST_KEPT);
    FOLDED(BEGIN_TOTAL)
    for (idx position = first, count; position < end; position += count) {
      places at = base;
      idx rest = position, done = 0;
      const idx column = take(&rest, LENGTH(INNER), 0);
      advance(table, &at, INNER, column);
      if (rest > 0) seek(table, &at, rest, KEPT, INNER - 1);
      count = min(min(end - position, LENGTH(INNER) - column), (idx)(16 * LANES));
      FOLDED(BEGIN_BLOCK)
      if (count >= LANES) {
        FOLDED(BEGIN_LANES)
        for (; done + LANES <= count; done += LANES)
          for (int lane = 0; lane < LANES; lane++) ELEMENT(done + lane, FOLDED(FOLD_LANE))
        FOLDED(END_LANES)
      }
      for (; done < count; done++) ELEMENT(done, FOLDED(FOLD_VALUE))
      FOLDED(END_BLOCK)
    }
    FOLDED(END_TOTAL)
  }
}

#else

#define EACH_COLUMN for (idx column = 0; column < columns; column++)
#define BEGIN_TOTALS(k, T, value, fold, merge)          \
  T total##k[STRIP], excess##k[STRIP], block##k[STRIP]; \
  EACH_COLUMN total##k[column] = IDENTITY(k, T), excess##k[column] = 0;
#define BEGIN_BLOCKS(k, T, value, fold, merge) EACH_COLUMN block##k[column] = IDENTITY(k, T);
#define FOLD_COLUMN(k, T, value, fold, merge) block##k[i] = fold(T, block##k[i], value);
#define END_BLOCKS(k, T, value, fold, merge) \
  EACH_COLUMN merge(T, fold, total##k[column], excess##k[column], block##k[column])
#define END_TOTALS(k, T, value, fold, merge)                                               \
  LEAVE_TOTALS(EACH_COLUMN, k, T, fold, merge, TOTAL_PLACE(k) + column * STRIDE(k, INNER), \
               total##k[column])

/* Reduces on a CPU, when the dense axis is kept. That axis is cut into `strips` of STRIP columns,
   one for each work-item. */
kernel void reduce_columns(REDUCE_PARAMETERS, long strips) {
  PREPARE_PART
  idx rest = group;
  const idx left = take(&rest, strips, 0) * STRIP, columns = min((idx)STRIP, LENGTH(INNER) - left);
  places base;
  start_places(table, &base);
  advance(table, &base, INNER, left);
  seek(table, &base, rest, 0, INNER - 1);
  FOLDED(BEGIN_TOTALS)
  for (idx position = first; position < end;) {
    FOLDED(BEGIN_BLOCKS)
    for (int turn = 0; turn < 16 && position < end; turn++, position++) {
      places at = base;
      seek(table, &at, position, KEPT, RANK - 1);
      EACH_COLUMN ELEMENT(column, FOLDED(FOLD_COLUMN))
    }
    FOLDED(END_BLOCKS)
  }
  FOLDED(END_TOTALS)
}

#endif
