/* A tile buffer holds the part of a value that a thread's current tile needs. */
#ifndef ST_OPS_PIPELINE_TILE_BUFFER_H
#define ST_OPS_PIPELINE_TILE_BUFFER_H

#include "expr/pipeline/region.h"

/* Makes `buffer` cover what a region needs of `output`, and moves there what the region keeps from
   earlier tiles. The buffer holds nothing at first. Its shape is the room that it has, and its
   offset makes up for where the needed box starts. With `aligns_rows`, long rows each start on a
   cache line. */
st_status st_place_buffer(st_engine *engine, const st_value *output, const st_region *region,
                          bool aligns_rows, st_tensor *buffer);

#endif
