/* The packet header of the architecture being compiled. Each file in a kernels folder is compiled
   once for each architecture, and names what it exports with ST_ARCH_NAME.

   Packets are the compiler's vector types, which bring arithmetic, comparisons and constant shifts.
   An architecture's header adds only what those lack; docs/contributing.md lists it. */
#ifndef ST_CPU_PACKET_PACKET_H
#define ST_CPU_PACKET_PACKET_H

#include <math.h>
#include <string.h>

#include "core/base.h"

#if defined(ST_TARGET_avx512)
#include "backend/cpu/packet/avx512.h"
#elif defined(ST_TARGET_avx2)
#include "backend/cpu/packet/avx2.h"
#elif defined(ST_TARGET_sse2)
#include "backend/cpu/packet/sse2.h"
#elif defined(ST_TARGET_neon)
#include "backend/cpu/packet/neon.h"
#else
#include "backend/cpu/packet/plain.h"
#endif

/* Copies to one whole cache line, past the caches. */
ST_INLINE void st_stream_line(char *to, const char *from) {
#if ST_PACKET_BYTES
  for (int at = 0; at < ST_CACHE_LINE; at += ST_PACKET_BYTES) {
    st_raw packet;
    memcpy(&packet, from + at, sizeof packet);
    st_stream_packet(to + at, packet);
  }
#else
  memcpy(to, from, ST_CACHE_LINE);
#endif
}

/* Copies any bytes, and streams the whole lines among them. */
ST_INLINE void st_stream_bytes(char *to, const char *from, int64_t bytes) {
  int64_t at = st_min((int64_t)(-(uintptr_t)to % ST_CACHE_LINE), bytes);
  if (at > 0) memcpy(to, from, (size_t)at);
  for (; at + ST_CACHE_LINE <= bytes; at += ST_CACHE_LINE) st_stream_line(to + at, from + at);
  if (at < bytes) memcpy(to + at, from + at, (size_t)(bytes - at));
}

/* A table, by itemsize, of what a template defines for each unsigned dtype if it has packets. */
#if ST_PACKET_BYTES
#define ST_BY_SIZE(name) \
  { [1] = name##_uint8, [2] = name##_uint16, [4] = name##_uint32, [8] = name##_uint64 }
#else
#define ST_BY_SIZE(name) \
  { 0 }
#endif

#define ST_PASTE_NOW(a, b) a##b
#define ST_PASTE(a, b) ST_PASTE_NOW(a, b)

#endif
