/* Everything that belongs to one lua_State. One thread uses an engine at a time. */
#ifndef ST_CORE_ENGINE_H
#define ST_CORE_ENGINE_H

#include "core/base.h"

typedef enum {
  ST_ARCH_PLAIN,
  ST_ARCH_SSE2,
  ST_ARCH_AVX2,
  ST_ARCH_AVX512,
  ST_ARCH_NEON,
  ST_ARCH_COUNT
} st_arch;

/* A device, whose contents only its back end knows. NULL stands for the CPU. */
typedef struct st_device st_device;

/* The limits that a host sets. A policy of all zeros sets none. */
typedef struct {
  int64_t memory_cap;
  int thread_cap;
  bool no_files, no_opencl, zero_fill;
  bool (*interrupt)(void *data);
  void *interrupt_data;
} st_policy;

struct st_engine {
  st_policy policy;
  st_arch arch;
  int threads;
  struct st_memory *memory;
  struct st_pool *pool;        /* made by the first job that needs scratch or threads */
  struct st_opencl *opencl;    /* made by the first call that names a device */
  struct st_plan_cache *plans; /* made by the first evaluation */
  uint64_t plans_released;     /* grows whenever a plan that was found may be stale */
  int64_t debt;                /* bytes of memory taken that Lua's collector has not been told of */
  uint64_t traffic;            /* bytes that operations have read and written, for profiles */
  st_device *last_device;      /* where the latest of them ran */
  struct st_fourier_plan *fourier_plans; /* a list, with the most recently used first */
  struct st_read_ahead *read_ahead;      /* only while it runs the tiles of a pipeline */
  char error[4096];
};

/* Asks the host whether to stop. Call it from long serial loops, on the calling thread only. */
st_status st_poll(st_engine *engine);

static inline void st_note_traffic(st_engine *engine, st_device *device, int64_t bytes) {
  engine->traffic += (uint64_t)bytes;
  engine->last_device = device;
}

#endif
