/* Computes tiles of a pass on one thread, in buffers of its own. Consecutive tiles are neighbours,
   so it keeps the rows that they have in common, and replays the slices that they repeat. */
#ifndef ST_OPS_PIPELINE_TILE_WORKER_H
#define ST_OPS_PIPELINE_TILE_WORKER_H

#include "core/read_ahead.h"
#include "ops/pipeline/recording.h"
#include "ops/pipeline/tile_buffer.h"

/* What all the workers of a pass share. */
typedef struct {
  st_frame frame;
  const st_pass *pass;
  st_buffer_layout layout;
  bool streams;     /* true if the root's outputs should bypass the caches */
  bool is_uncached; /* true if what the pass reads and writes outgrows the caches */
  bool has_bands;   /* true if the root's totals are left in the worker's `room` */
} st_tile_task;

typedef struct {
  const st_tile_task *task;
  st_engine *engine;
  st_status status;
  st_tensor *buffers[ST_MAX_MEMBERS]; /* the root's are for the totals of one tile */
  st_region regions[ST_MAX_MEMBERS];
  st_read_ahead read_ahead;
  st_recording recording;
  int64_t next_tile, repeats; /* the tile that the replay has reached, and the slices left to it */
  /* These are for a term stage: its member, and the buffers and box of this tile's terms. */
  st_member term_member;
  st_tensor *terms;
  int term_count;
  st_box term_box;
  int buffer_count;
  st_tensor room[];
} st_tile_worker;

/* `own` is the engine that the worker computes on. Returns NULL if memory runs out. */
st_tile_worker *st_new_tile_worker(st_engine *engine, const st_tile_task *task, st_engine *own);
void st_free_tile_worker(st_tile_worker *self);

/* Tiles are numbered along the slide axis first. */
st_status st_run_tile(st_tile_worker *self, int64_t number, const st_box *tile);

#endif
