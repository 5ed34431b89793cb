/* Loads OpenBLAS, and holds it to one thread while the engine's own threads call it. Products then
   obey st.threads() and the host's cap, survive a fork, and leave no thread spinning afterwards. */
#include "backend/cpu/product/openblas.h"

#include "backend/cpu/product/product.h"
#include "platform/dependencies.h"
#include "platform/limits.h"
#include "platform/locks.h"
#include "platform/pages.h"
#include "platform/threads.h"

enum { SERIAL_BUILD, PTHREADS_BUILD, OPENMP_BUILD };

int omp_get_max_threads(void);
void omp_set_num_threads(int);

st_blas_functions st_blas;
static st_library blas_library = {
    .name = "OpenBLAS",
    .package = "libopenblas-dev",
    .files = (const char *const[]){ST_BLAS_FILES, NULL},
    .symbols = (const char *const[]){ST_BLAS_FUNCTIONS(ST_LIBRARY_SYMBOL) NULL},
    .functions = &st_blas};

/* These are looked up through OpenBLAS, so that they come from the runtime that it is linked to. */
#define OPENMP_FUNCTIONS(X) X(omp_get_max_threads) X(omp_set_num_threads)
ST_LIBRARY(openmp, OPENMP_FUNCTIONS, "OpenBLAS", "libopenblas-dev", ST_BLAS_FILES);

/* All the engines of a process share this state. */
static struct {
  st_mutex lock;
  atomic_bool is_ready;
  int build, most_callers;
  st_semaphore permits; /* bounds the callers that are inside OpenBLAS at once */
  atomic_int workers;   /* of all the products in progress */
  int users, hosts_threads;
  bool owes_threads; /* true until the host's thread count has been restored */
  unsigned forks;    /* how many forks led to this process */
} shared = {.lock = ST_MUTEX_INITIALIZER};

/* OpenBLAS maps a buffer of 128 MB for each caller, and retries for ever if that fails. The rest of
   this room is for the caller's stack, or for the library's code. */
enum { ROOM_PER_CALLER = 192 << 20 };

static bool has_room_for(int callers) {
  return st_can_map((size_t)callers * ROOM_PER_CALLER);
}

static st_status check_room(st_engine *engine) {
  if (has_room_for(1)) return ST_OK;
  return st_fail(engine, ST_NO_MEMORY,
                 "not enough memory: OpenBLAS needs %d MB of address space, more than the "
                 "process's limit leaves",
                 ROOM_PER_CALLER >> 20);
}

/* Makes OpenBLAS map its first buffer. Even the smallest syrk takes one, which stays mapped for the
   next caller. A product with one worker then needs no more room, whatever limit is set later. */
static void map_first_buffer(void) {
  double factor = 1, square = 0;
  st_blas.cblas_dsyrk(ROW_MAJOR, UPPER, AS_IT_IS, 1, 1, 1, &factor, 1, 0, &square, 1);
}

/* An OpenMP runtime looks at the affinity of the thread that starts it, and from then on sizes its
   teams by that and confines its threads to it. So if OpenBLAS needs a runtime, this starts it
   while the thread is not yet pinned. Only a shortage of memory is an error here, since loading
   OpenBLAS reports any other fault. */
static st_status start_openmp(st_engine *engine) {
  st_text file;
  if (!st_shared_needs(blas_library.files, "omp", &file)) return ST_OK;
  st_load_failure failure;
  void *runtime = st_shared_open(file.text, &failure);
  void *function = runtime ? st_shared_symbol(runtime, "omp_get_max_threads", &failure) : NULL;
  if (function)
    ((int (*)(void))function)();
  else if (failure.cause == ST_LOAD_NO_MEMORY)
    return st_library_fail(engine, &blas_library, &failure);
  return ST_OK;
}

/* As it loads, OpenBLAS starts a thread or maps a buffer for each processor that the caller may run
   on, so the caller is pinned to one meanwhile. */
static st_status open_without_threads(st_engine *engine) {
  st_affinity before = st_affinity_get();
  st_status status = start_openmp(engine);
  if (before.is_known) st_affinity_pin();
  if (status == ST_OK) status = st_library_open(engine, &blas_library);
  st_affinity_set(&before);
  return status;
}

/* Resets the lock and the counts in a forked child, where no other thread exists to release them.
   The next product restores the host's thread count, since doing so here could start threads. */
static void forget_other_threads(void) {
  st_mutex_init(&shared.lock);
  st_semaphore_init(&shared.permits, shared.most_callers);
  shared.users = 0;
  shared.workers = 0;
  shared.forks++;
}

static void watch_forks(void) {
  st_after_fork(forget_other_threads);
}

/* Loads OpenBLAS. A serial build gets only one caller at a time, since it may have no locks, and
   would then give two callers the same buffer. */
static st_status prepare(st_engine *engine) {
  ST_TRY(check_room(engine));
  ST_TRY(open_without_threads(engine));
  shared.build = st_blas.openblas_get_parallel();
  if (shared.build == OPENMP_BUILD) ST_TRY(st_library_open(engine, &openmp_library));
  ST_TRY(check_room(engine));
  map_first_buffer();
  shared.most_callers = shared.build == SERIAL_BUILD ? 1 : ST_MOST_PRODUCT_WORKERS;
  st_semaphore_init(&shared.permits, shared.most_callers);
  shared.is_ready = true;
  return ST_OK;
}

st_status st_blas_open(st_engine *engine) {
  static st_once watching = ST_ONCE_INITIALIZER;
  if (shared.is_ready) return ST_OK;
  st_call_once(&watching, watch_forks); /* This must come before the lock is first taken. */
  st_mutex_lock(&shared.lock);
  st_status status = shared.is_ready ? ST_OK : prepare(engine);
  st_mutex_unlock(&shared.lock);
  return status;
}

/* Counts an engine that starts or stops using OpenBLAS. With pthreads, the thread count belongs to
   the whole process, and the host may rely on it. It is set to 1 for the first engine, and restored
   after the last. */
static void count_user(int change) {
  if (shared.build != PTHREADS_BUILD) return;
  st_mutex_lock(&shared.lock);
  if (shared.users == 0) {
    int threads = st_blas.openblas_get_num_threads();
    if (threads != 1 || !shared.owes_threads) shared.hosts_threads = threads;
  }
  shared.users += change;
  shared.owes_threads = shared.users > 0;
  if (shared.hosts_threads != 1)
    st_blas.openblas_set_num_threads(shared.users > 0 ? 1 : shared.hosts_threads);
  st_mutex_unlock(&shared.lock);
}

/* With OpenMP, each calling thread has a thread count of its own. This sets it, and returns the
   former one. */
static int swap_own_threads(int count) {
  if (shared.build != OPENMP_BUILD) return count;
  /* A runtime may change the affinity of a thread that calls it for the first time. */
  static _Thread_local bool has_called;
  st_affinity affinity = has_called ? (st_affinity){0} : st_affinity_get();
  int before = openmp.omp_get_max_threads();
  if (before != count) openmp.omp_set_num_threads(count);
  st_affinity_set(&affinity);
  has_called = true;
  return before;
}

/* Every build of OpenBLAS has buffers for 50 callers, and the semaphore admits fewer. While the
   workers are no more than the difference, they can skip the semaphore. */
static bool needs_permit(void) {
  enum { SPARE_BUFFERS = 50 - ST_MOST_PRODUCT_WORKERS };
  return shared.build == SERIAL_BUILD || shared.workers > SPARE_BUFFERS;
}

static int most_workers_for(const st_engine *engine, const st_work *work) {
  int workers = (int)st_min(st_work_workers(engine, work), shared.most_callers);
  if (workers == 1 || !st_address_space_is_limited()) return workers;
  while (workers > 1 && !has_room_for(workers - 1)) workers--;
  return workers;
}

st_status st_run_products(st_engine *engine, st_dtype dtype, const st_work *work) {
  if (!st_is_inexact(dtype)) return st_parallel(engine, work);
  ST_TRY(st_blas_open(engine));
  st_work fitted = *work;
  fitted.most_workers = most_workers_for(engine, work);
  unsigned forks = shared.forks;
  count_user(1);
  shared.workers += fitted.most_workers;
  st_status status = st_parallel(engine, &fitted);
  /* If the host's interrupt forked, this is the child, whose counts have been reset. */
  if (shared.forks != forks) return status;
  shared.workers -= fitted.most_workers;
  count_user(-1);
  return status;
}

st_blas_visit st_blas_enter(void) {
  bool has_permit = needs_permit();
  if (has_permit) st_semaphore_acquire(&shared.permits);
  return (st_blas_visit){has_permit, swap_own_threads(1)};
}

void st_blas_leave(st_blas_visit visit) {
  swap_own_threads(visit.own_threads);
  if (visit.has_permit) st_semaphore_release(&shared.permits);
}
