/* Builds an expression over dtypes alone; ops/math/evaluate.h then runs it on tensors of any shape.

   Building does not stop at a failure: the first one is kept in `status`, later calls do nothing of
   note, and evaluating returns it. Equal subexpressions are built once. */
#ifndef ST_EXPR_EXPRESSION_H
#define ST_EXPR_EXPRESSION_H

#include "expr/program.h"

/* Results and the counts of their skipped NaNs each take a place in a program. */
enum { ST_MAX_OUTPUTS = ST_MAX_RESULTS };

typedef struct {
  int16_t node;   /* -1 for a Lua number, which is weak: it takes its dtype from where it is used */
  int16_t number; /* its place among the numbers */
  st_dtype dtype; /* of a number: bool, int64 or float64 */
  uint64_t inputs; /* a bit for each input that has a say in its shape */
} st_term;

/* A divisor must not be 0. A shift count of any size stands for its positive or its negative part,
   up to 64. */
typedef enum { ST_ANY_VALUE, ST_DIVISOR, ST_FORWARD_SHIFT, ST_BACKWARD_SHIFT } st_scalar_role;

typedef enum {
  ST_CONSTANT,
  ST_SAMPLE,   /* each evaluation gives a number with the same st_number_traits */
  ST_VARIABLE, /* each evaluation gives any number of the same kind */
} st_number_origin;

typedef struct {
  int16_t number;
  uint8_t dtype, role;
} st_scalar_source;

typedef struct {
  st_term value;
  st_operation fold; /* ST_OP_NONE for an element-wise result */
  st_dtype dtype;    /* of the finished result */
  bool keepdims;
  bool needs_elements; /* refuses to fold none */
  /* The total is then divided by the count less `ddof`. */
  bool divides;
  double ddof;
  /* With skipped NaNs: `kept` folds to the count, or to whether any element was kept. */
  bool counts;
  st_term kept;
} st_output;

typedef struct {
  st_engine *engine;
  st_status status;
  int node_count, input_count, number_count, scalar_count, output_count;
  uint64_t index_inputs; /* a bit for each input made by st_expression_index */
  st_output outputs[ST_MAX_OUTPUTS];
  st_node nodes[ST_MAX_NODES];
  st_scalar_source scalars[ST_MAX_SCALARS];
  st_number numbers[ST_MAX_SCALARS];
  uint8_t origins[ST_MAX_SCALARS]; /* the st_number_origin of each number */
} st_expression;

void st_expression_begin(st_expression *expression, st_engine *engine);
void st_expression_copy(st_expression *copy, const st_expression *source);

/* Keeps the first failure. Returns a term that is safe to build on. */
st_term st_expression_fail(st_expression *expression, st_status status);

/* Inputs are numbered in the order in which they are made. */
st_term st_expression_input(st_expression *expression, st_dtype dtype);

/* An input whose tensor needs no storage: its offset and strides give its values. int32 or int64.
 */
st_term st_expression_index(st_expression *expression, st_dtype dtype);

st_term st_expression_number(st_expression *expression, st_number number);

/* Adds a number that stands for all those with its traits. Numbers are counted in the order in
   which they are added, and only constants are merged with their equals. */
st_term st_expression_sample(st_expression *expression, st_number number);

/* Returns all that promotion for `operation` may ask of a number, in ST_TRAIT_BITS bits. */
enum { ST_TRAIT_BITS = 10 };
static inline uint64_t st_number_traits(st_operation operation, st_number number) {
  uint64_t traits = 0;
  if (operation == ST_OP_POW) {
    traits = st_number_to_real(number) == 2;
  } else if (number.kind == ST_KIND_INTEGER) {
    /* The sign turns a shift, and with the bit length it says which dtypes hold the number. */
    bool is_shift = operation == ST_OP_SHL || operation == ST_OP_SHR;
    if (st_operations[operation].form == ST_FORM_TEST)
      traits = (uint64_t)(__builtin_clrsbll(number.integer) << 1 | (number.integer < 0));
    else if (is_shift)
      traits = number.integer < 0;
  }
  return traits << 2 | number.kind;
}

/* Adds a number that has only its kind until an evaluation gives it. */
st_term st_expression_variable(st_expression *expression, st_kind kind);

/* `term` in `dtype`. A tensor converts as astype does; a number must fit, and suit its role. */
st_term st_expression_convert(st_expression *expression, st_term term, st_dtype dtype,
                              st_scalar_role role);

static inline st_term st_expression_cast(st_expression *expression, st_term term, st_dtype dtype) {
  return st_expression_convert(expression, term, dtype, ST_ANY_VALUE);
}

static inline st_term st_expression_constant(st_expression *expression, st_number number,
                                             st_dtype dtype) {
  return st_expression_cast(expression, st_expression_number(expression, number), dtype);
}

/* One node, on operands that are no numbers and already have the dtype of its kernel. */
st_term st_expression_node(st_expression *expression, st_operation operation,
                           const st_term *operands);

/* Any listed operation, with promotion. `dtype` is what to compute in, or ST_NO_DTYPE. */
st_term st_expression_apply(st_expression *expression, st_operation operation,
                            const st_term *operands, st_dtype dtype);

#define ST_APPLY(expression, operation, ...)                                             \
  st_expression_apply(expression, operation, (const st_term[ST_MAX_ARITY]){__VA_ARGS__}, \
                      ST_NO_DTYPE)

void st_expression_output(st_expression *expression, const st_output *output);

/* Adds `term` as the next result. */
void st_expression_store(st_expression *expression, st_term term);

#endif
