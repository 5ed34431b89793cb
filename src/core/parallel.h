/* Spreads work over an engine's threads. They start at the first job that pays for them, sleep
   soon after each, and are started again in a forked child. */
#ifndef ST_CORE_PARALLEL_H
#define ST_CORE_PARALLEL_H

#include "core/engine.h"

enum { ST_MAX_THREADS = 256 };

/* The most work, in the units of `item_cost`, before a host is asked whether to stop. */
enum { ST_COST_PER_POLL = 512 << 10 };

typedef struct {
  int index;     /* below st_work_workers; 0 is the calling thread */
  char *scratch; /* this worker's own, on a cache line; keeps its contents throughout one job */
  struct st_batch *batch;
} st_worker;

typedef struct {
  /* Does items first to end - 1. How items are grouped, and who gets them, must not matter. */
  void (*task)(void *context, const st_worker *worker, int64_t first, int64_t end);
  void *context;
  int64_t items;
  int64_t item_cost;     /* in simple operations on one element */
  int64_t scratch_bytes; /* kept between jobs and not counted, so it must not grow with the data */
  int most_workers;      /* 0 for no limit but the engine's */
} st_work;

/* The most workers that st_parallel will use. */
int st_work_workers(const st_engine *engine, const st_work *work);

/* Returns when every item is done, or early if the host interrupts. ST_NO_MEMORY comes before any
   item is started. Tasks must not call it. */
st_status st_parallel(st_engine *engine, const st_work *work);

/* For a task whose single items can take more than a millisecond: it returns if this is true. */
bool st_worker_stopped(const st_worker *worker);

/* The host's cap, if there is one, still holds. */
st_status st_set_threads(st_engine *engine, int64_t count);

void st_pool_close(st_engine *engine);

#endif
