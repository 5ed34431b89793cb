#include "core/parallel.h"

#include <fenv.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/memory.h"
#include "platform/clock.h"
#include "platform/locks.h"
#include "platform/threads.h"

enum {
  COST_TO_WAKE = 1 << 20, /* the least that is worth waking one, unless more jobs follow */
  COST_TO_HELP = 4 << 20, /* the least in a share that is worth helping with, once it is begun */
  CHUNKS_PER_WORKER = 4,
};
static const double SPIN_SECONDS = 100e-6;

/* Each worker starts on its own share, so that a repeated job finds its data in the same cache,
   and then helps with the others'. Helping moves data between cores, and the share's owner is then
   slow in the next job and is helped again. So in a run of short jobs, a share is left to whoever
   has begun it. */
typedef struct {
  _Alignas(ST_CACHE_LINE) _Atomic int64_t next;
  int64_t start, end;
} share;

typedef struct st_batch {
  st_engine *engine;
  const st_work *work;
  int workers;
  int64_t chunk;
  bool goes_backward, keeps_shares;
  char *scratch;
  int64_t scratch_pitch;
  share *shares;
  atomic_bool stopped;
  fenv_t environment; /* the caller's rounding mode and flags, which each worker adopts */
} st_batch;

typedef struct {
  struct st_pool *pool;
  st_thread thread;
} pool_thread;

typedef struct st_pool {
  share shares[ST_MAX_THREADS];
  _Atomic(st_batch *) batch;
  atomic_uint generation;
  atomic_int busy, sleepers;
  atomic_bool closing;
  st_mutex lock;
  st_condition wake;
  long process; /* the process in which the threads run, or 0 */
  int started;  /* threads 1 to started are running */
  double last_job_end;
  bool went_backward; /* in the last job that could */
  char *scratch;
  int64_t scratch_bytes;
  pool_thread threads[ST_MAX_THREADS];
} st_pool;

bool st_worker_stopped(const st_worker *worker) {
  st_batch *batch = worker->batch;
  if (atomic_load_explicit(&batch->stopped, memory_order_relaxed)) return true;
  if (worker->index != 0 || st_poll(batch->engine) == ST_OK) return false;
  atomic_store(&batch->stopped, true);
  return true;
}

static st_worker worker_of(st_batch *batch, int index) {
  return (st_worker){index, batch->scratch ? batch->scratch + index * batch->scratch_pitch : NULL,
                     batch, batch->engine->read_ahead};
}

/* Runs items `first` to `end` - 1, or in a backward batch their mirror images, which are `axis` - 1
   less each. */
static void run_chunk(const st_worker *worker, int64_t first, int64_t end, int64_t axis) {
  const st_work *work = worker->batch->work;
  if (!worker->batch->goes_backward) {
    work->task(work->context, worker, first, end);
    return;
  }
  for (; first < end; first += work->reversible_run)
    work->task(work->context, worker, axis - st_min(first + work->reversible_run, end),
               axis - first);
}

/* Runs chunks of the worker's own share, and then of the others', until none is left. */
static void run_shares(st_batch *batch, int index) {
  st_worker worker = worker_of(batch, index);
  for (int turn = 0; turn < batch->workers; turn++) {
    share *from = &batch->shares[(index + turn) % batch->workers];
    if (turn > 0 && batch->keeps_shares && atomic_load(&from->next) != from->start) continue;
    for (int64_t first; (first = atomic_fetch_add(&from->next, batch->chunk)) < from->end;) {
      if (st_worker_stopped(&worker)) return;
      run_chunk(&worker, first, st_min(first + batch->chunk, from->end), from->start + from->end);
    }
  }
}

/* Waits for the next job or for the pool to close. It spins briefly, and then sleeps. */
static void await_generation(st_pool *pool, unsigned seen) {
  for (double until = st_clock() + SPIN_SECONDS; st_clock() < until; st_spin_pause())
    if (atomic_load(&pool->generation) != seen) return;
  st_mutex_lock(&pool->lock);
  atomic_fetch_add(&pool->sleepers, 1);
  while (atomic_load(&pool->generation) == seen) st_condition_wait(&pool->wake, &pool->lock);
  atomic_fetch_sub(&pool->sleepers, 1);
  st_mutex_unlock(&pool->lock);
}

static void *worker_main(void *argument) {
  pool_thread *self = argument;
  st_pool *pool = self->pool;
  int index = (int)(self - pool->threads);
  for (;;) {
    unsigned seen = atomic_load(&pool->generation);
    if (atomic_load(&pool->closing)) return NULL;
    /* The caller clears `batch` before it waits for `busy` to reach 0, so a late worker finds
       none. */
    atomic_fetch_add(&pool->busy, 1);
    st_batch *batch = atomic_load(&pool->batch);
    if (batch && index < batch->workers) {
      fesetenv(&batch->environment);
      run_shares(batch, index);
    }
    atomic_fetch_sub(&pool->busy, 1);
    await_generation(pool, seen);
  }
}

static void wake_workers(st_pool *pool) {
  atomic_fetch_add(&pool->generation, 1);
  if (atomic_load(&pool->sleepers) == 0) return;
  st_mutex_lock(&pool->lock);
  st_condition_broadcast(&pool->wake);
  st_mutex_unlock(&pool->lock);
}

/* Resets the pool if this is a forked child, which inherits the counts and locks but not the
   threads. */
static void reset_after_fork(st_pool *pool) {
  long process = st_process_id();
  if (pool->process == process) return;
  pool->process = process;
  pool->started = 0;
  atomic_store(&pool->busy, 0);
  atomic_store(&pool->sleepers, 0);
  st_mutex_init(&pool->lock);
  st_condition_init(&pool->wake);
}

/* Starts the threads that `workers` workers need. Returns how many workers there are, counting the
   caller, which is fewer if the system refuses a thread. */
static int start_threads(st_pool *pool, int workers) {
  while (pool->started + 1 < workers) {
    pool_thread *next = &pool->threads[pool->started + 1];
    next->pool = pool;
    if (!st_thread_start(&next->thread, worker_main, next)) return pool->started + 1;
    pool->started++;
  }
  return workers;
}

void st_pool_close(st_engine *engine) {
  st_pool *pool = engine->pool;
  if (!pool) return;
  if (pool->process == st_process_id()) {
    atomic_store(&pool->closing, true);
    wake_workers(pool);
    for (int i = 1; i <= pool->started; i++) st_thread_join(pool->threads[i].thread);
    st_condition_destroy(&pool->wake);
    st_mutex_destroy(&pool->lock);
  }
  free(pool->scratch);
  free(pool);
  engine->pool = NULL;
}

st_status st_set_threads(st_engine *engine, int64_t count) {
  if (count < 1 || count > ST_MAX_THREADS)
    return st_refuse(engine, "the thread count must be from 1 to %d, got %" PRId64, ST_MAX_THREADS,
                     count);
  if (engine->policy.thread_cap) count = st_min(count, engine->policy.thread_cap);
  if (count < engine->threads) st_pool_close(engine);
  engine->threads = (int)count;
  return ST_OK;
}

static int64_t total_cost(const st_work *work) {
  int64_t cost;
  return __builtin_mul_overflow(work->items, work->item_cost, &cost) ? INT64_MAX : cost;
}

int st_work_workers(const st_engine *engine, const st_work *work) {
  int64_t most = work->most_workers ? st_min(work->most_workers, engine->threads) : engine->threads;
  return (int)st_clamp(st_min(total_cost(work) / ST_COST_PER_WORKER, work->items), 1, most);
}

static st_status prepare_pool(st_engine *engine, int64_t scratch_bytes) {
  if (!engine->pool) {
    engine->pool = st_allocate_aligned(engine, sizeof *engine->pool);
    if (!engine->pool) return ST_NO_MEMORY;
    *engine->pool = (st_pool){0};
  }
  st_pool *pool = engine->pool;
  if (scratch_bytes <= pool->scratch_bytes) return ST_OK;
  free(pool->scratch);
  pool->scratch = st_allocate_aligned(engine, (size_t)scratch_bytes);
  pool->scratch_bytes = pool->scratch ? scratch_bytes : 0;
  return pool->scratch ? ST_OK : ST_NO_MEMORY;
}

static void run_alone(st_batch *batch) {
  const st_work *work = batch->work;
  st_worker worker = worker_of(batch, 0);
  int64_t chunk = work->items;
  if (batch->engine->policy.interrupt) chunk = ST_COST_PER_POLL / st_max(work->item_cost, 1) + 1;
  for (int64_t first = 0; first < work->items; first += chunk) {
    if (first > 0 && st_worker_stopped(&worker)) return;
    run_chunk(&worker, first, first + st_min(chunk, work->items - first), work->items);
  }
}

static void run_together(st_pool *pool, st_batch *batch) {
  const st_work *work = batch->work;
  const int64_t each = st_divide_up(work->items, batch->workers);
  batch->chunk =
      st_max(st_min(each / CHUNKS_PER_WORKER, ST_COST_PER_POLL / st_max(work->item_cost, 1)), 1);
  batch->shares = pool->shares;
  fegetenv(&batch->environment);
  /* The later shares get the spare items, since the last item is often a short one. */
  for (int64_t i = 0, start = 0; i < batch->workers; start = pool->shares[i++].end) {
    atomic_store_explicit(&pool->shares[i].next, start, memory_order_relaxed);
    pool->shares[i].start = start;
    pool->shares[i].end = start + (work->items - start) / (batch->workers - i);
  }
  atomic_store(&pool->batch, batch);
  wake_workers(pool);
  run_shares(batch, 0);
  atomic_store(&pool->batch, NULL);
  st_worker caller = worker_of(batch, 0);
  for (int64_t spins = 0; atomic_load(&pool->busy) > 0; spins++) {
    st_spin_pause();
    if (spins < 1000) continue;
    st_worker_stopped(&caller);
    st_thread_yield();
  }
}

static void run_with_pool(st_pool *pool, st_batch *batch) {
  bool is_awake = st_clock() - pool->last_job_end < SPIN_SECONDS;
  if (is_awake || total_cost(batch->work) >= COST_TO_WAKE) {
    reset_after_fork(pool);
    batch->workers = start_threads(pool, batch->workers);
    batch->keeps_shares = is_awake && total_cost(batch->work) / batch->workers < COST_TO_HELP;
    run_together(pool, batch);
  } else {
    run_alone(batch);
  }
  pool->last_job_end = st_clock();
}

st_status st_parallel(st_engine *engine, const st_work *work) {
  st_batch batch = {.engine = engine,
                    .work = work,
                    .workers = st_work_workers(engine, work),
                    .scratch_pitch = st_round_up(work->scratch_bytes, ST_CACHE_LINE)};
  ST_TRY(prepare_pool(engine, batch.workers * batch.scratch_pitch));
  batch.scratch = engine->pool->scratch;
  if (work->reversible_run > 0 && work->items > work->reversible_run)
    batch.goes_backward = engine->pool->went_backward = !engine->pool->went_backward;
  if (batch.workers > 1)
    run_with_pool(engine->pool, &batch);
  else
    run_alone(&batch);
  return atomic_load(&batch.stopped) ? ST_INTERRUPTED : ST_OK;
}
