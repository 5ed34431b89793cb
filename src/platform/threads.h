/* Threads, the processors that they may run on, and what happens to them in a fork. */
#ifndef ST_PLATFORM_THREADS_H
#define ST_PLATFORM_THREADS_H

#include <pthread.h>
#include <sched.h>

#include "platform/common.h"

typedef pthread_t st_thread;

/* Starts a thread that takes none of the host's signals. Returns false if the system refuses. */
bool st_thread_start(st_thread *thread, void *(*run)(void *argument), void *argument);

/* Waits until the thread has ended. */
void st_thread_join(st_thread thread);

/* Lets another thread have this processor. */
void st_thread_yield(void);

/* Sleeps as briefly as the system can. Unlike a yield, that lets a thread of lower priority run. */
void st_thread_nap(void);

/* Tells the processor that the caller is spinning, so that it can favour a sibling thread. */
ST_INLINE void st_spin_pause(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

/* The processors that a thread may run on. */
typedef struct {
  bool is_known;
  cpu_set_t processors;
} st_affinity;

/* These read and set the calling thread's affinity. Setting an unknown one does nothing. */
st_affinity st_affinity_get(void);
void st_affinity_set(const st_affinity *affinity);

/* Confines the calling thread to the processor that it is on. */
void st_affinity_pin(void);

/* Returns a number above 0 that differs between a process and its forked child. */
long st_process_id(void);

/* Makes the child of every later fork call `handler`. A child has only the thread that forked. */
void st_after_fork(void (*handler)(void));

#endif
