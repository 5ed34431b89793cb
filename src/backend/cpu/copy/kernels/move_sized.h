/* The moves of elements of one size. */
#ifdef IS_UNSIGNED

#if ST_PACKET_BYTES
#include "backend/cpu/copy/kernels/block_sized.h"
#endif
#include "backend/cpu/copy/kernels/channel_sized.h"

/* With a constant step, the compiler turns this loop into packet shuffles. */
ST_INLINE void NAME(gather)(LOOSE *restrict to, const LOOSE *restrict from, int64_t count,
                            int step) {
  for (int64_t i = 0; i < count; i++) to[i] = from[i * step];
}

/* The elements between those of the target may be another thread's, so no packet is stored over
   them. With a constant step, the stores at least do not wait for their addresses. */
ST_INLINE void NAME(scatter)(LOOSE *restrict to, const LOOSE *restrict from, int64_t count,
                             int step) {
  int64_t done = 0;
  for (; done + 16 <= count; done += 16) {
#pragma GCC unroll 16
    for (int64_t i = 0; i < 16; i++) ((volatile LOOSE *)to)[(done + i) * step] = from[done + i];
  }
  for (; done < count; done++) ((volatile LOOSE *)to)[done * step] = from[done];
}

/* Reverses 16 bytes or more. The last 16 overlap those before them, so no element moves alone. */
ST_INLINE void NAME(reverse)(LOOSE *restrict to, const LOOSE *restrict from, int64_t count) {
  const int64_t piece = st_min(LANES, 16 / SIZE), last = count - piece;
  NAME(gather)(to, from, count & -piece, -1);
  NAME(gather)(to + last, from - last, piece, -1);
}

/* Takes every other element, for 16 bytes or more. Narrow ones are the halves of wider lanes. The
   last 16 are high halves, so that no load passes the last element and none moves alone. */
ST_INLINE void NAME(halve)(LOOSE *restrict to, const LOOSE *restrict from, int64_t count) {
#if ST_PACKET_BYTES && BITS <= 16
  typedef __typeof__(_Generic((ELEMENT)0, uint8_t : (uint16_t)0, default : (uint32_t)0)) pair;
  pair __attribute__((vector_size(32))) pairs;
  ELEMENT __attribute__((vector_size(16))) halves;
  const int64_t last = count - SIDE;
  if (last == 0) {
    NAME(gather)(to, from, SIDE, 2);
    return;
  }
#pragma GCC unroll 2
  for (int64_t at = 0; at < last; at += SIDE) {
    memcpy(&pairs, from + 2 * at, sizeof pairs);
    halves = __builtin_convertvector(pairs, __typeof__(halves));
    memcpy(to + at, &halves, sizeof halves);
  }
  memcpy(&pairs, from + 2 * last - 1, sizeof pairs);
  halves = __builtin_convertvector(pairs >> BITS, __typeof__(halves));
  memcpy(to + last, &halves, sizeof halves);
#else
  NAME(gather)(to, from, count, 2);
#endif
}

/* Fills a packet or more. The last packet overlaps the one before. */
ST_INLINE void NAME(repeat)(LOOSE *restrict to, const LOOSE *restrict from, int64_t count) {
  const PACKET copies = NAME(splat)(*from);
  for (int64_t at = 0; at < count - LANES; at += LANES) NAME(store)((char *)(to + at), copies);
  NAME(store)((char *)(to + count - LANES), copies);
}

ST_INLINE void NAME(move_strided)(char *to, int64_t to_step, const char *from, int64_t from_step,
                                  int64_t count) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++)
    *(LOOSE *)(to + i * to_step) = *(const LOOSE *)(from + i * from_step);
}

static void NAME(move_rows)(st_grid to, st_grid from, int64_t rows, int64_t count) {
#define EACH_ROW(mover, ...)                                                   \
  for (; rows > 0; rows--, to.data += to.row_step, from.data += from.row_step) \
  NAME(mover)((LOOSE *)to.data, (const LOOSE *)from.data, __VA_ARGS__)
  if (to.column_step == SIZE && from.column_step == 0 && count >= LANES) {
    EACH_ROW(repeat, count);
    return;
  }
  if (to.column_step == SIZE && count >= st_min(2 * LANES, 16)) {
    switch (from.column_step) {
    case -SIZE: EACH_ROW(reverse, count); return;
    case 0: EACH_ROW(gather, count, 0); return;
    case 2 * SIZE: EACH_ROW(halve, count); return;
    case 3 * SIZE: EACH_ROW(gather, count, 3); return;
    case 4 * SIZE: EACH_ROW(gather, count, 4); return;
    default: break;
    }
  }
  switch (from.column_step == SIZE ? to.column_step : 0) {
  case 2 * SIZE: EACH_ROW(scatter, count, 2); return;
  case 3 * SIZE: EACH_ROW(scatter, count, 3); return;
  case 4 * SIZE: EACH_ROW(scatter, count, 4); return;
  default: break;
  }
#undef EACH_ROW
  for (; rows > 0; rows--, to.data += to.row_step, from.data += from.row_step)
    NAME(move_strided)(to.data, to.column_step, from.data, from.column_step, count);
}

static void NAME(join)(char *to, const char *const *planes, int64_t channels, int64_t count) {
  switch (channels) {
  case 2: NAME(join_planes)((LOOSE *)to, planes, count, 2); return;
  case 3: NAME(join_planes)((LOOSE *)to, planes, count, 3); return;
  case 4: NAME(join_planes)((LOOSE *)to, planes, count, 4); return;
  default: break;
  }
  for (int64_t channel = 0; channel < channels; channel++) {
    const st_grid plane = {(char *)planes[channel], 0, SIZE};
    NAME(move_rows)((st_grid){to + channel * SIZE, 0, channels * SIZE}, plane, 1, count);
  }
}

/* Splits interleaved channels into planes, or joins them. Returns false if the copy does neither.
 */
static bool NAME(shuffle_channels)(st_grid to, st_grid from, int64_t rows, int64_t columns) {
  const LOOSE *pixels = (const LOOSE *)from.data;
  switch (from.column_step == rows * SIZE ? rows : 0) {
  case 2: NAME(split)(to, pixels, columns, 2); return true;
  case 3: NAME(split)(to, pixels, columns, 3); return true;
  case 4: NAME(split)(to, pixels, columns, 4); return true;
  default: break;
  }
  if (to.row_step != columns * SIZE || columns < 2 || columns > ST_MOST_CHANNELS) return false;
#if BITS >= 32
  /* One plane for every channel takes fewer shuffles. */
  const char *const same[] = {from.data, from.data, from.data, from.data};
  switch (from.column_step == 0 ? columns : 0) {
  case 2: NAME(join_planes)((LOOSE *)to.data, same, rows, 2); return true;
  case 3: NAME(join_planes)((LOOSE *)to.data, same, rows, 3); return true;
  case 4: NAME(join_planes)((LOOSE *)to.data, same, rows, 4); return true;
  default: break;
  }
#endif
  const char *planes[ST_MOST_CHANNELS];
  for (int64_t channel = 0; channel < columns; channel++)
    planes[channel] = from.data + channel * from.column_step;
  NAME(join)(to.data, planes, columns, rows);
  return true;
}

#if ST_PACKET_BYTES
ST_INLINE void NAME(swap_elements)(char *upper, char *lower) {
  ELEMENT held = *(LOOSE *)upper;
  *(LOOSE *)upper = *(LOOSE *)lower;
  *(LOOSE *)lower = held;
}

/* Two squares of 16-byte rows can share packets. That needs fewer registers, and the short stores
   seldom straddle lines. With two elements to a row, it would take too many steps. */
#define SWAPPED (ST_HAS_BYTE_PICKS && BITS < 64 ? SIDE : LANES)

/* Swaps two squares of SWAPPED rows, or one with itself. */
ST_INLINE void NAME(swap_squares)(char *upper, char *lower, int64_t pitch) {
#if ST_HAS_BYTE_PICKS && BITS < 64
  st_raw rows[SIDE];
#pragma GCC unroll 16
  for (int i = 0; i < SIDE; i++) rows[i] = st_load_halves(upper + i * pitch, lower - upper);
  NAME(zip_rows)(rows, SIDE);
#pragma GCC unroll 16
  for (int i = 0; i < SIDE; i++) st_store_halves(lower + i * pitch, upper - lower, rows[i]);
#else
  NAME(swap_blocks)(upper, pitch, lower, pitch);
#endif
}

/* Columns past the last whole square go one by one, which pays only if they are few. */
static bool NAME(swap)(char *upper, char *lower, int64_t pitch, int64_t rows, int64_t columns) {
  const int64_t whole = columns - columns % SWAPPED;
  const bool is_diagonal = upper == lower;
  if (columns - whole >= NARROW || (!is_diagonal && rows % SWAPPED != 0)) return false;
  /* On the diagonal, this order meets each row of the square first along its length. */
  for (int64_t column = 0; column < whole; column += SWAPPED) {
    for (int64_t row = 0; row < (is_diagonal ? column + 1 : rows); row += SWAPPED) {
      char *block = upper + row * pitch + column * SIZE;
      NAME(swap_squares)(block, lower + column * pitch + row * SIZE, pitch);
    }
  }
  for (int64_t column = whole; column < columns; column++) {
    char *down = upper + column * SIZE, *along = lower + column * pitch;
    const int64_t count = is_diagonal ? column : rows;
#pragma GCC unroll 4
    for (int64_t row = 0; row < count; row++) {
      NAME(swap_elements)(down + row * pitch, along + row * SIZE);
    }
  }
  return true;
}
#undef SWAPPED

/* Transposes a square of whole lines through a copy, and so touches each line only once. */
ST_INLINE void NAME(transpose_lines)(char *to, int64_t to_pitch, const char *from,
                                     int64_t from_pitch) {
  _Alignas(ST_CACHE_LINE) char lines[PER_LINE][ST_CACHE_LINE];
  NAME(copy_lines)(lines[0], ST_CACHE_LINE, from, from_pitch, PER_LINE);
#pragma GCC unroll 1
  for (int64_t row = 0; row < PER_LINE; row += SIDE) {
#pragma GCC unroll 1
    for (int64_t column = 0; column < PER_LINE; column += LANES) {
      char *block = to + row * to_pitch + column * SIZE;
      NAME(transpose_block)(block, to_pitch, lines[column] + row * SIZE, ST_CACHE_LINE);
    }
  }
}

ST_INLINE void NAME(transpose_square)(char *to, int64_t to_pitch, const char *from,
                                      int64_t from_pitch) {
#pragma GCC unroll 2
  for (int64_t row = 0; row < LANES; row += SIDE)
    NAME(transpose_block)(to + row * to_pitch, to_pitch, from + row * SIZE, from_pitch);
}

ST_INLINE void NAME(transpose_one_line)(char *to, int64_t to_pitch, const char *from,
                                        int64_t from_pitch) {
  NAME(transpose_strip)(to, to_pitch, from, from_pitch, LANES, &(st_ahead){0});
}

/* Goes along the target's rows, or else the source's. Blocks at the far edges step back to end
   there, and so move some elements twice. */
ST_INLINE void NAME(transpose_by)(void (*one)(char *, int64_t, const char *, int64_t),
                                  int64_t height, int64_t width, bool follows_target, st_grid to,
                                  st_grid from, int64_t rows, int64_t columns) {
  int64_t outer_step = follows_target ? height : width,
          inner_step = follows_target ? width : height;
  for (int64_t outer = 0; outer < (follows_target ? rows : columns); outer += outer_step) {
    for (int64_t inner = 0; inner < (follows_target ? columns : rows); inner += inner_step) {
      int64_t row = st_min(follows_target ? outer : inner, rows - height);
      int64_t column = st_min(follows_target ? inner : outer, columns - width);
      one(to.data + row * to.row_step + column * SIZE, to.row_step,
          from.data + column * from.column_step + row * SIZE, from.column_step);
    }
  }
}

/* The side that is not followed has many lines in use at once. That costs little if it is compact,
   as a staged tile is, and much if its rows crowd the cache. In order, the ways suit:
   - no crowding: each source line is read once, whole;
   - a crowded target that is not aligned, whose stores straddle lines;
   - a target too wide to have all its rows in use;
   - any other crowding, through a copy;
   - a compact target. */
static bool NAME(transpose)(st_grid to, st_grid from, int64_t rows, int64_t columns) {
#define TRANSPOSE_BY(one, height, width, follows_target) \
  NAME(transpose_by)(NAME(one), height, width, follows_target, to, from, rows, columns)
  if (rows < SIDE || columns < LANES) return false;
  bool source_crowds = st_crowds_cache(from.column_step), is_tall = LANES > ST_CACHE_WAYS;
  bool target_crowds = st_crowds_cache(to.row_step);
  if (!is_tall && !source_crowds && !target_crowds && rows >= 2 * PER_LINE)
    TRANSPOSE_BY(transpose_one_line, PER_LINE, LANES, true);
  else if (!is_tall && target_crowds && to.row_step % BYTES != 0 && rows >= LANES)
    TRANSPOSE_BY(transpose_square, LANES, LANES, true);
  else if (!is_tall && !source_crowds && st_abs(to.row_step) > 2 * (columns * SIZE + ST_CACHE_LINE))
    TRANSPOSE_BY(transpose_block, SIDE, LANES, true);
  else if ((target_crowds || (is_tall && source_crowds)) && st_min(rows, columns) >= PER_LINE)
    TRANSPOSE_BY(transpose_lines, PER_LINE, PER_LINE, false);
  else
    TRANSPOSE_BY(transpose_block, SIDE, LANES, false);
  return true;
#undef TRANSPOSE_BY
}
#endif

/* With a constant number of columns, a row is a few moves with no loop of its own. */
ST_INLINE void NAME(move_short_rows)(st_grid to, st_grid from, int64_t rows, int columns) {
#pragma GCC unroll 4
  for (int64_t row = 0; row < rows; row++)
    for (int64_t column = 0; column < columns; column++)
      *(LOOSE *)(to.data + row * to.row_step + column * SIZE) =
          *(const LOOSE *)(from.data + row * from.row_step + column * from.column_step);
}

static void NAME(move)(st_grid to, st_grid from, int64_t rows, int64_t columns) {
  if (to.column_step == SIZE && from.row_step == SIZE && rows > 1) {
    if (NAME(shuffle_channels)(to, from, rows, columns)) return;
#if ST_PACKET_BYTES
    if (from.column_step != 0 && NAME(transpose)(to, from, rows, columns)) return;
#endif
  }
#if ST_PACKET_BYTES
  if (reverses_rgb(to, from, columns, SIZE) && rows >= LANES + 2) {
    NAME(reverse_inner_rgb)(to.data, from.data - 2 * SIZE, rows);
    to.row_step = from.row_step = (rows - 1) * 3 * SIZE;
    rows = 2;
  }
#endif
  switch (to.column_step == SIZE ? columns : 0) {
  case 2: NAME(move_short_rows)(to, from, rows, 2); return;
  case 3: NAME(move_short_rows)(to, from, rows, 3); return;
  case 4: NAME(move_short_rows)(to, from, rows, 4); return;
  default: break;
  }
  if (columns < NARROW && rows > columns)
    NAME(move_rows)(turned(to), turned(from), columns, rows);
  else
    NAME(move_rows)(to, from, rows, columns);
}

#endif
