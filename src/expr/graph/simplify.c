#include "expr/graph/simplify.h"

#include <math.h>
#include <string.h>

#include "expr/graph/early_view.h"
#include "expr/graph/narrow.h"
#include "expr/graph/terms.h"
#include "expr/graph/unroll.h"

typedef struct {
  st_graph *graph;
  bool has_tiles;
} simplifier;

bool st_is_computed_pad(const st_value *value, bool has_tiles) {
  enum { MOST_GROWTH = 4, SMALL = 4096 };
  const st_value *source = value->operands[0];
  const st_padding *padding = value->padding;
  int64_t size = st_value_size(source);
  if (!has_tiles || size == 0 || st_value_size(value) / MOST_GROWTH > size + SMALL) return false;
  bool repeats = padding->mode == ST_PAD_REFLECT || padding->mode == ST_PAD_WRAP;
  for (int axis = 0; repeats && axis < source->shape->ndim; axis++)
    if (st_max(padding->before[axis], padding->after[axis]) >= source->shape->lengths[axis])
      return false;
  return true;
}

/* Computes math on one window view, such as a cast, before the view repeats the elements. */
static const st_value *add_map(st_graph *graph, const st_value *model,
                               const st_value *const *operands) {
  const st_value *windows = NULL, *sources[ST_MAX_ARITY];
  bool can_move = true;
  for (int i = 0; i < model->count; i++) {
    sources[i] = operands[i];
    if (operands[i]->shape->ndim == 0) continue;
    if (!windows) windows = operands[i];
    can_move &= operands[i] == windows && windows->kind == ST_VALUE_VIEW && windows->has_windows;
    if (can_move) sources[i] = windows->operands[0];
  }
  if (!windows || !can_move || st_value_size(windows) < st_value_size(windows->operands[0]))
    return st_graph_broadcast(graph, model, operands);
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

static const st_value *real_scalar(st_graph *graph, double number, st_dtype dtype) {
  return st_graph_scalar(graph, st_graph_literal(graph, st_real(number)), dtype);
}

/* Returns NULL unless the divisor is a power of two. Multiplying is quicker than dividing. */
static const st_value *exact_reciprocal(st_graph *graph, const st_value *divisor) {
  if (!st_is_float(divisor->dtype) || !is_literal_within(divisor, 0x1p-14, 0x1p14)) return NULL;
  const double number = st_number_to_real(st_literal_number(divisor->operands[0]));
  return frexp(number, &(int){0}) == 0.5 ? real_scalar(graph, 1 / number, divisor->dtype) : NULL;
}

static const st_value *add_math(const simplifier *self, const st_value *model,
                                const st_value *const *operands);

enum { MOST_PLANES = 4 };

static bool is_stack_of_planes(const st_value *value) {
  bool is_stack = value->kind == ST_VALUE_JOIN && value->index == value->shape->ndim - 1 &&
                  value->count > 1 && value->count <= MOST_PLANES;
  for (int i = 0; is_stack && i < value->count; i++)
    is_stack = value->operands[i]->shape->lengths[value->index] == 1;
  return is_stack;
}

/* Moves math on numbers and one stack of planes in front of the stack, where it joins the
   planes' own math. Often only bytes are then left to interleave. Returns NULL for other math. */
static const st_value *add_to_planes(const simplifier *self, const st_value *model,
                                     const st_value *const *operands) {
  const st_value *stack = operands[0], *planes[MOST_PLANES], *parts[ST_MAX_ARITY];
  for (int i = 1; i < model->count; i++) {
    if (stack->shape->ndim == 0) stack = operands[i];
    if (operands[i] != stack && operands[i]->shape->ndim > 0) return NULL;
  }
  if (!is_stack_of_planes(stack) || st_itemsize(model->dtype) > st_itemsize(stack->dtype) ||
      self->graph->count > ST_MAX_VALUES / 16)
    return NULL;
  for (int plane = 0; plane < stack->count; plane++) {
    for (int i = 0; i < model->count; i++)
      parts[i] = operands[i] == stack ? stack->operands[plane] : operands[i];
    planes[plane] = add_math(self, model, parts);
  }
  st_value join = *stack;
  join.dtype = model->dtype;
  return st_graph_add(self->graph, &join, planes);
}

static const st_value *add_math(const simplifier *self, const st_value *model,
                                const st_value *const *operands) {
  const st_value *quicker = self->has_tiles ? st_narrow_map(self->graph, model, operands) : NULL;
  if (!quicker && self->has_tiles) quicker = add_to_planes(self, model, operands);
  if (quicker) return quicker;
  const st_value *factor =
      model->operation == ST_OP_DIV ? exact_reciprocal(self->graph, operands[1]) : NULL;
  if (factor) {
    st_value product = *model;
    product.operation = ST_OP_MUL, product.count = 2;
    return add_map(self->graph, &product, (const st_value *[]){operands[0], factor});
  }
  if (model->count > 1) return add_map(self->graph, model, operands);
  return add_map(self->graph, model,
                 (const st_value *[]){without_needless_clamp(model, operands[0])});
}

static const st_value *add_spread(st_graph *graph, const st_value *model,
                                  const st_value *const *operands) {
  const st_shape *shape = st_graph_broadcast(graph, model, operands)->shape;
  if (graph->status != ST_OK) return operands[0];
  st_index_map map = st_broadcast_map(shape, operands[0]->shape);
  return st_graph_view(graph, operands[0], shape, &map);
}

/* Returns the totals of `value` in `shape`, each divided by its count if `divides` is set. */
static const st_value *add_totals(const simplifier *self, const st_value *value,
                                  st_operation operation, st_fold_detail fold,
                                  const st_shape *shape) {
  st_graph *graph = self->graph;
  const st_value *totals =
      st_unroll_fold(graph, value, operation, fold.axes, shape, self->has_tiles);
  if (!totals) {
    st_value model = {
        .kind = ST_VALUE_TOTAL, .dtype = value->dtype, .operation = operation, .count = 1};
    fold.keepdims = true;
    fold.given = st_list_of_axes(fold.axes);
    if (self->has_tiles) value = st_with_long_rows(graph, value);
    return st_graph_reshape(graph, st_graph_fold(graph, &model, fold, &value), shape);
  }
  if (!fold.divides) return totals;
  st_shape folded = st_shape_reduced(value->shape, ~fold.axes, true);
  const st_value *count = real_scalar(graph, (double)st_shape_size(&folded), value->dtype);
  const st_value *factor = exact_reciprocal(graph, count);
  return factor ? ST_MAP(graph, ST_OP_MUL, totals, factor)
                : ST_MAP(graph, ST_OP_DIV, totals, count);
}

static const st_value *add_fold(const simplifier *self, const st_value *model,
                                const st_value *const *operands) {
  st_graph *graph = self->graph;
  const st_value *checked = st_graph_fold(graph, model, *model->fold, operands);
  if (graph->status != ST_OK) return checked;
  st_fold_detail fold = *checked->fold;
  bool counts = model->count == 2, divides = fold.divides;
  fold.divides &= !counts;
  const st_value *totals = add_totals(self, operands[0], model->operation, fold, checked->shape);
  if (counts) {
    const st_value *kept =
        add_totals(self, operands[1], divides ? ST_OP_ADD : ST_OP_BOR, fold, checked->shape);
    totals = divides
                 ? ST_MAP(graph, ST_OP_DIV, totals, st_graph_cast(graph, kept, totals->dtype))
                 : ST_MAP(graph, ST_OP_WHERE, kept, totals, real_scalar(graph, NAN, totals->dtype));
  }
  return st_graph_cast(graph, totals, model->dtype);
}

static bool is_reshape(const st_value *value) {
  const st_value *source = value->operands[0];
  if (value->kind == ST_VALUE_VIEW) return st_keeps_order(value->map, value->shape, source->shape);
  int64_t count = 1;
  for (int axis = value->shape->ndim - 1; axis >= 0; axis--) {
    if (value->shape->lengths[axis] > 1 && value->layout->strides[axis] != count) return false;
    count *= value->shape->lengths[axis];
  }
  return value->dtype == source->dtype && count == st_value_size(source);
}

/* Returns whether a value is cheap math on inputs of its own shape, which can be reshaped instead.
 */
static bool is_math_on_inputs(const st_value *value, const st_shape *shape) {
  enum { MOST_WEIGHT = 64 };
  if (value->shape->ndim == 0) return true;
  if (value->shape != shape || value->weight > MOST_WEIGHT) return false;
  for (int i = 0; value->kind == ST_VALUE_MAP && i < value->count; i++)
    if ((i == 0 || value->operands[i] != value->operands[0]) &&
        !is_math_on_inputs(value->operands[i], shape))
      return false;
  return (value->kind == ST_VALUE_MAP && !value->is_uniform) || value->kind == ST_VALUE_INPUT;
}

static const st_value *reshape_inputs(st_graph *graph, const st_value *value,
                                      const st_shape *shape) {
  if (value->shape->ndim == 0) return value;
  if (value->kind != ST_VALUE_MAP) return st_graph_reshape(graph, value, shape);
  const st_value *operands[ST_MAX_ARITY];
  for (int i = 0; i < value->count; i++)
    operands[i] = i > 0 && value->operands[i] == value->operands[0]
                      ? operands[0]
                      : reshape_inputs(graph, value->operands[i], shape);
  return st_graph_broadcast(graph, value, operands);
}

/* A layout needs its source dense in memory, so any copy for that is made a step of its own. */
static const st_value *add_layout(const simplifier *self, const st_value *model,
                                  const st_value *source) {
  st_graph *graph = self->graph;
  if (is_reshape(model) && !st_shape_equal(model->shape, source->shape) &&
      source->shape->ndim > 0 && is_math_on_inputs(source, source->shape))
    return reshape_inputs(graph, source, model->shape);
  if ((source->kind == ST_VALUE_VIEW && !is_reshape(source)) ||
      (source->kind == ST_VALUE_PAD && !st_is_computed_pad(source, self->has_tiles)))
    source = st_graph_copy(graph, source, 0);
  st_value layout = *model;
  layout.layout = st_graph_intern(graph, model->layout, sizeof *model->layout);
  return st_graph_add(graph, &layout, &source);
}

/* Returns the mean that a variance starts with, which other steps often need too, or else NULL. */
static const st_value *mean_for(const simplifier *self, const st_value *along,
                                const st_value *source) {
  const st_along_detail *detail = along->along;
  if (self->graph->status != ST_OK || detail->function > ST_ALONG_STD || detail->skipnan ||
      st_value_size(source) == 0 || source->dtype != along->dtype ||
      st_working_dtype(source->dtype) != source->dtype)
    return NULL;
  return add_totals(self, source, ST_OP_ADD,
                    (st_fold_detail){.axes = detail->axes, .divides = true}, along->shape);
}

/* If the source is better computed transposed, a function along one axis is too. */
static const st_value *add_along(const simplifier *self, const st_value *model,
                                 const st_value *source) {
  st_graph *graph = self->graph;
  st_value along = *model;
  st_along_detail detail;
  memcpy(&detail, model->along, sizeof detail);
  int axis = detail.axes ? __builtin_ctz(detail.axes) : 0;
  bool may_turn = self->has_tiles && detail.axes == 1U << axis && source->shape->lengths[axis] > 1;
  const st_value *same = may_turn ? st_with_long_rows(graph, source) : source;
  bool is_turned = same != source && same->kind == ST_VALUE_VIEW;
  st_shape shape = *model->shape;
  if (is_turned) {
    source = same->operands[0];
    shape = *source->shape;
    shape.lengths[same->map->axes[axis]] = model->shape->lengths[axis];
    detail.axes = 1U << same->map->axes[axis];
  }
  along.shape = &shape;
  along.along = st_graph_intern(graph, &detail, sizeof detail);
  const st_value *operands[] = {source, mean_for(self, &along, source)};
  along.count += operands[1] != NULL;
  const st_value *made = st_graph_add(graph, &along, operands);
  return is_turned ? st_graph_view(graph, made, model->shape, same->map) : made;
}

static const st_value *add_value(const simplifier *self, const st_value *model,
                                 const st_value *const *operands) {
  st_graph *graph = self->graph;
  switch (model->kind) {
  case ST_VALUE_LITERAL: return st_graph_literal(graph, st_literal_number(model));
  case ST_VALUE_CONSTANT: return st_graph_constant(graph, model->constant);
  case ST_VALUE_MAP: return add_math(self, model, operands);
  case ST_VALUE_SPREAD: return add_spread(graph, model, operands);
  case ST_VALUE_FOLD: return add_fold(self, model, operands);
  case ST_VALUE_VIEW: return st_graph_view(graph, operands[0], model->shape, model->map);
  case ST_VALUE_LAYOUT: return add_layout(self, model, operands[0]);
  case ST_VALUE_PAD: return st_graph_pad(graph, operands[0], model->padding);
  case ST_VALUE_ALONG: return add_along(self, model, operands[0]);
  default: return st_graph_add(graph, model, operands);
  }
}

static bool is_computed(const simplifier *self, const st_value *value) {
  switch (value->kind) {
  case ST_VALUE_MAP:
  case ST_VALUE_TOTAL:
  case ST_VALUE_JOIN:
  case ST_VALUE_ALONG:
  case ST_VALUE_LOOKUP:
  case ST_VALUE_RETURNED: return true;
  case ST_VALUE_PAD: return st_is_computed_pad(value, self->has_tiles);
  default: return false;
  }
}

static void add_result(const simplifier *self, const st_value *value) {
  st_graph *graph = self->graph;
  if (!value->shape) {
    graph->results[graph->result_count++] = (st_graph_result){value, NULL};
    return;
  }
  if (self->has_tiles) value = st_with_long_rows(graph, value);
  st_graph_result result = {value, value->shape};
  /* A view of math needs no copy of its own, as the math can be computed in the view's shape. */
  if ((value->kind == ST_VALUE_LAYOUT ||
       (value->kind == ST_VALUE_VIEW && value->operands[0]->kind != ST_VALUE_MAP)) &&
      is_reshape(value))
    result.value = value->operands[0];
  if (!is_computed(self, result.value) || st_is_result(graph, result.value, graph->result_count))
    result.value = st_graph_copy(graph, value, 1 + graph->result_count);
  graph->results[graph->result_count++] = result;
}

/* `simpler` has room for the new form of each traced value, and `operands` for those of any one. */
static void add_values(const simplifier *self, const st_graph *traced,
                       const st_shape *const *shapes, const bool *needed, const st_value **simpler,
                       const st_value **operands) {
  st_graph *graph = self->graph;
  for (int id = 0; id < traced->count && graph->status == ST_OK; id++) {
    const st_value *value = traced->values[id];
    if (value->kind == ST_VALUE_INPUT) {
      simpler[id] = st_graph_input(graph, value->dtype, shapes[value->index]);
    } else if (value->kind == ST_VALUE_ARGUMENT) {
      simpler[id] = st_graph_argument(graph, st_dtype_kind(value->dtype));
    } else if (needed[id]) {
      for (int i = 0; i < value->count; i++) operands[i] = simpler[value->operands[i]->id];
      simpler[id] = add_value(self, value, operands);
    }
  }
  for (int i = 0; i < traced->result_count && graph->status == ST_OK; i++)
    add_result(self, simpler[traced->results[i].value->id]);
}

st_status st_simplify(const st_graph *traced, const st_shape *const *shapes, bool has_tiles,
                      st_graph *simple) {
  st_arena scratch = {.engine = simple->arena.engine};
  const bool *needed = st_find_needed(traced, &scratch);
  const st_value **values =
      st_arena_array(&scratch, traced->count + st_most_operands(traced), sizeof(st_value *));
  if (needed && values)
    add_values(&(simplifier){simple, has_tiles}, traced, shapes, needed, values,
               values + traced->count);
  st_arena_close(&scratch);
  return needed && values ? simple->status : ST_NO_MEMORY;
}
