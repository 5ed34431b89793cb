/* st.factorize, which turns a list of strings into a tensor of codes. */
#include "bind/runtime/arguments.h"
#include "core/parallel.h"

enum { STRINGS = 1, CODES, DISTINCT, CODE_OF };

/* Gives the next code to entry `place` of the list, which has none yet. */
static int64_t add_code(st_call *call, int64_t place) {
  lua_State *L = call->L;
  int type = lua_rawgeti(L, STRINGS, place);
  if (type == LUA_TNIL) st_raise(call, "entry %" PRId64 " of the strings is nil", place);
  if (type != LUA_TSTRING) st_raise(call, "entry %" PRId64 " of the list is not a string", place);
  int64_t code = (int64_t)lua_rawlen(L, DISTINCT) + 1;
  lua_pushvalue(L, -1);
  lua_rawseti(L, DISTINCT, code);
  lua_pushinteger(L, code);
  lua_rawset(L, CODE_OF);
  return code;
}

static int factorize(st_call *call) {
  enum { BATCH = 8, POLL_EVERY = 1 << 16 };
  lua_State *L = call->L;
  int64_t count = st_check_list(call, STRINGS, "the strings");
  st_peek room;
  const st_tensor *result = st_push_new(call, ST_INT64, &(st_shape){1, {count}}, NULL, &room);
  lua_newtable(L);
  lua_newtable(L);
  int64_t *codes = (int64_t *)st_tensor_data(result);
  for (int64_t place = 1; place <= count; place++) {
    lua_rawgeti(L, STRINGS, place);
    bool is_known = lua_rawget(L, CODE_OF) != LUA_TNIL;
    codes[place - 1] = is_known ? lua_tointeger(L, -1) : add_code(call, place);
    /* A pop costs as much as a read, so the codes are popped in batches. */
    if (place % BATCH == 0) lua_settop(L, CODE_OF);
    if (place % POLL_EVERY == 0) st_require(call, st_poll(call->engine));
  }
  lua_settop(L, DISTINCT);
  return 2;
}

const st_function st_factorize_functions[] = {
    {"factorize", factorize, 1, ST_FUNCTION, 0},
    {0},
};
