/* How the kernels of each packet architecture are declared and found. */
#ifndef ST_CPU_RUNTIME_ARCH_H
#define ST_CPU_RUNTIME_ARCH_H

#include "backend/arch.h"

/* A file in a kernels folder is built once for each architecture, and exports a table as
   ST_ARCH_NAME(name). ST_DECLARE_PER_ARCH declares all those tables, and ST_FOR_ARCH points to
   one. Only the files that the Makefile lists are built for AVX-512. The table of any other is
   absent there, which gives its weak symbol a null address, and its AVX2 table serves. */
#if defined(__x86_64__)
#define ST_DECLARE_PER_ARCH(type, name)                     \
  extern const type name##_plain, name##_sse2, name##_avx2, \
      name##_avx512 __attribute__((weak, visibility("hidden")))
#define ST_FOR_ARCH(arch, name)                                \
  ((arch) == ST_ARCH_AVX512 && &name##_avx512 ? &name##_avx512 \
   : (arch) >= ST_ARCH_AVX2                   ? &name##_avx2   \
   : (arch) == ST_ARCH_SSE2                   ? &name##_sse2   \
                                              : &name##_plain)
#elif defined(__aarch64__)
#define ST_DECLARE_PER_ARCH(type, name) extern const type name##_plain, name##_neon
#define ST_FOR_ARCH(arch, name) ((arch) == ST_ARCH_NEON ? &name##_neon : &name##_plain)
#else
#define ST_DECLARE_PER_ARCH(type, name) extern const type name##_plain
#define ST_FOR_ARCH(arch, name) ((void)(arch), &name##_plain)
#endif

/* The second is the widest packet of the kernels that are not built for AVX-512. */
enum { ST_MAX_PACKET_BYTES = 64, ST_COMMON_PACKET_BYTES = 32 };

#endif
