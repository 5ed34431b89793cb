/* The swap of tiles of elements of one size. */
#ifdef IS_UNSIGNED

#include "backend/cpu/copy/kernels/block_sized.h"

ST_INLINE void NAME(change_buffer)(const st_tile_swap *tiles) {
  const int64_t bytes = tiles->side * SIZE;
  for (int64_t row = 0; row < tiles->side; row++) {
    const char *ahead = row_ahead(tiles, tiles->upper, tiles->lower, row + ROWS_AHEAD);
    const char *from = tiles->upper + row * tiles->pitch;
    char *held = tiles->buffer + row * tiles->buffer_pitch;
    char *to = tiles->waiting ? tiles->waiting + row * tiles->pitch : held;
    for (int64_t at = 0; at < bytes; at += ST_CACHE_LINE) {
      st_prefetch(ahead, at);
      NAME(copy_lines)(to + at, 0, held + at, 0, 1);
      NAME(copy_lines)(held + at, 0, from + at, 0, 1);
    }
    st_prefetch(ahead, bytes - 1);
  }
}

/* A line from each of LANES rows of the lower tile, with their mirror image in the buffer. */
ST_INLINE void NAME(swap_lines)(char *held, int64_t buffer_pitch, char *lines, int64_t pitch) {
#pragma GCC unroll 1
  for (int64_t column = 0; column < PER_LINE; column += LANES)
    NAME(swap_blocks)(held + column * buffer_pitch, buffer_pitch, lines + column * SIZE, pitch);
}

/* The same for more rows than a set of the cache holds, which are read once and written once. */
ST_INLINE void NAME(swap_crowded_lines)(char *held, int64_t buffer_pitch, char *lines,
                                        int64_t pitch) {
  _Alignas(ST_CACHE_LINE) char taken[LANES * ST_CACHE_LINE], given[LANES * ST_CACHE_LINE];
  NAME(copy_lines)(taken, ST_CACHE_LINE, lines, pitch, LANES);
#pragma GCC unroll 1
  for (int64_t row = 0; row < LANES; row += SIDE) {
#pragma GCC unroll 1
    for (int64_t column = 0; column < PER_LINE; column += LANES) {
      char *to = given + row * ST_CACHE_LINE + column * SIZE;
      const char *from = held + column * buffer_pitch + row * SIZE;
      NAME(transpose_block)(to, ST_CACHE_LINE, from, buffer_pitch);
    }
  }
  NAME(copy_lines)(lines, pitch, given, ST_CACHE_LINE, LANES);
#pragma GCC unroll 1
  for (int64_t column = 0; column < PER_LINE; column += SIDE) {
    char *to = held + column * buffer_pitch;
    NAME(transpose_block)(to, buffer_pitch, taken + column * SIZE, ST_CACHE_LINE);
  }
}

static void NAME(swap)(const st_tile_swap *given) {
  const st_tile_swap tiles = *given;
  const int64_t pitch = tiles.pitch, bytes = tiles.side * SIZE;
  NAME(change_buffer)(&tiles);
  for (int64_t row = 0; row < tiles.side; row += LANES) {
    const char *ahead = row_ahead(&tiles, tiles.lower, tiles.next, row + st_max(ROWS_AHEAD, LANES));
    for (int64_t at = 0; at < bytes; at += ST_CACHE_LINE) {
      char *lines = tiles.lower + row * pitch + at;
      char *held = tiles.buffer + at / SIZE * tiles.buffer_pitch + row * SIZE;
      for (int64_t i = 0; i < LANES; i++) st_prefetch(ahead, i * pitch + at);
      if (LANES <= ST_CACHE_WAYS)
        NAME(swap_lines)(held, tiles.buffer_pitch, lines, pitch);
      else
        NAME(swap_crowded_lines)(held, tiles.buffer_pitch, lines, pitch);
    }
    for (int64_t i = 0; i < LANES; i++) st_prefetch(ahead, i * pitch + bytes - 1);
  }
}

#endif
