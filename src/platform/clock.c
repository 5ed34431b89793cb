#include "platform/clock.h"

#include <time.h>

double st_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void st_sleep(int microseconds) {
  nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000L}, NULL);
}
