#include "bind/runtime/state.h"

static const char state_key;

st_state *st_push_state(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &state_key);
  return lua_touserdata(L, -1);
}

/* The key is a number, so that it is the same in every copy of Striate and needs no allocation. */
static const void *owner_key(void) {
  return (const void *)(uintptr_t)0x73747231; /* NOLINT(performance-no-int-to-ptr) */
}

const struct st_entries *st_state_owner(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, owner_key());
  const struct st_entries *owner = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return owner;
}

void st_register_state(lua_State *L, const struct st_entries *owner) {
  lua_pushlightuserdata(L, (void *)owner);
  lua_rawsetp(L, LUA_REGISTRYINDEX, owner_key());
  lua_rawsetp(L, LUA_REGISTRYINDEX, &state_key);
}
