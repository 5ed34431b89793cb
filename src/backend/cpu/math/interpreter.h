/* Runs a plan's steps on one thread: load a tile, then for each row each block, then store. */
#ifndef ST_CPU_MATH_INTERPRETER_H
#define ST_CPU_MATH_INTERPRETER_H

#include "backend/cpu/math/gather.h"
#include "backend/cpu/math/tile_plan.h"
#include "core/parallel.h"

typedef struct {
  st_patch patch;      /* of the current tile */
  char *tile;          /* its dense rows, or its one value for each row */
  int64_t pitch, step; /* between rows, and between elements */
  char *row;
  st_ahead ahead;             /* interleaved: the pixels that the next tile will split */
  int64_t run_start, run_end; /* chained: the columns of this row that lie densely from `row` on */
} st_cursor;

typedef struct {
  const st_tile_plan *plan;
  char *scratch;
  st_read_ahead *read_ahead;
  st_due *due; /* NULL, like read_ahead, unless it is for a tile of a pipeline */
  bool in_place;
  int64_t row, rows, columns; /* a flat tile has one row */
  st_cursor cursors[ST_MAX_OPERANDS];
  char *slots[ST_MAX_SLOTS];
} st_interpreter;

void st_interpreter_start(st_interpreter *self, const st_tile_plan *plan, const st_worker *worker);
void st_interpreter_load(st_interpreter *self, const st_tile *tile);
void st_interpreter_row(st_interpreter *self, int64_t row);

/* Blocks come in order, and each is at most the plan's. Afterwards `slots` point at its values.
   Returns their count, which is less if the last step has condensed a sum. */
int64_t st_interpreter_block(st_interpreter *self, int64_t first, int64_t count);

/* Runs the whole tile. A plan that takes tiles calls this in place of the rows and blocks. */
void st_interpreter_tile(st_interpreter *self);

void st_interpreter_store(st_interpreter *self);

#endif
