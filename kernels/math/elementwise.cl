/* Runs a program whose results are all stored. */

#if GPU_SHAPE

/* Neighbouring work-items take neighbouring units. With a TURN_AXIS, `count` is that of the items,
   and each goes down that axis, along which some operand is dense. Otherwise it counts the units.
 */
kernel void run_units(PARAMETERS, long count) {
  PREPARE
  const int size = get_local_size(0);
  const idx first = (idx)GROUP_NUMBER * size * (TURN_AXIS < 0 ? TURNS : 1) + (int)get_local_id(0);
  if (first >= (idx)count) return;
  places at, starts[TURNS];
  bool is_wanted[TURNS];
  start_places(table, &at);
  const idx along = seek_along(table, &at, first, 0, RANK - 1, TURN_AXIS < 0 ? INNER : TURN_AXIS);
#if PACK_WIDTH > 1
  if (along + PACK_WIDTH > LENGTH(INNER)) {
#pragma unroll 1
    for (idx done = 0; done < LENGTH(INNER) - along; done++) {
      ELEMENT(done, )
    }
    return;
  }
#endif
  copy_places(&starts[0], &at);
  is_wanted[0] = true;
  UNROLLED for (int turn = 1; turn < TURNS; turn++) {
#if TURN_AXIS < 0
    is_wanted[turn] = first + turn * size < (idx)count;
    start_places(table, &at);
    if (is_wanted[turn]) seek(table, &at, first + turn * size, 0, RANK - 1);
#else
    is_wanted[turn] = along + turn < LENGTH(TURN_AXIS);
    if (is_wanted[turn]) advance(table, &at, TURN_AXIS, 1);
#endif
    copy_places(&starts[turn], &at);
  }
  UNITS(starts, is_wanted, )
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
