/* Transposes squares of WORDs where they lie. Each work-group swaps one tile with its mirror image.
   Distances are in words. */

typedef struct {
  global WORD *upper, *lower;
  int height, width; /* of the upper tile */
} tile_pair;

/* Long rows of the triangle are joined with short ones, to make rows of `tiles` + 1 pairs. */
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

#define FOR_EACH_ELEMENT(rows, columns)                                   \
  for (int row = get_local_id(1); row < (rows); row += get_local_size(1)) \
    for (int column = get_local_id(0); column < (columns); column += get_local_size(0))

/* Both tiles are read and written along their rows. `staged` holds them with rows `padded` apart,
   so that a column spreads over the banks. */
kernel void swap_tiles(long first_group, global WORD *data, long offset, long side, long pitch,
                       long step, uint tiles, int tile, int padded, local WORD *staged) {
  tile_pair pair = pair_of_group(GROUP_NUMBER, data + offset, side, pitch, step, tiles, tile);
  local WORD *upper = staged, *lower = staged + tile * padded;
  int lower_rows = pair.upper == pair.lower ? 0 : pair.width;
  FOR_EACH_ELEMENT(pair.height, pair.width) {
    upper[row * padded + column] = pair.upper[row * pitch + column];
  }
  FOR_EACH_ELEMENT(lower_rows, pair.height) {
    lower[row * padded + column] = pair.lower[row * pitch + column];
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  FOR_EACH_ELEMENT(pair.width, pair.height) {
    pair.lower[row * pitch + column] = upper[column * padded + row];
  }
  FOR_EACH_ELEMENT(pair.height, lower_rows) {
    pair.upper[row * pitch + column] = lower[column * padded + row];
  }
}

#else

#define PASTE_NOW(a, b) a##b
#define PASTE(a, b) PASTE_NOW(a, b)
typedef PASTE(WORD, 8) octet;

/* Parting even columns from odd ones, three times over, transposes 8 x 8 words. */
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

void read_transposed(WORD *to, global const WORD *from, long pitch, int rows, int columns) {
  int whole_rows = rows & ~7, whole_columns = columns & ~7;
  for (int row = 0; row < whole_rows; row += 8)
    for (int column = 0; column < whole_columns; column += 8)
      transpose_block(to + column * TILE + row, from + row * pitch + column, pitch);
  for (int row = 0; row < rows; row++)
    for (int column = row < whole_rows ? whole_columns : 0; column < columns; column++)
      to[column * TILE + row] = from[row * pitch + column];
}

void write_back(global WORD *to, const WORD *from, long pitch, int rows, int columns) {
  for (int row = 0; row < rows; row++, to += pitch, from += TILE) {
    int column = 0;
    for (; column + 8 <= columns; column += 8) vstore8(vload8(0, from + column), 0, to + column);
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
