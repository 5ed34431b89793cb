/* Swaps a tile of a square with its mirror image. */
#include "backend/cpu/copy/inplace.h"

#include "backend/cpu/packet/packet.h"
#include "backend/cpu/runtime/kernels.h"

#if ST_PACKET_BYTES
/* The processor cannot foresee such short rows, so each line that is read asks for one this many
   rows on: from the upper tile into the lower, and from there into the next. */
enum { ROWS_AHEAD = 8 };

ST_INLINE const char *row_ahead(const st_tile_swap *tiles, const char *tile, const char *after,
                                int64_t row) {
  if (row < tiles->side) return tile + row * tiles->pitch;
  return after ? after + (row - tiles->side) * tiles->pitch : tile;
}

#define TEMPLATE "backend/cpu/copy/kernels/inplace_sized.h"
#include "backend/cpu/packet/each_dtype.h"
#endif

const st_tile_swappers ST_ARCH_NAME(st_tile_swaps) = {ST_BY_SIZE(swap)};
