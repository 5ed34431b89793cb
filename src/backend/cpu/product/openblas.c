/* OpenBLAS, held to one thread while the engine's own threads call it. So it keeps to st.threads()
   and the host's cap, survives a fork, and leaves no thread spinning after a product. */
#include "backend/cpu/product/openblas.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "backend/cpu/product/product.h"

enum { SERIAL_BUILD, PTHREADS_BUILD, OPENMP_BUILD };

int omp_get_max_threads(void);
void omp_set_num_threads(int);

/* Fedora keeps the usual name for its serial build, and Alpine has a number of its own. */
#define BLAS_FILES \
  "libopenblasp.so.0", "libopenblas.so.0", "libopenblaso.so.0", "libopenblas.so.3", "libopenblas.so"

st_blas_functions st_blas;
static st_library blas_library = {
    .name = "OpenBLAS",
    .package = "libopenblas-dev",
    .files = (const char *const[]){BLAS_FILES, NULL},
    .symbols = (const char *const[]){ST_BLAS_FUNCTIONS(ST_LIBRARY_SYMBOL) NULL},
    .functions = &st_blas};

/* Found through OpenBLAS, so that it is the runtime which that was extracted to. */
#define OPENMP_FUNCTIONS(X) X(omp_get_max_threads) X(omp_set_num_threads)
ST_LIBRARY(openmp, OPENMP_FUNCTIONS, "OpenBLAS", "libopenblas-dev", BLAS_FILES);

/* What all the engines of a process share. */
static struct {
  pthread_mutex_t lock;
  atomic_bool is_ready;
  int build, most_callers;
  sem_t seats;        /* bounds the callers that are inside OpenBLAS at once */
  atomic_int workers; /* of all the products in progress */
  int users, hosts_threads;
  bool owes_threads; /* the host has yet to get its count back */
  unsigned forks;    /* that led to this process */
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* OpenBLAS maps a buffer of 128 MB for each caller, and if it cannot, tries again for ever. The
   rest is for the caller's stack, or for the library's code. */
enum { ROOM_PER_CALLER = 192 << 20 };

static bool has_room_for(int callers) {
  size_t bytes = (size_t)callers * ROOM_PER_CALLER;
  void *trial =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

static bool has_limit(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* Never remembered, since a host may set a limit at any time. */
static bool is_cramped(void) {
  return has_limit(RLIMIT_AS) || has_limit(RLIMIT_DATA);
}

static st_status check_room(st_engine *engine) {
  if (has_room_for(1)) return ST_OK;
  return st_fail(engine, ST_NO_MEMORY,
                 "not enough memory: OpenBLAS needs %d MB of address space, more than the "
                 "process's limit leaves",
                 ROOM_PER_CALLER >> 20);
}

/* Even the smallest syrk takes a buffer, which stays mapped for the next caller. So a product with
   one worker needs no more room, whatever limit comes later. */
static void map_first_buffer(void) {
  double factor = 1, square = 0;
  st_blas.cblas_dsyrk(ROW_MAJOR, UPPER, AS_IT_IS, 1, 1, 1, &factor, 1, 0, &square, 1);
}

/* As it loads, OpenBLAS starts a thread for each further processor that the caller may run on. */
static st_status open_without_threads(st_engine *engine) {
  cpu_set_t allowed, one;
  int here = sched_getcpu();
  CPU_ZERO(&one);
  if (here >= 0) CPU_SET(here, &one);
  bool is_pinned = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                   sched_setaffinity(0, sizeof one, &one) == 0;
  st_status status = st_library_open(engine, &blas_library);
  if (is_pinned) sched_setaffinity(0, sizeof allowed, &allowed);
  return status;
}

/* Whatever other threads held at a fork, they will never give back in the child. The host's
   thread count waits for the next product, since setting it here could start threads. */
static void forget_other_threads(void) {
  pthread_mutex_init(&shared.lock, NULL);
  sem_init(&shared.seats, 0, (unsigned)shared.most_callers);
  shared.users = 0;
  shared.workers = 0;
  shared.forks++;
}

static void watch_forks(void) {
  pthread_atfork(NULL, NULL, forget_other_threads);
}

/* A serial build may have no locks, and then gives two callers the same buffer. */
static st_status prepare(st_engine *engine) {
  ST_TRY(check_room(engine));
  ST_TRY(open_without_threads(engine));
  shared.build = st_blas.openblas_get_parallel();
  if (shared.build == OPENMP_BUILD) ST_TRY(st_library_open(engine, &openmp_library));
  ST_TRY(check_room(engine));
  map_first_buffer();
  shared.most_callers = shared.build == SERIAL_BUILD ? 1 : ST_MOST_PRODUCT_WORKERS;
  sem_init(&shared.seats, 0, (unsigned)shared.most_callers);
  shared.is_ready = true;
  return ST_OK;
}

static st_status prepare_once(st_engine *engine) {
  static pthread_once_t watching = PTHREAD_ONCE_INIT;
  if (shared.is_ready) return ST_OK;
  pthread_once(&watching, watch_forks); /* before the lock is ever held */
  pthread_mutex_lock(&shared.lock);
  st_status status = shared.is_ready ? ST_OK : prepare(engine);
  pthread_mutex_unlock(&shared.lock);
  return status;
}

/* With pthreads, the thread count is the whole process's, and the host may have a use for it. It
   comes back when the last engine is done. */
static void count_user(int change) {
  if (shared.build != PTHREADS_BUILD) return;
  pthread_mutex_lock(&shared.lock);
  if (shared.users == 0) {
    int threads = st_blas.openblas_get_num_threads();
    if (threads != 1 || !shared.owes_threads) shared.hosts_threads = threads;
  }
  shared.users += change;
  shared.owes_threads = shared.users > 0;
  if (shared.hosts_threads != 1)
    st_blas.openblas_set_num_threads(shared.users > 0 ? 1 : shared.hosts_threads);
  pthread_mutex_unlock(&shared.lock);
}

/* With OpenMP, each calling thread has a count of its own. Returns the one that it had. */
static int swap_own_threads(int count) {
  if (shared.build != OPENMP_BUILD) return count;
  int before = openmp.omp_get_max_threads();
  if (before != count) openmp.omp_set_num_threads(count);
  return before;
}

/* Every build has buffers for 50 callers, so beside the seats, a few workers can do without. */
static bool needs_seat(void) {
  enum { UNSEATED = 50 - ST_MOST_PRODUCT_WORKERS };
  return shared.build == SERIAL_BUILD || shared.workers > UNSEATED;
}

static int most_workers_for(const st_engine *engine, const st_work *work) {
  int workers = (int)st_min(st_work_workers(engine, work), shared.most_callers);
  if (workers == 1 || !is_cramped()) return workers;
  while (workers > 1 && !has_room_for(workers - 1)) workers--;
  return workers;
}

st_status st_run_products(st_engine *engine, st_dtype dtype, const st_work *work) {
  if (!st_is_float(dtype)) return st_parallel(engine, work);
  ST_TRY(prepare_once(engine));
  st_work fitted = *work;
  fitted.most_workers = most_workers_for(engine, work);
  unsigned forks = shared.forks;
  count_user(1);
  shared.workers += fitted.most_workers;
  st_status status = st_parallel(engine, &fitted);
  if (shared.forks != forks) return status; /* the interrupt forked, and the child counts anew */
  shared.workers -= fitted.most_workers;
  count_user(-1);
  return status;
}

st_blas_visit st_blas_enter(void) {
  bool is_seated = needs_seat();
  while (is_seated && sem_wait(&shared.seats) != 0 && errno == EINTR) continue;
  return (st_blas_visit){is_seated, swap_own_threads(1)};
}

void st_blas_leave(st_blas_visit visit) {
  swap_own_threads(visit.own_threads);
  if (visit.is_seated) sem_post(&shared.seats);
}
