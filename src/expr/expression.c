#include "expr/expression.h"

#include <math.h>
#include <string.h>

#include "expr/formulas.h"

void st_expression_begin(st_expression *expression, st_engine *engine) {
  memset(expression, 0, offsetof(st_expression, outputs));
  expression->engine = engine;
}

#define COPY_USED(array, count) \
  memcpy(copy->array, source->array, (size_t)source->count * sizeof source->array[0])

void st_expression_copy(st_expression *copy, const st_expression *source) {
  memcpy(copy, source, offsetof(st_expression, outputs));
  COPY_USED(outputs, output_count);
  COPY_USED(nodes, node_count);
  COPY_USED(scalars, scalar_count);
  COPY_USED(numbers, number_count);
  COPY_USED(origins, number_count);
}

st_term st_expression_fail(st_expression *expression, st_status status) {
  if (expression->status == ST_OK) expression->status = status;
  return (st_term){.dtype = ST_FLOAT64};
}

static bool has_room(st_expression *expression, int count, int limit, const char *what) {
  if (expression->status == ST_OK && count == limit)
    expression->status =
        st_refuse(expression->engine, "more than %d %s cannot be fused", limit, what);
  return expression->status == ST_OK;
}

static st_term add_node(st_expression *expression, st_node node, uint64_t inputs) {
  int index = 0;
  while (index < expression->node_count &&
         memcmp(&expression->nodes[index], &node, sizeof node) != 0)
    index++;
  if (!has_room(expression, index, ST_MAX_NODES, "steps"))
    return st_expression_fail(expression, ST_INVALID);
  if (index == expression->node_count) expression->nodes[expression->node_count++] = node;
  return (st_term){.node = (int16_t)index, .dtype = node.dtype, .inputs = inputs};
}

static st_term add_input(st_expression *expression, st_operation operation, st_dtype dtype) {
  if (!has_room(expression, expression->input_count, ST_MAX_OPERANDS, "tensors"))
    return st_expression_fail(expression, ST_INVALID);
  int input = expression->input_count++;
  st_node node = {(uint8_t)operation, (uint8_t)dtype, {(int16_t)input}};
  return add_node(expression, node, UINT64_C(1) << input);
}

st_term st_expression_input(st_expression *expression, st_dtype dtype) {
  return add_input(expression, ST_OP_INPUT, dtype);
}

st_term st_expression_index(st_expression *expression, st_dtype dtype) {
  st_term term = add_input(expression, ST_OP_INDEX, dtype);
  expression->index_inputs |= term.inputs;
  return term;
}

static st_term number_at(st_expression *expression, int index, st_number number,
                         st_number_origin origin) {
  if (!has_room(expression, index, ST_MAX_SCALARS, "numbers"))
    return st_expression_fail(expression, ST_INVALID);
  if (index == expression->number_count) expression->number_count++;
  expression->numbers[index] = number;
  expression->origins[index] = (uint8_t)origin;
  return (st_term){.node = -1, .number = (int16_t)index, .dtype = st_default_dtype(number.kind)};
}

st_term st_expression_number(st_expression *expression, st_number number) {
  int index = 0;
  for (; index < expression->number_count; index++) {
    st_number known = expression->numbers[index];
    if (expression->origins[index] == ST_CONSTANT && known.kind == number.kind &&
        known.integer == number.integer && known.imag == number.imag &&
        !signbit(known.imag) == !signbit(number.imag))
      break;
  }
  return number_at(expression, index, number, ST_CONSTANT);
}

st_term st_expression_sample(st_expression *expression, st_number number) {
  return number_at(expression, expression->number_count, number, ST_SAMPLE);
}

st_term st_expression_variable(st_expression *expression, st_kind kind) {
  return number_at(expression, expression->number_count, (st_number){.kind = kind}, ST_VARIABLE);
}

static st_term add_scalar(st_expression *expression, st_scalar_source source) {
  int index = 0;
  while (index < expression->scalar_count &&
         memcmp(&expression->scalars[index], &source, sizeof source) != 0)
    index++;
  if (!has_room(expression, index, ST_MAX_SCALARS, "numbers"))
    return st_expression_fail(expression, ST_INVALID);
  if (index == expression->scalar_count) expression->scalars[expression->scalar_count++] = source;
  return add_node(expression, (st_node){ST_OP_SCALAR, source.dtype, {(int16_t)index}}, 0);
}

/* Converts part by part. The only real dtype that a complex tensor converts to is bool. */
static st_term convert_complex(st_expression *expression, st_term term, st_dtype dtype) {
  const st_formulas *self = &(st_formulas){expression, st_part_dtype(dtype)};
  if (term.node < 0)
    return OP(COMPLEX, st_expression_convert(expression, term, self->part, ST_REAL_PART),
              st_expression_convert(expression, term, self->part, ST_IMAGINARY_PART));
  if (!st_is_complex(term.dtype))
    return OP(COMPLEX, st_expression_cast(expression, term, self->part), NUMBER(0));
  if (dtype != ST_BOOL && !st_is_complex(dtype))
    return st_expression_fail(expression,
                              st_check_conversion(expression->engine, term.dtype, dtype));
  st_term re = st_expression_cast(expression, OP(REAL, term), self->part);
  st_term im = st_expression_cast(expression, OP(IMAG, term), self->part);
  return dtype == ST_BOOL ? OP(BOR, re, im) : OP(COMPLEX, re, im);
}

st_term st_expression_convert(st_expression *expression, st_term term, st_dtype dtype,
                              st_scalar_role role) {
  if (term.node < 0 ? st_is_complex(dtype)
                    : term.dtype != dtype && (st_is_complex(dtype) || st_is_complex(term.dtype)))
    return convert_complex(expression, term, dtype);
  if (term.node < 0)
    return add_scalar(expression, (st_scalar_source){term.number, (uint8_t)dtype, (uint8_t)role});
  if (term.dtype == dtype) return term;
  return add_node(expression, (st_node){ST_OP_CAST, (uint8_t)dtype, {term.node}}, term.inputs);
}

st_term st_expression_node(st_expression *expression, st_operation operation,
                           const st_term *operands) {
  const st_operation_facts *facts = &st_operations[operation];
  st_dtype dtype = st_kernel_result(operation, operands[facts->arity - 1].dtype);
  if ((operation == ST_OP_REAL || operation == ST_OP_IMAG) && expression->status == ST_OK) {
    /* The parts of a value that has just been made from them need no step. */
    const st_node *whole = &expression->nodes[operands[0].node];
    if (whole->operation == ST_OP_COMPLEX)
      return (st_term){.node = whole->operands[operation == ST_OP_IMAG],
                       .dtype = dtype,
                       .inputs = operands[0].inputs};
  }
  st_node node = {(uint8_t)operation, (uint8_t)dtype, {0}};
  uint64_t inputs = 0;
  for (int i = 0; i < facts->arity; i++) {
    node.operands[i] = operands[i].node;
    inputs |= operands[i].inputs;
  }
  return add_node(expression, node, inputs);
}

void st_expression_output(st_expression *expression, const st_output *output) {
  if (has_room(expression, expression->output_count, ST_MAX_OUTPUTS, "results"))
    expression->outputs[expression->output_count++] = *output;
}

void st_expression_store(st_expression *expression, st_term term) {
  st_term value = st_expression_cast(expression, term, term.dtype);
  st_expression_output(expression, &(st_output){.value = value, .dtype = value.dtype});
}
