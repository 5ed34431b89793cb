/* A replay is a list of element-wise jobs that is run many times over. Between two runs each
   operand moves on by a fixed distance, through memory or round a ring of rows. The jobs are small
   enough for the first-level cache, so starting one has to cost next to nothing. */
#ifndef ST_BACKEND_REPLAY_JOB_H
#define ST_BACKEND_REPLAY_JOB_H

#include "backend/job.h"

/* These are in bytes. An operand that has used up its `room` goes back by `ring`. */
typedef struct {
  int64_t advance;
  int64_t room, ring; /* both 0 outside a ring */
} st_motion;

/* The job folds nothing, has no chained operand, and does not work in place. It has just been run,
   so its operands move before the replay first runs it. Only their memory has to outlive it. */
typedef struct {
  const st_job *job;
  const st_motion *motions; /* one for each operand */
  /* True if the job may go on to the ends of the cache lines that its results' rows touch, with any
     values. The inputs in rings then have a cache line that may be read on each side. */
  bool may_widen;
  bool is_uncached; /* true if the operands outside rings are too large for the caches */
} st_replay_job;

/* An empty replay is NULL. */
typedef struct st_replay st_replay;

#endif
