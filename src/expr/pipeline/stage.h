/* A stage is one loop of a pipeline. It reads values that other stages have put in memory, computes
   any number of element-wise steps on the way, and stores or folds its outputs. */
#ifndef ST_EXPR_PIPELINE_STAGE_H
#define ST_EXPR_PIPELINE_STAGE_H

#include "expr/expression.h"
#include "expr/graph/graph.h"

typedef enum {
  /* These can compute any box of their outputs. */
  ST_STAGE_PROGRAM, /* element-wise math, and totals */
  ST_STAGE_PAD,     /* a program, with padding around its one output */
  ST_STAGE_JOIN,    /* a load for each part */
  ST_STAGE_ALONG,
  ST_STAGE_LOOKUP, /* its loads are the values and the table */

  ST_STAGE_CALL,
  /* These pass over no elements. */
  ST_STAGE_VIEW,   /* a layout, a chained pad or a constant */
  ST_STAGE_NUMBER, /* arithmetic, or an item */
} st_stage_kind;

/* A load reads a value, which is never a view, through a map from the stage's domain. The maps of a
   join, a call or a view are from the shapes of their operands. */
typedef struct {
  const st_value *value;
  const st_index_map *map;
} st_load;

/* A program's inputs are its stage's loads, and its scalars are its numbers. Equal programs are
   stored once, so the stages of an unrolled loop share their plans. */
typedef struct {
  uint64_t name; /* 0 until the pipeline gives it one */
  int node_count, load_count, scalar_count, output_count;
  struct {
    int16_t node;
    uint8_t fold; /* st_operation */
    bool divides;
  } outputs[ST_MAX_OUTPUTS];
  st_node nodes[]; /* a scalar's second operand is its st_scalar_role */
} st_stage_program;

typedef struct st_stage {
  st_stage_kind kind;
  const st_value *value;  /* the first output, or the call */
  const st_shape *domain; /* that the program loops over, which for a pad is its source's */
  const st_shape *extent; /* that boxes of the stage lie in */
  st_axes lines;          /* the axes that it folds or works along */
  int output_count, load_count;
  const st_value **outputs; /* each has the extent, with length 1 along folded axes */
  st_load *loads;
  st_stage_program *program;
  const st_value **numbers;
  int64_t cost; /* of one element, in additions */
} st_stage;

static inline bool st_can_tile(const st_stage *stage) {
  return stage->kind < ST_STAGE_CALL;
}

typedef struct {
  int count;
  st_stage **list;      /* each after those that it needs */
  st_stage **producers; /* by the id of a value: the stage that puts it in memory, or NULL */
} st_stages;

/* Decides which values of a simplified graph are put in memory, and which are computed where they
   are read. The stages live in the graph's arena. */
st_status st_cut_stages(st_graph *graph, bool has_tiles, st_stages *stages);

/* Returns whether a value is so much larger than the graph's inputs and results that it should be
   computed again and again rather than stored. `largest` is what st_largest_given returns. */
bool st_is_huge(const st_value *value, int64_t largest);
int64_t st_largest_given(const st_graph *graph);

#endif
