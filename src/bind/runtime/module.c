/* Puts the module together from each file's list of functions. */
#include "bind/runtime/module.h"

#include "bind/api/compute/complex.h"
#include "bind/library/library.h"
#include "bind/runtime/handle.h"
#include "bind/runtime/lifetime.h"
#include "bind/runtime/quick.h"
#include "striate.h"

#define DECLARE_LIST(name) extern const st_function st_##name##_functions[];
#define ADDRESS_OF_LIST(name) st_##name##_functions,
#define DECLARE_GROUP(name) extern const st_function st_##name##_group[];
#define ENTRY_OF_GROUP(name) {#name, st_##name##_group},

/* st_NAME_functions go into the module and onto tensors, as each one's placement says. */
#define LISTS(X)  \
  X(accessor)     \
  X(complex)      \
  X(constructor)  \
  X(copy)         \
  X(device)       \
  X(distribution) \
  X(factorize)    \
  X(features)     \
  X(file)         \
  X(fuse)         \
  X(help)         \
  X(histogram)    \
  X(index)        \
  X(join)         \
  X(math)         \
  X(nested)       \
  X(network)      \
  X(order)        \
  X(print)        \
  X(profile)      \
  X(random)       \
  X(reduce)       \
  X(select)       \
  X(system)       \
  X(transform)    \
  X(view)

/* st_NAME_group becomes the table st.NAME. */
#define GROUPS(X) \
  X(fft)          \
  X(inplace)      \
  X(linalg)       \
  X(nn)           \
  X(packet)       \
  X(plot)         \
  X(signal)       \
  X(transform)

LISTS(DECLARE_LIST)
GROUPS(DECLARE_GROUP)

static const st_function *const lists[] = {LISTS(ADDRESS_OF_LIST)};

static const struct {
  const char *name;
  const st_function *functions;
} groups[] = {GROUPS(ENTRY_OF_GROUP)};

static void push_table_of(st_call *call, st_placement placement) {
  lua_newtable(call->L);
  for (int i = 0; i < ST_COUNT_OF(lists); i++) st_set_functions(call, -1, lists[i], placement);
}

static void push_c_functions(st_call *call) {
  push_table_of(call, ST_FUNCTION);
  lua_pushliteral(call->L, STRIATE_VERSION);
  lua_setfield(call->L, -2, "version");
  for (int i = 0; i < ST_COUNT_OF(groups); i++) {
    lua_newtable(call->L);
    st_set_functions(call, -1, groups[i].functions, ST_FUNCTION);
    lua_setfield(call->L, -2, groups[i].name);
  }
}

static void open_tensors(st_call *call) {
  call->state->complex_class = &st_complex_class;
  push_table_of(call, ST_METHOD);
  st_quicken_methods(call->L);
  push_c_functions(call);
  st_open_library(call);
  push_table_of(call, ST_METAMETHOD);
  st_make_metatables(call);
  st_quicken_metatable(call->L, -1, -3, true);
  st_quicken_metatable(call->L, -2, -3, false);
  st_keep_metatables(call);
  lua_pop(call->L, 1);
}

st_call st_open(lua_State *L, const st_policy *policy) {
  st_call call = st_open_state(L, policy);
  if (!call.state->handle_metatable) open_tensors(&call);
  return call;
}

int st_open_module(lua_State *L) {
  luaL_checkversion(L);
  st_call call = st_open(L, &(st_policy){0});
  st_push_module(&call);
  return 1;
}
