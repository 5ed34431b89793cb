/* Runs a program whose results are all stored. The last two axes are cut into tiles, `across` by
   `down` of them, and each work-item takes `per_item` in a row. A GPU's tiles are one element or
   one pack wide, so that neighbouring items touch neighbouring memory; a CPU's fill its cache. */

#define FOLLOW(k, T)                       \
  run run##k = {at.of[k], step##k, count}; \
  follow(table + EXTRA(k), &run##k);       \
  count = run##k.count;
#define READ_MAPPED(k, T) const T input##k = RUN_ELEMENT(k, T, i);
#define STEP_OVER(k, known) at.of[k] += count * step##k;

kernel void map_tiles(PARAMETERS, long tile_count, long per_item, long tile_rows, long tile_columns,
                      long down, long across, long is_packed) {
  PREPARE
  const idx first = (idx)ITEM_NUMBER * (idx)per_item;
  const idx end = min(first + (idx)per_item, (idx)tile_count);
  for (idx tile = first; tile < end; tile++) {
    idx rest = tile;
    const idx column = take(&rest, across) * (idx)tile_columns;
    const idx row = take(&rest, down) * (idx)tile_rows;
    const idx columns = min((idx)tile_columns, LENGTH(RANK - 1) - column);
    places corner;
    start_places(table, &corner);
    advance(table, &corner, RANK - 1, column);
    advance(table, &corner, RANK - 2, row);
    if (rest > 0) seek(table, &corner, rest, 0, RANK - 3);
    for (idx rows = min((idx)tile_rows, LENGTH(RANK - 2) - row); rows > 0; rows--) {
      places at = corner;
      for (idx left = columns; left > 0;) {
        idx count = left;
        MAPPED(FOLLOW)
        if (GPU_SHAPE && is_packed && count == 4) {
          PACK()
        } else {
          for (idx done = 0; done < count; done++) ELEMENT(done, )
        }
        STREAMS(STEP_OVER)
        left -= count;
      }
      if (rows > 1) advance(table, &corner, RANK - 2, 1);
    }
  }
}
