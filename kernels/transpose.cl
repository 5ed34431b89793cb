/* Copies batches of matrices of WORD whose source is dense down the columns, and whose target along
   the rows. Each work-group takes one tile of TILE_ROWS by TILE_COLUMNS, which for the channels of
   an image is as narrow as they are. */

typedef POSITION_TYPE idx;

/* PoCL unrolls only where it is told to. */
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

typedef struct {
  long length, source, target; /* the last two are strides */
} copy_axis;

/* As in opencl/copy.c. */
typedef struct {
  long source_offset, target_offset, down, across, batch_ndim;
  copy_axis row, column, batch[14]; /* innermost first */
} copy_plan;

typedef struct {
  idx source, target;
  int rows, columns;
} tile;

static inline tile find_tile(const copy_plan *plan, idx group) {
  idx rest = group;
  const idx column = rest % (idx)plan->across * TILE_COLUMNS;
  rest /= (idx)plan->across;
  const idx row = rest % (idx)plan->down * TILE_ROWS;
  rest /= (idx)plan->down;
  tile found = {plan->source_offset + row * plan->row.source + column * plan->column.source,
                plan->target_offset + row * plan->row.target + column * plan->column.target,
                min((long)TILE_ROWS, plan->row.length - row),
                min((long)TILE_COLUMNS, plan->column.length - column)};
  EACH_AXIS(axis, plan->batch_ndim, 14) {
    const idx length = plan->batch[axis].length, coordinate = rest % length;
    rest /= length;
    found.source += coordinate * (idx)plan->batch[axis].source;
    found.target += coordinate * (idx)plan->batch[axis].target;
  }
  return found;
}

#define TRANSPOSE_PARAMETERS                                                          \
  long first_group, global WORD *restrict target, global const WORD *restrict source, \
      const copy_plan plan
#define PREPARE                                     \
  const tile here = find_tile(&plan, GROUP_NUMBER); \
  source += here.source;                            \
  target += here.target;

#if GPU_SHAPE

/* Reads and writes are both coalesced, and PITCH spreads a column over the banks. */
kernel void transpose_tiles(TRANSPOSE_PARAMETERS) {
  local WORD staged[TILE_ROWS * PITCH];
  PREPARE
  for (uint i = get_local_id(0); i < TILE_ROWS * here.columns; i += get_local_size(0)) {
    const int row = i % TILE_ROWS, column = i / TILE_ROWS;
    if (row < here.rows)
      staged[row * PITCH + column] =
          source[row * (idx)plan.row.source + column * (idx)plan.column.source];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_local_id(0); i < here.rows * TILE_COLUMNS; i += get_local_size(0)) {
    const int row = i / TILE_COLUMNS, column = i % TILE_COLUMNS;
    if (column < here.columns)
      target[row * (idx)plan.row.target + column * (idx)plan.column.target] =
          staged[row * PITCH + column];
  }
}

/* A CPU's kernels need the dense strides to be 1, and the channels of a pixel to be all of it. */
#elif TILE_ROWS <= 4

kernel void split_channels(TRANSPOSE_PARAMETERS) {
  PREPARE
  for (idx pixel = 0; pixel < here.columns; pixel++) {
    EACH(channel, TILE_ROWS) {
      target[channel * plan.row.target + pixel] = source[pixel * TILE_ROWS + channel];
    }
  }
}

#elif TILE_COLUMNS <= 4

kernel void join_channels(TRANSPOSE_PARAMETERS) {
  PREPARE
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

/* Three rounds of this transpose eight packets. */
static inline void unzip(PACKET *to, const PACKET *from) {
  EACH(i, 4) {
    to[i] = (PACKET)(from[2 * i].even, from[2 * i + 1].even);
    to[i + 4] = (PACKET)(from[2 * i].odd, from[2 * i + 1].odd);
  }
}

/* Blocks of 8 by 8 turn in registers on their way to a padded tile, which leaves in whole rows. */
kernel void transpose_blocks(TRANSPOSE_PARAMETERS) {
  WORD staged[TILE_ROWS][TILE_COLUMNS + 8];
  PREPARE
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
