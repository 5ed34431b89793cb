#include "platform/entropy.h"

#include <sys/random.h>
#include <time.h>
#include <unistd.h>

uint64_t st_fresh_seed(void) {
  uint64_t seed;
  if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) == sizeof seed) return seed;
  /* A sandbox may forbid that call, and a machine that has just started may not be ready for it. */
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return ((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec) ^ ((uint64_t)getpid() << 42);
}
