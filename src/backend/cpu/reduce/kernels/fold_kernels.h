/* One dtype's reduction kernels. */

#include "backend/cpu/math/kernels/common_bodies.h"

typedef PACKET (*NAME(body))(OPERANDS);

#define FOLD(x, y) body((OPERANDS){.a = (x), .b = (y)})

ST_INLINE PACKET NAME(load_partly)(const char *from, int64_t count, PACKET padding) {
  char bytes[BYTES];
  NAME(store)(bytes, padding);
  memcpy(bytes, from, (size_t)(count * SIZE));
  return NAME(load)(bytes);
}

ST_INLINE ELEMENT NAME(fold_lanes)(NAME(body) body, PACKET packet) {
#pragma GCC unroll 5
  for (int distance = LANES / 2; distance > 0; distance /= 2) {
    ELEMENT swapped[LANES];
#pragma GCC unroll 32
    for (int lane = 0; lane < LANES; lane++) swapped[lane] = packet[lane ^ distance];
    PACKET partners;
    memcpy(&partners, swapped, sizeof partners);
    packet = FOLD(packet, partners);
  }
  return packet[0];
}

/* Folds four runs of `length` bytes, `distance` apart. Memory serves them faster side by side than
   one by one. In each run, a few packets at a time are folded in order, and those totals meet in a
   binary tree, which is kept as a stack of complete subtrees. */
ST_INLINE void NAME(fold_runs)(NAME(body) body, const char *data, int64_t distance, int64_t length,
                               PACKET identity, PACKET totals[RUNS]) {
  PACKET subtrees[64][RUNS], running[RUNS];
  int depth = 0;
  if (length <= ST_LONGEST_RUNNING_SUM * BYTES) {
    EACH_RUN running[run] = identity;
#pragma GCC unroll 1
    for (int64_t at = 0; at < length; at += BYTES)
      EACH_RUN running[run] = FOLD(NAME(load)(data + at + run * distance), running[run]);
    EACH_RUN totals[run] = running[run];
    return;
  }
  for (int64_t at = 0, leaves = 1;; leaves++) {
    EACH_RUN running[run] = identity;
    for (int64_t end = st_min(at + ST_LONGEST_RUNNING_SUM * BYTES, length); at < end; at += BYTES)
      EACH_RUN running[run] = FOLD(NAME(load)(data + at + run * distance), running[run]);
    for (int64_t carry = leaves; depth > 0 && (carry % 2 == 0 || at == length); carry /= 2) {
      depth--;
      EACH_RUN running[run] = FOLD(subtrees[depth][run], running[run]);
    }
    if (at == length) break;
    EACH_RUN subtrees[depth][run] = running[run];
    depth++;
  }
  EACH_RUN totals[run] = running[run];
}

/* Loads the last `rest` elements of a row, and fills the other lanes with the identity. */
ST_INLINE PACKET NAME(load_rest)(const char *data, int64_t columns, int64_t rest, PACKET identity) {
  if (columns < LANES) return NAME(load_partly)(data, rest, identity);
  MASK place = {0};
#pragma GCC unroll 32
  for (int lane = 0; lane < LANES; lane++) place[lane] = (SIGNED_ELEMENT)(LANES - 1 - lane);
  return NAME(select)(place < (SIGNED_ELEMENT)rest, NAME(load)(data + (columns - LANES) * SIZE),
                      identity);
}

/* Joins the totals of a row's quarters with the elements after them. */
ST_INLINE ELEMENT NAME(finish_row)(NAME(body) body, const char *data, int64_t columns,
                                   PACKET identity, const PACKET *quarters, int64_t step) {
  int64_t rest = columns % LANES, whole = (columns - rest) * SIZE;
  PACKET total = rest ? NAME(load_rest)(data, columns, rest, identity) : identity;
  for (int64_t at = whole - whole % (RUNS * BYTES); at < whole; at += BYTES)
    total = FOLD(NAME(load)(data + at), total);
  PACKET low = FOLD(quarters[0], quarters[step]),
         high = FOLD(quarters[2 * step], quarters[3 * step]);
  return NAME(fold_lanes)(body, FOLD(FOLD(low, high), total));
}

/* The four runs are normally the quarters of one row. With enough long rows, they are instead the
   same quarter of four rows that lie far apart, so that each row is read from end to end. A row has
   the same total either way. */
ST_INLINE void NAME(across)(NAME(body) body, const st_rows *rows, ELEMENT *totals,
                            const ELEMENT *start) {
  PACKET identity = NAME(splat)(*start), parts[RUNS * RUNS];
  const int64_t columns = rows->columns, pitch = rows->pitch;
  const int64_t quarter = columns / (RUNS * LANES) * BYTES;
  const int64_t band = columns * SIZE >= LONG_ROW_BYTES ? rows->rows / RUNS : 0;
  for (int64_t row = 0; row < band; row++) {
    const char *data = rows->data + row * pitch;
#pragma GCC unroll 1
    for (int64_t i = 0; i < RUNS; i++)
      NAME(fold_runs)(body, data + i * quarter, band * pitch, quarter, identity, parts + i * RUNS);
#pragma GCC unroll 1
    for (int64_t i = 0; i < RUNS; i++)
      totals[row + i * band] =
          NAME(finish_row)(body, data + i * band * pitch, columns, identity, parts + i, RUNS);
  }
  /* Short rows go one by one, but from four bands in turn, so memory still serves four runs. */
  const int64_t short_band = band > 0 ? 0 : rows->rows / RUNS;
  for (int64_t turn = RUNS * band; turn < rows->rows; turn++) {
    const int64_t row = turn < RUNS * short_band ? turn / RUNS + turn % RUNS * short_band : turn;
    const char *data = rows->data + row * pitch;
    PACKET quarters[RUNS];
    NAME(fold_runs)(body, data, quarter, quarter, identity, quarters);
    totals[row] = NAME(finish_row)(body, data, columns, identity, quarters, 1);
  }
}

/* Folds `count` rows, which is 1 or 4, at a whole packet of columns or at a single column. */
ST_INLINE PACKET NAME(fold_rows)(NAME(body) body, const char *data, int64_t pitch, int count,
                                 bool is_whole) {
  _Static_assert(RUNS == 4, "the folds are spelled out");
  PACKET rows[RUNS];
  for (int row = 0; row < count; row++)
    rows[row] = is_whole ? NAME(load)(data + row * pitch)
                         : NAME(load_partly)(data + row * pitch, 1, (PACKET){0});
  return count == 1 ? rows[0] : FOLD(FOLD(rows[0], rows[1]), FOLD(rows[2], rows[3]));
}

/* The last packet ends with the row. It is read first, so the columns that it shares with the one
   before come out the same in both. */
ST_INLINE void NAME(fold_into)(NAME(body) body, const char *data, int64_t pitch, int count,
                               char *totals, int64_t bytes) {
  if (bytes < BYTES) {
    for (int64_t at = 0; at < bytes; at += SIZE) {
      ELEMENT *total = (ELEMENT *)(totals + at);
      *total = FOLD(NAME(splat)(*total), NAME(fold_rows)(body, data + at, pitch, count, false))[0];
    }
    return;
  }
  int64_t last = bytes - BYTES;
  PACKET last_totals = NAME(load)(totals + last);
  for (int64_t at = 0; at < last; at += BYTES) {
    PACKET rows = NAME(fold_rows)(body, data + at, pitch, count, true);
    NAME(store)(totals + at, FOLD(NAME(load)(totals + at), rows));
  }
  PACKET last_rows = NAME(fold_rows)(body, data + last, pitch, count, true);
  NAME(store)(totals + last, FOLD(last_totals, last_rows));
}

ST_INLINE void NAME(down)(NAME(body) body, const st_rows *rows, char *totals) {
  const int64_t bytes = rows->columns * SIZE, pitch = rows->pitch;
  const int64_t band = rows->rows / RUNS;
  /* Long rows are read as four runs, a quarter of the tile apart. */
  const int64_t distance = pitch >= LONG_ROW_BYTES ? band : 1, step = distance == 1 ? RUNS : 1;
  for (int64_t turn = 0; turn < band; turn++)
    NAME(fold_into)(body, rows->data + turn * step * pitch, distance * pitch, RUNS, totals, bytes);
  for (int64_t row = RUNS * band; row < rows->rows; row++)
    NAME(fold_into)(body, rows->data + row * pitch, pitch, 1, totals, bytes);
}

/* Four packets of windows are folded side by side. Those that would pass the end of the row step
   back to end with it, and so store some totals again. */
ST_INLINE void NAME(windows)(NAME(body) body, st_windows each, char *totals, const ELEMENT *start) {
  const PACKET identity = NAME(splat)(*start);
  const int64_t bytes = each.rows.columns * SIZE, last = bytes - BYTES;
  for (int64_t row = 0; row < each.rows.rows; row++, totals += bytes) {
    const char *data = each.rows.data + row * each.rows.pitch;
    if ((size_t)bytes < BYTES) {
      PACKET total = identity;
      for (int k = 0; k < each.count; k++)
        total = FOLD(NAME(load_partly)(data + each.offsets[k], each.rows.columns, identity), total);
      memcpy(totals, &total, (size_t)bytes);
      continue;
    }
    for (int64_t first = 0; first < bytes; first += RUNS * BYTES) {
      int64_t at[RUNS];
      PACKET folded[RUNS];
      EACH_RUN at[run] = st_min(first + run * BYTES, last), folded[run] = identity;
      for (int k = 0; k < each.count; k++)
        EACH_RUN folded[run] = FOLD(NAME(load)(data + each.offsets[k] + at[run]), folded[run]);
      EACH_RUN NAME(store)(totals + at[run], folded[run]);
    }
  }
}

#ifdef IS_BOOL
/* Takes the place of `across` for bools. It leaves a row at the first packets that differ from the
   identity, since no others can change the total. A row's quarters are read side by side. */
ST_INLINE void NAME(search)(NAME(body) body, const st_rows *rows, ELEMENT *totals,
                            const ELEMENT *start) {
  const PACKET identity = NAME(splat)(*start);
  const int64_t columns = rows->columns, last = columns - LANES;
  const int64_t quarter = columns / (RUNS * LANES) * LANES;
  for (int64_t row = 0; row < rows->rows; row++) {
    const char *data = rows->data + row * rows->pitch;
    bool differs = false;
    for (int64_t at = 0; !differs && at < quarter; at += LANES)
      differs =
          NAME(any)((MASK)(NAME(fold_rows)(body, data + at, quarter, RUNS, true) != identity));
    if ((size_t)columns < LANES)
      differs = NAME(any)((MASK)(NAME(load_partly)(data, columns, identity) != identity));
    else
      for (int64_t at = RUNS * quarter; at < columns && !differs; at += LANES)
        differs = NAME(any)((MASK)(NAME(load)(data + st_min(at, last)) != identity));
    totals[row] = *start ^ differs;
  }
}

DEFINE_FOLD(band, search)
DEFINE_FOLD(bor, search)

static const st_fold_kernels NAME(folds)[ST_OP_END] = {
    [ST_OP_BAND] = LIST_FOLD(band),
    [ST_OP_BOR] = LIST_FOLD(bor),
};
#else
#ifndef IS_SIGNED
DEFINE_FOLD(add, across)
DEFINE_FOLD(mul, across)
#endif
DEFINE_FOLD(minimum, across)
DEFINE_FOLD(maximum, across)

static const st_fold_kernels NAME(folds)[ST_OP_END] = {
#ifndef IS_SIGNED
    [ST_OP_ADD] = LIST_FOLD(add),
    [ST_OP_MUL] = LIST_FOLD(mul),
#endif
    [ST_OP_MINIMUM] = LIST_FOLD(minimum),
    [ST_OP_MAXIMUM] = LIST_FOLD(maximum),
};
#endif

#if BITS < 64 && !defined(IS_FLOAT)
#include "backend/cpu/reduce/kernels/widening_sums.h"
#endif
