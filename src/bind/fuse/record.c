/* Turns calls on stand-ins into values of the graph. */
#include "bind/fuse/record.h"

#include <string.h>

#include "bind/api/compute/math.h"
#include "bind/api/tensor/view.h"
#include "bind/fuse/template.h"
#include "expr/graph/terms.h"
#include "ops/pipeline/stage_run.h"

static st_graph *graph_of(const st_call *call) {
  return call->state->tracer->graph;
}

static const st_value *check_source(st_call *call) {
  return st_check_tensor_value(call, 1, "the first argument");
}

static int push_value(st_call *call, const st_value *value) {
  st_push_stand_in(call, value);
  return 1;
}

/* Pushes a value that depends on the shapes of this trace. */
static int push_shaped(st_call *call, const st_value *value) {
  call->state->tracer->uses_shapes = true;
  return push_value(call, value);
}

int st_record_math(st_call *call, const st_function *function) {
  st_operation operation = (st_operation)call->variant;
  const st_operation_facts *facts = &st_operations[operation];
  bool is_operator = function->placement == ST_METAMETHOD;
  st_dtype dtype = ST_NO_DTYPE;
  if (is_operator)
    call->name = facts->name;
  else
    dtype =
        st_opt_dtype(call, ST_SETTINGS(call, facts->arity + 1, "dtype", "out", "combine"), dtype);
  const st_value *operands[ST_MAX_ARITY] = {st_check_value(call, 1, "an operand")};
  for (int i = 1; i < facts->arity; i++) operands[i] = st_check_value(call, i + 1, "an operand");
  const st_value *last = operands[facts->arity - 1];
  bool gives_number = is_operator || (operation == ST_OP_COMPLEX && lua_isnil(call->L, 3));
  if (gives_number && !operands[0]->shape && !last->shape)
    return push_value(call, st_add_arithmetic(call, operation, operands[0], last));
  st_graph_step step;
  st_step_begin(&step, graph_of(call));
  st_term terms[ST_MAX_ARITY] = {{0}};
  for (int i = 0; i < facts->arity; i++) terms[i] = st_step_operand(&step, operands[i]);
  return push_value(
      call, st_step_value(&step, st_expression_apply(&step.expression, operation, terms, dtype)));
}

/* The dry device finds the result's dtype and shape, and makes the function's own checks. */
static const st_value *add_along(st_call *call, const st_value *source, st_along_detail given) {
  st_along_detail along;
  memset(&along, 0, sizeof along);
  along.function = given.function;
  along.axes = given.axes;
  along.dtype = given.dtype;
  along.skipnan = given.skipnan;
  along.ddof = given.ddof;
  st_push_stand_in(call, source);
  st_tensor result;
  ST_RUN(call, st_apply_along(call->engine, &along, st_to_tensor(call, -1), NULL, NULL, &result));
  st_tensor_release(&result);
  st_value model = {
      .kind = ST_VALUE_ALONG, .dtype = result.dtype, .count = 1, .shape = &result.shape};
  model.along = st_graph_intern(graph_of(call), &along, sizeof along);
  call->state->tracer->uses_shapes = true;
  return st_graph_add(graph_of(call), &model, &source);
}

static const st_value *add_reduction(st_call *call, const st_value *source,
                                     const st_reduce_settings *settings) {
  static const st_along_function functions[] = {[ST_VAR] = ST_ALONG_VAR,
                                                [ST_STD] = ST_ALONG_STD,
                                                [ST_ARGMIN] = ST_ALONG_ARGMIN,
                                                [ST_ARGMAX] = ST_ALONG_ARGMAX};
  st_reduction reduction = (st_reduction)call->variant;
  if (st_reduction_fuses(reduction)) {
    st_graph_step step;
    st_step_begin(&step, graph_of(call));
    st_output output = st_expression_reduction(&step.expression, reduction,
                                               st_step_operand(&step, source), settings);
    return st_step_fold(&step, &output, &settings->axes);
  }
  st_along_detail along = {functions[reduction], 0, settings->dtype, settings->skipnan,
                           settings->ddof};
  st_require(call,
             st_resolve_axes(call->engine, &settings->axes, source->shape->ndim, &along.axes));
  st_shape shape = st_shape_reduced(source->shape, along.axes, settings->keepdims);
  return st_graph_reshape(graph_of(call), add_along(call, source, along), &shape);
}

int st_record_reduction(st_call *call, const st_function *function) {
  (void)function;
  st_reduce_settings settings = {.dtype = ST_NO_DTYPE};
  st_read_reduce_settings(call, &settings);
  const st_value *value = add_reduction(call, check_source(call), &settings);
  if (settings.axes.is_given || settings.keepdims) return push_value(call, value);
  st_value item = {
      .kind = ST_VALUE_ITEM, .dtype = st_default_dtype(st_dtype_kind(value->dtype)), .count = 1};
  return push_value(call, st_graph_add(graph_of(call), &item, &value));
}

int st_record_scan(st_call *call, const st_function *function) {
  enum { AXIS, DTYPE };
  static const st_along_function functions[] = {[ST_OP_ADD] = ST_ALONG_CUMSUM,
                                                [ST_OP_MUL] = ST_ALONG_CUMPROD,
                                                [ST_OP_MINIMUM] = ST_ALONG_CUMMIN,
                                                [ST_OP_MAXIMUM] = ST_ALONG_CUMMAX};
  int first = ST_SETTINGS(call, 2, "axis", "dtype", "out");
  const st_value *source = check_source(call);
  st_along_detail along = {.function = functions[function->variant],
                           .axes = 1U << st_opt_axis(call, first + AXIS, source->shape->ndim, 1),
                           .dtype = st_opt_dtype(call, first + DTYPE, ST_NO_DTYPE)};
  return push_value(call, add_along(call, source, along));
}

int st_record_softmax(st_call *call, const st_function *function) {
  (void)function;
  int axis = ST_SETTINGS(call, 2, "axis", "out");
  const st_value *source = check_source(call);
  st_along_detail along = {.function = ST_ALONG_SOFTMAX,
                           .axes = 1U << st_opt_axis(call, axis, source->shape->ndim, -1),
                           .dtype = ST_NO_DTYPE};
  return push_value(call, add_along(call, source, along));
}

/* This is astype, or a copy, which changes nothing since no value is ever written to. */
int st_record_cast(st_call *call, const st_function *function) {
  const st_value *source = check_source(call);
  bool has_dtype = strcmp(function->name, "astype") == 0;
  st_dtype dtype = has_dtype ? st_check_dtype(call, 2) : source->dtype;
  if (function->arguments > 1) ST_SETTINGS(call, function->arguments, "out");
  return push_value(call, st_graph_cast(graph_of(call), source, dtype));
}

static st_dtype inferred_dtype(const st_call *call, const st_value *value) {
  return !value->shape && value->dtype == ST_INT64 ? st_inferred_dtype(call, ST_KIND_INTEGER)
                                                   : value->dtype;
}

/* This is st.tensor, of a tensor or a number. The result lies where the arguments do. */
int st_record_tensor(st_call *call, const st_function *function) {
  (void)function;
  if (lua_istable(call->L, 1))
    st_raise(call,
             "a table of traced values cannot be fused; make a tensor of each, and stack them");
  int setting = ST_SETTINGS(call, 2, "dtype", "device");
  const st_value *source = st_check_value(call, 1, "the first argument");
  st_dtype dtype = st_opt_dtype(call, setting, inferred_dtype(call, source));
  return push_value(
      call, (source->shape ? st_graph_cast : st_graph_scalar)(graph_of(call), source, dtype));
}

/* This is st.full, or one of the constructors that end in _like. The result lies where the
   arguments do, whatever the setting `device` says. */
int st_record_filled(st_call *call, const st_function *function) {
  st_graph *graph = graph_of(call);
  bool has_value = strncmp(function->name, "full", strlen("full")) == 0;
  const st_value *like = strcmp(function->name, "full") == 0 ? NULL : check_source(call);
  if (has_value && st_is_tensor(call, 2)) st_check_number(call, 2, "the value");
  const st_value *number = has_value
                               ? st_check_value(call, 2, "the value")
                               : st_graph_literal(graph, st_boolean(function->name[0] == 'o'));
  int dtype = ST_SETTINGS(call, function->arguments, "dtype", "device", "pitched");
  const st_value *scalar = st_graph_scalar(
      graph, number, st_opt_dtype(call, dtype, like ? like->dtype : inferred_dtype(call, number)));
  if (like) {
    st_value spread = {.kind = ST_VALUE_SPREAD, .dtype = scalar->dtype, .count = 2};
    return push_value(call, st_graph_broadcast(graph, &spread, (const st_value *[]){scalar, like}));
  }
  st_shape shape;
  st_check_shape(call, 1, &shape);
  st_index_map map = {.ndim = shape.ndim};
  return push_value(call, st_graph_view(graph, scalar, &shape, &map));
}

/* The function makes its view of the dense stand-in, and the view's strides show what it did. */
int st_record_view(st_call *call, const st_function *function) {
  const st_value *source = check_source(call);
  int count = lua_gettop(call->L);
  call->state->tracer->uses_shapes = true;
  if (function->run(call) == 0) return 0;
  const st_tensor *view = st_to_tensor(call, -1);
  if (!view)
    st_raise(call, "reading an element cannot be fused; slice gives it as a tensor of rank 0");
  if (!view->chain) return push_value(call, st_graph_strided(graph_of(call), source, view));
  lua_settop(call->L, count);
  return st_record_template(call, function);
}

int st_record_pad(st_call *call, const st_function *function) {
  (void)function;
  const st_value *source = check_source(call);
  st_padding padding;
  st_push_padded(call, &padding);
  return push_shaped(call, st_graph_pad(graph_of(call), source, &padding));
}

/* A roll is a slice of a wrapped pad. That pad is as wide on both sides, so opposite shifts share
   it. */
int st_record_roll(st_call *call, const st_function *function) {
  const st_value *source = check_source(call);
  /* The pad may be twice as large, which must not overflow. */
  if (st_value_bytes(source) > INT64_MAX / 2) return st_record_template(call, function);
  int setting = ST_SETTINGS(call, 3, "axis", "out");
  int64_t shift = st_check_integer(call, 2, "the shift");
  int axis = st_opt_axis(call, setting, source->shape->ndim, 1);
  int64_t length = source->shape->lengths[axis];
  shift = st_value_size(source) > 0 ? shift % length : 0;
  if (st_abs(shift) > length / 2) shift += shift < 0 ? length : -length;
  st_padding padding = {.mode = ST_PAD_WRAP};
  padding.before[axis] = padding.after[axis] = st_abs(shift);
  st_index_map map = st_broadcast_map(source->shape, source->shape);
  map.origin[axis] = st_abs(shift) - shift;
  st_graph *graph = graph_of(call);
  return push_shaped(
      call, st_graph_view(graph, st_graph_pad(graph, source, &padding), source->shape, &map));
}

int st_record_join(st_call *call, const st_function *function) {
  st_graph *graph = graph_of(call);
  st_template_operands parts;
  st_push_dry_call(call, &parts);
  const st_tensor *result = st_to_tensor(call, -1);
  st_value model = {.kind = ST_VALUE_JOIN, .dtype = result->dtype, .shape = &result->shape};
  model.index = st_opt_axis(call, ST_SETTINGS(call, 2, "axis", "out"), result->shape.ndim, 1);
  bool adds_axis = strcmp(function->name, "stack") == 0;
  st_shape slab = result->shape;
  slab.lengths[model.index] = 1;
  /* The template need not have met the parts in their order. */
  for (; model.count < (int)lua_rawlen(call->L, 1) && model.count < parts.count; model.count++) {
    lua_rawgeti(call->L, 1, model.count + 1);
    const st_value *part =
        st_check_tensor_value(call, lua_gettop(call->L), "each entry of the list");
    part = st_graph_cast(graph, part, result->dtype);
    parts.values[model.count] = adds_axis ? st_graph_reshape(graph, part, &slab) : part;
    lua_pop(call->L, 1);
  }
  return push_value(call, st_graph_add(graph, &model, parts.values));
}

int st_record_lookup(st_call *call, const st_function *function) {
  (void)function;
  st_graph *graph = graph_of(call);
  st_template_operands given;
  st_push_dry_call(call, &given);
  const st_tensor *result = st_to_tensor(call, -1);
  st_value model = {
      .kind = ST_VALUE_LOOKUP, .dtype = result->dtype, .count = 2, .shape = &result->shape};
  const st_value *operands[] = {given.values[1], st_graph_dense(graph, given.values[0])};
  return push_value(call, st_graph_add(graph, &model, operands));
}

int st_record_template(st_call *call, const st_function *function) {
  (void)function;
  lua_State *L = call->L;
  st_tracer *tracer = call->state->tracer;
  st_template_operands operands;
  int count = st_push_dry_call(call, &operands), first = lua_gettop(L) - count + 1;
  st_push_templates(call);
  lua_pushvalue(L, first - 1);
  lua_rawseti(L, -2, ++tracer->call_count);
  lua_pop(L, 1);
  st_value model = {.kind = ST_VALUE_CALL, .count = operands.count, .index = tracer->call_count};
  const st_value *made = st_graph_add(tracer->graph, &model, operands.values);
  for (int i = 0; i < count; i++) {
    const st_tensor *tensor = st_to_tensor(call, first + i);
    model = (st_value){.kind = ST_VALUE_RETURNED, .count = 1, .index = i};
    model.shape = tensor ? &tensor->shape : NULL;
    model.dtype = tensor ? tensor->dtype
                         : st_default_dtype(st_check_number(call, first + i, "a result").kind);
    st_push_stand_in(call, st_graph_add(tracer->graph, &model, &made));
    lua_replace(L, first + i);
  }
  return count;
}
