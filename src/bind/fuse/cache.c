#include "bind/fuse/cache.h"

#include <string.h>

/* These are the user values. When RECENT is full it becomes OLDER, and what was there is dropped.
 */
enum { FUNCTION = 1, FOR_GOOD, RECENT, OLDER, LATEST_TRACE, LATEST, MOST_RECENT = 32 };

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

void st_set_latest(lua_State *L, int fused) {
  lua_setiuservalue(L, fused, LATEST);
  lua_setiuservalue(L, fused, LATEST_TRACE);
}

/* Bytes that do not fit are only counted. */
typedef struct {
  char *data;
  size_t length, room;
} key_writer;

ST_INLINE void add_bytes(key_writer *key, const void *bytes, size_t count) {
  if (key->length + count <= key->room) memcpy(key->data + key->length, bytes, count);
  key->length += count;
}

static void add_static(st_call *call, key_writer *key, int index, int depth_left) {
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
  if (key->length > MOST_BYTES)
    st_raise(call, "the static arguments take more than %d bytes; pass a tensor instead",
             MOST_BYTES);
  add_bytes(key, &(char){(char)(type << 2 | (int)number.kind)}, 1);
  add_bytes(key, &number.integer, sizeof number.integer);
  if (number.kind == ST_KIND_COMPLEX) add_bytes(key, &number.imag, sizeof number.imag);
  if (type == LUA_TSTRING) add_bytes(key, lua_tostring(L, index), (size_t)number.integer);
  for (int64_t i = 1; type == LUA_TTABLE && i <= number.integer; i++) {
    lua_rawgeti(L, index, i);
    add_static(call, key, -1, depth_left - 1);
    lua_pop(L, 1);
  }
}

size_t st_add_statics(st_call *call, const st_fused *fused, int count, char *key, size_t room) {
  enum { MOST_DEPTH = 4 };
  key_writer writer = {key, (size_t)count, room};
  for (int i = 0; i < count; i++)
    if (fused->is_static[i]) add_static(call, &writer, i + 1, MOST_DEPTH);
  add_bytes(&writer, &(char){(char)count}, 1);
  return writer.length;
}

void st_push_key(st_call *call, const st_fused *fused, int count, const char *key, size_t length) {
  lua_State *L = call->L;
  int top = lua_gettop(L);
  /* A finalizer may lengthen a static list while the room for it is allocated. */
  for (size_t room = ST_SHORT_KEY; length > room;) {
    room = length;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    char *longer = memcpy(lua_newuserdatauv(L, room, 0), key, (size_t)count);
    length = st_add_statics(call, fused, count, longer, room);
    key = longer;
  }
  lua_pushlstring(L, key, length);
  lua_insert(L, top + 1);
  lua_settop(L, top + 1);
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
