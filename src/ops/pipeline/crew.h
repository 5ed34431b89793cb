/* A crew has an engine for each thread that runs tiles. Such an engine has one thread, and plans
   and scratch of its own, so that a tile is computed by the same operations as any tensor. Its
   memory holds only tiles, and is not counted, like the scratch of any other loop. */
#ifndef ST_OPS_PIPELINE_CREW_H
#define ST_OPS_PIPELINE_CREW_H

#include "core/parallel.h"

typedef struct st_crew {
  int count;
  st_engine *engines[ST_MAX_THREADS];
} st_crew;

/* Makes sure that `*crew`, which is NULL at first, has `count` engines on the architecture of
   `engine`. */
st_status st_crew_prepare(st_engine *engine, st_crew **crew, int count);

/* Frees any large buffers that the first `count` engines have cached. */
void st_crew_trim(st_crew *crew, int count);

void st_crew_close(st_crew **crew);

#endif
