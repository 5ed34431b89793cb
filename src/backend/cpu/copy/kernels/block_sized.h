/* Transposes blocks of elements of one size in registers. Needs packets. */

#define PER_LINE (ST_CACHE_LINE / SIZE)
#define SIDE (16 / SIZE)

/* Zips the first half of the rows with the second, log2(SIDE) times over. In each 16 bytes, that
   transposes SIDE runs of `count` elements. */
ST_INLINE void NAME(zip_rows)(st_raw *rows, int64_t count) {
  st_raw zipped[16];
#pragma GCC unroll 4
  for (int round = 1; round < SIDE; round *= 2) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count / 2; i++) {
      zipped[2 * i] = st_zip_low(rows[i], rows[i + count / 2], SIZE);
      zipped[2 * i + 1] = st_zip_high(rows[i], rows[i + count / 2], SIZE);
    }
#pragma GCC unroll 16
    for (int i = 0; i < count; i++) rows[i] = zipped[i];
  }
}

/* SIDE rows of LANES elements come out. */
ST_INLINE void NAME(load_transposed)(st_raw *rows, const char *from, int64_t from_pitch) {
#pragma GCC unroll 16
  for (int i = 0; i < SIDE; i++) rows[i] = st_load_halves(from + i * from_pitch, SIDE * from_pitch);
  NAME(zip_rows)(rows, SIDE);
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
ST_INLINE void NAME(swap_blocks)(char *upper, int64_t upper_pitch, char *lower,
                                 int64_t lower_pitch) {
  st_raw for_lower[LANES], for_upper[LANES];
#pragma GCC unroll 2
  for (int64_t row = 0; row < LANES; row += SIDE) {
    NAME(load_transposed)(for_lower + row, upper + row * SIZE, upper_pitch);
    NAME(load_transposed)(for_upper + row, lower + row * SIZE, lower_pitch);
  }
  NAME(store_rows)(lower, lower_pitch, for_lower, LANES);
  NAME(store_rows)(upper, upper_pitch, for_upper, LANES);
}

/* Crowded lines are copied first, so that each is touched only once. */
ST_INLINE void NAME(copy_lines)(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                                int64_t count) {
  for (int64_t i = 0; i < count; i++)
    for (int64_t at = 0; at < ST_CACHE_LINE; at += BYTES)
      NAME(store)(to + i * to_pitch + at, NAME(load)(from + i * from_pitch + at));
}

/* Turns a line from each of `columns` rows, LANES at least, into PER_LINE rows, and fetches as many
   lines of `ahead`. */
ST_INLINE void NAME(transpose_strip)(char *to, int64_t to_pitch, const char *from,
                                     int64_t from_pitch, int64_t columns, st_ahead *ahead) {
  const bool is_crowded = LANES > ST_CACHE_WAYS && st_crowds_cache(from_pitch);
#pragma GCC unroll 1
  for (int64_t next = 0; next < columns; next += LANES) {
    const int64_t column = st_min(next, columns - LANES);
    const char *lines = from + column * from_pitch;
    _Alignas(ST_CACHE_LINE) char copies[LANES * ST_CACHE_LINE];
    if (is_crowded) NAME(copy_lines)(copies, ST_CACHE_LINE, lines, from_pitch, LANES);
#pragma GCC unroll 4
    for (int64_t row = 0; row < PER_LINE; row += SIDE) {
      char *block = to + row * to_pitch + column * SIZE;
      for (int64_t line = row * LANES / PER_LINE; line < (row + SIDE) * LANES / PER_LINE; line++)
        if (((LANES < ST_BURST_LINES ? next : 0) + line) % ST_BURST_LINES == 0)
          st_fetch_burst(ahead);
      if (is_crowded)
        NAME(transpose_block)(block, to_pitch, copies + row * SIZE, ST_CACHE_LINE);
      else
        NAME(transpose_block)(block, to_pitch, lines + row * SIZE, from_pitch);
    }
  }
}
