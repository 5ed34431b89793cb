#include "platform/threads.h"

#include <time.h>
#include <unistd.h>

#include "platform/signals.h"

bool st_thread_start(st_thread *thread, void *(*run)(void *argument), void *argument) {
  st_signal_mask before = st_signals_block(); /* the new thread inherits the mask */
  bool is_started = pthread_create(thread, NULL, run, argument) == 0;
  st_signals_unblock(&before);
  return is_started;
}

void st_thread_join(st_thread thread) {
  pthread_join(thread, NULL);
}

void st_thread_nap(void) {
  nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
}

void st_thread_yield(void) {
  sched_yield();
}

st_affinity st_affinity_get(void) {
  st_affinity affinity = {0};
  affinity.is_known = sched_getaffinity(0, sizeof affinity.processors, &affinity.processors) == 0;
  return affinity;
}

void st_affinity_set(const st_affinity *affinity) {
  if (affinity->is_known) sched_setaffinity(0, sizeof affinity->processors, &affinity->processors);
}

void st_affinity_pin(void) {
  int here = sched_getcpu();
  st_affinity pinned = {.is_known = here >= 0};
  if (pinned.is_known) CPU_SET(here, &pinned.processors);
  st_affinity_set(&pinned);
}

long st_process_id(void) {
  return getpid();
}

void st_after_fork(void (*handler)(void)) {
  pthread_atfork(NULL, NULL, handler);
}
