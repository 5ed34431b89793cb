/* Hosts that fork or set limits around products. spec/blas/blas_spec.lua gives each its OpenBLAS.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../host/harness.h"

enum { PATIENCE_SECONDS = 20 };

static void *multiply(void *unused) {
  lua_State *L = new_state(NULL);
  RUN(L, "local a = st.ones{64, 64}\n"
         "assert(a:matmul(a):sum() == 64 ^ 3)");
  lua_close(L);
  return unused;
}

static const char *stop_in;
static sem_t stopped, forked;

static void stop_once(const char *function) {
  if (!stop_in || strcmp(function, stop_in) != 0) return;
  stop_in = NULL;
  sem_post(&stopped);
  sem_wait(&forked);
}

/* Forks while another thread is in that function of the stand-in. */
static void fork_during(const char *function) {
  alarm(2 * PATIENCE_SECONDS);
  void *stand_in = dlopen("libopenblas.so.0", RTLD_NOW);
  CHECK(stand_in);
  void (**hook)(const char *) = dlsym(stand_in, "stand_in_hook");
  int (*threads)(void) = (int (*)(void))dlsym(stand_in, "openblas_get_num_threads");
  CHECK(hook && threads);
  CHECK(sem_init(&stopped, 0, 0) == 0 && sem_init(&forked, 0, 0) == 0);
  int hosts_threads = threads();
  stop_in = function;
  *hook = stop_once;
  pthread_t other;
  CHECK(pthread_create(&other, NULL, multiply, NULL) == 0);
  CHECK(sem_wait(&stopped) == 0);
  pid_t child = fork();
  if (child == 0) {
    alarm(PATIENCE_SECONDS);
    multiply(NULL);
    CHECK(threads() == hosts_threads);
    _exit(0);
  }
  CHECK(sem_post(&forked) == 0 && pthread_join(other, NULL) == 0);
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

TEST(fork_while_preparing, "needs the stand-in") {
  fork_during("openblas_get_parallel");
}

TEST(fork_while_multiplying, "needs the stand-in") {
  fork_during("cblas_dgemm");
}

/* Leaves less address space than one of OpenBLAS's buffers. */
static void multiply_under_limit_after(const char *first_product) {
  alarm(PATIENCE_SECONDS);
  lua_State *L = new_state(NULL);
  RUN(L, "st.set_threads(1); a = st.ones{8, 300, 300}");
  RUN(L, first_product);
  RUN(L, "return io.open '/proc/self/statm':read 'n'");
  rlim_t bytes = (rlim_t)(lua_tointeger(L, -1) * sysconf(_SC_PAGESIZE)) + (100 << 20);
  CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}) == 0);
  RUN(L, "for threads = 1, 4 do\n"
         "  st.set_threads(threads)\n"
         "  assert(a:matmul(a):sum() == 8 * 300 ^ 3)\n"
         "end");
  lua_close(L);
}

TEST(limit_after_matrices, "needs the real library") {
  multiply_under_limit_after("a:matmul(a)");
}

/* A product of vectors takes no buffer. */
TEST(limit_after_vectors, "needs the real library") {
  multiply_under_limit_after("st.ones{1, 300}:matmul(st.ones{300, 1})");
}

TEST(openmp_keeps_processors, "needs a build with OpenMP") {
  cpu_set_t allowed, now;
  CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  lua_State *L = new_state(NULL);
  RUN(L, "st.set_threads(4)\n"
         "local a = st.ones{16, 120, 120}\n"
         "assert(a:matmul(a):sum() == 16 * 120 ^ 3)");
  DIR *threads = opendir("/proc/self/task");
  CHECK(threads && count_threads() > 1);
  for (const struct dirent *entry; (entry = readdir(threads));)
    CHECK(sched_getaffinity(atoi(entry->d_name), sizeof now, &now) == 0 &&
          CPU_EQUAL(&now, &allowed));
  closedir(threads);
  void *blas = dlopen("libopenblasp.so.0", RTLD_NOW | RTLD_NOLOAD);
  if (!blas) blas = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_NOLOAD);
  CHECK(blas);
  int (*max_threads)(void) = (int (*)(void))dlsym(blas, "omp_get_max_threads");
  CHECK(max_threads && max_threads() == CPU_COUNT(&allowed));
  lua_close(L);
}
