/* A pass is one trip over memory. It computes its root stage tile by tile, and for each tile, just
   the parts of its other stages that the tile needs. Those go to small buffers that stay in cache.
   Only the root's outputs are stored whole. */
#ifndef ST_EXPR_PIPELINE_PASS_H
#define ST_EXPR_PIPELINE_PASS_H

#include "expr/pipeline/term_stage.h"

enum { ST_MAX_MEMBERS = 24 };

/* A source says where a load reads: an output of a member, or memory if `member` is 0. */
typedef struct {
  uint8_t member, output;
} st_source;

/* From one slice to the next (slice.h), a member moves `step` places along one of its axes. */
typedef struct {
  int axis;
  int64_t step;
} st_pace;

typedef struct {
  const st_stage *stage;
  st_source *sources; /* one for each load */
  st_pace pace;       /* only in a pass that has slices */
} st_member;

typedef struct {
  /* The root comes first, and each member before those that it reads. */
  int count;
  st_member *members;
  /* If this is set, a buffer keeps what the previous tile left in it, and only the rest is
     computed. What the members compute then depends on where a thread began. */
  bool keeps;
  /* If this is set, a buffer's strides follow from the box that is needed of it now. The last bits
     of a float sum depend on the strides that it reads. A function of lines is quickest on dense
     ones. */
  bool minds_strides;
  /* A pass of one member has no tiles, since its back end cuts the work. */
  st_shape tile;
  int slide_axis; /* along which consecutive tiles follow each other */
  bool has_slices;
  st_term_stage *terms; /* NULL unless it has slices, and its root has totals */
  int64_t tile_cost;
} st_pass;

/* Groups the stages into passes. For each stage that can be a root, the entry of `passes` at its
   place in the list is its pass, or NULL if the stage is a member of later ones. */
st_status st_group_passes(st_graph *graph, const st_stages *stages, bool has_tiles,
                          st_pass **passes);

/* Sets the tile of a pass that has all its members. */
void st_choose_tile(st_pass *pass);

#endif
