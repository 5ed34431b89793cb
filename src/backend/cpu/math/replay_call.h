/* What replay.c makes of the jobs of a replay, and its kernel runs. */
#ifndef ST_CPU_MATH_REPLAY_CALL_H
#define ST_CPU_MATH_REPLAY_CALL_H

#include "backend/cpu/math/schedule.h"
#include "backend/replay_job.h"

enum { ST_MOST_CALLS = 128, ST_REPLAY_SCRATCH = 48 << 10, ST_MOVED_TOGETHER = 8 };

/* How some slots move, in bytes. It is all zeros for those that are no operands. */
typedef struct {
  int64_t advance[ST_MOVED_TOGETHER], room[ST_MOVED_TOGETHER], ring[ST_MOVED_TOGETHER];
  int64_t row_step[ST_MOVED_TOGETHER];
} st_motions;

/* The memory that an operand will reach in a later run. */
typedef struct {
  char *const *slot;
  int64_t start, end;
} st_lookahead;

typedef struct {
  int64_t column_step, itemsize;
} st_call_operand;

/* Its arrays follow it in memory. An operand's slot points at its first element. */
typedef struct {
  char **slots;
  st_motions *motions;
  int operand_count, result_count;
  int64_t rows, columns;
  /* This is set if one formula of the replay's own architecture does all the work on whole rows. */
  const st_formula *formula;
  st_lookahead ahead; /* to be prefetched meanwhile */
  bool is_move;       /* true for a copy that has no long dense rows */
  uint64_t staged;    /* a bit for each operand that goes through dense rows in scratch */
  int64_t block, pitch;
  char *staging;
  st_call_operand *operands;
  st_schedule schedule;
} st_replay_call;

typedef struct {
  void (*run)(const st_replay *replay, int64_t count);
} st_replay_kernel;

ST_DECLARE_PER_ARCH(st_replay_kernel, st_replays);

struct st_replay {
  _Alignas(ST_CACHE_LINE) char scratch[ST_REPLAY_SCRATCH];
  const st_replay_kernel *kernel;
  const st_move_kernels *moves;
  int count, waiting_count;
  st_replay_call *calls[ST_MOST_CALLS];
  st_lookahead waiting[ST_MOST_CALLS]; /* that no call has taken yet */
};

#endif
