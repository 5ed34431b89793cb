/* The engine's cache of plans for Fourier transforms. A plan's tables count as used memory while a
   transform holds it. Between transforms the cache keeps at most 32 plans and 128 MiB, and no more
   than the memory limit then leaves free. */
#ifndef ST_BACKEND_FOURIER_PLAN_H
#define ST_BACKEND_FOURIER_PLAN_H

#include "core/dtype.h"
#include "core/engine.h"

typedef struct {
  st_device *device;
  st_dtype dtype; /* complex */
  int64_t length;
  int form; /* whatever else the back end's plan depends on */
} st_fourier_key;

/* Each back end's plans start with this. */
typedef struct st_fourier_plan {
  st_fourier_key key;
  void (*release)(struct st_fourier_plan *plan); /* may be NULL; also gets a half-built plan */
  int64_t bytes;
  void *tables; /* a list, which is threaded through their headers */
  struct st_fourier_plan *next;
} st_fourier_plan;

/* Completes a plan that is all zeros but for its key. */
typedef st_status st_fourier_planner(st_engine *engine, st_fourier_plan *plan);

/* Takes the plan for a key out of the cache, or builds one of `size` bytes. */
st_status st_take_fourier_plan(st_engine *engine, const st_fourier_key *key, size_t size,
                               st_fourier_planner *build, st_fourier_plan **plan);

/* Puts a plan that was taken into the cache, which may free it. */
void st_return_fourier_plan(st_engine *engine, st_fourier_plan *plan);

/* Counts memory that a plan holds elsewhere, such as on a device. */
st_status st_charge_fourier_plan(st_engine *engine, st_fourier_plan *plan, int64_t bytes);

/* Allocates a table that starts on a cache line and is freed with the plan. */
st_status st_fourier_table(st_engine *engine, st_fourier_plan *plan, int64_t bytes, void **table);

/* Frees every cached plan. It must come before the engine's devices are closed. */
void st_fourier_plans_close(st_engine *engine);

#endif
