#include "bind/fuse/explain.h"

#include <stdio.h>

#include "bind/fuse/template.h"
#include "bind/runtime/results.h"

/* Replaces the entry on top of the stack by its line of the text. It checks the fields, since a
   script may have changed them. */
static void push_line(st_call *call, lua_Integer number) {
  enum { OPERATIONS = 1, SHAPE, READ, WRITTEN };
  static const char *const fields[] = {"operations", "shape", "read", "written"};
  lua_State *L = call->L;
  int entry = lua_gettop(L);
  if (!lua_istable(L, entry)) st_raise_expected(call, entry, "an entry", "a table");
  for (int i = 0; i < ST_COUNT_OF(fields); i++) lua_getfield(L, entry, fields[i]);
  st_shape shape;
  st_check_shape(call, entry + SHAPE, &shape);
  st_text start;
  snprintf(start.text, sizeof start.text, "\n%4d  %-18.300s %11" PRId64 " %11" PRId64 " ",
           (int)number, st_shape_text(&shape).text, st_check_integer(call, entry + READ, "read"),
           st_check_integer(call, entry + WRITTEN, "written"));
  lua_pushstring(L, start.text);
  int64_t count = st_check_list(call, entry + OPERATIONS, "operations");
  for (int64_t i = 1; i <= count; i++) {
    lua_pushliteral(L, " ");
    lua_rawgeti(L, entry + OPERATIONS, i);
    st_check_string(call, -1, "an operation");
    lua_concat(L, 3);
  }
  lua_replace(L, entry);
  lua_settop(L, entry);
}

static int passes_text(st_call *call) {
  lua_State *L = call->L;
  if (!lua_istable(L, 1)) st_raise_expected(call, 1, "the passes", "a table");
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  luaL_addstring(&text, "pass  shape                     read     written  operations");
  for (lua_Integer i = 1; i <= (lua_Integer)lua_rawlen(L, 1); i++) {
    lua_rawgeti(L, 1, i);
    push_line(call, i);
    luaL_addvalue(&text);
  }
  luaL_pushresult(&text);
  return 1;
}

static void push_list(st_call *call) {
  static const st_function printing[] = {{"__tostring", passes_text, 1, ST_METAMETHOD, 0}, {0}};
  luaL_checkstack(call->L, LUA_MINSTACK, NULL);
  lua_newtable(call->L);
  lua_newtable(call->L);
  st_set_functions(call, -1, printing, ST_METAMETHOD);
  lua_setmetatable(call->L, -2);
}

/* Pops a list of operations, and adds a pass with them to the list of passes below it. */
static void add_pass(lua_State *L, const st_shape *shape, int64_t read, int64_t written) {
  lua_createtable(L, 0, 4);
  lua_insert(L, -2);
  lua_setfield(L, -2, "operations");
  st_push_integers(L, shape->lengths, shape->ndim);
  lua_setfield(L, -2, "shape");
  lua_pushinteger(L, read);
  lua_setfield(L, -2, "read");
  lua_pushinteger(L, written);
  lua_setfield(L, -2, "written");
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

/* Pops a name, and adds it to the list below unless that has it. */
static void add_pushed_name(lua_State *L) {
  lua_Integer place = 1;
  while (lua_rawgeti(L, -2, place) != LUA_TNIL && !lua_rawequal(L, -1, -2)) {
    lua_pop(L, 1);
    place++;
  }
  lua_pop(L, 1);
  lua_rawseti(L, -2, place);
}

static void add_name(lua_State *L, const char *name) {
  lua_pushstring(L, name);
  add_pushed_name(L);
}

static void add_nodes(lua_State *L, const st_node *nodes, int count) {
  for (int i = 0; i < count; i++)
    if (st_node_arity(&nodes[i]) > 0) add_name(L, st_operations[nodes[i].operation].name);
}

static void add_fold(lua_State *L, st_operation fold, bool divides) {
  static const char *const names[] = {
      [ST_OP_ADD] = "sum",     [ST_OP_MUL] = "prod", [ST_OP_MINIMUM] = "min",
      [ST_OP_MAXIMUM] = "max", [ST_OP_BAND] = "all", [ST_OP_BOR] = "any"};
  if (fold != ST_OP_NONE) add_name(L, divides ? "mean" : names[fold]);
}

static void add_stage(lua_State *L, const st_stage *stage, int compiled) {
  static const char *const alongs[] = {
      [ST_ALONG_VAR] = "var",         [ST_ALONG_STD] = "std",         [ST_ALONG_ARGMIN] = "argmin",
      [ST_ALONG_ARGMAX] = "argmax",   [ST_ALONG_SOFTMAX] = "softmax", [ST_ALONG_CUMSUM] = "cumsum",
      [ST_ALONG_CUMPROD] = "cumprod", [ST_ALONG_CUMMIN] = "cummin",   [ST_ALONG_CUMMAX] = "cummax"};
  const st_stage_program *program = stage->program;
  if (program) add_nodes(L, program->nodes, program->node_count);
  for (int i = 0; program && i < program->output_count; i++)
    add_fold(L, program->outputs[i].fold, program->outputs[i].divides);
  if (stage->kind == ST_STAGE_PAD) add_name(L, "pad");
  if (stage->kind == ST_STAGE_JOIN) add_name(L, "concat");
  if (stage->kind == ST_STAGE_LOOKUP) add_name(L, "lookup");
  if (stage->kind == ST_STAGE_ALONG) add_name(L, alongs[stage->value->along->function]);
  if (stage->kind != ST_STAGE_CALL) return;
  lua_getiuservalue(L, compiled, 1);
  lua_rawgeti(L, -1, stage->value->index);
  st_push_template_name(L, -1);
  lua_replace(L, -3);
  lua_pop(L, 1);
  add_pushed_name(L);
}

void st_push_passes(st_call *call, int index) {
  lua_State *L = call->L;
  const st_pipeline *pipeline = st_hold_pipeline(call, index);
  push_list(call);
  for (const st_task *task = pipeline->tasks; task < pipeline->tasks + pipeline->task_count;
       task++) {
    const st_stage *root = task->stage;
    if (root->kind > ST_STAGE_CALL) continue;
    lua_newtable(L);
    for (int i = task->pass ? task->pass->count - 1 : 0; i >= 0; i--)
      add_stage(L, task->pass ? task->pass->members[i].stage : root, index);
    if (lua_rawlen(L, -1) == 0) add_name(L, "copy");
    add_pass(L, task->pass ? root->extent : root->value->operands[0]->shape, task->read,
             task->written);
  }
}

void st_push_one_pass(st_call *call, st_evaluation *evaluation) {
  lua_State *L = call->L;
  const st_expression *expression = evaluation->expression;
  push_list(call);
  lua_newtable(L);
  add_nodes(L, expression->nodes, expression->node_count);
  for (int i = 0; i < expression->output_count; i++)
    add_fold(L, expression->outputs[i].fold, expression->outputs[i].divides);
  if (lua_rawlen(L, -1) == 0) add_name(L, "copy");
  st_status status = st_prepare(call->engine, evaluation);
  if (status != ST_OK) st_prepare_again(call, evaluation, status);
  const st_plan *plan = evaluation->plan;
  int64_t read = 0, written = 0;
  for (int i = 0; i < plan->job.program.input_count; i++)
    if (plan->input_sources[i] < evaluation->input_count)
      read = st_add_capped(read,
                           st_tensor_bytes(evaluation->arguments.inputs[plan->input_sources[i]]));
  for (int i = 0; i < expression->output_count; i++) {
    st_require(call,
               st_shape_check(call->engine, st_result_shape(evaluation, i), ST_MAX_WORD_SIZE));
    written = st_add_capped(written, st_shape_size(st_result_shape(evaluation, i)) *
                                         st_itemsize(st_result_dtype(evaluation, i)));
  }
  st_shape shape = evaluation->dense_shape ? *evaluation->dense_shape : plan->shape;
  add_pass(L, &shape, read, written);
}
