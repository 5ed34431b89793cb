/* The loop planner, which finds one nest of loops that steps through several tensors together. */
#ifndef ST_CORE_LOOP_H
#define ST_CORE_LOOP_H

#include "core/tensor.h"

enum { ST_MAX_OPERANDS = 64 };

/* A tensor as a loop sees it. Unlike a tensor's, its offset and strides are in bytes. With a chain,
   they are positions in the first link, times the itemsize. */
typedef struct {
  st_storage *storage; /* NULL for an operand whose values are its own positions */
  const st_chain *chain;
  int64_t itemsize;
  int64_t offset;
  int64_t strides[ST_MAX_NDIM];
} st_loop_operand;

typedef struct {
  st_shape shape;
  st_axes reduced;
  int count;
  st_loop_operand operands[ST_MAX_OPERANDS];
} st_loop;

/* Starts a loop with no operands. `shape` must have at least one element. */
void st_loop_begin(st_loop *loop, const st_shape *shape, st_axes reduced);

/* Copies a loop, without the operands that it does not use. */
void st_loop_copy(st_loop *copy, const st_loop *loop);

/* Adds a tensor that broadcasts to the loop's shape. */
void st_loop_add(st_loop *loop, const st_tensor *tensor);

/* Drops axes of length 1, orders the rest from the widest strides to the narrowest (earlier
   operands decide first), and merges neighbours that are dense in each other for every operand. A
   reduced axis never merges with a kept one. At least one axis is left. */
void st_loop_plan(st_loop *loop);

/* Plans a copy of `source`, broadcast, into `target`. The target is operand 0, and the source is
   1. */
void st_loop_plan_copy(st_loop *loop, const st_tensor *target, const st_tensor *source);

/* Returns an axis along which some operand has a smaller stride than along `column_axis`, or -1. A
   loop that has such an axis is a transpose, and should run in tiles. */
int st_loop_transposed_axis(const st_loop *loop, int column_axis);

#endif
