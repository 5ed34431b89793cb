/* One dtype's reduction kernels. */

#include "backend/cpu/math/kernels/common_bodies.h"

typedef PACKET (*NAME(body))(OPERANDS);

#define FOLD(x, y) body((OPERANDS){.a = (x), .b = (y)})

ST_INLINE PACKET NAME(load_partly)(const char *from, int64_t count, PACKET padding) {
#if ST_HAS_PARTIAL_MOVES
  PACKET part = (PACKET)st_load_part(from, count * SIZE);
#ifdef IS_BOOL
  part = (PACKET)(part != 0) & 1;
#endif
  return NAME(select)((MASK)NAME(lane_numbers)() < (SIGNED_ELEMENT)count, part, padding);
#else
  char bytes[BYTES];
  NAME(store)(bytes, padding);
  memcpy(bytes, from, (size_t)(count * SIZE));
  return NAME(load)(bytes);
#endif
}

ST_INLINE void NAME(store_partly)(char *to, int64_t count, PACKET packet) {
#if ST_HAS_PARTIAL_MOVES
  st_store_part(to, (st_raw)packet, count * SIZE);
#else
  memcpy(to, &packet, (size_t)(count * SIZE));
#endif
}

ST_INLINE PACKET NAME(join)(st_fold_term term, PACKET x, PACKET y, PACKET z) {
#ifdef IS_FLOAT
  switch (term) {
  case ST_TERM_ELEMENT: break;
  case ST_TERM_SQUARE: return x * x;
  case ST_TERM_PRODUCT: return x * y;
  case ST_TERM_DISTANCE: return x - y;
  case ST_TERM_SQUARED_DISTANCE: return (x - y) * (x - y);
  case ST_TERM_WEIGHTED_DISTANCE: return x * (y - z);
  case ST_TERM_WEIGHTED_SHORTFALL: return x * (z - y);
  }
#endif
  (void)term, (void)y, (void)z;
  return x;
}

/* Returns the packet of terms that is `at` bytes along a row. */
ST_INLINE PACKET NAME(read)(place row, int64_t at) {
  const PACKET x = NAME(load)(row.x.data + at);
  return NAME(join)(row.term, x, has_y(row.term) ? NAME(load)(address_in(row.y, at)) : x,
                    has_z(row.term) ? NAME(load)(row.z.data) : x);
}

/* Returns the one term there, in every lane. */
ST_INLINE PACKET NAME(read_one)(place row, int64_t at) {
  const PACKET x = NAME(splat)(*(const ELEMENT *)(row.x.data + at));
  return NAME(join)(row.term, x,
                    has_y(row.term) ? NAME(splat)(*(const ELEMENT *)address_in(row.y, at)) : x,
                    has_z(row.term) ? NAME(load)(row.z.data) : x);
}

/* An operand that has one value for each row is repeated in `room`, which is otherwise NULL. */
ST_INLINE operand NAME(find_operand)(const st_rows *rows, int64_t first, int count, int64_t apart,
                                     PACKET *room) {
  const operand found = {rows->data + first * rows->pitch, apart * rows->pitch, -1};
  if (!room) return found;
  for (int run = 0; run < count; run++)
    room[run] = NAME(splat)(*(const ELEMENT *)(found.data + run * found.run));
  return (operand){(const char *)room, BYTES, 0};
}

/* Finds `count` rows that are `apart` rows from each other. */
ST_INLINE place NAME(find_rows)(st_fold_term term, const st_rows *rows, int64_t first, int count,
                                int64_t apart, PACKET room[RUNS]) {
  place found = {term, .x = NAME(find_operand)(rows, first, count, apart, NULL)};
  if (has_y(term))
    found.y = NAME(find_operand)(rows + 1, first, count, apart,
                                 has_z(term) || rows[1].columns > 0 ? NULL : room);
  if (has_z(term)) found.z = NAME(find_operand)(rows + 2, first, count, apart, room);
  return found;
}

/* Folds each `span` lanes into the first of them. */
ST_INLINE PACKET NAME(fold_lanes)(NAME(body) body, PACKET packet, int span) {
#pragma GCC unroll 6
  for (int distance = span / 2; distance > 0; distance /= 2)
    packet = FOLD(packet,
                  NAME(shuffle)(packet, packet, NAME(lane_numbers)() ^ (UNSIGNED_ELEMENT)distance));
  return packet;
}

/* Takes a step of fold_lanes on two packets, and packs what is left of both into one. */
ST_INLINE PACKET NAME(fold_halves)(NAME(body) body, PACKET a, PACKET b, UNSIGNED_ELEMENT half) {
  const WRAPPING lanes = NAME(lane_numbers)(), firsts = lanes + lanes / half * half;
  return FOLD(NAME(shuffle)(a, b, firsts), NAME(shuffle)(a, b, firsts + half));
}

/* Stores the folds of four packets `apart` elements from each other. */
ST_INLINE void NAME(fold_four)(NAME(body) body, const PACKET *packets, ELEMENT *totals,
                               int64_t apart) {
  if (LANES < RUNS) {
    EACH_RUN totals[run * apart] = NAME(fold_lanes)(body, packets[run], LANES)[0];
    return;
  }
  enum { QUARTER = (LANES + RUNS - 1) / RUNS };
  const PACKET low = NAME(fold_halves)(body, packets[0], packets[1], 2 * QUARTER);
  const PACKET high = NAME(fold_halves)(body, packets[2], packets[3], 2 * QUARTER);
  const PACKET all = NAME(fold_lanes)(body, NAME(fold_halves)(body, low, high, QUARTER), QUARTER);
  EACH_RUN totals[run * apart] = all[run * QUARTER % LANES];
}

/* Folds four runs of `length` bytes. Memory serves them faster side by side than
   one by one. In each run, a few packets at a time are folded in order, and those totals meet in a
   binary tree, which is kept as a stack of complete subtrees. */
ST_INLINE void NAME(fold_runs)(NAME(body) body, place runs, int64_t length, PACKET identity,
                               PACKET totals[RUNS]) {
  PACKET subtrees[64][RUNS], running[RUNS];
  int depth = 0;
  if (length <= ST_LONGEST_RUNNING_SUM * BYTES) {
    EACH_RUN running[run] = identity;
#pragma GCC unroll 1
    for (int64_t at = 0; at < length; at += BYTES)
      EACH_RUN running[run] = FOLD(NAME(read)(run_of(runs, run), at), running[run]);
    EACH_RUN totals[run] = running[run];
    return;
  }
  for (int64_t at = 0, leaves = 1;; leaves++) {
    EACH_RUN running[run] = identity;
#pragma GCC unroll 1
    for (int64_t end = st_min(at + ST_LONGEST_RUNNING_SUM * BYTES, length); at < end; at += BYTES)
      EACH_RUN running[run] = FOLD(NAME(read)(run_of(runs, run), at), running[run]);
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

/* Reads the last `rest` terms of a row, and fills the other lanes with the identity. */
ST_INLINE PACKET NAME(read_rest)(place row, int64_t columns, int64_t rest, PACKET identity) {
  const MASK lanes = (MASK)NAME(lane_numbers)();
  if (columns >= LANES)
    return NAME(select)(lanes >= (SIGNED_ELEMENT)(LANES - rest),
                        NAME(read)(row, (columns - LANES) * SIZE), identity);
  const PACKET x = NAME(load_partly)(row.x.data, rest, identity);
  if (!has_y(row.term)) return NAME(join)(row.term, x, x, x);
  const PACKET y = NAME(load_partly)(row.y.data, rest, identity);
  const PACKET z = has_z(row.term) ? NAME(load)(row.z.data) : x;
  return NAME(select)(lanes < (SIGNED_ELEMENT)rest, NAME(join)(row.term, x, y, z), identity);
}

/* Returns the bytes in each quarter of a row. A short row has none. */
ST_INLINE int64_t NAME(quarter_of)(int64_t columns) {
  return columns < ST_LONGEST_RUNNING_SUM * LANES ? 0 : columns / (RUNS * LANES) * BYTES;
}

/* Folds the terms after the quarters of `count` rows. */
ST_INLINE void NAME(fold_ends)(NAME(body) body, place rows, int count, int64_t columns,
                               PACKET identity, PACKET *totals) {
  const int64_t rest = columns % LANES, whole = (columns - rest) * SIZE;
  EACH_OF(count)
  totals[run] = rest ? NAME(read_rest)(run_of(rows, run), columns, rest, identity) : identity;
#pragma GCC unroll 1
  for (int64_t at = RUNS * NAME(quarter_of)(columns); at < whole; at += BYTES)
    EACH_OF(count) totals[run] = FOLD(NAME(read)(run_of(rows, run), at), totals[run]);
}

ST_INLINE PACKET NAME(join_quarters)(NAME(body) body, const PACKET *quarters, int64_t step,
                                     PACKET end) {
  return FOLD(FOLD(FOLD(quarters[0], quarters[step]), FOLD(quarters[2 * step], quarters[3 * step])),
              end);
}

/* The four runs are the same quarter of four rows that lie far apart, so that each row is read from
   end to end. For the last few rows they are the quarters of one. A row has the same total either
   way. */
ST_INLINE void NAME(across)(NAME(body) body, st_fold_term term, const st_rows *tile,
                            ELEMENT *totals, const ELEMENT *start) {
  /* A copy, which storing the totals cannot change. */
  const st_rows rows[] = {tile[0], tile[has_y(term)], tile[has_z(term) ? 2 : 0]};
  PACKET identity = NAME(splat)(*start), parts[RUNS * RUNS], room[RUNS], ends[RUNS];
  const int64_t columns = rows->columns, band = rows->rows / RUNS;
  const int64_t quarter = NAME(quarter_of)(columns);
  for (int64_t row = 0; quarter == 0 && row < band; row++) {
    NAME(fold_ends)
    (body, NAME(find_rows)(term, rows, row, RUNS, band, room), RUNS, columns, identity, ends);
    NAME(fold_four)(body, ends, totals + row, band);
  }
  for (int64_t row = 0; quarter > 0 && row < band; row++) {
    const place runs = NAME(find_rows)(term, rows, row, RUNS, band, room);
#pragma GCC unroll 1
    for (int64_t i = 0; i < RUNS; i++)
      NAME(fold_runs)(body, moved_on(runs, i * quarter), quarter, identity, parts + i * RUNS);
    NAME(fold_ends)(body, runs, RUNS, columns, identity, ends);
    EACH_RUN ends[run] = NAME(join_quarters)(body, parts + run, RUNS, ends[run]);
    NAME(fold_four)(body, ends, totals + row, band);
  }
  for (int64_t row = RUNS * band; row < rows->rows; row++) {
    place runs = NAME(find_rows)(term, rows, row, 1, 0, room);
    runs.x.run = quarter;
    runs.y.run = quarter & runs.y.mask;
    runs.z.run = 0;
    PACKET quarters[RUNS], total;
    NAME(fold_runs)(body, runs, quarter, identity, quarters);
    NAME(fold_ends)(body, runs, 1, columns, identity, &total);
    if (quarter > 0) total = NAME(join_quarters)(body, quarters, 1, total);
    totals[row] = NAME(fold_lanes)(body, total, LANES)[0];
  }
}

/* Folds `count` rows, which is 1 or 4, at a whole packet of columns or at a single column. */
ST_INLINE PACKET NAME(fold_rows)(NAME(body) body, place runs, int64_t at, int count,
                                 bool is_whole) {
  _Static_assert(RUNS == 4, "the folds are spelled out");
  PACKET rows[RUNS];
  for (int row = 0; row < count; row++)
    rows[row] =
        is_whole ? NAME(read)(run_of(runs, row), at) : NAME(read_one)(run_of(runs, row), at);
  return count == 1 ? rows[0] : FOLD(FOLD(rows[0], rows[1]), FOLD(rows[2], rows[3]));
}

/* The last packet ends with the row, and its totals are in `last_totals`. The columns that it
   shares with the one before come out the same in both. */
ST_INLINE void NAME(fold_into)(NAME(body) body, place runs, int count, char *totals, int64_t bytes,
                               PACKET *last_totals) {
  if (bytes < BYTES && ST_HAS_PARTIAL_MOVES) {
    PACKET rows[RUNS];
    EACH_OF(count) rows[run] = NAME(read_rest)(run_of(runs, run), 0, bytes / SIZE, (PACKET){0});
    *last_totals = FOLD(
        *last_totals, count == 1 ? rows[0] : FOLD(FOLD(rows[0], rows[1]), FOLD(rows[2], rows[3])));
    return;
  }
  if (bytes < BYTES) {
#pragma GCC unroll 1
    for (int64_t at = 0; at < bytes; at += SIZE) {
      ELEMENT *total = (ELEMENT *)(totals + at);
      *total = FOLD(NAME(splat)(*total), NAME(fold_rows)(body, runs, at, count, false))[0];
    }
    return;
  }
  int64_t last = bytes - BYTES;
  for (int64_t at = 0; at < last; at += BYTES) {
    PACKET rows = NAME(fold_rows)(body, runs, at, count, true);
    NAME(store)(totals + at, FOLD(NAME(load)(totals + at), rows));
  }
  *last_totals = FOLD(*last_totals, NAME(fold_rows)(body, runs, last, count, true));
}

ST_INLINE void NAME(down)(NAME(body) body, st_fold_term term, const st_rows *tile, char *totals) {
  /* A copy, which storing the totals cannot change. */
  const st_rows rows[] = {tile[0], tile[has_y(term)], tile[has_z(term) ? 2 : 0]};
  const int64_t bytes = rows->columns * SIZE, band = rows->rows / RUNS;
  /* Long rows are read as four runs, a quarter of the tile apart. */
  const int64_t apart = rows->pitch >= LONG_ROW_BYTES ? band : 1, step = apart == 1 ? RUNS : 1;
  PACKET room[RUNS], last_totals = {0};
  if (bytes >= BYTES)
    last_totals = NAME(load)(totals + bytes - BYTES);
  else if (ST_HAS_PARTIAL_MOVES)
    last_totals = NAME(load_partly)(totals, rows->columns, last_totals);
  for (int64_t turn = 0; turn < band; turn++) {
    const place runs = NAME(find_rows)(term, rows, turn * step, RUNS, apart, room);
    NAME(fold_into)(body, runs, RUNS, totals, bytes, &last_totals);
  }
  for (int64_t row = RUNS * band; row < rows->rows; row++) {
    const place one = NAME(find_rows)(term, rows, row, 1, 0, room);
    NAME(fold_into)(body, one, 1, totals, bytes, &last_totals);
  }
  if (bytes >= BYTES)
    NAME(store)(totals + bytes - BYTES, last_totals);
  else if (ST_HAS_PARTIAL_MOVES)
    NAME(store_partly)(totals, rows->columns, last_totals);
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
      NAME(store_partly)(totals, each.rows.columns, total);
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
ST_INLINE void NAME(search)(NAME(body) body, st_fold_term term, const st_rows *rows,
                            ELEMENT *totals, const ELEMENT *start) {
  const PACKET identity = NAME(splat)(*start);
  const int64_t columns = rows->columns, last = columns - LANES;
  const int64_t quarter = columns / (RUNS * LANES) * LANES;
  for (int64_t row = 0; row < rows->rows; row++) {
    const char *data = rows->data + row * rows->pitch;
    const place quarters = {term, .x = {data, quarter, -1}};
    bool differs = false;
    for (int64_t at = 0; !differs && at < quarter; at += LANES)
      differs = NAME(any)((MASK)(NAME(fold_rows)(body, quarters, at, RUNS, true) != identity));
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

#ifdef IS_FLOAT
DEFINE_SUM(SQUARE)
DEFINE_SUM(PRODUCT)
DEFINE_SUM(DISTANCE)
DEFINE_SUM(SQUARED_DISTANCE)
DEFINE_SUM(WEIGHTED_DISTANCE)
DEFINE_SUM(WEIGHTED_SHORTFALL)

static const st_fold_kernels NAME(term_sums)[] = {
    LIST_SUM(SQUARE),           LIST_SUM(PRODUCT),           LIST_SUM(DISTANCE),
    LIST_SUM(SQUARED_DISTANCE), LIST_SUM(WEIGHTED_DISTANCE), LIST_SUM(WEIGHTED_SHORTFALL)};
#endif

#if BITS < 64 && !defined(IS_FLOAT)
#include "backend/cpu/reduce/kernels/widening_sums.h"
#endif
