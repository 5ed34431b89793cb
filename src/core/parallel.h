/* Spreads work over an engine's threads. They start at the first job that pays for them, sleep
   soon after each, and are started again in a forked child. */
#ifndef ST_CORE_PARALLEL_H
#define ST_CORE_PARALLEL_H

#include "core/engine.h"

enum { ST_MAX_THREADS = 256 };

/* The host is asked whether to stop at least once in this much work, in the units of
   `item_cost`. */
enum { ST_COST_PER_POLL = 512 << 10 };

/* The least work that is worth a worker that is awake, even on a core that shares no cache. */
enum { ST_COST_PER_WORKER = 32 << 10 };

typedef struct {
  int index;     /* below st_work_workers; 0 is the calling thread */
  char *scratch; /* this worker's own, on a cache line; keeps its contents throughout one job */
  struct st_batch *batch;
  struct st_read_ahead *read_ahead; /* the engine's */
} st_worker;

typedef struct {
  /* Runs items first to end - 1. The result must not depend on how items are grouped or shared
     out. */
  void (*task)(void *context, const st_worker *worker, int64_t first, int64_t end);
  void *context;
  int64_t items;
  int64_t item_cost;     /* in simple operations on one element */
  int64_t scratch_bytes; /* kept between jobs and not counted, so it must not grow with the data */
  int most_workers;      /* 0 for no limit but the engine's */
  /* If this is not 0, the items may go in reverse order, in runs of at least this many. Such jobs
     take turns to do so, and each then starts on the data that the one before left in cache. */
  int64_t reversible_run;
} st_work;

/* Returns the most workers that st_parallel will use for this work. */
int st_work_workers(const st_engine *engine, const st_work *work);

/* Runs the work, and returns when every item is done or the host interrupts. It can fail with
   ST_NO_MEMORY only before any item has started. A task must not call it. */
st_status st_parallel(st_engine *engine, const st_work *work);

/* Returns whether the host has interrupted. A task whose single items can take more than a
   millisecond should call this, and return if it is true. */
bool st_worker_stopped(const st_worker *worker);

/* Sets the engine's thread count, but never above the host's cap. */
st_status st_set_threads(st_engine *engine, int64_t count);

/* Joins the engine's threads and frees their scratch. The next job starts them again. */
void st_pool_close(st_engine *engine);

#endif
