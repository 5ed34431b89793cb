/* Runs a pass of several stages on the CPU, tile by tile. */
#ifndef ST_OPS_PIPELINE_TILES_H
#define ST_OPS_PIPELINE_TILES_H

#include "ops/pipeline/frame.h"

/* The frame must have a tensor for each output of the root. */
st_status st_run_tiles(st_engine *engine, st_crew **crew, const st_frame *frame,
                       const st_task *task);

#endif
