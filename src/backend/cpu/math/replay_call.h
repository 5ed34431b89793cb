/* What replay.c makes of the jobs of a replay, and its kernel runs. */
#ifndef ST_CPU_MATH_REPLAY_CALL_H
#define ST_CPU_MATH_REPLAY_CALL_H

#include "backend/cpu/math/schedule.h"
#include "backend/replay_job.h"

enum { ST_MOST_CALLS = 128, ST_MOST_PLACES = 1024, ST_REPLAY_SCRATCH = 48 << 10 };
enum { ST_MOVED_TOGETHER = 8 };

/* How some places move, in bytes. One that has reached its `end` goes back by `ring`. It is all
   zeros for those that stay. */
typedef struct {
  int64_t advance[ST_MOVED_TOGETHER], end[ST_MOVED_TOGETHER], ring[ST_MOVED_TOGETHER];
} st_motions;

/* The memory that an operand will reach in a later run. */
typedef struct {
  char *const *place;
  int64_t start, end;
} st_lookahead;

typedef struct {
  int64_t column_step, itemsize;
} st_call_operand;

/* A job that is run step by step, or a move. Its arrays follow it in memory. */
typedef struct {
  char **slots;
  int operand_count, result_count;
  bool is_move;    /* true for a copy that has no long dense rows */
  uint64_t staged; /* a bit for each operand that goes through dense rows in scratch */
  int64_t block, pitch;
  char *staging;
  st_call_operand *operands;
  st_schedule schedule;
} st_replay_steps;

/* A call is one job. It has `clauses` if one formula of the replay's own architecture does all the
   work on whole rows. Its places are then those that the formula mentions, and otherwise its
   operands. Each points at a first element. */
typedef struct {
  const st_clause *clauses;
  char **places;
  int64_t rows, columns;
  int64_t group; /* the elements in one */
  st_temporaries kept;
  st_lookahead ahead; /* to be prefetched meanwhile */
  int place_count;
  st_replay_steps *steps;
} st_replay_call;

typedef struct {
  void (*run)(st_replay *replay, int64_t count);
} st_replay_kernel;

ST_DECLARE_PER_ARCH(st_replay_kernel, st_replays);

struct st_replay {
  _Alignas(ST_CACHE_LINE) char scratch[ST_REPLAY_SCRATCH];
  char *places[ST_MOST_PLACES];
  st_motions motions[ST_MOST_PLACES / ST_MOVED_TOGETHER];
  int64_t row_steps[ST_MOST_PLACES];
  const st_replay_kernel *kernel;
  const st_move_kernels *moves;
  int count, place_count, waiting_count;
  st_replay_call calls[ST_MOST_CALLS];
  st_lookahead waiting[ST_MOST_CALLS]; /* that no call has taken yet */
};

#endif
