/* Transposes square matrices of WORD in place. Each work-group swaps one tile with its mirror image
   across the diagonal. Distances are in words. */

typedef struct {
  global WORD *upper, *lower;
  int height, width; /* of the upper tile */
} tile_pair;

/* Finds the pair of tiles that a work-group swaps. The pairs form a triangle. Each long row of it
   is joined with a short one, so that every row has `tiles` + 1 pairs. */
tile_pair pair_of_group(uint group, global WORD *data, long side, long pitch, long step, uint tiles,
                        int tile) {
  uint pairs = tiles * (tiles + 1) / 2, square = group / pairs;
  uint pair = group - square * pairs, row = pair / (tiles + 1), column = pair - row * tiles;
  if (column >= tiles) {
    row = tiles - 1 - row;
    column += row - tiles;
  }
  long top = (long)row * tile, left = (long)column * tile;
  global WORD *corner = data + square * step;
  return (tile_pair){corner + top * pitch + left, corner + left * pitch + top,
                     min(side - top, (long)tile), min(side - left, (long)tile)};
}

#if GPU_SHAPE

/* GROUP, the number of work-items in a group, is from TILE to TILE * TILE. */
#define TURNS (TILE * TILE / GROUP)
#define PITCH (TILE + (int)((3 + sizeof(WORD)) / sizeof(WORD)))
#define ROW (first_row + turn * (GROUP / TILE))

/* Both tiles are read and written along their rows, and all loads are issued before any is used. In
   local memory their rows are PITCH apart, so that reading a column causes no bank conflicts. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
swap_tiles(long first_group, global WORD *data, long offset, long side, long pitch, long step,
           uint tiles) {
  local WORD upper[TILE * PITCH], lower[TILE * PITCH];
  tile_pair pair = pair_of_group(GROUP_NUMBER, data + offset, side, pitch, step, tiles, TILE);
  const int first_row = (uint)get_local_id(0) / TILE, column = (uint)get_local_id(0) % TILE;
  const int lower_rows = pair.upper == pair.lower ? 0 : pair.width;
  const long start = first_row * pitch + column, leap = GROUP / TILE * pitch;
  WORD above[TURNS], below[TURNS];
  EACH(turn, TURNS) {
    if (ROW < pair.height && column < pair.width) above[turn] = pair.upper[start + turn * leap];
    if (ROW < lower_rows && column < pair.height) below[turn] = pair.lower[start + turn * leap];
  }
  EACH(turn, TURNS)
    upper[ROW * PITCH + column] = above[turn], lower[ROW * PITCH + column] = below[turn];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  EACH(turn, TURNS) {
    if (ROW < pair.width && column < pair.height)
      pair.lower[start + turn * leap] = upper[column * PITCH + ROW];
    if (ROW < pair.height && column < lower_rows)
      pair.upper[start + turn * leap] = lower[column * PITCH + ROW];
  }
}

#else

/* A word of 16 bytes is a vector already, and moves by itself. */
#if HAS_BLOCKS
#define PASTE_NOW(a, b) a##b
#define PASTE(a, b) PASTE_NOW(a, b)
typedef PASTE(WORD, 8) octet;

/* Transposes 8 x 8 words, by separating the even columns from the odd ones three times. */
void transpose_block(WORD *to, global const WORD *from, long pitch) {
  octet rows[8], parted[8];
#pragma unroll
  for (int i = 0; i < 8; i++) rows[i] = vload8(0, from + i * pitch);
#pragma unroll
  for (int turn = 0; turn < 3; turn++) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
      parted[i] = (octet)(rows[2 * i].even, rows[2 * i + 1].even);
      parted[i + 4] = (octet)(rows[2 * i].odd, rows[2 * i + 1].odd);
    }
#pragma unroll
    for (int i = 0; i < 8; i++) rows[i] = parted[i];
  }
#pragma unroll
  for (int i = 0; i < 8; i++) vstore8(rows[i], 0, to + i * TILE);
}
#endif

void read_transposed(WORD *to, global const WORD *from, long pitch, int rows, int columns) {
  int whole_rows = HAS_BLOCKS ? rows & ~7 : 0, whole_columns = columns & ~7;
#if HAS_BLOCKS
  for (int row = 0; row < whole_rows; row += 8)
    for (int column = 0; column < whole_columns; column += 8)
      transpose_block(to + column * TILE + row, from + row * pitch + column, pitch);
#endif
  for (int row = 0; row < rows; row++)
    for (int column = row < whole_rows ? whole_columns : 0; column < columns; column++)
      to[column * TILE + row] = from[row * pitch + column];
}

void write_back(global WORD *to, const WORD *from, long pitch, int rows, int columns) {
  for (int row = 0; row < rows; row++, to += pitch, from += TILE) {
    int column = 0;
#if HAS_BLOCKS
    for (; column + 8 <= columns; column += 8) vstore8(vload8(0, from + column), 0, to + column);
#endif
    for (; column < columns; column++) to[column] = from[column];
  }
}

kernel void swap_tiles(long first_group, global WORD *data, long offset, long side, long pitch,
                       long step, uint tiles) {
  tile_pair pair = pair_of_group(GROUP_NUMBER, data + offset, side, pitch, step, tiles, TILE);
  WORD for_lower[TILE * TILE], for_upper[TILE * TILE];
  read_transposed(for_lower, pair.upper, pitch, pair.height, pair.width);
  if (pair.upper != pair.lower) {
    read_transposed(for_upper, pair.lower, pitch, pair.width, pair.height);
    write_back(pair.upper, for_upper, pitch, pair.height, pair.width);
  }
  write_back(pair.lower, for_lower, pitch, pair.width, pair.height);
}

#endif
