#include "expr/complex.h"

#include "expr/formulas.h"

static st_term refuse(st_expression *expression, st_dtype dtype) {
  return st_expression_fail(expression, st_check_not_complex(expression->engine, dtype));
}

static bool is_from_parts(const st_expression *expression, st_term z) {
  return expression->status == ST_OK && expression->nodes[z.node].operation == ST_OP_COMPLEX;
}

st_term st_rewrite_complex(st_expression *expression, st_operation operation,
                           const st_term *operands, st_dtype dtype) {
  const st_formulas *self = &(st_formulas){expression, st_part_dtype(dtype)};
  if (operation == ST_OP_COMPLEX) {
    if (st_is_complex(operands[0].dtype) || st_is_complex(operands[1].dtype))
      return st_expression_fail(expression,
                                st_refuse(expression->engine, "the parts must be real"));
    return OP(COMPLEX, st_expression_cast(expression, operands[0], self->part),
              st_expression_cast(expression, operands[1], self->part));
  }
  const st_operation_facts *facts = &st_operations[operation];
  const int first = facts->form == ST_FORM_CHOICE;
  st_term x[ST_MAX_ARITY] = {{0}};
  for (int i = 0; i < facts->arity; i++)
    x[i] = st_expression_cast(expression, operands[i], i < first ? ST_BOOL : dtype);
  if (st_has_kernel(operation, dtype)) return st_expression_node(expression, operation, x);
  st_parts z = st_split(self, x[first]), w = st_split(self, x[facts->arity - 1]);
  switch (operation) {
  case ST_OP_ABS:
    return is_from_parts(expression, x[0]) ? OP(HYPOT, z.re, z.im) : OP(MODULUS, x[0]);
  case ST_OP_ANGLE: return OP(ATAN2, z.im, z.re);
  case ST_OP_EQ: return OP(BAND, OP(EQ, z.re, w.re), OP(EQ, z.im, w.im));
  case ST_OP_NE: return OP(BOR, OP(NE, z.re, w.re), OP(NE, z.im, w.im));
  case ST_OP_ISNAN: return OP(BOR, OP(ISNAN, z.re), OP(ISNAN, z.im));
  case ST_OP_ISINF: return OP(BOR, OP(ISINF, z.re), OP(ISINF, z.im));
  case ST_OP_ISFINITE: return OP(BAND, OP(ISFINITE, z.re), OP(ISFINITE, z.im));
  case ST_OP_ROUND: return st_join_parts(self, (st_parts){OP(ROUND, z.re), OP(ROUND, z.im)});
  case ST_OP_WHERE: return st_join_parts(self, st_choose_parts(self, x[0], z, w));
  default: break;
  }
  st_parts result;
  return st_complex_function(self, operation, z, w, &result) ? st_join_parts(self, result)
                                                             : refuse(expression, dtype);
}
