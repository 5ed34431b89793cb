/* Runs a program whose results are all stored. */

#if GPU_SHAPE

/* Gives the position of the unit that a work-item takes in a turn, where there is no TURN_AXIS. */
#define POSITION(turn) (first + (turn) * (int)get_local_size(0))

/* Moves `at` to the unit that a work-item takes in a turn. Returns false if there is none. */
static inline bool seek_turn(TABLE, places *at, idx first, int turn, idx count) {
  start_places(table, at);
  if (TURN_AXIS < 0) {
    seek(table, at, min(POSITION(turn), count - 1), 0, RANK - 1);
    return turn == 0 || POSITION(turn) < count;
  }
  const int axis = TURN_AXIS < 0 ? 0 : TURN_AXIS;
  const idx along = seek_along(table, at, first, 0, RANK - 1, axis);
  advance(table, at, axis, turn);
  return turn == 0 || along + turn < LENGTH(axis);
}

static inline void run_share(SHARE_PARAMETERS, idx first, idx count) {
  PREPARE
#if PACK_WIDTH > 1
  places at;
  start_places(table, &at);
  const idx along = seek_along(table, &at, first, 0, RANK - 1, INNER);
  if (along + PACK_WIDTH > LENGTH(INNER)) {
#pragma unroll 1
    for (idx done = 0; done < LENGTH(INNER) - along; done++) {
      ELEMENT(done, )
    }
    return;
  }
#endif
#pragma unroll 1
  for (int done = 0; done < (IS_ON_BORDER ? TURNS : 1); done++) {
    places starts[TURNS];
    bool is_wanted[TURNS];
    EACH(turn, TURNS)
      is_wanted[turn] = (turn == 0 || !IS_ON_BORDER) &&
                        seek_turn(table, &starts[turn], first, done + turn, count);
    UNITS(starts, is_wanted, )
  }
}

/* Neighbouring work-items take neighbouring units. With a TURN_AXIS, `count` is that of the items,
   and each goes down that axis. Otherwise it counts the units. */
kernel void run_units(PARAMETERS, long count) {
  OPEN_TABLE
  const int spread = TURN_AXIS < 0 ? TURNS : 1;
  const idx first = (idx)GROUP_NUMBER * (int)get_local_size(0) * spread + (int)get_local_id(0);
  if (first >= (idx)count) return;
  bool is_inside = true;
  EACH(turn, spread) is_inside &= lies_inside(table, POSITION(turn), RANK - 1);
  if (is_inside)
    run_share(INSIDE, first, count);
  else
    run_share(OUTSIDE, first, count);
}

#else

#define FOLLOW_RUN(k, T, follow)           \
  run run##k = {at.of[k], step##k, count}; \
  follow;                                  \
  count = run##k.count;
#define STEP_OVER(k, known) at.of[k] += count * step##k;

/* The last two axes are cut into tiles that fill a cache, `across` by `down` of them, and each
   work-item takes `per_item` in a row. */
kernel void run_tiles(PARAMETERS, long tile_count, long per_item, long tile_rows, long tile_columns,
                      long down, long across) {
  OPEN_TABLE
  PREPARE
  const idx first = ITEM_NUMBER * per_item, end = min(first + per_item, tile_count);
  for (idx tile = first; tile < end; tile++) {
    idx rest = tile;
    const idx column = take(&rest, across, 0) * tile_columns;
    const idx row = take(&rest, down, 0) * tile_rows;
    const idx columns = min(tile_columns, LENGTH(RANK - 1) - column);
    places corner;
    start_places(table, &corner);
    advance(table, &corner, RANK - 1, column);
    advance(table, &corner, RANK - 2, row);
    if (rest > 0) seek(table, &corner, rest, 0, RANK - 3);
    for (idx rows = min(tile_rows, LENGTH(RANK - 2) - row); rows > 0; rows--) {
      places at = corner;
      for (idx left = columns; left > 0;) {
        idx count = left;
        CHAINED(FOLLOW_RUN)
        for (idx done = 0; done < count; done++) ELEMENT_READING(READ_RUN, done, )
        OPERANDS(STEP_OVER)
        left -= count;
      }
      if (rows > 1) advance(table, &corner, RANK - 2, 1);
    }
  }
}

#endif
