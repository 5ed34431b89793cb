/* st.concat, st.stack, st.roll and st.tile. */
#include "ops/copy/join.h"

#include <limits.h>

#include "bind/runtime/arguments.h"

enum { CONCAT, STACK };

/* Reads the list of tensors. It leaves a copy of the list on the stack, which keeps the tensors
   alive even if a finalizer changes the script's list. */
static const st_tensor **check_parts(st_call *call, int *count) {
  lua_State *L = call->L;
  int64_t length = st_check_list(call, 1, "the first argument");
  if (length < 1 || length > INT_MAX)
    st_raise(call, "the list must have from 1 to %d tensors, got %" PRId64, INT_MAX, length);
  st_check_lua_bytes(call, length, 3 * sizeof(void *));
  *count = (int)length;
  const st_tensor **parts = lua_newuserdatauv(L, (size_t)length * sizeof(void *), 0);
  lua_createtable(L, *count, 0);
  for (int i = 0; i < *count; i++) {
    lua_rawgeti(L, 1, i + 1);
    parts[i] = st_to_tensor(call, lua_gettop(L));
    if (!parts[i]) st_raise_expected(call, lua_gettop(L), "each entry of the list", "a tensor");
    lua_rawseti(L, -2, i + 1);
  }
  return parts;
}

static int join(st_call *call) {
  enum { AXIS, OUT };
  int first = ST_SETTINGS(call, 2, "axis", "out");
  st_joining joining = {.adds_axis = call->variant == STACK};
  joining.parts = check_parts(call, &joining.count);
  int ndim = joining.parts[0]->shape.ndim + joining.adds_axis;
  joining.axis = st_opt_axis(call, first + AXIS, ndim, 1);
  const st_tensor *out = st_opt_tensor(call, first + OUT, "out");
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, st_join(call->engine, &joining, out, result));
  return 1;
}

static int roll(st_call *call) {
  enum { AXIS, OUT };
  int first = ST_SETTINGS(call, 3, "axis", "out");
  const st_tensor *source = st_check_self(call), *out = st_opt_tensor(call, first + OUT, "out");
  int64_t shift = st_check_integer(call, 2, "the shift");
  int axis = st_opt_axis(call, first + AXIS, source->shape.ndim, 1);
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, st_roll(call->engine, source, shift, axis, out, result));
  return 1;
}

static int tile(st_call *call) {
  int first = ST_SETTINGS(call, 3, "out");
  const st_tensor *source = st_check_self(call), *out = st_opt_tensor(call, first, "out");
  st_shape repeats = {.ndim = 1};
  if (lua_type(call->L, 2) == LUA_TNUMBER)
    repeats.lengths[0] = st_check_integer(call, 2, "repeats");
  else
    repeats.ndim = st_check_integers(call, 2, "repeats", repeats.lengths);
  st_tensor spare, *result = st_push_result(call, first, &spare);
  ST_RUN(call, st_repeat(call->engine, source, repeats, out, result));
  return 1;
}

const st_function st_join_functions[] = {
    {"concat", join, 2, ST_FUNCTION, CONCAT},
    {"stack", join, 2, ST_FUNCTION, STACK},
    {"roll", roll, 3, ST_BOTH, 0},
    {"tile", tile, 3, ST_BOTH, 0},
    {0},
};
