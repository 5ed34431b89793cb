#ifndef ST_CPU_MATH_REPLAY_H
#define ST_CPU_MATH_REPLAY_H

#include "backend/replay_job.h"

st_status st_cpu_add_to_replay(st_engine *engine, st_replay **replay, const st_replay_job *job,
                               bool *is_added);
void st_cpu_run_replay(st_replay *replay, int64_t count);
void st_cpu_free_replay(st_replay *replay);

#endif
