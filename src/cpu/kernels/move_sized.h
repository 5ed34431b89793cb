/* The moves of elements of one size. */
#ifdef IS_UNSIGNED

typedef ELEMENT NAME(loose) __attribute__((aligned(1), may_alias));
#define LOOSE NAME(loose)

/* With a constant step, the compiler turns these loops into packet shuffles. */
ST_INLINE void NAME(gather)(LOOSE *restrict to, const LOOSE *restrict from, int64_t count,
                            int step) {
  for (int64_t i = 0; i < count; i++) to[i] = from[i * step];
}

#if ST_HAS_BYTE_PICKS && BITS == 8
/* In three runs of 16 bytes, one channel's bytes are never at the same place twice, so a blend and
   one shuffle gather them. Returns the pixels done. */
static int64_t split_rgb(st_grid to, const char *from, int64_t count) {
  PACKET place = {0};
#pragma GCC unroll 32
  for (int lane = 0; lane < LANES; lane++) place[lane] = lane % 16;
  int64_t done = 0;
  for (; done + LANES <= count; done += LANES, from += 3 * LANES) {
    PACKET a = (PACKET)st_load_halves(from, 48), b = (PACKET)st_load_halves(from + 16, 48),
           c = (PACKET)st_load_halves(from + 32, 48);
#pragma GCC unroll 3
    for (uint8_t channel = 0; channel < 3; channel++) {
      PACKET mixed = NAME(select)((MASK)(place % 3 == channel), a,
                                  NAME(select)((MASK)((place + 1) % 3 == channel), b, c));
      NAME(store)
      (to.data + channel * to.row_step + done,
       (PACKET)st_pick_bytes((st_raw)mixed, (st_raw)((place * 3 + channel) % 16)));
    }
  }
  return done;
}
#endif

ST_INLINE void NAME(split)(st_grid to, const LOOSE *restrict from, int64_t count, int channels) {
  LOOSE *planes[4];
  for (int channel = 0; channel < channels; channel++)
    planes[channel] = (LOOSE *)(to.data + channel * to.row_step);
  int64_t done = 0;
#if ST_HAS_BYTE_PICKS && BITS == 8
  if (channels == 3) done = split_rgb(to, (const char *)from, count);
#endif
  INDEPENDENT_ITERATIONS
  for (int64_t i = done; i < count; i++)
    for (int channel = 0; channel < channels; channel++)
      planes[channel][i] = from[i * channels + channel];
}

ST_INLINE void NAME(join)(LOOSE *restrict to, st_grid from, int64_t count, int channels) {
  INDEPENDENT_ITERATIONS
  for (int64_t i = 0; i < count; i++)
    for (int channel = 0; channel < channels; channel++)
      to[i * channels + channel] = ((const LOOSE *)(from.data + channel * from.column_step))[i];
}

static void NAME(move_row)(char *to, int64_t to_step, const char *from, int64_t from_step,
                           int64_t count) {
  LOOSE *dense = (LOOSE *)to;
  const LOOSE *source = (const LOOSE *)from;
  if (to_step == SIZE && count >= 2 * LANES) {
    switch (from_step) {
    case -SIZE: NAME(gather)(dense, source, count, -1); return;
    case 0: NAME(gather)(dense, source, count, 0); return;
    case 2 * SIZE: NAME(gather)(dense, source, count, 2); return;
    case 3 * SIZE: NAME(gather)(dense, source, count, 3); return;
    case 4 * SIZE: NAME(gather)(dense, source, count, 4); return;
    default: break;
    }
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++)
    *(LOOSE *)(to + i * to_step) = *(const LOOSE *)(from + i * from_step);
}

/* Interleaved channels to planes, or back. False if the rectangle is neither. */
static bool NAME(shuffle_channels)(st_grid to, st_grid from, int64_t rows, int64_t columns) {
  const LOOSE *pixels = (const LOOSE *)from.data;
  switch (from.column_step == rows * SIZE ? rows : 0) {
  case 2: NAME(split)(to, pixels, columns, 2); return true;
  case 3: NAME(split)(to, pixels, columns, 3); return true;
  case 4: NAME(split)(to, pixels, columns, 4); return true;
  default: break;
  }
  switch (to.row_step == columns * SIZE ? columns : 0) {
  case 2: NAME(join)((LOOSE *)to.data, from, rows, 2); return true;
  case 3: NAME(join)((LOOSE *)to.data, from, rows, 3); return true;
  case 4: NAME(join)((LOOSE *)to.data, from, rows, 4); return true;
  default: return false;
  }
}

#if ST_PACKET_BYTES
#define SIDE (16 / SIZE)

/* Transposes a square in each 16 bytes of the packets: SIDE rows of LANES elements come out.
   Zipping the first half of the rows with the second, log2(SIDE) times over, is a transpose. */
ST_INLINE void NAME(load_transposed)(st_raw *rows, const char *from, int64_t from_pitch) {
  st_raw zipped[SIDE];
#pragma GCC unroll 16
  for (int i = 0; i < SIDE; i++) rows[i] = st_load_halves(from + i * from_pitch, SIDE * from_pitch);
#pragma GCC unroll 4
  for (int round = 1; round < SIDE; round *= 2) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < SIDE / 2; i++) {
      zipped[2 * i] = st_zip_low(rows[i], rows[i + SIDE / 2], SIZE);
      zipped[2 * i + 1] = st_zip_high(rows[i], rows[i + SIDE / 2], SIZE);
    }
#pragma GCC unroll 16
    for (int i = 0; i < SIDE; i++) rows[i] = zipped[i];
  }
}

ST_INLINE void NAME(store_rows)(char *to, int64_t pitch, const st_raw *rows, int count) {
#pragma GCC unroll 32
  for (int i = 0; i < count; i++) NAME(store)(to + i * pitch, (PACKET)rows[i]);
}

ST_INLINE void NAME(transpose_block)(char *to, int64_t to_pitch, const char *from,
                                     int64_t from_pitch) {
  st_raw rows[SIDE];
  NAME(load_transposed)(rows, from, from_pitch);
  NAME(store_rows)(to, to_pitch, rows, SIDE);
}

/* Two squares of LANES rows, or one with itself. */
ST_INLINE void NAME(swap_blocks)(char *upper, char *lower, int64_t pitch) {
  st_raw for_lower[LANES], for_upper[LANES];
#pragma GCC unroll 2
  for (int64_t row = 0; row < LANES; row += SIDE) {
    NAME(load_transposed)(for_lower + row, upper + row * SIZE, pitch);
    NAME(load_transposed)(for_upper + row, lower + row * SIZE, pitch);
  }
  NAME(store_rows)(lower, pitch, for_lower, LANES);
  NAME(store_rows)(upper, pitch, for_upper, LANES);
}

ST_INLINE void NAME(swap_elements)(char *upper, char *lower) {
  ELEMENT held = *(LOOSE *)upper;
  *(LOOSE *)upper = *(LOOSE *)lower;
  *(LOOSE *)lower = held;
}

/* Columns past the last whole packet go one by one, which pays only if they are few. */
static bool NAME(swap)(char *upper, char *lower, int64_t pitch, int64_t rows, int64_t columns) {
  const int64_t whole = columns - columns % LANES;
  const bool is_diagonal = upper == lower;
  if (columns - whole >= NARROW || (!is_diagonal && rows % LANES != 0)) return false;
  for (int64_t row = 0; row + LANES <= rows; row += LANES) {
    for (int64_t column = is_diagonal ? row : 0; column < whole; column += LANES) {
      char *block = upper + row * pitch + column * SIZE;
      NAME(swap_blocks)(block, lower + column * pitch + row * SIZE, pitch);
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

#define PER_LINE (ST_CACHE_LINE / SIZE)

/* Transposes a square of whole lines through a copy, and so touches each line only once. */
ST_INLINE void NAME(transpose_lines)(char *to, int64_t to_pitch, const char *from,
                                     int64_t from_pitch) {
  _Alignas(ST_CACHE_LINE) char lines[PER_LINE][ST_CACHE_LINE];
  for (int64_t i = 0; i < PER_LINE; i++)
    for (int64_t at = 0; at < ST_CACHE_LINE; at += BYTES)
      NAME(store)(lines[i] + at, NAME(load)(from + i * from_pitch + at));
#pragma GCC unroll 1
  for (int64_t row = 0; row < PER_LINE; row += SIDE) {
#pragma GCC unroll 1
    for (int64_t column = 0; column < PER_LINE; column += LANES) {
      char *block = to + row * to_pitch + column * SIZE;
      NAME(transpose_block)(block, to_pitch, lines[column] + row * SIZE, ST_CACHE_LINE);
    }
  }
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
   as a staged tile is, and much if its rows crowd the cache. */
static bool NAME(transpose)(st_grid to, st_grid from, int64_t rows, int64_t columns) {
  if (rows < SIDE || columns < LANES) return false;
  bool source_crowds = st_crowds_cache(from.column_step), is_tall = LANES > CACHE_WAYS;
  bool is_crowded = st_crowds_cache(to.row_step) || (is_tall && source_crowds);
  if (!is_tall && !source_crowds && st_abs(to.row_step) > 2 * (columns * SIZE + ST_CACHE_LINE))
    NAME(transpose_by)(NAME(transpose_block), SIDE, LANES, true, to, from, rows, columns);
  else if (is_crowded && rows >= PER_LINE && columns >= PER_LINE)
    NAME(transpose_by)(NAME(transpose_lines), PER_LINE, PER_LINE, false, to, from, rows, columns);
  else
    NAME(transpose_by)(NAME(transpose_block), SIDE, LANES, false, to, from, rows, columns);
  return true;
}
#endif

static void NAME(move)(st_grid to, st_grid from, int64_t rows, int64_t columns) {
  if (to.column_step == SIZE && from.row_step == SIZE && rows > 1) {
    if (NAME(shuffle_channels)(to, from, rows, columns)) return;
#if ST_PACKET_BYTES
    if (NAME(transpose)(to, from, rows, columns)) return;
#endif
  }
  bool goes_down = columns < NARROW && rows > columns;
  if (goes_down) to = turned(to), from = turned(from);
  for (int64_t line = 0; line < (goes_down ? columns : rows); line++) {
    char *target = to.data + line * to.row_step, *source = from.data + line * from.row_step;
    NAME(move_row)(target, to.column_step, source, from.column_step, goes_down ? rows : columns);
  }
}

#endif
