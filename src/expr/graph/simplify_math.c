#include "expr/graph/simplify_math.h"

#include <math.h>

#include "expr/graph/narrow.h"

enum { MOST_PLANES = 4 };

/* Returns the one operand that has axes, or NULL. */
static const st_value *only_tensor(const st_value *model, const st_value *const *operands) {
  const st_value *found = operands[0];
  for (int i = 1; i < model->count; i++) {
    if (found->shape->ndim == 0) found = operands[i];
    if (operands[i] != found && operands[i]->shape->ndim > 0) return NULL;
  }
  return found->shape->ndim > 0 ? found : NULL;
}

/* Computes math on one window view, such as a cast, before the view repeats the elements. */
static const st_value *add_map(st_graph *graph, const st_value *model,
                               const st_value *const *operands) {
  const st_value *windows = only_tensor(model, operands), *sources[ST_MAX_ARITY];
  if (!windows || windows->kind != ST_VALUE_VIEW || !windows->has_windows ||
      st_value_size(windows) < st_value_size(windows->operands[0]))
    return st_graph_broadcast(graph, model, operands);
  for (int i = 0; i < model->count; i++)
    sources[i] = operands[i] == windows ? windows->operands[0] : operands[i];
  return st_graph_view(graph, st_graph_broadcast(graph, model, sources), windows->shape,
                       windows->map);
}

static bool is_literal_within(const st_value *value, double least, double most) {
  if (value->kind != ST_VALUE_SCALAR || value->operands[0]->kind != ST_VALUE_LITERAL) return false;
  const double number = st_number_to_real(st_literal_number(value->operands[0]));
  return number >= least && number <= most;
}

/* A cast from floats to bytes saturates, so clamping them to that range first changes nothing. */
static const st_value *without_needless_clamp(const st_value *model, const st_value *source) {
  const bool is_needless = model->operation == ST_OP_CAST && model->dtype == ST_UINT8 &&
                           st_is_float(source->dtype) && source->kind == ST_VALUE_MAP &&
                           source->operation == ST_OP_CLAMP &&
                           is_literal_within(source->operands[1], -INFINITY, 0) &&
                           is_literal_within(source->operands[2], UINT8_MAX, INFINITY);
  return is_needless ? source->operands[0] : source;
}

/* Multiplying is quicker than dividing, and as exact if the divisor is a power of two. */
const st_value *st_add_quotient(st_graph *graph, const st_value *x, const st_value *y) {
  st_value model = {.kind = ST_VALUE_MAP, .dtype = x->dtype, .operation = ST_OP_DIV, .count = 2};
  if (st_is_float(y->dtype) && is_literal_within(y, 0x1p-14, 0x1p14)) {
    const double number = st_number_to_real(st_literal_number(y->operands[0]));
    if (frexp(number, &(int){0}) == 0.5)
      model.operation = ST_OP_MUL, y = st_graph_real(graph, 1 / number, y->dtype);
  }
  return add_map(graph, &model, (const st_value *[]){x, y});
}

static bool is_stack_of_planes(const st_value *value) {
  bool is_stack = value->kind == ST_VALUE_JOIN && value->index == value->shape->ndim - 1 &&
                  value->count > 1 && value->count <= MOST_PLANES;
  for (int i = 0; is_stack && i < value->count; i++)
    is_stack = value->operands[i]->shape->lengths[value->index] == 1;
  return is_stack;
}

const st_value *st_add_math(st_graph *graph, const st_value *model, const st_value *const *operands,
                            bool has_tiles) {
  const st_value *narrow = has_tiles ? st_narrow_map(graph, model, operands) : NULL;
  if (narrow) return narrow;
  if (model->operation == ST_OP_DIV) return st_add_quotient(graph, operands[0], operands[1]);
  if (model->count > 1) return add_map(graph, model, operands);
  return add_map(graph, model, (const st_value *[]){without_needless_clamp(model, operands[0])});
}

const st_value *st_add_before_arranging(st_graph *graph, const st_value *model,
                                        const st_value *const *operands) {
  const st_value *arranged = only_tensor(model, operands), *parts[MOST_PLANES] = {0};
  /* A very long function must not reach the limit of a graph by being repeated for each plane. */
  if (!arranged || graph->count > ST_MAX_VALUES / 16) return NULL;
  const bool reshapes_math = arranged->kind == ST_VALUE_LAYOUT && st_is_reshape(arranged) &&
                             arranged->operands[0]->kind == ST_VALUE_MAP;
  if (!(reshapes_math || is_stack_of_planes(arranged)) ||
      st_itemsize(model->dtype) > st_itemsize(arranged->dtype))
    return NULL;
  for (int part = 0; part < arranged->count; part++) {
    const st_value *sources[ST_MAX_ARITY] = {0};
    for (int i = 0; i < model->count; i++)
      sources[i] = operands[i] == arranged ? arranged->operands[part] : operands[i];
    parts[part] = st_add_math(graph, model, sources, true);
    /* Casts may cancel and leave a view, which is not dense as a reshape needs. */
    if (reshapes_math && parts[part]->kind != ST_VALUE_MAP) return NULL;
  }
  st_value again = *arranged;
  again.dtype = model->dtype;
  return st_graph_add(graph, &again, parts);
}
