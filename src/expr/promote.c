/* Promotion: rewrites an operation on any operands into casts and nodes that have kernels. */
#include "expr/complex.h"

static bool is_number(st_term term) {
  return term.node < 0;
}

/* The value of any other number may choose a rewrite, if st_number_traits tells the cases apart. */
static bool is_variable(const st_expression *expression, st_term number) {
  return expression->origins[number.number] == ST_VARIABLE;
}

/* NumPy 2's rule: a number decides the dtype only if it is of a higher kind than every tensor.
   A complex one keeps the precision of floats. */
static st_dtype common_dtype(const st_term *terms, int count) {
  st_dtype dtype = ST_BOOL;
  st_kind number_kind = ST_KIND_BOOL;
  for (int i = 0; i < count; i++) {
    if (!is_number(terms[i]))
      dtype = st_promote(dtype, terms[i].dtype);
    else if (st_dtype_kind(terms[i].dtype) > number_kind)
      number_kind = st_dtype_kind(terms[i].dtype);
  }
  if (number_kind == ST_KIND_COMPLEX) return st_complex_dtype(dtype);
  return number_kind > st_dtype_kind(dtype) ? st_default_dtype(number_kind) : dtype;
}

static st_term refuse_dtype(st_expression *expression, st_operation operation, st_dtype dtype) {
  const char *hint = "";
  if (dtype == ST_BOOL) hint = "; use & | and ~ for logic, or astype";
  if (st_operations[operation].form == ST_FORM_REAL) hint = ", since it gives floats";
  return st_expression_fail(expression,
                            st_refuse(expression->engine, "the operation is not defined for %s%s",
                                      st_dtype_name(dtype), hint));
}

static st_scalar_role role_of(st_operation operation, int operand, st_dtype dtype) {
  bool divides = operation == ST_OP_IDIV || operation == ST_OP_MOD;
  return divides && operand == 1 && st_is_integer(dtype) ? ST_DIVISOR : ST_ANY_VALUE;
}

/* Converts the operands to `dtype`, computes in its working dtype, and rounds back. */
static st_term compute(st_expression *expression, st_operation operation, const st_term *operands,
                       st_dtype dtype) {
  const st_operation_facts *facts = &st_operations[operation];
  st_dtype working = st_working_dtype(dtype);
  if (!st_has_kernel(operation, working)) return refuse_dtype(expression, operation, dtype);
  st_term converted[ST_MAX_ARITY];
  for (int i = 0; i < facts->arity; i++) {
    bool is_mask = i == 0 && facts->form == ST_FORM_CHOICE;
    converted[i] = st_expression_convert(expression, operands[i], is_mask ? ST_BOOL : dtype,
                                         role_of(operation, i, dtype));
    if (!is_mask) converted[i] = st_expression_cast(expression, converted[i], working);
  }
  st_term result = st_expression_node(expression, operation, converted);
  return result.dtype == working ? st_expression_cast(expression, result, dtype) : result;
}

static st_term compute_two(st_expression *expression, st_operation operation, st_term a, st_term b,
                           st_dtype dtype) {
  return compute(expression, operation, (st_term[ST_MAX_ARITY]){a, b}, dtype);
}

static st_term choose(st_expression *expression, st_term mask, st_term chosen, st_term otherwise) {
  return compute(expression, ST_OP_WHERE, (st_term[]){mask, chosen, otherwise}, ST_BOOL);
}

/* Compares as `operands` would, with `replacement` for the one at `side`. */
static st_term compare_with(st_expression *expression, st_operation operation,
                            const st_term *operands, int side, st_term replacement,
                            st_dtype dtype) {
  return compute_two(expression, operation, side == 0 ? replacement : operands[0],
                     side == 1 ? replacement : operands[1], dtype);
}

/* A number outside a dtype's range compares with every element as it does with 0. */
static st_term compare_with_integer(st_expression *expression, st_operation operation,
                                    const st_term *operands, int side, st_dtype dtype) {
  st_term number = operands[side];
  bool varies = is_variable(expression, number);
  if (!varies && st_number_fits(expression->numbers[number.number], dtype))
    return compute(expression, operation, operands, dtype);
  st_term zero = st_expression_number(expression, st_integer(0));
  st_term outside = compare_with(expression, operation, operands, 1 - side, zero, ST_INT64);
  outside.inputs = operands[1 - side].inputs;
  if (!varies) return outside;
  st_term wrapped =
      st_expression_cast(expression, st_expression_cast(expression, number, ST_INT64), dtype);
  st_term fits = compute_two(expression, ST_OP_EQ, wrapped, number, ST_INT64);
  return choose(expression, fits,
                compare_with(expression, operation, operands, side, wrapped, dtype), outside);
}

/* uint64 and a signed integer promote to float64, which would lose bits. */
static st_term compare_across_signs(st_expression *expression, st_operation operation,
                                    const st_term *operands) {
  int side = st_is_unsigned(operands[0].dtype) ? 1 : 0;
  st_term zero = st_expression_number(expression, st_integer(0));
  st_term is_negative =
      compute_two(expression, ST_OP_LT, operands[side], zero, operands[side].dtype);
  st_term if_negative =
      compare_with(expression, operation, operands, 1 - side, zero, operands[side].dtype);
  return choose(expression, is_negative, if_negative,
                compute(expression, operation, operands, ST_UINT64));
}

static st_term compare(st_expression *expression, st_operation operation, const st_term *operands,
                       st_dtype dtype) {
  bool are_integers = st_is_integer(operands[0].dtype) && st_is_integer(operands[1].dtype);
  bool has_number = is_number(operands[0]) || is_number(operands[1]);
  if (are_integers && !has_number && dtype == ST_FLOAT64 && common_dtype(operands, 2) == ST_FLOAT64)
    return compare_across_signs(expression, operation, operands);
  for (int side = 0; side < 2; side++)
    if (is_number(operands[side]) && operands[side].dtype == ST_INT64 && st_is_integer(dtype) &&
        st_itemsize(dtype) < 8)
      return compare_with_integer(expression, operation, operands, side, dtype);
  return compute(expression, operation, operands, dtype);
}

/* As in NumPy, bools add as `or` and multiply as `and`, and other arithmetic takes them as int8. */
static st_term compute_on_bools(st_expression *expression, st_operation operation,
                                const st_term *x) {
  switch (operation) {
  case ST_OP_ADD:
  case ST_OP_MAXIMUM: return compute(expression, ST_OP_BOR, x, ST_BOOL);
  case ST_OP_MUL:
  case ST_OP_MINIMUM: return compute(expression, ST_OP_BAND, x, ST_BOOL);
  case ST_OP_ABS: return st_expression_cast(expression, x[0], ST_BOOL);
  case ST_OP_CLAMP:
    return compute_two(expression, ST_OP_BAND, compute(expression, ST_OP_BOR, x, ST_BOOL), x[2],
                       ST_BOOL);
  case ST_OP_FMA:
    return compute_two(expression, ST_OP_BOR, compute(expression, ST_OP_BAND, x, ST_BOOL), x[2],
                       ST_BOOL);
  case ST_OP_IDIV:
  case ST_OP_MOD:
  case ST_OP_SHL:
  case ST_OP_SAR:
  case ST_OP_SHR: return compute(expression, operation, x, ST_INT8);
  default: return compute(expression, operation, x, ST_BOOL);
  }
}

/* A count is no element, so the dtype need not hold it: one of the two shifts is by nothing. */
static st_term shift_by_number(st_expression *expression, st_operation operation, const st_term *x,
                               st_dtype dtype) {
  bool varies = is_variable(expression, x[1]),
       is_negative = expression->numbers[x[1].number].integer < 0;
  st_term value = x[0];
  if (varies || !is_negative)
    value = compute_two(expression, operation, value,
                        st_expression_convert(expression, x[1], dtype, ST_FORWARD_SHIFT), dtype);
  if (varies || is_negative)
    value = compute_two(expression, operation == ST_OP_SHL ? ST_OP_SHR : ST_OP_SHL, value,
                        st_expression_convert(expression, x[1], dtype, ST_BACKWARD_SHIFT), dtype);
  return value;
}

static st_term real_number(st_expression *expression, double value) {
  return st_expression_number(expression, st_real(value));
}

/* A step to the next float32 would round back to where it began, so it is scaled up to a step of
   the 16-bit dtype. */
static st_term next_half(st_expression *expression, const st_term *x, st_dtype dtype) {
  double scale = 1 << (st_dtypes[ST_FLOAT32].precision - st_dtypes[dtype].precision);
  double least = dtype == ST_FLOAT16 ? 0x1p-24 : 0x1p-133;
  double most = dtype == ST_FLOAT16 ? 0x1.ffcp15 : 0x1.fep127;
  st_term from =
      st_expression_cast(expression, st_expression_cast(expression, x[0], dtype), ST_FLOAT32);
  st_term to =
      st_expression_cast(expression, st_expression_cast(expression, x[1], dtype), ST_FLOAT32);
  st_term next = ST_APPLY(expression, ST_OP_NEXTAFTER, from, to);
  st_term gap = ST_APPLY(expression, ST_OP_SUB, next, from);
  st_term step = ST_APPLY(expression, ST_OP_MUL, ST_APPLY(expression, ST_OP_ABS, gap),
                          real_number(expression, scale));
  step = ST_APPLY(expression, ST_OP_MAXIMUM, step, real_number(expression, least));
  st_term moved =
      ST_APPLY(expression, ST_OP_ADD, from, ST_APPLY(expression, ST_OP_COPYSIGN, step, gap));
  st_term finite = ST_APPLY(expression, ST_OP_CLAMP, next, real_number(expression, -most),
                            real_number(expression, most));
  moved = ST_APPLY(expression, ST_OP_WHERE, ST_APPLY(expression, ST_OP_ISINF, from), finite,
                   ST_APPLY(expression, ST_OP_COPYSIGN, moved, next));
  return st_expression_cast(
      expression,
      ST_APPLY(expression, ST_OP_WHERE, ST_APPLY(expression, ST_OP_EQ, from, to), to, moved),
      dtype);
}

static bool is_known_two(const st_expression *expression, st_term term) {
  return is_number(term) && !is_variable(expression, term) &&
         st_number_to_real(expression->numbers[term.number]) == 2 &&
         expression->numbers[term.number].imag == 0;
}

/* A real value is its own real part and conjugate, and has an imaginary part of 0. */
static st_term treat_as_complex(st_expression *expression, st_operation operation, const st_term *x,
                                st_dtype dtype) {
  if (operation == ST_OP_REAL || operation == ST_OP_CONJ)
    return st_expression_cast(expression, x[0], dtype);
  st_term zero = st_expression_constant(expression, st_boolean(false), dtype);
  zero.inputs = x[0].inputs;
  if (operation == ST_OP_IMAG) return zero;
  if (operation == ST_OP_ANGLE) return compute_two(expression, ST_OP_ATAN2, zero, x[0], dtype);
  return compute(expression, ST_OP_COMPLEX, x, st_working_dtype(dtype));
}

static st_term rewrite(st_expression *expression, st_operation operation, const st_term *x,
                       st_dtype dtype) {
  const st_operation_facts *facts = &st_operations[operation];
  if (operation == ST_OP_SQUARE ||
      (operation == ST_OP_POW && st_is_inexact(dtype) && is_known_two(expression, x[1])))
    return rewrite(expression, ST_OP_MUL, (st_term[ST_MAX_ARITY]){x[0], x[0]},
                   dtype == ST_BOOL ? ST_INT8 : dtype);
  if (st_is_complex(dtype)) return st_rewrite_complex(expression, operation, x, dtype);
  if (operation >= ST_OP_COMPLEX) return treat_as_complex(expression, operation, x, dtype);
  if (operation == ST_OP_GT || operation == ST_OP_GE)
    return compare(expression, operation == ST_OP_GT ? ST_OP_LT : ST_OP_LE, (st_term[]){x[1], x[0]},
                   dtype);
  if (facts->form == ST_FORM_TEST && facts->arity == 2)
    return compare(expression, operation, x, dtype);
  if (operation == ST_OP_NEXTAFTER && st_is_half(dtype)) return next_half(expression, x, dtype);
  if (st_is_float(dtype)) return compute(expression, operation, x, dtype);
  if (st_is_shift(operation) && is_number(x[1]) && dtype != ST_BOOL)
    return shift_by_number(expression, operation, x, dtype);
  if (operation == ST_OP_SIGNBIT)
    return compute_two(expression, ST_OP_LT, x[0],
                       st_expression_number(expression, st_boolean(false)), dtype);
  if (facts->form == ST_FORM_ROUNDING) return st_expression_cast(expression, x[0], dtype);
  if (facts->form == ST_FORM_TEST) {
    st_term answer =
        st_expression_constant(expression, st_boolean(operation == ST_OP_ISFINITE), ST_BOOL);
    answer.inputs = x[0].inputs;
    return answer;
  }
  return dtype == ST_BOOL ? compute_on_bools(expression, operation, x)
                          : compute(expression, operation, x, dtype);
}

st_term st_expression_apply(st_expression *expression, st_operation operation,
                            const st_term *operands, st_dtype dtype) {
  if (expression->status != ST_OK) return st_expression_fail(expression, expression->status);
  const st_operation_facts *facts = &st_operations[operation];
  int first = facts->form == ST_FORM_CHOICE;
  if (first && is_number(operands[0]))
    return st_expression_fail(expression,
                              st_refuse(expression->engine,
                                        "the mask must be a tensor, not a Lua %s; == tests "
                                        "identity, so compare elements with eq",
                                        operands[0].dtype == ST_BOOL ? "boolean" : "number"));
  st_dtype common = common_dtype(operands + first, facts->arity - first);
  if (dtype != ST_NO_DTYPE) {
    st_status status = st_check_conversion(expression->engine, common, dtype);
    return status == ST_OK ? rewrite(expression, operation, operands, dtype)
                           : st_expression_fail(expression, status);
  }
  return rewrite(expression, operation, operands,
                 facts->form == ST_FORM_REAL && !st_is_inexact(common) ? ST_FLOAT64 : common);
}
