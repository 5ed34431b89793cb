/* Records the jobs of one slice of a pass (expr/pipeline/slice.h) in a replay. */
#ifndef ST_OPS_PIPELINE_RECORDING_H
#define ST_OPS_PIPELINE_RECORDING_H

#include "backend/replay_job.h"
#include "expr/pipeline/region.h"
#include "ops/pipeline/stage_run.h"

typedef struct st_recording {
  const st_pass *pass;
  const st_region *regions;
  /* The buffers of the pass's terms are rings, with the rows of `tile`. */
  const st_tensor *terms;
  int term_count;
  st_box tile;
  st_replay *replay;
  bool is_uncached; /* as in st_replay_job */
  bool is_refused;  /* true if the replay lacks some job */
} st_recording;

/* Each adds what a stage has just done to the run's recording. The first is for its program, whose
   `views` are the outputs and then the loads, all of one shape. */
st_status st_record_program(const st_stage_run *run, const st_tensor *views,
                            const st_number *numbers, bool may_widen);
st_status st_record_copy(const st_stage_run *run, const st_tensor *target, const st_tensor *source);

#endif
