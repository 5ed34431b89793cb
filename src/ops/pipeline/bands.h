/* Bands collect the totals of a root whose folded axes are cut into tiles. Each band has a running
   total for each element of each folded output, and one thread at a time adds to an element. */
#ifndef ST_OPS_PIPELINE_BANDS_H
#define ST_OPS_PIPELINE_BANDS_H

#include "ops/pipeline/frame.h"
#include "platform/locks.h"

typedef struct {
  const st_frame *frame;
  const st_stage *root;
  int64_t count;
  bool takes_turns; /* true if only one thread at a time adds to any element */
  st_mutex turn;
  st_tensor totals[ST_MAX_OUTPUTS]; /* for each output that folds: a row for each band */
} st_bands;

/* Returns how many bands give threads enough to share in little memory, where `groups` of tiles
   have separate totals already. */
int64_t st_wanted_bands(const st_stage *root, int64_t groups);

/* st_close_bands must follow, even after a failure. */
st_status st_open_bands(st_engine *engine, const st_frame *frame, const st_pass *pass,
                        int64_t count, st_bands *bands);

/* Adds the totals of one tile, which `buffers` has for each output that folds. */
st_status st_add_to_band(st_engine *engine, st_bands *bands, int64_t band, const st_box *tile,
                         const st_tensor *buffers);

/* Folds the bands into the frame's outputs if `status` is ST_OK, and frees them. */
st_status st_close_bands(st_engine *engine, st_bands *bands, st_status status);

#endif
