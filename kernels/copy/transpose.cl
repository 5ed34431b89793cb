/* Copies batches of matrices of WORD, where the source is dense down the columns and the target is
   dense along the rows. Each work-group copies one tile of TILE_ROWS by TILE_COLUMNS. When one axis
   is the channels of an image, the tile is only as wide as they are.

   On a GPU, a WORD may hold PER_WORD elements. Lengths then count cells. A cell is a square of
   PER_WORD x PER_WORD elements, in PER_WORD words. The stride of an axis that is not dense leads
   from one word of a cell to the next. */

/* On a GPU, the host defines BATCH_NDIM, so a program serves only one count of batch axes. */
#if !GPU_SHAPE
#define BATCH_NDIM plan->batch_ndim
#endif

typedef struct {
  long length, reciprocal, source, target; /* the last two are strides */
} copy_axis;

/* This must match copy_plan in backend/opencl/copy/transpose.c. The reciprocals in `row` and
   `column` are those of `down` and `across`, the numbers of tiles. */
typedef struct {
  long source_offset, target_offset, down, across, batch_ndim;
  copy_axis row, column, batch[14]; /* innermost first */
} copy_plan;

typedef struct {
  idx source, target;
  int rows, columns;
} tile;

/* Finds the offsets and the size of a work-group's tile. `scale` is the number of words in a
   cell. */
static inline void find_tile(const copy_plan *plan, idx group, int scale, tile *found) {
  const idx column = take(&group, plan->across, plan->column.reciprocal) * TILE_COLUMNS;
  const idx row = take(&group, plan->down, plan->row.reciprocal) * TILE_ROWS;
  found->source = (idx)plan->source_offset + row * (idx)plan->row.source +
                  column * scale * (idx)plan->column.source;
  found->target = (idx)plan->target_offset + row * scale * (idx)plan->row.target +
                  column * (idx)plan->column.target;
  found->rows = min((idx)TILE_ROWS, (idx)plan->row.length - row);
  found->columns = min((idx)TILE_COLUMNS, (idx)plan->column.length - column);
  EACH_AXIS(axis, BATCH_NDIM, 14) {
    const idx coordinate = take(&group, plan->batch[axis].length, plan->batch[axis].reciprocal);
    found->source += coordinate * (idx)plan->batch[axis].source;
    found->target += coordinate * (idx)plan->batch[axis].target;
  }
}

#define TRANSPOSE_PARAMETERS                                                          \
  long first_group, global WORD *restrict target, global const WORD *restrict source, \
      const copy_plan plan
#define PREPARE(scale)                          \
  tile here;                                    \
  find_tile(&plan, GROUP_NUMBER, scale, &here); \
  source += here.source;                        \
  target += here.target;

#ifdef CHANNELS

/* Splits pixels into CHANNELS planes, or joins them, in registers. A WORD is a pack of PER_WORD
   elements. Each work-item moves that many pixels, which are one word in each plane. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
shuffle_channels(TRANSPOSE_PARAMETERS) {
  PREPARE(1)
  const int item = get_local_id(0), size = sizeof(WORD) / PER_WORD, words = sizeof(WORD) / 4;
  if (item >= (SPLITS ? here.columns : here.rows)) return;
  uint given[CHANNELS * sizeof(WORD) / 4], shuffled[CHANNELS * sizeof(WORD) / 4];
  EACH(i, CHANNELS) {
    const idx at = SPLITS ? item * CHANNELS + i : item + i * (idx)plan.column.source;
    load_pack(given + i * words, source + at, sizeof(WORD));
  }
  EACH(lane, CHANNELS * PER_WORD) {
    const int from = SPLITS ? lane % PER_WORD * CHANNELS + lane / PER_WORD
                            : lane % CHANNELS * PER_WORD + lane / CHANNELS;
    set_lane(shuffled, lane, size, lane_of(given, from, size) & ULONG_MAX >> (64 - 8 * size));
  }
  EACH(i, CHANNELS) {
    const idx at = SPLITS ? item + i * (idx)plan.row.target : item * CHANNELS + i;
    store_pack(target + at, shuffled + i * words, sizeof(WORD));
  }
}

#elif GPU_SHAPE

#define TURNS ((TILE_ROWS * TILE_COLUMNS + GROUP - 1) / GROUP)

/* These give a work-item's place within its run of `length` cells, and the number of that run. If
   `length` divides the group's size, they are written so that only a constant changes between
   turns. */
#define PLACE_IN_RUN(length) \
  (GROUP % (length) == 0 ? item % (length) : (item + turn * GROUP) % (length))
#define RUN_NUMBER(length)                                             \
  (GROUP % (length) == 0 ? item / (length) + turn * (GROUP / (length)) \
                         : (item + turn * GROUP) / (length))

/* Exchanges the bits of `a` under `mask << shift` with the bits of `b` under `mask`. */
static inline void swap_bits(WORD *a, WORD *b, uint mask, int shift) {
  const WORD difference = (*a >> shift ^ *b) & mask;
  *a ^= difference << shift;
  *b ^= difference;
}

/* Transposes the elements of a cell: its quarters, and then those of each quarter. */
static inline void transpose_cell(WORD *cell) {
  EACH(i, PER_WORD / 2) swap_bits(cell + i, cell + i + PER_WORD / 2, 0xffff, 16);
  EACH(i, PER_WORD / 4 * 2) swap_bits(cell + 2 * i, cell + 2 * i + 1, 0xff00ff, 8);
}

/* Transposes a tile through local memory, so that both reads and writes are coalesced. Its rows are
   PITCH apart there, which avoids bank conflicts. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
transpose_tiles(TRANSPOSE_PARAMETERS) {
  local WORD staged[PER_WORD][TILE_ROWS * PITCH];
  PREPARE(PER_WORD)
  const uint item = get_local_id(0);
  WORD cells[TURNS][PER_WORD];
  EACH(turn, TURNS) {
    const int row = PLACE_IN_RUN(TILE_ROWS), column = RUN_NUMBER(TILE_ROWS);
    if (row < here.rows && column < here.columns) {
      EACH(i, PER_WORD)
        cells[turn][i] =
            source[row * (idx)plan.row.source + (column * PER_WORD + i) * (idx)plan.column.source];
    }
  }
  EACH(turn, TURNS) {
    const int row = PLACE_IN_RUN(TILE_ROWS), column = RUN_NUMBER(TILE_ROWS);
    transpose_cell(cells[turn]);
    if (TILE_ROWS * TILE_COLUMNS % GROUP == 0 || column < TILE_COLUMNS) {
      EACH(i, PER_WORD) staged[i][row * PITCH + column] = cells[turn][i];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(turn, TURNS) {
    const int column = PLACE_IN_RUN(TILE_COLUMNS), row = RUN_NUMBER(TILE_COLUMNS);
    if (row < here.rows && column < here.columns) {
      EACH(i, PER_WORD)
        target[(row * PER_WORD + i) * (idx)plan.row.target + column * (idx)plan.column.target] =
            staged[i][row * PITCH + column];
    }
  }
}

/* The kernels for a CPU need the dense strides to be 1, and pixels with no gaps between them. */
#elif TILE_ROWS <= 4

kernel void split_channels(TRANSPOSE_PARAMETERS) {
  PREPARE(1)
  for (idx pixel = 0; pixel < here.columns; pixel++) {
    EACH(channel, TILE_ROWS) {
      target[channel * plan.row.target + pixel] = source[pixel * TILE_ROWS + channel];
    }
  }
}

#elif TILE_COLUMNS <= 4

kernel void join_channels(TRANSPOSE_PARAMETERS) {
  PREPARE(1)
  for (idx pixel = 0; pixel < here.rows; pixel++) {
    EACH(channel, TILE_COLUMNS) {
      target[pixel * TILE_COLUMNS + channel] = source[channel * plan.column.source + pixel];
    }
  }
}

#else

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define PACKET JOIN(WORD, 8)

/* Separates even lanes from odd ones. Doing so three times transposes eight packets. */
static inline void unzip(PACKET *to, const PACKET *from) {
  EACH(i, 4) {
    to[i] = (PACKET)(from[2 * i].even, from[2 * i + 1].even);
    to[i + 4] = (PACKET)(from[2 * i].odd, from[2 * i + 1].odd);
  }
}

/* Transposes blocks of 8 x 8 in registers into a padded tile, and then writes the tile row by
   row. */
kernel void transpose_blocks(TRANSPOSE_PARAMETERS) {
  WORD staged[TILE_ROWS][TILE_COLUMNS + 8];
  PREPARE(1)
  const int rows = here.rows & -8, columns = here.columns & -8;
  const idx pitch = plan.column.source;
  for (int column = 0; column < columns; column += 8)
    for (int row = 0; row < rows; row += 8) {
      PACKET a[8], b[8];
      EACH(i, 8) a[i] = vload8(0, source + (column + i) * pitch + row);
      unzip(b, a);
      unzip(a, b);
      unzip(b, a);
      EACH(i, 8) vstore8(b[i], 0, staged[row + i] + column);
    }
  for (int row = 0; row < here.rows; row++, target += plan.row.target) {
    const int turned = row < rows ? columns : 0;
    for (int column = 0; column < turned; column++) target[column] = staged[row][column];
    for (int column = turned; column < here.columns; column++)
      target[column] = source[column * pitch + row];
  }
}

#endif
