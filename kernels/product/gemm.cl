/* A batch of matrix products, in tiles.

   The file before this one says where the elements are. It defines the struct `operands`, and
   find_starts, read_left, read_right and place_of.

   A group of SIDE x SIDE work-items makes one tile, through STEP terms of each sum at a time in
   local memory. Each item keeps ROW_QUADS x COLUMN_QUADS blocks of 4 x 4 sums in registers.
   LEFT_ALONG_DEPTH and RIGHT_ALONG_DEPTH say whether neighbouring items should read neighbouring
   terms of one sum, or else one term of neighbouring sums. */

#define QUAD_OF(type) type##4
#define QUAD_OF_EXPANDED(type) QUAD_OF(type)
typedef QUAD_OF_EXPANDED(ELEMENT) vector4;

#define ITEMS (SIDE * SIDE)
#define TILE_ROWS (4 * ROW_QUADS * SIDE)
#define TILE_COLUMNS (4 * COLUMN_QUADS * SIDE)
#define LEFT_SHARE (STEP * TILE_ROWS / ITEMS)
#define RIGHT_SHARE (STEP * TILE_COLUMNS / ITEMS)

/* This must match `tiling` in backend/opencl/product/gemm.c. A launch adds the terms from
   `first_term` up to `end_term`. */
typedef struct {
  long rows, columns, first_term, end_term;
  divisor across, down; /* the numbers of tiles */
} tiling;

/* Returns the term, and the row or column, of the ith element that this work-item copies to local
   memory. */
static inline int2 staged_at(int i, bool along_depth, uint width) {
  const uint number = get_local_id(0) % ITEMS + i * ITEMS;
  return along_depth ? (int2)(number % STEP, number / STEP)
                     : (int2)(number / width, number % width);
}

static inline void add_terms(vector4 (*sums)[COLUMN_QUADS], local const vector4 *left,
                             local const vector4 *right) {
  const uint x = get_local_id(0) % SIDE, y = get_local_id(0) / SIDE;
  UNROLLED for (int term = 0; term < STEP; term++) {
    UNROLLED for (int i = 0; i < ROW_QUADS; i++) {
      const vector4 a = left[term * (TILE_ROWS / 4 + 1) + i * SIDE + y];
      UNROLLED for (int j = 0; j < COLUMN_QUADS; j++) {
        const vector4 b = right[term * (TILE_COLUMNS / 4 + 1) + j * SIDE + x];
        sums[4 * i][j] = MULTIPLY_ADD((vector4)a.x, b, sums[4 * i][j]);
        sums[4 * i + 1][j] = MULTIPLY_ADD((vector4)a.y, b, sums[4 * i + 1][j]);
        sums[4 * i + 2][j] = MULTIPLY_ADD((vector4)a.z, b, sums[4 * i + 2][j]);
        sums[4 * i + 3][j] = MULTIPLY_ADD((vector4)a.w, b, sums[4 * i + 3][j]);
      }
    }
  }
}

/* Writes up to four neighbours of a row, in one store if they are aligned and adjacent. */
static inline void write_quad(global ELEMENT *c, long start, const operands *job, idx row,
                              idx column, idx columns, vector4 values, bool accumulates) {
  const long first = start + place_of(job, row, column);
  if (column + 3 < columns && (first & 3) == 0 &&
      start + place_of(job, row, column + 3) == first + 3) {
    global vector4 *to = (global vector4 *)(c + first);
    *to = accumulates ? *to + values : values;
    return;
  }
#pragma unroll 1
  for (int lane = 0; lane < 4 && column + lane < columns; lane++, values = values.yzwx) {
    global ELEMENT *to = c + start + place_of(job, row, column + lane);
    *to = accumulates ? *to + values.x : values.x;
  }
}

__attribute__((reqd_work_group_size(ITEMS, 1, 1))) kernel void multiply_tiles(PRODUCT_PARAMETERS,
                                                                              tiling tiles) {
  /* Each line has a spare quad, so that writing a column causes no bank conflicts. */
  local vector4 left[STEP * (TILE_ROWS / 4 + 1)], right[STEP * (TILE_COLUMNS / 4 + 1)];
  idx across = GROUP_NUMBER, down = split(&across, tiles.across);
  const starts start = find_starts(&job, split(&down, tiles.down));
  const idx top = down * TILE_ROWS, first_column = across * TILE_COLUMNS;
  const idx rows = tiles.rows, columns = tiles.columns, end = tiles.end_term;
  a += start.a, b += start.b;

  vector4 sums[4 * ROW_QUADS][COLUMN_QUADS];
  UNROLLED for (int i = 0; i < 4 * ROW_QUADS; i++) UNROLLED for (int j = 0; j < COLUMN_QUADS; j++)
      sums[i][j] = 0;

  /* Each pass loads the next step's elements, and multiplies the previous step's while they
     arrive. */
  for (idx term = tiles.first_term;; term += STEP) {
    ELEMENT next_left[LEFT_SHARE], next_right[RIGHT_SHARE];
    UNROLLED for (int i = 0; i < LEFT_SHARE; i++) {
      const int2 at = staged_at(i, LEFT_ALONG_DEPTH, TILE_ROWS);
      const idx k = term + at.x, row = top + at.y;
      next_left[i] = k < end && row < rows ? read_left(a, &job, row, k) : 0;
    }
    UNROLLED for (int i = 0; i < RIGHT_SHARE; i++) {
      const int2 at = staged_at(i, RIGHT_ALONG_DEPTH, TILE_COLUMNS);
      const idx k = term + at.x, column = min(first_column + at.y, columns - 1);
      next_right[i] = read_right(b, &job, k, column, k < end);
    }
    if (term > tiles.first_term) add_terms(sums, left, right);
    if (term >= end) break;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (int i = 0; i < LEFT_SHARE; i++) {
      const int2 at = staged_at(i, LEFT_ALONG_DEPTH, TILE_ROWS);
      ((local ELEMENT *)left)[at.x * (TILE_ROWS + 4) + at.y] = next_left[i];
    }
    UNROLLED for (int i = 0; i < RIGHT_SHARE; i++) {
      const int2 at = staged_at(i, RIGHT_ALONG_DEPTH, TILE_COLUMNS);
      ((local ELEMENT *)right)[at.x * (TILE_COLUMNS + 4) + at.y] = next_right[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  const int x = get_local_id(0) % SIDE, y = get_local_id(0) / SIDE;
  const bool accumulates = tiles.first_term > 0;
  UNROLLED for (int i = 0; i < 4 * ROW_QUADS; i++) {
    const idx row = top + 4 * (i / 4 * SIDE + y) + i % 4;
    if (row >= rows) continue;
    const ELEMENT added = bias_start < 0 || accumulates ? 0 : bias[bias_start + start.bias + row];
    UNROLLED for (int j = 0; j < COLUMN_QUADS; j++)
        write_quad(c, start.c, &job, row, first_column + 4 * (j * SIDE + x), columns,
                   sums[i][j] + added, accumulates);
  }
}
