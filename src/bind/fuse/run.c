#include "bind/fuse/run.h"

#include "bind/api/compute/complex.h"
#include "bind/fuse/template.h"
#include "core/overlap.h"
#include "ops/copy/copy.h"
#include "ops/pipeline/frame.h"

/* These are the user values of an st_compiled. */
enum { TEMPLATES = 1, SPARE_RUN };

static void release_compiled(void *object) {
  st_compiled *self = object;
  self->is_finalized = true;
  if (self->runs == 0) st_graph_close(&self->pipeline.graph);
}

static const st_class compiled_class = {"striate.pipeline", (const st_function[]){{0}},
                                        release_compiled};

static st_status compile(st_state *state, const st_graph *graph, const st_shape *const *shapes,
                         bool has_tiles, st_pipeline *pipeline) {
  if (graph->result_count == 0) return st_refuse(&state->engine, "the function has been collected");
  st_status status = st_compile_pipeline(&state->engine, graph, shapes, has_tiles,
                                         &state->programs_named, pipeline);
  if (status == ST_OK) return ST_OK;
  st_graph_close(&pipeline->graph);
  *pipeline = (st_pipeline){0};
  return status;
}

st_compiled *st_push_compiled(st_call *call, const st_graph *graph,
                              const st_tensor *const *inputs) {
  enum { MOST_INPUTS = 128 };
  const st_shape *shapes[MOST_INPUTS];
  for (int i = 0; i < graph->input_count && i < MOST_INPUTS; i++) shapes[i] = &inputs[i]->shape;
  st_require(call, st_tensor_check(call->engine, inputs[0]));
  bool has_tiles = st_is_on_host(inputs[0]);
  st_device *device = st_tensor_device(inputs[0]);
  st_compiled *self = st_push_object(call, &compiled_class, sizeof *self, SPARE_RUN);
  lua_insert(call->L, -2);
  lua_setiuservalue(call->L, -2, TEMPLATES);
  ST_RUN(call, compile(call->state, graph, shapes, has_tiles, &self->pipeline));
  self->device = device;
  return self;
}

bool st_was_compiled_for(const st_compiled *compiled, const st_tensor *const *inputs) {
  const st_graph *graph = &compiled->pipeline.graph;
  for (int id = 0; id < graph->input_count + graph->argument_count; id++) {
    const st_value *value = graph->values[id];
    if (value->kind != ST_VALUE_INPUT) continue;
    const st_tensor *input = inputs[value->index];
    if (!input->storage || st_tensor_device(input) != compiled->device ||
        !st_shape_equal(&input->shape, value->shape))
      return false;
  }
  return !compiled->is_finalized;
}

/* This raises the two errors of arithmetic on numbers. lua_arith would raise them too, but without
   the script's line. */
static void check_arithmetic(st_call *call, st_operation operation, st_number a, st_number b) {
  bool are_integers = a.kind == ST_KIND_INTEGER && b.kind == ST_KIND_INTEGER;
  if ((operation == ST_OP_IDIV || operation == ST_OP_MOD) && are_integers && b.integer == 0)
    st_raise(call, "integer division by the number 0");
  if (!st_has_kernel(operation, ST_FLOAT64) &&
      !(st_number_fits(a, ST_INT64) && st_number_fits(b, ST_INT64)))
    st_raise(call, "the number %s has no integer representation",
             st_number_text(st_number_fits(a, ST_INT64) ? b : a).text);
}

/* Where Lua has no integers, a result has the kind that tracing gave it, even if it happens to be
   whole. An integer that overflows becomes a float, as it does outside a fused function. */
static st_number do_on_doubles(lua_State *L, st_operation operation, int lua_operation, st_number a,
                               st_number b) {
  bool is_integer = a.kind == ST_KIND_INTEGER && b.kind == ST_KIND_INTEGER &&
                    st_operations[operation].form != ST_FORM_REAL;
  lua_pushnumber(L, st_number_to_real(a));
  if (st_operations[operation].arity == 2) lua_pushnumber(L, st_number_to_real(b));
  lua_arith(L, lua_operation);
  st_number result = st_real(lua_tonumber(L, -1));
  if (is_integer) st_to_weak_number(L, -1, &result);
  lua_pop(L, 1);
  return result;
}

st_number st_do_arithmetic(st_call *call, st_operation operation, st_number a, st_number b) {
  static const int operators[] = {
      [ST_OP_ADD] = LUA_OPADD,   [ST_OP_SUB] = LUA_OPSUB,   [ST_OP_MUL] = LUA_OPMUL,
      [ST_OP_DIV] = LUA_OPDIV,   [ST_OP_IDIV] = LUA_OPIDIV, [ST_OP_MOD] = LUA_OPMOD,
      [ST_OP_POW] = LUA_OPPOW,   [ST_OP_BAND] = LUA_OPBAND, [ST_OP_BOR] = LUA_OPBOR,
      [ST_OP_BXOR] = LUA_OPBXOR, [ST_OP_SHL] = LUA_OPSHL,   [ST_OP_SHR] = LUA_OPSHR,
      [ST_OP_NEG] = LUA_OPUNM,   [ST_OP_BNOT] = LUA_OPBNOT};
  if (a.kind == ST_KIND_COMPLEX || b.kind == ST_KIND_COMPLEX || operation >= ST_OP_COMPLEX)
    return st_complex_arithmetic(call, operation, a, b);
  check_arithmetic(call, operation, a, b);
  if (!ST_LUA_HAS_INTEGERS) return do_on_doubles(call->L, operation, operators[operation], a, b);
  st_push_number(call->L, a);
  if (st_operations[operation].arity == 2) st_push_number(call->L, b);
  lua_arith(call->L, operators[operation]);
  st_to_number(call->L, -1, &a);
  lua_pop(call->L, 1);
  return a;
}

/* A run is a userdata, which is closed as the call ends in any way, or else by its finalizer where
   Lua cannot close values. Its tensors follow it, and then its numbers. Its user value keeps
   `compiled` alive. */
typedef struct {
  st_frame frame;
  st_compiled *compiled;
  st_tensor tensors[];
} run;

static void release_run(void *object) {
  run *self = object;
  st_compiled *compiled = self->compiled;
  if (!compiled) return;
  self->compiled = NULL;
  for (int i = 0; i < compiled->pipeline.tensor_count; i++) st_tensor_release(&self->tensors[i]);
  if (--compiled->runs == 0 && compiled->is_finalized) release_compiled(compiled);
}

static const st_class run_class = {"striate.run", (const st_function[]){{0}}, release_run};

static st_frame *push_frame(st_call *call, int index) {
  lua_State *L = call->L;
  st_compiled *compiled = lua_touserdata(L, index);
  const st_pipeline *pipeline = &compiled->pipeline;
  /* The run is taken from the spare's place until it succeeds. A coroutine that fails does not
     close it, and the collector can then free its tensors. */
  lua_getiuservalue(L, index, SPARE_RUN);
  run *self = lua_touserdata(L, -1);
  lua_pushnil(L);
  lua_setiuservalue(L, index, SPARE_RUN);
  if (!self || self->compiled) {
    self = st_push_object(call, &run_class,
                          sizeof *self + (size_t)pipeline->tensor_count * sizeof(st_tensor) +
                              (size_t)pipeline->number_count * sizeof(st_number),
                          1);
    lua_pushvalue(L, index);
    lua_setiuservalue(L, -2, 1);
  }
  if (compiled->is_finalized) st_raise(call, "the function has been collected");
  self->compiled = compiled;
  compiled->runs++;
  self->frame = (st_frame){pipeline, NULL, self->tensors,
                           (st_number *)(self->tensors + pipeline->tensor_count)};
  lua_toclose(L, -1);
  return &self->frame;
}

const st_pipeline *st_hold_pipeline(st_call *call, int index) {
  return push_frame(call, index)->pipeline;
}

static void bind_arguments(st_call *call, st_frame *frame, const st_run_arguments *arguments) {
  st_tensor *input = frame->tensors;
  st_number *number = frame->numbers;
  for (int index = 1; index <= arguments->count; index++) {
    if (arguments->is_static[index - 1]) continue;
    const st_tensor *tensor = st_to_tensor(call, index);
    if (tensor)
      st_tensor_share(input++, tensor);
    else if (lua_type(call->L, index) == LUA_TNUMBER || lua_type(call->L, index) == LUA_TUSERDATA)
      st_to_weak_number(call->L, index, number++);
  }
  frame->device = st_tensor_device(frame->tensors);
}

static st_status check_out(st_engine *engine, const st_frame *frame, st_graph_result result,
                           const st_tensor *out, st_operation combine) {
  st_dtype dtype = combine ? st_promote(result.value->dtype, out->dtype) : result.value->dtype;
  if (combine == ST_OP_DIV && !st_is_inexact(dtype)) dtype = ST_FLOAT64;
  return st_check_out(engine, out, dtype, result.shape ? result.shape : &(st_shape){0},
                      frame->device);
}

/* Checks each out. A result is computed straight into one that it fits exactly, if that overlaps no
   input. Any other is written once all are computed. */
static void bind_outs(st_call *call, const st_frame *frame, const st_run_arguments *arguments) {
  const st_graph *graph = &frame->pipeline->graph;
  for (int i = 0; i < graph->result_count; i++) st_to_tensor(call, arguments->outs + i);
  for (int i = 0; i < graph->result_count; i++) {
    st_graph_result result = graph->results[i];
    const st_tensor *out = st_to_tensor(call, arguments->outs + i);
    st_require(call, check_out(call->engine, frame, result, out, arguments->combine));
    for (int other = 0; other < i; other++)
      if (st_may_overlap(out, st_to_tensor(call, arguments->outs + other)))
        st_raise(call, "outs %d and %d may share memory", other + 1, i + 1);
    st_tensor target = *out;
    bool is_direct = result.shape && !arguments->combine && out->dtype == result.value->dtype &&
                     st_shape_equal(&out->shape, result.shape) &&
                     st_view_reshape(&target, result.value->shape);
    for (int k = 0; is_direct && k < graph->input_count; k++)
      is_direct = !st_may_overlap(out, &frame->tensors[k]);
    if (is_direct) st_tensor_share(st_frame_tensor(frame, result.value), &target);
  }
}

static st_status write_out(st_engine *engine, const st_frame *frame, st_graph_result result,
                           const st_tensor *out, st_operation combine) {
  st_operand operands[] = {{.tensor = out}, {0}};
  st_tensor computed, unused;
  if (result.shape) {
    computed = *st_frame_tensor(frame, result.value);
    st_view_reshape(&computed, result.shape);
    operands[1].tensor = &computed;
  } else {
    operands[1].number = st_frame_number(frame, result.value);
  }
  if (combine)
    return st_apply(engine, combine, operands, &(st_math_settings){ST_NO_DTYPE, out, ST_OP_NONE},
                    &unused);
  return result.shape ? st_assign(engine, out, &computed)
                      : st_fill(engine, out, operands[1].number);
}

static st_status keep_returned(st_engine *engine, const st_frame *frame, const st_value *value,
                               const st_tensor *returned) {
  st_tensor *slot = st_frame_tensor(frame, value);
  ST_TRY(st_tensor_check(engine, returned));
  if (!st_shape_equal(&returned->shape, value->shape))
    return st_refuse(engine, "a step gave shape %s, but %s at tracing",
                     st_shape_text(&returned->shape).text, st_shape_text(value->shape).text);
  if (!slot->storage) return st_dense(engine, returned, value->dtype, frame->device, slot);
  st_tensor unused;
  return st_transfer(engine, returned, frame->device, slot, &unused);
}

static void run_template(st_call *call, const st_frame *frame, const st_stage *stage,
                         int compiled) {
  lua_State *L = call->L;
  int top = lua_gettop(L);
  lua_getiuservalue(L, compiled, TEMPLATES);
  lua_rawgeti(L, -1, stage->value->index);
  lua_createtable(L, stage->load_count, 0);
  for (int i = 0; i < stage->load_count; i++) {
    st_tensor *operand = st_push_handle(call), view;
    st_frame_operand(frame, stage, i, &view);
    st_tensor_share(operand, &view);
    lua_rawseti(L, -2, i + 1);
  }
  int first = lua_gettop(L) + 1;
  st_call_template(call, top + 2);
  for (int i = 0; i < stage->output_count; i++) {
    const st_value *value = stage->outputs[i];
    int index = first + (int)value->index;
    if (value->shape) {
      const st_tensor *returned = st_check_tensor(call, index, "a step's result");
      ST_RUN(call, keep_returned(call->engine, frame, value, returned));
    } else {
      st_number number = st_check_number(call, index, "a step's result");
      if (!ST_LUA_HAS_INTEGERS && value->dtype == ST_FLOAT64)
        number = st_real(st_number_to_real(number));
      *st_frame_slot(frame, value) = number;
    }
  }
  for (int index = first; index <= lua_gettop(L); index++) st_free_tensor(call, index);
  lua_settop(L, top);
}

static void run_task(st_call *call, const st_frame *frame, const st_task *task, int compiled) {
  const st_value *value = task->stage->value;
  if (value->kind == ST_VALUE_CALL)
    run_template(call, frame, task->stage, compiled);
  else if (value->kind == ST_VALUE_ARITHMETIC)
    *st_frame_slot(frame, value) =
        st_do_arithmetic(call, value->operation, st_frame_number(frame, value->operands[0]),
                         st_frame_number(frame, value->operands[1]));
  else
    ST_RUN(call, st_run_task(call->engine, &call->state->crew, frame, task));
  for (int i = 0; i < task->freed_count; i++) st_tensor_release(&frame->tensors[task->freed[i]]);
}

void st_run_compiled(st_call *call, int index, const st_run_arguments *arguments) {
  lua_State *L = call->L;
  st_frame *frame = push_frame(call, index);
  int run_index = lua_gettop(L);
  const st_pipeline *pipeline = frame->pipeline;
  luaL_checkstack(L, pipeline->graph.result_count + LUA_MINSTACK, NULL);
  bind_arguments(call, frame, arguments);
  if (arguments->outs) bind_outs(call, frame, arguments);
  for (int i = 0; i < pipeline->task_count; i++) {
    if (i > 0) st_require(call, st_poll(call->engine));
    run_task(call, frame, &pipeline->tasks[i], index);
  }
  for (int i = 0; i < pipeline->graph.result_count; i++) {
    st_graph_result result = pipeline->graph.results[i];
    if (arguments->outs) {
      const st_tensor *out = st_to_tensor(call, arguments->outs + i);
      ST_RUN(call, write_out(call->engine, frame, result, out, arguments->combine));
      lua_pushvalue(L, arguments->outs + i);
    } else if (result.shape) {
      st_tensor *tensor = st_push_handle(call);
      st_tensor_share(tensor, st_frame_tensor(frame, result.value));
      tensor->shape = *result.shape;
      st_dense_strides(result.shape, 1, tensor->strides);
    } else {
      st_push_number(L, st_frame_number(frame, result.value));
    }
  }
  call->engine->last_device = frame->device;
  if (!ST_LUA_HAS_CLOSE) release_run(lua_touserdata(L, run_index));
  lua_pushvalue(L, run_index);
  lua_setiuservalue(L, index, SPARE_RUN);
}
