/* Chooses a pass's tile. It halves the tile until the buffers fit in cache, each time along the
   axis that adds the least work. The choice follows from the shapes alone, never from the thread
   count, so neither do the results. */
#include <math.h>
#include <stdlib.h>

#include "expr/pipeline/slice.h"

enum {
  TILE_BYTES = 512 << 10,
  MOST_BYTES = 4 << 20, /* Above this, a smaller tile is worth any work that it adds. */
  MOST_COST = 2 << 20,  /* Above this, a tile is too coarse to share among threads. */
  LEAST_TILES = 2,
  LEAST_COST = 256 << 10, /* Below this, a second thread would gain nothing. */
  LEAST_ELEMENTS = 2048,  /* Below this, a tile is not halved for its cost. */
  BYTES_PER_ROW_COST = 4096,
  BYTES_PER_STAGE_WORK = 12,
  PACKET_MULTIPLE = 64,
  SHORT_AXIS = 8,
};

/* This says which of the root's tiles is measured. */
typedef enum { IN_THE_MIDDLE, AT_THE_START, AT_THE_END } tile_place;

typedef struct {
  st_shape tile;
  tile_place place;
  int slide_axis;
  double work; /* for each element of the root */
  double bytes;
} choice;

/* The specs set STRIATE_TILE_BYTES, so that small tensors have many tiles. */
static double wanted_bytes(void) {
  const char *text = getenv("STRIATE_TILE_BYTES");
  long bytes = text ? strtol(text, NULL, 10) : 0;
  return bytes > 0 ? (double)bytes : TILE_BYTES;
}

/* Starting a row costs as much as `row_cost` elements. */
static double work_of(const st_stage *stage, const st_region *region, double row_cost) {
  if (!region->has_work) return 0;
  const st_shape *shape = &region->work.shape;
  double run = st_run_length(stage, shape, INFINITY), elements = (double)st_shape_size(shape);
  double moved = (double)st_shape_size(&region->needed.shape) - elements;
  return elements * (double)stage->cost * (1 + row_cost / run) + moved;
}

static double work_of_tile(const st_pass *pass, const st_box *tile, double row_cost,
                           st_region *regions) {
  st_find_regions(pass, tile, true, regions);
  double work = 0;
  for (int i = 0; i < pass->count; i++) {
    work += work_of(pass->members[i].stage, &regions[i], row_cost);
    st_finish_region(pass, &regions[i]);
  }
  return work;
}

/* Measures a tile, and the next one, which may keep some of the first. */
static void measure(const st_pass *pass, double row_cost, choice *self) {
  enum { COST_OF_A_TOTAL = 4 };
  const st_stage *root = pass->members[0].stage;
  const st_shape *extent = root->extent;
  st_region regions[ST_MAX_MEMBERS];
  for (int i = 0; i < pass->count; i++) regions[i].is_held = false;
  st_box tile = {.shape = self->tile};
  bool cuts_lines = false;
  for (int axis = 0; axis < extent->ndim; axis++) {
    int64_t length = self->tile.lengths[axis], room = extent->lengths[axis] - length;
    int64_t last = st_max(axis == self->slide_axis ? room - length : room, 0);
    tile.start[axis] = self->place == AT_THE_START ? 0
                       : self->place == AT_THE_END ? last
                                                   : last / 2;
    cuts_lines |= room > 0 && st_has_axis(root->lines, axis);
  }
  double work = work_of_tile(pass, &tile, row_cost, regions);
  self->bytes = st_cached_bytes(pass, regions);
  int axis = self->slide_axis;
  if (pass->keeps && axis >= 0) {
    int64_t length = self->tile.lengths[axis], count = st_divide_up(extent->lengths[axis], length);
    tile.start[axis] = st_min(tile.start[axis] + length, extent->lengths[axis] - length);
    work =
        (work + (double)(count - 1) * work_of_tile(pass, &tile, row_cost, regions)) / (double)count;
    self->bytes = fmax(st_cached_bytes(pass, regions), self->bytes / 2);
  }
  st_shape totals = st_shape_reduced(&self->tile, root->lines, true);
  if (cuts_lines) work += COST_OF_A_TOTAL * (double)st_shape_size(&totals);
  self->work = work / (double)st_shape_size(&self->tile);
}

static int64_t half_of(int64_t length, bool is_innermost) {
  int64_t half = st_divide_up(length, 2);
  return is_innermost && half > PACKET_MULTIPLE ? st_round_up(half, PACKET_MULTIPLE) : half;
}

/* Returns the best of the tiles that are half of this one, or one with endless work if it has
   none. Short axes, such as channels, are cut only for a clear gain. */
static choice best_half(const st_pass *pass, const choice *whole, double row_cost) {
  const st_shape *tile = &whole->tile;
  const st_stage *root = pass->members[0].stage;
  choice best = {.work = INFINITY};
  double best_score = INFINITY;
  for (int axis = 0; axis < tile->ndim; axis++) {
    if (tile->lengths[axis] == 1) continue;
    if (st_has_axis(root->lines, axis) && root->kind != ST_STAGE_PROGRAM) continue;
    choice half = {.tile = *tile, .place = whole->place};
    half.tile.lengths[axis] = half_of(tile->lengths[axis], axis == tile->ndim - 1);
    for (half.slide_axis = tile->ndim - 1; half.slide_axis >= 0; half.slide_axis--) {
      if (half.tile.lengths[half.slide_axis] == root->extent->lengths[half.slide_axis]) continue;
      measure(pass, row_cost, &half);
      double score = half.work * (root->extent->lengths[axis] <= SHORT_AXIS ? 1.05 : 1);
      if (score < 0.999 * best_score) best = half, best_score = score;
      if (!pass->keeps) break;
    }
  }
  return best;
}

static choice choose(const st_pass *pass, tile_place place, double bytes, double row_cost) {
  choice now = {.tile = *pass->members[0].stage->extent, .place = place, .slide_axis = -1};
  measure(pass, row_cost, &now);
  const double most_cost =
      fmin(fmax(now.work * (double)st_shape_size(&now.tile) / LEAST_TILES, LEAST_COST), MOST_COST);
  for (;;) {
    double elements = (double)st_shape_size(&now.tile);
    if (now.bytes <= bytes && (now.work * elements <= most_cost || elements <= LEAST_ELEMENTS))
      break;
    choice half = best_half(pass, &now, row_cost);
    if (isinf(half.work)) break;
    /* Starting a stage takes time too, so each needs enough of a tile to pay for that. */
    double stage_work = half.work * (double)st_shape_size(&half.tile) / pass->count;
    /* A tile that is quick and fits in cache is halved only for a thread that may not be there. */
    const double most_growth = now.bytes <= bytes && now.work * elements <= MOST_COST ? 1.15 : 1.4;
    bool is_wasteful =
        half.work > most_growth * now.work || stage_work < bytes / BYTES_PER_STAGE_WORK;
    if (is_wasteful && (now.bytes <= MOST_BYTES || half.bytes > 0.9 * now.bytes)) break;
    now = half;
  }
  return now;
}

void st_choose_tile(st_pass *pass) {
  double bytes = wanted_bytes(), row_cost = bytes / BYTES_PER_ROW_COST;
  choice now = choose(pass, IN_THE_MIDDLE, bytes, row_cost);
  /* Where a value meets its own mirror image, a tile in a corner needs far more of it. */
  for (tile_place place = AT_THE_START; now.slide_axis >= 0 && place <= AT_THE_END; place++) {
    choice corner = now;
    corner.place = place;
    measure(pass, row_cost, &corner);
    if (corner.bytes > 2 * fmax(now.bytes, bytes)) now = choose(pass, place, bytes, row_cost);
  }
  pass->tile = now.tile;
  pass->slide_axis = now.slide_axis;
  pass->tile_cost = (int64_t)fmin(now.work * (double)st_shape_size(&now.tile), INT32_MAX);
  /* With slices, no sum reads a buffer that keeps anything. */
  st_pass sliced = *pass;
  sliced.keeps = true;
  sliced.minds_strides = false;
  st_try_slices(&sliced, now.work, bytes / TILE_BYTES);
  if (sliced.has_slices) *pass = sliced;
}
