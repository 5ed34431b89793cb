/* Makes whole packets from the end of a row, or from a single value. */
#include <string.h>

#include "backend/cpu/runtime/kernels.h"

/* Copies fewer than ST_MAX_PACKET_BYTES, with two moves that may overlap. */
ST_INLINE void copy_short(char *to, const char *from, int64_t bytes) {
  for (int64_t half = ST_MAX_PACKET_BYTES / 2; half > 0; half /= 2) {
    if (bytes < half) continue;
    memcpy(to, from, (size_t)half);
    memcpy(to + bytes - half, from + bytes - half, (size_t)half);
    return;
  }
}

void st_finish_tail(st_kernel kernel, st_signature signature, int64_t count, char *out,
                    const void *const *in, unsigned uniform) {
  int64_t rest = count & (signature.lanes - 1), done = count - rest;
  /* The quickest way is one packet that overlaps the previous one. That is wrong if the output has
     already overwritten an input. */
  bool can_redo = done > 0;
  for (int i = 0; i < ST_MAX_ARITY; i++) can_redo &= signature.in[i] == 0 || in[i] != out;
  int64_t start = can_redo ? count - signature.lanes : done;
  _Alignas(ST_MAX_PACKET_BYTES) char padded[ST_MAX_ARITY + 1][ST_MAX_PACKET_BYTES];
  const void *tail[ST_MAX_ARITY] = {0};
  for (int i = 0; i < ST_MAX_ARITY && signature.in[i] > 0; i++) {
    tail[i] = in[i];
    if (uniform >> i & 1) continue;
    tail[i] = (const char *)in[i] + start * signature.in[i];
    if (can_redo) continue;
    memset(padded[i], 0, sizeof padded[i]);
    copy_short(padded[i], tail[i], rest * signature.in[i]);
    tail[i] = padded[i];
  }
  out += start * signature.out;
  kernel(signature.lanes, can_redo ? out : padded[ST_MAX_ARITY], tail, uniform);
  if (!can_redo) copy_short(out, padded[ST_MAX_ARITY], rest * signature.out);
}

ST_INLINE void splat_sized(char *packet, const void *element, size_t size) {
  char value[ST_MAX_ITEMSIZE], repeated[ST_MAX_PACKET_BYTES];
  memcpy(value, element, size);
  for (size_t at = 0; at < sizeof repeated; at += size) memcpy(repeated + at, value, size);
  memcpy(packet, repeated, sizeof repeated);
}

void st_splat(void *packet, const void *element, int64_t size) {
  switch (size) {
  case 1: splat_sized(packet, element, 1); break;
  case 2: splat_sized(packet, element, 2); break;
  case 4: splat_sized(packet, element, 4); break;
  case 8: splat_sized(packet, element, 8); break;
  default: splat_sized(packet, element, 16); break;
  }
}
