/* Swaps a tile of a square with its mirror image. */
#include "cpu/inplace.h"

#include "cpu/kernels.h"
#include "cpu/packet/packet.h"

enum { LEAST_STRIP_ROWS = 8, COPIED_BYTES = ST_PACKET_BYTES ? ST_PACKET_BYTES : 8 };

/* Passed by value, so that a whole tile's sizes stay constants. */
typedef struct {
  int64_t size, pitch;
  bool is_whole;
} layout;

ST_INLINE void prefetch_row(layout tiles, const char *tile, int64_t row) {
  st_prefetch_bytes(tile + row * tiles.pitch, st_swapped_side(tiles.size) * tiles.size);
}

/* Reads rows `first` to `end` - 1 of a tile into those columns of `buffer`. */
ST_INLINE void read_strip(layout tiles, char *buffer, const char *tile, int64_t first, int64_t end,
                          int64_t columns) {
  st_grid to = {buffer + first * tiles.size, st_swap_buffer_pitch(tiles.size), tiles.size};
  st_grid from = {(char *)tile + first * tiles.pitch, tiles.size, tiles.pitch};
  ST_ARCH_NAME(st_moves).move(to, from, columns, end - first, tiles.size);
}

ST_INLINE void write_row(layout tiles, char *tile, const char *buffer, int64_t row,
                         int64_t columns) {
  typedef char packet __attribute__((vector_size(COPIED_BYTES), aligned(1), may_alias));
  char *to = tile + row * tiles.pitch;
  const char *from = buffer + row * st_swap_buffer_pitch(tiles.size);
  if (!tiles.is_whole)
    memcpy(to, from, (size_t)(columns * tiles.size));
  else
    for (int64_t at = 0; at < columns * tiles.size; at += COPIED_BYTES)
      *(packet *)(to + at) = *(const packet *)(from + at);
}

/* A pitch that is a power of two lets the caches keep few rows, so each strip of the lower tile is
   written as soon as it is read. The processor cannot foresee such short rows. Asking for them
   evenly throughout, the lower tile's first and then the next one's, keeps memory busy. */
ST_INLINE void swap_tiles(layout tiles, st_tile_pair pair, const char *next, char *scratch) {
  int64_t side = st_swapped_side(tiles.size);
  int64_t strip = st_max(ST_MAX_PACKET_BYTES / tiles.size, LEAST_STRIP_ROWS);
  char *for_lower = scratch, *for_upper = scratch + side * st_swap_buffer_pitch(tiles.size);
  bool is_diagonal = pair.upper == pair.lower;
  for (int64_t first = 0; first < pair.height; first += strip) {
    int64_t end = st_min(first + strip, pair.height);
    if (next && tiles.is_whole)
      for (int64_t row = first; row < end; row++) prefetch_row(tiles, pair.lower, row);
    read_strip(tiles, for_lower, pair.upper, first, end, pair.width);
  }
  for (int64_t first = 0; first < pair.width; first += strip) {
    int64_t end = st_min(first + strip, pair.width);
    if (!is_diagonal) read_strip(tiles, for_upper, pair.lower, first, end, pair.height);
    for (int64_t row = first; row < end; row++) {
      write_row(tiles, pair.lower, for_lower, row, pair.height);
      if (next && row & 1) prefetch_row(tiles, next, row >> 1);
    }
  }
  if (is_diagonal) return;
  for (int64_t row = 0; row < pair.height; row++) {
    write_row(tiles, pair.upper, for_upper, row, pair.width);
    if (next && row & 1) prefetch_row(tiles, next, (side + row) >> 1);
  }
}

ST_INLINE void swap_whole(const st_tile_pair *pair, const char *next, int64_t pitch, int64_t size,
                          char *scratch) {
  int64_t side = st_swapped_side(size);
  swap_tiles((layout){size, pitch, true}, (st_tile_pair){pair->upper, pair->lower, side, side},
             next, scratch);
}

static void swap(const st_tile_pair *pair, const char *next, int64_t pitch, int64_t size,
                 char *scratch) {
  /* Only the last column of tiles is narrow, and only its last tile is low. */
  switch (pair->width == st_swapped_side(size) ? size : 0) {
  case 1: swap_whole(pair, next, pitch, 1, scratch); break;
  case 2: swap_whole(pair, next, pitch, 2, scratch); break;
  case 4: swap_whole(pair, next, pitch, 4, scratch); break;
  case 8: swap_whole(pair, next, pitch, 8, scratch); break;
  default: swap_tiles((layout){size, pitch, false}, *pair, next, scratch); break;
  }
}

const st_tile_swapper ST_ARCH_NAME(st_tile_swaps) = {swap};
