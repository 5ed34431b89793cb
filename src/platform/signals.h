/* Keeps the host's signals away from other threads, and its handlers safe from other libraries. */
#ifndef ST_PLATFORM_SIGNALS_H
#define ST_PLATFORM_SIGNALS_H

#include <signal.h>

typedef sigset_t st_signal_mask;

/* Blocks every signal in the calling thread, except those that its own faults raise. Returns the
   former mask, which st_signals_unblock puts back. */
st_signal_mask st_signals_block(void);
void st_signals_unblock(const st_signal_mask *before);

/* These go around a call into a library that may install signal handlers or start threads. The
   second undoes any change to the handlers, and threads started in between take none of the host's
   signals. Only one thread at a time is between the two, so they must not nest. */
void st_signals_save(void);
void st_signals_restore(void);

#endif
