/* Turns pixels of up to four 32-bit words into packets with a pixel in each lane, and back. */
#ifndef ST_CPU_IMAGE_KERNELS_PIXEL_LANES_H
#define ST_CPU_IMAGE_KERNELS_PIXEL_LANES_H

#include "backend/cpu/packet/packet.h"

#if ST_PACKET_BYTES
/* A quad is 16 bytes. */
enum { QUAD = 16, QUADS = ST_PACKET_BYTES / QUAD };

/* Transposes the square of 4 x 4 words that each quad of four packets makes. */
ST_INLINE void transpose_quads(st_raw *packets) {
  const st_raw first_low = st_zip_low(packets[0], packets[1], 4);
  const st_raw first_high = st_zip_high(packets[0], packets[1], 4);
  const st_raw last_low = st_zip_low(packets[2], packets[3], 4);
  const st_raw last_high = st_zip_high(packets[2], packets[3], 4);
  packets[0] = st_zip_low(first_low, last_low, 8);
  packets[1] = st_zip_high(first_low, last_low, 8);
  packets[2] = st_zip_low(first_high, last_high, 8);
  packets[3] = st_zip_high(first_high, last_high, 8);
}
#endif

#endif
