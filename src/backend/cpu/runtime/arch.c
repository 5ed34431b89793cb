#include "backend/cpu/runtime/arch.h"

#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#include <stdatomic.h>
#endif

static const struct {
  const char *name;
  int alignment;
} archs[ST_ARCH_COUNT] = {[ST_ARCH_PLAIN] = {"plain", 16},
                          [ST_ARCH_SSE2] = {"sse2", 16},
                          [ST_ARCH_AVX2] = {"avx2", 32},
                          [ST_ARCH_AVX512] = {"avx512", 64},
                          [ST_ARCH_NEON] = {"neon", 16}};

const char *st_arch_name(st_arch arch) {
  return archs[arch].name;
}

#ifdef __x86_64__
/* The answer is cached, because cpuid is slow in a virtual machine, which traps it. */
static bool has_f16c(void) {
  static atomic_int answer = -1;
  unsigned eax, ebx, ecx, edx;
  if (answer < 0) answer = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
  return answer;
}
#endif

bool st_arch_runs(st_arch arch) {
#if defined(__x86_64__)
  if (arch == ST_ARCH_SSE2) return true;
  if (arch == ST_ARCH_AVX2)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c();
  if (arch == ST_ARCH_AVX512)
    return st_arch_runs(ST_ARCH_AVX2) && __builtin_cpu_supports("avx512f") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
  if (arch == ST_ARCH_NEON) return true;
#endif
  return arch == ST_ARCH_PLAIN;
}

st_arch st_arch_best(void) {
  st_arch arch = ST_ARCH_COUNT - 1;
  while (!st_arch_runs(arch)) arch--;
  return arch;
}

st_status st_arch_named(st_engine *engine, const char *name, st_arch *arch) {
  for (*arch = ST_ARCH_PLAIN; *arch < ST_ARCH_COUNT; ++*arch)
    if (strcmp(name, archs[*arch].name) == 0) return ST_OK;
  return st_refuse(engine, "unknown architecture '%s' (known: plain, sse2, avx2, avx512, neon)",
                   name);
}

st_status st_arch_select(st_engine *engine, const char *name) {
  st_arch arch;
  ST_TRY(st_arch_named(engine, name, &arch));
  if (!st_arch_runs(arch)) return st_refuse(engine, "this processor cannot run '%s'", name);
  engine->arch = arch;
  /* A finalizer may be doing this within a call that has found its plan, and must find another. */
  engine->plans_released++;
  return ST_OK;
}

st_status st_arch_select_default(st_engine *engine) {
  const char *name = getenv("STRIATE_ARCH");
  engine->arch = st_arch_best();
  if (!name || !*name || st_arch_select(engine, name) == ST_OK) return ST_OK;
  return st_refuse(engine, "STRIATE_ARCH: %s", engine->error);
}

int64_t st_arch_alignment(st_arch arch) {
  return archs[arch].alignment;
}
