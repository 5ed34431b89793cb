/* Builds an expression from dtypes alone. ops/math/evaluate.h then runs it on tensors of any shape.

   Building does not stop at a failure. The first one is kept in `status`, later calls are harmless,
   and evaluating the expression returns it. Equal subexpressions are built once. */
#ifndef ST_EXPR_EXPRESSION_H
#define ST_EXPR_EXPRESSION_H

#include "expr/program.h"

/* Each output takes one of a program's results, and so does each count of the elements that are not
   NaN. */
enum { ST_MAX_OUTPUTS = ST_MAX_RESULTS };

typedef struct {
  int16_t node;   /* -1 for a Lua number, which is weak: it takes its dtype from where it is used */
  int16_t number; /* the index of such a number in `numbers` */
  st_dtype dtype; /* for a number, this is the default dtype of its kind */
  uint64_t inputs; /* a bit for each input that its shape depends on */
} st_term;

/* A role says what a number is used as. A divisor must not be 0. A forward shift takes a count's
   positive part, and a backward shift the size of its negative part. Both are limited to 64. A
   number in a complex dtype is a scalar for each of its parts. */
typedef enum {
  ST_ANY_VALUE,
  ST_DIVISOR,
  ST_FORWARD_SHIFT,
  ST_BACKWARD_SHIFT,
  ST_REAL_PART,
  ST_IMAGINARY_PART
} st_scalar_role;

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
  bool needs_elements; /* true if folding no elements is an error */
  /* If this is set, the total is divided by the count minus `ddof`. */
  bool divides;
  double ddof;
  /* This is set when NaNs are skipped. `kept` then folds to the count of the other elements, or to
     whether there are any. */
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

/* Adds an input of int32 or int64 whose values are its own positions. Its tensor needs no storage,
   since the offset and strides give those. */
st_term st_expression_index(st_expression *expression, st_dtype dtype);

st_term st_expression_number(st_expression *expression, st_number number);

/* Adds a number that stands for every number with the same st_number_traits. Numbers are indexed in
   the order in which they are added, and only constants are merged with their equals. */
st_term st_expression_sample(st_expression *expression, st_number number);

/* Returns, in ST_TRAIT_BITS bits, all the facts about a number that promotion for `operation` may
   depend on. */
enum { ST_TRAIT_BITS = 10 };
static inline uint64_t st_number_traits(st_operation operation, st_number number) {
  uint64_t traits = 0;
  if (operation == ST_OP_POW) {
    traits = st_number_to_real(number) == 2 && number.imag == 0;
  } else if (number.kind == ST_KIND_INTEGER) {
    /* The sign gives a shift's direction. With the bit length, it also says which dtypes hold the
       number. */
    if (st_operations[operation].form == ST_FORM_TEST)
      traits = (uint64_t)(__builtin_clrsbll(number.integer) << 1 | (number.integer < 0));
    else if (st_is_shift(operation))
      traits = number.integer < 0;
  }
  return traits << 2 | number.kind;
}

/* Adds a number of which only the kind is known until an evaluation gives its value. */
st_term st_expression_variable(st_expression *expression, st_kind kind);

/* Converts `term` to `dtype`. A tensor converts as astype does. A number must fit, and suit its
   role. */
st_term st_expression_convert(st_expression *expression, st_term term, st_dtype dtype,
                              st_scalar_role role);

static inline st_term st_expression_cast(st_expression *expression, st_term term, st_dtype dtype) {
  return st_expression_convert(expression, term, dtype, ST_ANY_VALUE);
}

static inline st_term st_expression_constant(st_expression *expression, st_number number,
                                             st_dtype dtype) {
  return st_expression_cast(expression, st_expression_number(expression, number), dtype);
}

/* Adds one node, with no promotion. The operands must not be numbers, and must already have the
   dtype of its kernel. */
st_term st_expression_node(st_expression *expression, st_operation operation,
                           const st_term *operands);

/* Adds any operation of expr/operation.h, with promotion. `dtype` is the dtype to compute in, or
   ST_NO_DTYPE. */
st_term st_expression_apply(st_expression *expression, st_operation operation,
                            const st_term *operands, st_dtype dtype);

#define ST_APPLY(expression, operation, ...)                                             \
  st_expression_apply(expression, operation, (const st_term[ST_MAX_ARITY]){__VA_ARGS__}, \
                      ST_NO_DTYPE)

void st_expression_output(st_expression *expression, const st_output *output);

/* Adds `term` as the next output, which is element-wise. */
void st_expression_store(st_expression *expression, st_term term);

#endif
