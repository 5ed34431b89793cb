/* What the filters' kernels share. */
#ifndef ST_CPU_FILTER_KERNELS_BLOCKS_H
#define ST_CPU_FILTER_KERNELS_BLOCKS_H

#include "backend/cpu/filter/lines.h"
#include "backend/cpu/packet/packet.h"

/* Loops over the starts of the blocks of a line, as lines.h describes them. */
#define EACH_BLOCK(at, count, block)                                                       \
  for (int64_t last_ = st_max((count) - (block), 0), next_ = 0, (at) = 0; next_ < (count); \
       next_ += (block), (at) = st_min(next_, last_))

#define UNROLLED(i, count) _Pragma("GCC unroll 8") for (int64_t(i) = 0; (i) < (count); (i)++)

/* So many packets of 32-bit lanes give one packet of bytes. */
enum { PACKETS_PER_BYTES = ST_PACKET_BYTES ? 4 : 1 };

typedef int32_t int32_lanes __attribute__((vector_size(ST_PACKET_BYTES ? ST_PACKET_BYTES : 4)));

/* Stores PACKETS_PER_BYTES packets of values from -128 to 127, each as a byte with `flip` added. */
ST_INLINE void store_bytes(char *to, const int32_lanes *values, uint8_t flip) {
#if ST_PACKET_BYTES
  typedef uint8_t bytes __attribute__((vector_size(ST_PACKET_BYTES)));
  const st_raw raw[] = {(st_raw)values[0], (st_raw)values[1], (st_raw)values[2], (st_raw)values[3]};
  const bytes narrow = (bytes)st_narrow_masks(raw) + flip;
  memcpy(to, &narrow, sizeof narrow);
#else
  *(uint8_t *)to = (uint8_t)(values[0][0] + flip);
#endif
}

#endif
