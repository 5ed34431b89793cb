/* A notation for formulas on the parts of complex values. Its macros use a `self` in scope. */
#ifndef ST_EXPR_FORMULAS_H
#define ST_EXPR_FORMULAS_H

#include "expr/expression.h"

typedef struct {
  st_expression *expression;
  st_dtype part; /* float32 or float64 */
} st_formulas;

typedef struct {
  st_term re, im;
} st_parts;

/* Adds an operation on terms that need no promotion. */
static inline st_term st_formula(const st_formulas *self, st_operation operation, st_term *x) {
  if (operation == ST_OP_SQUARE) x[1] = x[0], operation = ST_OP_MUL;
  if (operation == ST_OP_GT) x[2] = x[0], x++, operation = ST_OP_LT;
  return st_expression_node(self->expression, operation, x);
}

#define OP(operation, ...) st_formula(self, ST_OP_##operation, (st_term[ST_MAX_ARITY]){__VA_ARGS__})
#define NUMBER(value) st_expression_constant(self->expression, st_real(value), self->part)
#define BY_WIDTH(for_float32, for_float64) \
  (self->part == ST_FLOAT32 ? (for_float32) : (for_float64))

static inline st_parts st_split(const st_formulas *self, st_term z) {
  return (st_parts){OP(REAL, z), OP(IMAG, z)};
}

static inline st_term st_join_parts(const st_formulas *self, st_parts z) {
  return OP(COMPLEX, z.re, z.im);
}

static inline st_parts st_choose_parts(const st_formulas *self, st_term mask, st_parts chosen,
                                       st_parts otherwise) {
  return (st_parts){OP(WHERE, mask, chosen.re, otherwise.re),
                    OP(WHERE, mask, chosen.im, otherwise.im)};
}

/* Gives an elementary function of `z`, and for a power of the exponent `w` too. Returns false if
   the operation is not one. */
bool st_complex_function(const st_formulas *self, st_operation operation, st_parts z, st_parts w,
                         st_parts *result);

#endif
