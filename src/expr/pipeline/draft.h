/* What stage.c knows of a stage while it cuts the graph, and from which stage_program.c then writes
   the stage. */
#ifndef ST_EXPR_PIPELINE_DRAFT_H
#define ST_EXPR_PIPELINE_DRAFT_H

#include "expr/pipeline/stage.h"

typedef struct st_draft st_draft;

/* A use is a stage's need for a value, at the positions that a map gives. */
typedef struct st_use {
  struct st_use *next;                   /* of the same value */
  struct st_use *operands[ST_MAX_ARITY]; /* set if the stage computes the value itself */
  st_load load;                          /* otherwise, where it reads the value */
  int node;                              /* in the stage's program, from 1, once it is there */

  /* Uses are interned by these. */
  const st_value *value;
  st_draft *draft;
  const st_index_map *map;
} st_use;

struct st_draft {
  st_stage stage;
  int depth;                /* Deeper stages run earlier. */
  st_draft *reader;         /* the stage that it was made for, or NULL */
  st_draft *next;           /* at the same depth */
  st_use **roots;           /* what each output of a program computes, or else each load */
  int nodes, open, scalars; /* of its uses: all, those that may become loads, and numbers */
  int64_t demand;           /* scratch for the value that is being placed */
  int growth;
};

/* Returns whether a use of a program becomes a scalar: a number, or one element of a constant. */
bool st_is_scalar_use(const st_use *use);

/* Fills in the loads of a draft's stage, and any program. */
st_status st_finish_draft(st_graph *graph, st_draft *draft);

#endif
