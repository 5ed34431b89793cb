/* Local equalisation of a picture of the type ELEMENT, with the arithmetic of
   backend/cpu/image/clahe.c. */

#define LEVELS (1 << 8 * sizeof(ELEMENT))

/* This must match `layout` in backend/opencl/image/clahe.c. */
typedef struct {
  long picture_offset, result_offset, height, width;
  long tiles_down, tiles_across, tile_height, tile_width, limit;
  long run; /* a work-item takes this many pixels */
  float inverse_height, inverse_width, scale, unused;
} layout;

static inline long reflected(long index, long length) {
  if (index < length) return index;
  index %= max(2 * length - 2, 1L);
  return index < length ? index : 2 * length - 2 - index;
}

kernel void count_tiles(long first_group, global uint *counts,
                        global const ELEMENT *restrict picture, layout job) {
  const long width = job.tiles_across * job.tile_width, start = ITEM_NUMBER * job.run;
  const long end = min(start + job.run, job.tiles_down * job.tile_height * width);
  for (long at = start; at < end; at++) {
    const long row = at / width, column = at - row * width;
    const long tile = row / job.tile_height * job.tiles_across + column / job.tile_width;
    const long place = reflected(row, job.height) * job.width + reflected(column, job.width);
    atomic_inc(counts + tile * LEVELS + picture[job.picture_offset + place]);
  }
}

kernel void make_tables(long first_group, global ELEMENT *tables,
                        global const uint *restrict counts, layout job) {
  const long tile = ITEM_NUMBER;
  if (tile >= job.tiles_down * job.tiles_across) return;
  tables += tile * LEVELS, counts += tile * LEVELS;
  const uint limit = job.limit;
  uint excess = 0, sum = 0;
  for (int level = 0; level < LEVELS; level++) excess += sub_sat(counts[level], limit);
  const uint share = excess / LEVELS, rest = excess % LEVELS, step = LEVELS / max(rest, 1U);
  for (uint level = 0; level < LEVELS; level++) {
    sum += min(counts[level], limit) + share + (level % step == 0 && level / step < rest);
    tables[level] = (ELEMENT)rint(sum * job.scale);
  }
}

kernel void blend_tiles(long first_group, global ELEMENT *result,
                        global const ELEMENT *restrict picture,
                        global const ELEMENT *restrict tables, layout job) {
  const long start = ITEM_NUMBER * job.run, end = min(start + job.run, job.height * job.width);
  for (long at = start; at < end; at++) {
    const long row = at / job.width, column = at - row * job.width;
    const long below = (row + job.tile_height / 2) / job.tile_height;
    const long after = (column + job.tile_width / 2) / job.tile_width;
    const float down = (row - below * job.tile_height) * job.inverse_height + 0.5f;
    const float across = (column - after * job.tile_width) * job.inverse_width + 0.5f;
    float blends[2];
    EACH(i, 2) {
      global const ELEMENT *levels =
          tables + clamp(below - 1 + i, 0L, job.tiles_down - 1) * job.tiles_across * LEVELS +
          picture[job.picture_offset + at];
      blends[i] = levels[max(after - 1, 0L) * LEVELS] * (1 - across) +
                  levels[min(after, job.tiles_across - 1) * LEVELS] * across;
    }
    result[job.result_offset + at] = (ELEMENT)rint(blends[0] * (1 - down) + blends[1] * down);
  }
}
