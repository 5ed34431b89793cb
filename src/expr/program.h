/* The form of an expression that back ends run. A single operation is a short program, and a fused
   function is a longer one. Promotion is already explicit: the operands of a node share one dtype,
   except for a mask, and every node has a kernel. */
#ifndef ST_EXPR_PROGRAM_H
#define ST_EXPR_PROGRAM_H

#include "core/loop.h"
#include "expr/operation.h"

enum { ST_MAX_NODES = 1024, ST_MAX_SCALARS = 256, ST_MAX_RESULTS = 16 };

/* A result of this size is taken to be too large for the caches. */
enum { ST_LEAST_STREAMED_BYTES = 16 << 20 };

/* A node has no padding and no unset bytes, so nodes may be compared and hashed as memory. */
typedef struct {
  uint8_t operation; /* st_operation */
  uint8_t dtype;     /* st_dtype, of its value */
  /* These index earlier nodes. In a leaf, the first is the index of its input or scalar. Unused
     ones are 0. */
  int16_t operands[ST_MAX_ARITY];
} st_node;

typedef struct {
  int16_t node;
  /* ST_OP_NONE stores each element. ADD, MUL, MINIMUM, MAXIMUM, BAND or BOR folds the reduced axes
     with that operation, which has a kernel for the node's dtype. */
  int16_t fold;
} st_result;

/* Every node, input and scalar is needed by some result. */
typedef struct {
  int node_count, input_count, scalar_count, result_count;
  const st_node *nodes;
  const st_result *results;
} st_program;

static inline int st_node_arity(const st_node *node) {
  return st_operations[node->operation].arity;
}

/* Returns the dtype that a node computes in, which is that of its last operand. */
static inline st_dtype st_operand_dtype(const st_program *program, const st_node *node) {
  return program->nodes[node->operands[st_node_arity(node) - 1]].dtype;
}

/* Returns a node's operand if the node casts integers or bools to a wider dtype, and else the node.
 */
static inline int16_t st_unwidened(const st_node *nodes, int16_t index) {
  const st_node *node = &nodes[index];
  if (node->operation != ST_OP_CAST) return index;
  const st_dtype source = nodes[node->operands[0]].dtype;
  const bool widens = !st_is_inexact(source) && st_itemsize(source) < st_itemsize(node->dtype);
  return (int16_t)(widens ? node->operands[0] : index);
}

bool st_program_folds(const st_program *program);

/* Returns the value that a fold starts from. */
st_element st_fold_identity(st_operation fold, st_dtype dtype);

#endif
