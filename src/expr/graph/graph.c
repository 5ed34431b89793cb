#include "expr/graph/graph.h"

#include <stdlib.h>
#include <string.h>

#include "expr/graph/range.h"

#include "expr/expression.h"

typedef struct st_held_constant {
  struct st_held_constant *next;
  st_tensor tensor;
} held_constant;

static const st_shape no_axes;
static const st_value placeholder = {
    .kind = ST_VALUE_INPUT, .dtype = ST_FLOAT64, .shape = &no_axes};

void st_graph_open(st_graph *graph, st_engine *engine) {
  memset(graph, 0, offsetof(st_graph, results));
  graph->arena.engine = engine;
}

void st_graph_close(st_graph *graph) {
  for (held_constant *held = graph->constants; held; held = held->next)
    st_tensor_release(&held->tensor);
  st_arena_close(&graph->arena);
  st_graph_open(graph, graph->arena.engine);
}

const st_value *st_graph_fail(st_graph *graph, st_status status) {
  if (graph->status == ST_OK) graph->status = status;
  return &placeholder;
}

const void *st_graph_intern(st_graph *graph, const void *detail, size_t bytes) {
  if (graph->status != ST_OK) return NULL;
  const void *interned = st_intern(&graph->arena, 0, detail, bytes, &(bool){false});
  if (!interned) st_graph_fail(graph, ST_NO_MEMORY);
  return interned;
}

static const st_shape *intern_shape(st_graph *graph, const st_shape *shape) {
  st_shape clean;
  memset(&clean, 0, sizeof clean);
  clean.ndim = shape->ndim;
  memcpy(clean.lengths, shape->lengths, (size_t)shape->ndim * sizeof shape->lengths[0]);
  return st_graph_intern(graph, &clean, sizeof clean);
}

static st_axes varying_axes(const st_value *value) {
  st_axes axes = 0;
  for (int axis = 0; value->shape && axis < value->shape->ndim; axis++)
    axes = axes << 1 | (value->kind == ST_VALUE_VIEW ? value->map->steps[axis] != 0
                                                     : value->shape->lengths[axis] > 1);
  return axes;
}

static void derive_facts(st_value *value) {
  enum { FEW_ELEMENTS = 4 };
  bool is_tree = value->kind == ST_VALUE_MAP || value->kind == ST_VALUE_SPREAD;
  value->is_uniform = is_tree || value->kind == ST_VALUE_SCALAR ||
                      value->kind == ST_VALUE_ARGUMENT || value->kind == ST_VALUE_LITERAL;
  if (value->kind == ST_VALUE_ARITHMETIC)
    value->is_uniform = value->operands[0]->is_uniform && value->operands[1]->is_uniform;
  if (value->kind == ST_VALUE_VIEW) {
    value->is_uniform = value->operands[0]->is_uniform;
    value->has_windows = st_overlaps_itself(value->map, value->shape);
  }
  int64_t weight = value->kind == ST_VALUE_MAP ? st_operations[value->operation].cost : 0;
  int64_t leaves = !is_tree && value->shape && st_value_size(value) > FEW_ELEMENTS;
  value->range = st_find_range(value);
  value->varying = varying_axes(value);
  for (int i = 0; is_tree && i < value->count; i++) {
    const st_value *operand = value->operands[i];
    value->is_uniform &= operand->is_uniform;
    value->has_windows |= operand->has_windows;
    if (operand->is_uniform || (i > 0 && operand == value->operands[0])) continue;
    weight += operand->weight;
    leaves += operand->leaves;
    value->varying &= operand->varying;
  }
  value->weight = (uint8_t)st_min(weight, ST_MOST_WEIGHT);
  value->leaves = (uint8_t)st_min(leaves, UINT8_MAX);
}

static st_status make_room(st_graph *graph) {
  enum { FIRST_CAPACITY = 64 };
  if (graph->count < graph->capacity) return ST_OK;
  if (graph->count == ST_MAX_VALUES)
    return st_refuse(graph->arena.engine,
                     "more than %d steps cannot be fused; fuse the body of the loop instead",
                     ST_MAX_VALUES);
  int capacity = (int)st_max(2 * graph->capacity, FIRST_CAPACITY);
  const st_value **values = st_arena_array(&graph->arena, capacity, sizeof(st_value *));
  if (!values) return ST_NO_MEMORY;
  for (int i = 0; i < graph->count; i++) values[i] = graph->values[i];
  graph->values = values;
  graph->capacity = capacity;
  return ST_OK;
}

const st_value *st_graph_add(st_graph *graph, const st_value *model,
                             const st_value *const *operands) {
  enum { HEADER = offsetof(st_value, kind), FIELDS = offsetof(st_value, operands) - HEADER };
  if (graph->status == ST_OK && model->shape)
    graph->status = st_shape_check(graph->arena.engine, model->shape, st_itemsize(model->dtype));
  if (graph->status == ST_OK) graph->status = make_room(graph);
  st_value fields = *model;
  if (model->shape) fields.shape = intern_shape(graph, model->shape);
  if (graph->status != ST_OK) return &placeholder;
  size_t bytes = (size_t)model->count * sizeof(st_value *);
  char few[FIELDS + ST_MAX_ARITY * sizeof(st_value *)];
  char *key = model->count <= ST_MAX_ARITY ? few : st_allocate(graph->arena.engine, FIELDS + bytes);
  if (!key) return st_graph_fail(graph, ST_NO_MEMORY);
  memcpy(key, (const char *)&fields + HEADER, FIELDS);
  if (bytes > 0) memcpy(key + FIELDS, operands, bytes);
  bool is_new;
  st_value *value = st_intern(&graph->arena, HEADER, key, FIELDS + bytes, &is_new);
  if (key != few) free(key);
  if (!value) return st_graph_fail(graph, ST_NO_MEMORY);
  if (!is_new) return value;
  value->id = graph->count;
  derive_facts(value);
  return graph->values[graph->count++] = value;
}

const st_value *st_graph_input(st_graph *graph, st_dtype dtype, const st_shape *shape) {
  st_value model = {
      .kind = ST_VALUE_INPUT, .dtype = dtype, .shape = shape, .index = graph->input_count++};
  return st_graph_add(graph, &model, NULL);
}

const st_value *st_graph_argument(st_graph *graph, st_kind kind) {
  st_value model = {
      .kind = ST_VALUE_ARGUMENT, .dtype = st_default_dtype(kind), .index = graph->argument_count++};
  return st_graph_add(graph, &model, NULL);
}

const st_value *st_graph_literal(st_graph *graph, st_number number) {
  st_value model = {
      .kind = ST_VALUE_LITERAL, .dtype = st_default_dtype(number.kind), .index = number.integer};
  if (number.kind == ST_KIND_COMPLEX)
    model.imag = st_graph_intern(graph, &number.imag, sizeof number.imag);
  return st_graph_add(graph, &model, NULL);
}

st_number st_literal_number(const st_value *literal) {
  return (st_number){.kind = st_dtype_kind(literal->dtype),
                     .integer = literal->index,
                     .imag = literal->imag ? *literal->imag : 0};
}

static const st_value *add_scalar(st_graph *graph, const st_value *number, st_dtype dtype,
                                  st_scalar_role role) {
  st_value model = {
      .kind = ST_VALUE_SCALAR, .dtype = dtype, .count = 1, .shape = &no_axes, .index = role};
  return st_graph_add(graph, &model, &number);
}

const st_value *st_graph_scalar(st_graph *graph, const st_value *number, st_dtype dtype) {
  if (!st_is_complex(dtype)) return add_scalar(graph, number, dtype, ST_ANY_VALUE);
  const st_value *re = add_scalar(graph, number, st_part_dtype(dtype), ST_REAL_PART);
  const st_value *im = add_scalar(graph, number, re->dtype, ST_IMAGINARY_PART);
  st_value model = {.kind = ST_VALUE_MAP, .dtype = dtype, .operation = ST_OP_COMPLEX, .count = 2};
  return st_graph_broadcast(graph, &model, (const st_value *[]){re, im});
}

const st_value *st_graph_real(st_graph *graph, double number, st_dtype dtype) {
  return st_graph_scalar(graph, st_graph_literal(graph, st_real(number)), dtype);
}

/* A loop meets the same constants again and again, so the latest few are searched for an equal. */
static const st_tensor *find_constant(const st_graph *graph, const st_tensor *tensor) {
  enum { SEARCHED = 64 };
  const held_constant *held = graph->constants;
  for (int i = 0; held && i < SEARCHED; held = held->next, i++)
    if (held->tensor.dtype == tensor->dtype &&
        st_shape_equal(&held->tensor.shape, &tensor->shape) &&
        (held->tensor.storage == tensor->storage ||
         memcmp(st_tensor_data(&held->tensor), st_tensor_data(tensor),
                (size_t)st_tensor_bytes(tensor)) == 0))
      return &held->tensor;
  return NULL;
}

const st_value *st_graph_constant(st_graph *graph, const st_tensor *tensor) {
  if (tensor->shape.ndim == 0) {
    st_number number = st_element_load(tensor->dtype, st_tensor_data(tensor));
    return st_graph_scalar(graph, st_graph_literal(graph, number), tensor->dtype);
  }
  st_value model = {.kind = ST_VALUE_CONSTANT, .dtype = tensor->dtype, .shape = &tensor->shape};
  model.constant = find_constant(graph, tensor);
  if (!model.constant) {
    held_constant *held = st_arena_array(&graph->arena, 1, sizeof *held);
    if (!held) return st_graph_fail(graph, ST_NO_MEMORY);
    st_tensor_share(&held->tensor, tensor);
    held->next = graph->constants;
    graph->constants = held;
    model.constant = &held->tensor;
  }
  return st_graph_add(graph, &model, NULL);
}

const st_value *st_graph_broadcast(st_graph *graph, const st_value *model,
                                   const st_value *const *operands) {
  st_shape shape = *operands[0]->shape;
  for (int i = 1; i < model->count && graph->status == ST_OK; i++)
    graph->status = st_shape_broadcast(graph->arena.engine, &shape, operands[i]->shape);
  st_value shaped = *model;
  shaped.shape = &shape;
  return st_graph_add(graph, &shaped, operands);
}

const st_value *st_graph_map(st_graph *graph, st_operation operation,
                             const st_value *const *operands) {
  const st_operation_facts *facts = &st_operations[operation];
  st_value model = {.kind = ST_VALUE_MAP, .operation = operation, .count = facts->arity};
  model.dtype = st_kernel_result(operation, operands[facts->arity - 1]->dtype);
  return st_graph_broadcast(graph, &model, operands);
}

const st_value *st_graph_copy(st_graph *graph, const st_value *value, int tag) {
  st_value model = {.kind = ST_VALUE_MAP, .dtype = value->dtype, .count = 1, .index = tag};
  return st_graph_broadcast(graph, &model, &value);
}

const st_value *st_graph_fold(st_graph *graph, const st_value *model, st_fold_detail fold,
                              const st_value *const *operands) {
  st_engine *engine = graph->arena.engine;
  const st_shape *source = operands[0]->shape;
  if (graph->status == ST_OK)
    graph->status = st_resolve_axes(engine, &fold.given, source->ndim, &fold.axes);
  if (graph->status != ST_OK) return &placeholder;
  st_shape folded = st_shape_reduced(source, ~fold.axes, true);
  if (fold.needs_elements && st_shape_size(&folded) == 0)
    return st_graph_fail(graph,
                         st_refuse(engine, "there are no elements to choose from in shape %s",
                                   st_shape_text(source).text));
  st_shape shape = st_shape_reduced(source, fold.axes, fold.keepdims);
  st_fold_detail clean;
  memset(&clean, 0, sizeof clean);
  clean.given.is_given = fold.given.is_given;
  clean.given.count = fold.given.count;
  for (int i = 0; i < fold.given.count; i++) clean.given.axes[i] = fold.given.axes[i];
  clean.axes = fold.axes;
  clean.keepdims = fold.keepdims;
  clean.needs_elements = fold.needs_elements;
  clean.divides = fold.divides;
  st_value shaped = *model;
  shaped.shape = &shape;
  shaped.fold = st_graph_intern(graph, &clean, sizeof clean);
  return st_graph_add(graph, &shaped, operands);
}

const st_value *st_graph_view(st_graph *graph, const st_value *source, const st_shape *shape,
                              const st_index_map *map) {
  if (graph->status != ST_OK) return &placeholder;
  /* Going through the identity first clears the steps of axes of length 1. */
  st_index_map identity = st_broadcast_map(shape, shape), whole = st_compose_maps(&identity, map);
  if (source->kind == ST_VALUE_VIEW) {
    whole = st_compose_maps(&whole, source->map);
    source = source->operands[0];
  }
  if (st_is_identity(&whole, shape, source->shape)) return source;
  st_value model = {.kind = ST_VALUE_VIEW, .dtype = source->dtype, .count = 1, .shape = shape};
  model.map = st_graph_intern(graph, &whole, sizeof whole);
  return st_graph_add(graph, &model, &source);
}

const st_value *st_graph_strided(st_graph *graph, const st_value *source, const st_tensor *view) {
  if (graph->status != ST_OK) return &placeholder;
  st_index_map map;
  if (view->dtype == source->dtype && st_map_of_view(view, source->shape, &map))
    return st_graph_view(graph, source, &view->shape, &map);
  st_layout_detail layout = {.offset = view->offset};
  for (int axis = 0; axis < view->shape.ndim; axis++) layout.strides[axis] = view->strides[axis];
  st_value model = {
      .kind = ST_VALUE_LAYOUT, .dtype = view->dtype, .count = 1, .shape = &view->shape};
  model.layout = st_graph_intern(graph, &layout, sizeof layout);
  return st_graph_add(graph, &model, &source);
}

const st_value *st_graph_reshape(st_graph *graph, const st_value *source, const st_shape *shape) {
  st_tensor view;
  st_tensor_describe(&view, source->dtype, shape);
  return st_graph_strided(graph, source, &view);
}

bool st_is_reshape(const st_value *value) {
  const st_value *source = value->operands[0];
  if (value->kind == ST_VALUE_VIEW) return st_keeps_order(value->map, value->shape, source->shape);
  int64_t count = 1;
  for (int axis = value->shape->ndim - 1; axis >= 0; axis--) {
    if (value->shape->lengths[axis] > 1 && value->layout->strides[axis] != count) return false;
    count *= value->shape->lengths[axis];
  }
  return value->dtype == source->dtype && count == st_value_size(source);
}

const st_value *st_graph_dense(st_graph *graph, const st_value *source) {
  st_layout_detail layout = {0};
  st_dense_strides(source->shape, 1, layout.strides);
  st_value model = {
      .kind = ST_VALUE_LAYOUT, .dtype = source->dtype, .count = 1, .shape = source->shape};
  model.layout = st_graph_intern(graph, &layout, sizeof layout);
  return st_graph_add(graph, &model, &source);
}

const st_value *st_graph_pad(st_graph *graph, const st_value *source, const st_padding *padding) {
  st_padding clean;
  memset(&clean, 0, sizeof clean);
  clean.mode = padding->mode;
  clean.fill = padding->fill;
  st_shape shape = *source->shape;
  for (int axis = 0; axis < shape.ndim; axis++)
    shape.lengths[axis] +=
        (clean.before[axis] = padding->before[axis]) + (clean.after[axis] = padding->after[axis]);
  if (st_shape_equal(&shape, source->shape)) return source;
  st_value model = {.kind = ST_VALUE_PAD, .dtype = source->dtype, .count = 1, .shape = &shape};
  model.padding = st_graph_intern(graph, &clean, sizeof clean);
  return st_graph_add(graph, &model, &source);
}

bool *st_find_needed(const st_graph *graph, st_arena *arena) {
  bool *needed = st_arena_array(arena, graph->count, sizeof *needed);
  if (!needed) return NULL;
  for (int i = 0; i < graph->result_count; i++) needed[graph->results[i].value->id] = true;
  for (int id = graph->count - 1; id >= 0; id--)
    for (int i = 0; needed[id] && i < graph->values[id]->count; i++)
      needed[graph->values[id]->operands[i]->id] = true;
  return needed;
}

int st_most_operands(const st_graph *graph) {
  int most = 0;
  for (int id = 0; id < graph->count; id++) most = (int)st_max(most, graph->values[id]->count);
  return most;
}

bool st_is_result(const st_graph *graph, const st_value *value, int count) {
  for (int i = 0; i < count; i++)
    if (graph->results[i].value == value) return true;
  return false;
}
