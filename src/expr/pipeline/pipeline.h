/* A pipeline is a traced function, compiled for one combination of shapes and one kind of device.
   Compiling has four steps: simplify the graph (expr/graph/simplify.h), cut it into stages
   (stage.h), group those into passes (pass.h), and give each value in memory a slot. */
#ifndef ST_EXPR_PIPELINE_PIPELINE_H
#define ST_EXPR_PIPELINE_PIPELINE_H

#include "expr/pipeline/pass.h"

/* A task is a pass, or one stage that cannot be tiled. */
typedef struct {
  const st_stage *stage; /* the root of the pass, if there is one */
  const st_pass *pass;
  int64_t read, written; /* bytes */
  int freed_count;
  int *freed; /* the slots whose tensors no later task needs */
} st_task;

typedef struct {
  st_graph graph; /* whose arena holds all the rest */
  int task_count;
  st_task *tasks;
  /* By the id of a value that is in memory, this has its place among a run's tensors or numbers.
     The inputs and the arguments come first. The results' slots hold nothing else. */
  int *slots;
  int tensor_count, number_count;
} st_pipeline;

/* Adds counts of bytes, which for broadcast tensors could overflow. */
static inline int64_t st_add_capped(int64_t a, int64_t b) {
  return b > INT64_MAX - a ? INT64_MAX : a + b;
}

/* Fills a zeroed pipeline, which st_graph_close must then be given even after a failure. Programs
   take their names from `names`, which counts on. */
st_status st_compile_pipeline(st_engine *engine, const st_graph *traced,
                              const st_shape *const *shapes, bool has_tiles, uint64_t *names,
                              st_pipeline *pipeline);

#endif
