/* Computes a box of one stage, by the operations that any tensor gets. */
#ifndef ST_OPS_PIPELINE_STAGE_RUN_H
#define ST_OPS_PIPELINE_STAGE_RUN_H

#include "ops/pipeline/frame.h"

/* Every tensor here is addressed by the indices of the whole value. One that holds only a part has
   an offset that makes up for where that part starts. */
typedef struct {
  st_engine *engine;
  const st_frame *frame;
  const st_member *member;
  st_tensor *const *buffers; /* for each member of the pass, those of its outputs */
  const st_tensor *targets[ST_MAX_OUTPUTS];
  struct st_recording *recording; /* NULL unless the work is to be recorded as well */
  bool has_buffered_outputs;
  bool streams;          /* true if the outputs should bypass the caches */
  bool leaves_undivided; /* true if the totals are only a part of a mean */
} st_stage_run;

st_status st_run_stage(const st_stage_run *run, const st_box *box);

/* Computes one total of a box from its terms, which are in memory. */
st_status st_fold_terms(const st_stage_run *run, int output, const st_tensor *terms,
                        const st_box *box);

/* Makes `part` a borrowed view of a box of such a tensor, which must not be chained. */
void st_view_box(const st_tensor *whole, const st_box *box, st_tensor *part);

/* Applies a function of lines, and keeps their axes. A variance may be given their `mean`. */
st_status st_apply_along(st_engine *engine, const st_along_detail *along, const st_tensor *source,
                         const st_tensor *mean, const st_tensor *out, st_tensor *result);

#endif
