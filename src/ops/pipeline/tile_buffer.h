/* A tile buffer holds the part of a value that a thread's current tile needs. */
#ifndef ST_OPS_PIPELINE_TILE_BUFFER_H
#define ST_OPS_PIPELINE_TILE_BUFFER_H

#include "expr/pipeline/region.h"

typedef struct {
  bool aligns_rows;   /* true if long rows each start on a cache line */
  bool is_exact;      /* true if the strides follow from the needed box, whatever came before it */
  bool aligns_source; /* true if a pad's source starts on a cache line, and not its border */
  int ring_axis; /* along which the member moves from slice to slice, or -1 if there are none */
} st_buffer_layout;

/* Makes `buffer` cover what a region needs of `output`, and moves there what the region keeps from
   earlier tiles. The buffer holds nothing at first. Its shape is the room that it has, and its
   offset makes up for where the needed box starts. */
st_status st_place_buffer(st_engine *engine, const st_value *output, const st_region *region,
                          st_buffer_layout layout, st_tensor *buffer);

#endif
