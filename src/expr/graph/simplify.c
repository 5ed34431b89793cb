#include "expr/graph/simplify.h"

#include <math.h>
#include <string.h>

#include "expr/graph/early_view.h"
#include "expr/graph/simplify_math.h"
#include "expr/graph/terms.h"
#include "expr/graph/unroll.h"

typedef struct {
  st_graph *graph;
  bool has_tiles;
  const int *readers; /* by the id of a traced value, how many needed values read it */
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

/* A tensor that has other readers would be arranged twice if the math were moved. */
static const st_value *add_math(const simplifier *self, const st_value *model,
                                const st_value *const *operands) {
  bool may_move = self->has_tiles;
  for (int i = 0; i < model->count; i++)
    may_move &= model->operands[i]->shape->ndim == 0 || self->readers[model->operands[i]->id] == 1;
  const st_value *moved = may_move ? st_add_before_arranging(self->graph, model, operands) : NULL;
  return moved ? moved : st_add_math(self->graph, model, operands, self->has_tiles);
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
  return st_add_quotient(graph, totals,
                         st_graph_real(graph, (double)st_shape_size(&folded), value->dtype));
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
    totals = divides ? ST_MAP(graph, ST_OP_DIV, totals, st_graph_cast(graph, kept, totals->dtype))
                     : ST_MAP(graph, ST_OP_WHERE, kept, totals,
                              st_graph_real(graph, NAN, totals->dtype));
  }
  return st_graph_cast(graph, totals, model->dtype);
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
  if (st_is_reshape(model) && !st_shape_equal(model->shape, source->shape) &&
      source->shape->ndim > 0 && is_math_on_inputs(source, source->shape))
    return reshape_inputs(graph, source, model->shape);
  if ((source->kind == ST_VALUE_VIEW && !st_is_reshape(source)) ||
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
      st_is_reshape(value))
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

/* Returns NULL if memory runs out. */
static int *count_readers(const st_graph *graph, const bool *needed, st_arena *arena) {
  int *readers = st_arena_array(arena, graph->count, sizeof *readers);
  for (int id = 0; readers && id < graph->count; id++) {
    const st_value *value = graph->values[id];
    for (int i = 0; needed[id] && i < value->count; i++)
      readers[value->operands[i]->id] += i == 0 || value->operands[i] != value->operands[0];
  }
  return readers;
}

st_status st_simplify(const st_graph *traced, const st_shape *const *shapes, bool has_tiles,
                      st_graph *simple) {
  st_arena scratch = {.engine = simple->arena.engine};
  const bool *needed = st_find_needed(traced, &scratch);
  const st_value **values =
      st_arena_array(&scratch, traced->count + st_most_operands(traced), sizeof(st_value *));
  const int *readers = needed && values ? count_readers(traced, needed, &scratch) : NULL;
  if (readers)
    add_values(&(simplifier){simple, has_tiles, readers}, traced, shapes, needed, values,
               values + traced->count);
  st_arena_close(&scratch);
  return readers ? simple->status : ST_NO_MEMORY;
}
