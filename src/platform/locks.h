/* Mutexes, condition variables, semaphores and one-time initialisation. They are inline, so that a
   lock costs no more than the system's own call. */
#ifndef ST_PLATFORM_LOCKS_H
#define ST_PLATFORM_LOCKS_H

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

typedef pthread_mutex_t st_mutex;
#define ST_MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER

static inline void st_mutex_init(st_mutex *mutex) {
  pthread_mutex_init(mutex, NULL);
}

static inline void st_mutex_destroy(st_mutex *mutex) {
  pthread_mutex_destroy(mutex);
}

static inline void st_mutex_lock(st_mutex *mutex) {
  pthread_mutex_lock(mutex);
}

static inline void st_mutex_unlock(st_mutex *mutex) {
  pthread_mutex_unlock(mutex);
}

typedef pthread_cond_t st_condition;

static inline void st_condition_init(st_condition *condition) {
  pthread_cond_init(condition, NULL);
}

static inline void st_condition_destroy(st_condition *condition) {
  pthread_cond_destroy(condition);
}

/* Unlocks the mutex, sleeps, and locks it again. The thread may wake without a broadcast. */
static inline void st_condition_wait(st_condition *condition, st_mutex *mutex) {
  pthread_cond_wait(condition, mutex);
}

static inline void st_condition_broadcast(st_condition *condition) {
  pthread_cond_broadcast(condition);
}

typedef sem_t st_semaphore;

static inline void st_semaphore_init(st_semaphore *semaphore, int permits) {
  sem_init(semaphore, 0, (unsigned)permits);
}

/* Waits for a permit and takes it. A signal does not end the wait. */
static inline void st_semaphore_acquire(st_semaphore *semaphore) {
  while (sem_wait(semaphore) != 0 && errno == EINTR) continue;
}

static inline void st_semaphore_release(st_semaphore *semaphore) {
  sem_post(semaphore);
}

typedef pthread_once_t st_once;
#define ST_ONCE_INITIALIZER PTHREAD_ONCE_INIT

/* Calls `function` unless a call with this flag already has. Returns when that call is over. */
static inline void st_call_once(st_once *flag, void (*function)(void)) {
  pthread_once(flag, function);
}

#endif
