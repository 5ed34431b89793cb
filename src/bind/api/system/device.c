/* st.devices and st.synchronize. */
#include "backend/registry.h"
#include "bind/runtime/arguments.h"
#include "bind/runtime/printable.h"

static void push_facts(lua_State *L, const st_device_facts *facts) {
  lua_createtable(L, 0, 5);
  lua_pushstring(L, facts->id);
  lua_setfield(L, -2, "id");
  lua_pushstring(L, facts->name);
  lua_setfield(L, -2, "name");
  lua_pushstring(L, facts->type);
  lua_setfield(L, -2, "type");
  lua_pushinteger(L, facts->memory);
  lua_setfield(L, -2, "memory");
  lua_pushboolean(L, facts->fp64);
  lua_setfield(L, -2, "fp64");
}

static int devices(st_call *call) {
  lua_newtable(call->L);
  st_make_printable(call);
  for (int index = 0;; index++) {
    st_device *device;
    st_require(call, st_device_at(call->engine, index, &device));
    if (!device) return 1;
    push_facts(call->L, st_facts_of(device));
    st_make_printable(call);
    lua_rawseti(call->L, -2, index + 1);
  }
}

static int synchronize(st_call *call) {
  st_require(call, st_backends_synchronize(call->engine));
  return 0;
}

const st_function st_device_functions[] = {
    {"devices", devices, 0, ST_FUNCTION, 0},
    {"synchronize", synchronize, 0, ST_FUNCTION, 0},
    {0},
};
