/* The packet architectures, and the choice between them at run time. */
#ifndef ST_CPU_RUNTIME_ARCH_H
#define ST_CPU_RUNTIME_ARCH_H

#include "core/dtype.h"
#include "core/engine.h"

/* A file in a kernels folder exports a table as ST_ARCH_NAME(name). These declare all of its
   builds, and point to the one for an architecture. */
#if defined(__x86_64__)
#define ST_DECLARE_PER_ARCH(type, name) extern const type name##_plain, name##_sse2, name##_avx2
#define ST_FOR_ARCH(arch, name) \
  ((arch) == ST_ARCH_AVX2 ? &name##_avx2 : (arch) == ST_ARCH_SSE2 ? &name##_sse2 : &name##_plain)
#elif defined(__aarch64__)
#define ST_DECLARE_PER_ARCH(type, name) extern const type name##_plain, name##_neon
#define ST_FOR_ARCH(arch, name) ((arch) == ST_ARCH_NEON ? &name##_neon : &name##_plain)
#else
#define ST_DECLARE_PER_ARCH(type, name) extern const type name##_plain
#define ST_FOR_ARCH(arch, name) ((void)(arch), &name##_plain)
#endif

enum { ST_MAX_PACKET_BYTES = 32 };

const char *st_arch_name(st_arch arch);
bool st_arch_runs(st_arch arch);
st_arch st_arch_best(void);

/* Finds any architecture, whether or not this processor runs it. */
st_status st_arch_named(st_engine *engine, const char *name, st_arch *arch);

st_status st_arch_select(st_engine *engine, const char *name);

/* Selects STRIATE_ARCH, or the best. */
st_status st_arch_select_default(st_engine *engine);

int64_t st_arch_lanes(st_arch arch, st_dtype dtype);
int64_t st_arch_alignment(st_arch arch);

#endif
