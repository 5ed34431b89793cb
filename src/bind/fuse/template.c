#include "bind/fuse/template.h"

#include "backend/dry_run.h"
#include "ops/common/device.h"

/* A template is a list of these, and then the arguments. A gap is a light userdata, which counts
   the tensors from 1. */
enum { FUNCTION = 1, NAME, ARGUMENT_COUNT, FIRST_ARGUMENT };
enum { MOST_DEPTH = ST_MAX_NDIM + 2, MOST_ENTRIES = 1 << 20 };

typedef struct {
  st_call *call;
  int tensors; /* the stack index of a list, which has the value or the tensor of each gap */
  bool fills_gaps;
  int64_t entries;
} copier;

static void make_gap(copier *self) {
  st_call *call = self->call;
  lua_State *L = call->L;
  lua_Integer number = (lua_Integer)lua_rawlen(L, self->tensors) + 1;
  if (number > ST_MAX_JOINED)
    st_raise(call, "more than %d tensors in one call cannot be fused", ST_MAX_JOINED);
  lua_pushlightuserdata(L, (void *)st_check_value(call, lua_gettop(L), "an argument"));
  lua_rawseti(L, self->tensors, number);
  lua_pop(L, 1);
  lua_pushlightuserdata(L, (void *)(intptr_t)number); /* NOLINT(performance-no-int-to-ptr) */
}

/* Replaces the value on top of the stack by a copy, in which tensors are gaps or gaps tensors. */
static void copy_value(copier *self, int depth) {
  st_call *call = self->call;
  lua_State *L = call->L;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (depth > MOST_DEPTH || ++self->entries > MOST_ENTRIES)
    st_raise(call, "a table this large or deep cannot be fused; pass a tensor instead");
  if (lua_istable(L, -1)) {
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, -3);) {
      copy_value(self, depth + 1);
      lua_pushvalue(L, -2);
      lua_insert(L, -2);
      lua_rawset(L, -4);
    }
    lua_remove(L, -2);
  } else if (self->fills_gaps) {
    if (!lua_islightuserdata(L, -1)) return;
    lua_rawgeti(L, self->tensors, (intptr_t)lua_touserdata(L, -1));
    lua_remove(L, -2);
  } else if (st_is_tensor(call, -1)) {
    make_gap(self);
  } else if (st_is_traced(call, -1)) {
    st_raise(call,
             "a traced number cannot be fused here; where a tensor will do, st.tensor makes one of "
             "it, and otherwise an argument can be listed in st.fuse's setting static");
  } else if (lua_islightuserdata(L, -1)) {
    st_raise_expected(call, lua_gettop(L), "an argument", "a tensor or a plain value");
  }
}

static int call_template(st_call *call, int index, bool is_dry) {
  lua_State *L = call->L;
  copier self = {call, lua_gettop(L), .fills_gaps = true};
  lua_rawgeti(L, index, ARGUMENT_COUNT);
  int count = (int)lua_tointeger(L, -1);
  lua_pop(L, 1);
  lua_rawgeti(L, index, FUNCTION);
  for (int i = 0; i < count; i++) {
    lua_rawgeti(L, index, FIRST_ARGUMENT + i);
    copy_value(&self, 0);
  }
  bool was_dry = call->state->is_dry;
  call->state->is_dry = is_dry;
  int status = lua_pcall(L, count, LUA_MULTRET, 0);
  call->state->is_dry = was_dry;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  for (lua_Integer i = (lua_Integer)lua_rawlen(L, self.tensors); i >= 1; i--) {
    lua_rawgeti(L, self.tensors, i);
    st_free_tensor(call, -1);
    lua_pop(L, 1);
  }
  if (status != LUA_OK) lua_error(L);
  return lua_gettop(L) - self.tensors;
}

int st_call_template(st_call *call, int index) {
  return call_template(call, index, false);
}

static void push_template(st_call *call, copier *self, int count) {
  lua_State *L = call->L;
  lua_Debug running;
  lua_createtable(L, FIRST_ARGUMENT + count, 0);
  lua_getstack(L, 0, &running);
  lua_getinfo(L, "f", &running);
  lua_rawseti(L, -2, FUNCTION);
  lua_pushstring(L, call->name[0] == '_' ? "take" : call->name);
  lua_rawseti(L, -2, NAME);
  lua_pushinteger(L, count);
  lua_rawseti(L, -2, ARGUMENT_COUNT);
  for (int i = 0; i < count; i++) {
    lua_pushvalue(L, i + 1);
    copy_value(self, 0);
    lua_rawseti(L, -2, FIRST_ARGUMENT + i);
  }
}

int st_push_dry_call(st_call *call, st_template_operands *operands) {
  lua_State *L = call->L;
  st_tracer *tracer = call->state->tracer;
  int count = lua_gettop(L), list = count + 2;
  tracer->uses_shapes = true;
  lua_newtable(L);
  push_template(call, &(copier){.call = call, .tensors = count + 1}, count);
  lua_insert(L, -2);
  operands->count = (int)lua_rawlen(L, list);
  operands->values = st_arena_array(&tracer->graph->arena, operands->count, sizeof(st_value *));
  if (!operands->values) st_raise(call, "%s", call->engine->error);
  for (int i = 0; i < operands->count; i++) {
    lua_rawgeti(L, list, i + 1);
    const st_value *value = operands->values[i] = lua_touserdata(L, -1);
    st_tensor *tensor = st_push_handle(call);
    ST_RUN(call, st_create(call->engine, value->dtype, value->shape, st_dry_device(), tensor));
    lua_rawseti(L, list, i + 1);
    lua_pop(L, 1);
  }
  int results = call_template(call, count + 1, true);
  lua_remove(L, list);
  return results;
}

void st_push_template_name(lua_State *L, int index) {
  lua_rawgeti(L, index, NAME);
}
