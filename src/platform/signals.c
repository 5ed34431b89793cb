#include "platform/signals.h"

#include <string.h>

#include "platform/common.h"
#include "platform/locks.h"

st_signal_mask st_signals_block(void) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (int i = 0; i < ST_COUNT_OF(faults); i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  return before;
}

void st_signals_unblock(const st_signal_mask *before) {
  pthread_sigmask(SIG_SETMASK, before, NULL);
}

/* Without the lock, one thread could save the handlers that a library has just installed under
   another thread, and take them for the host's. */
static st_mutex saved_lock = ST_MUTEX_INITIALIZER;
static struct {
  struct sigaction actions[NSIG];
  stack_t stack;
  st_signal_mask mask;
} saved;

void st_signals_save(void) {
  st_mutex_lock(&saved_lock);
  memset(&saved, 0, sizeof saved);
  for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &saved.actions[number]);
  sigaltstack(NULL, &saved.stack);
  saved.mask = st_signals_block();
}

void st_signals_restore(void) {
  for (int number = 1; number < NSIG; number++) {
    const struct sigaction *before = &saved.actions[number];
    struct sigaction now;
    if (sigaction(number, NULL, &now) != 0) continue;
    if (now.sa_handler != before->sa_handler || now.sa_flags != before->sa_flags)
      sigaction(number, before, NULL);
  }
  sigaltstack(&saved.stack, NULL);
  st_signals_unblock(&saved.mask);
  st_mutex_unlock(&saved_lock);
}
