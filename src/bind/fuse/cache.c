#include "bind/fuse/cache.h"

/* These are the user values. When RECENT is full it becomes OLDER, and what was there is dropped.
 */
enum { FUNCTION = 1, FOR_GOOD, RECENT, OLDER, LATEST, MOST_RECENT = 32 };

st_fused *st_push_fused(lua_State *L) {
  st_fused *fused = lua_newuserdatauv(L, sizeof *fused, LATEST);
  *fused = (st_fused){0};
  lua_insert(L, -2);
  lua_setiuservalue(L, -2, FUNCTION);
  for (int table = FOR_GOOD; table <= OLDER; table++) {
    lua_newtable(L);
    lua_setiuservalue(L, -2, table);
  }
  return fused;
}

void st_push_unfused(lua_State *L, int fused) {
  lua_getiuservalue(L, fused, FUNCTION);
}

void *st_push_latest_pipeline(lua_State *L, int fused) {
  lua_getiuservalue(L, fused, LATEST);
  return lua_touserdata(L, -1);
}

void st_set_latest_pipeline(lua_State *L, int fused) {
  lua_setiuservalue(L, fused, LATEST);
}

/* Adds the static argument at `index` to the key. The buffer uses the top of the stack, so the
   entries of a list are kept at `spare` and after it, one place for each depth. */
static void add_static(st_call *call, luaL_Buffer *key, int index, int spare, int depth_left) {
  enum { MOST_BYTES = 1 << 20 };
  lua_State *L = call->L;
  int type = lua_type(L, index);
  st_number number = st_integer(0);
  if (type == LUA_TTABLE && depth_left > 0)
    number.integer = st_check_list(call, index, "a static table");
  else if (type == LUA_TSTRING)
    number.integer = (int64_t)lua_rawlen(L, index);
  else if (type != LUA_TNIL && !st_to_number(L, index, &number))
    st_raise_expected(call, index, "a static argument", "a number, a string or a list of them");
  if (luaL_bufflen(key) > MOST_BYTES)
    st_raise(call, "the static arguments take more than %d bytes; pass a tensor instead",
             MOST_BYTES);
  luaL_addchar(key, (char)(type << 2 | (int)number.kind));
  luaL_addlstring(key, (const char *)&number.integer, sizeof number.integer);
  if (number.kind == ST_KIND_COMPLEX)
    luaL_addlstring(key, (const char *)&number.imag, sizeof number.imag);
  if (type == LUA_TSTRING) luaL_addlstring(key, lua_tostring(L, index), (size_t)number.integer);
  for (int64_t i = 1; type == LUA_TTABLE && i <= number.integer; i++) {
    lua_rawgeti(L, index, i);
    lua_replace(L, spare);
    add_static(call, key, spare, spare + 1, depth_left - 1);
  }
}

void st_push_signature_key(st_call *call, const st_fused *fused, const char *signature, int count) {
  enum { MOST_DEPTH = 4 };
  lua_State *L = call->L;
  if (!fused->has_statics) {
    lua_pushlstring(L, signature, (size_t)count);
    return;
  }
  int spare = lua_gettop(L) + 1;
  luaL_checkstack(L, MOST_DEPTH + LUA_MINSTACK, NULL);
  lua_settop(L, spare + MOST_DEPTH);
  luaL_Buffer key;
  luaL_buffinit(L, &key);
  luaL_addchar(&key, (char)count);
  luaL_addlstring(&key, signature, (size_t)count);
  for (int i = 0; i < count; i++)
    if (fused->is_static[i]) add_static(call, &key, i + 1, spare, MOST_DEPTH);
  luaL_pushresult(&key);
  lua_replace(L, spare);
  lua_settop(L, spare);
}

void st_push_shape_key(lua_State *L, int key, const st_tensor *const *inputs, int count) {
  uintptr_t device = (uintptr_t)st_tensor_device(inputs[0]);
  size_t length;
  const char *signature = lua_tolstring(L, key, &length);
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  luaL_addlstring(&text, (const char *)&length, sizeof length);
  luaL_addlstring(&text, signature, length);
  luaL_addlstring(&text, (const char *)&device, sizeof device);
  for (int i = 0; i < count; i++) {
    const st_shape *shape = &inputs[i]->shape;
    luaL_addchar(&text, (char)shape->ndim);
    luaL_addlstring(&text, (const char *)shape->lengths, (size_t)shape->ndim * sizeof(int64_t));
  }
  luaL_pushresult(&text);
}

static void *push_entry(lua_State *L, int fused, int table, int key) {
  lua_getiuservalue(L, fused, table);
  lua_pushvalue(L, key);
  lua_rawget(L, -2);
  lua_remove(L, -2);
  return lua_touserdata(L, -1);
}

void *st_push_cached(lua_State *L, int fused, int key, bool is_for_good) {
  void *found = push_entry(L, fused, is_for_good ? FOR_GOOD : RECENT, key);
  if (found || is_for_good) return found;
  lua_pop(L, 1);
  if ((found = push_entry(L, fused, OLDER, key))) st_cache(L, fused, key, false);
  return found;
}

void st_cache(lua_State *L, int fused, int key, bool is_for_good) {
  st_fused *self = lua_touserdata(L, fused);
  if (!is_for_good && ++self->recent_count > MOST_RECENT) {
    lua_newtable(L);
    lua_getiuservalue(L, fused, RECENT);
    lua_setiuservalue(L, fused, OLDER);
    lua_setiuservalue(L, fused, RECENT);
    self->recent_count = 1;
  }
  lua_getiuservalue(L, fused, is_for_good ? FOR_GOOD : RECENT);
  lua_pushvalue(L, key);
  lua_pushvalue(L, -3);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}
