/* Hides the differences between Lua 5.3, 5.4, 5.5 and LuaJIT.

   The binding is written against the API of Lua 5.4. This header supplies the parts of it that
   another Lua lacks, and has an st_ function for each thing that the versions do in different
   ways. No other file asks for Lua's version. */
#ifndef ST_BIND_RUNTIME_COMPAT_H
#define ST_BIND_RUNTIME_COMPAT_H

#include <lauxlib.h>
#include <limits.h>
#include <lua.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if LUA_VERSION_NUM == 501 && defined LUA_LJDIR
#define ST_LUAJIT 1
#elif LUA_VERSION_NUM >= 503 && LUA_VERSION_NUM <= 505
#define ST_LUAJIT 0
#else
#error "Striate builds for Lua 5.3, 5.4, 5.5 and LuaJIT 2.1. Choose one as in `make LUA=5.4`."
#endif

enum {
  /* Without integers every number is a double, and lua_isinteger accepts the whole ones. */
  ST_LUA_HAS_INTEGERS = !ST_LUAJIT,
  /* Without this lua_toclose does nothing, and a value is released only by its finalizer. */
  ST_LUA_HAS_CLOSE = LUA_VERSION_NUM >= 504,
  /* Without this a state has one hook, which setting any thread's replaces. */
  ST_LUA_HAS_THREAD_HOOKS = !ST_LUAJIT,
  /* Without this a script that recurses through C functions can overflow the C stack. */
  ST_LUA_LIMITS_C_CALLS = !ST_LUAJIT,
  /* Without this lua_pushlstring may run a finalizer before it reads its bytes. */
  ST_LUA_COPIES_FIRST = !ST_LUAJIT,
  /* Without this any step of the collector starts a cycle, even just after the last one. */
  ST_LUA_STEPS_KEEP_PAUSE = !ST_LUAJIT,
  /* Without this an incremental step does the same work however many bytes it is told of. */
  ST_LUA_STEPS_FOLLOW_DEBT = LUA_VERSION_NUM < 505,
};

/* What LuaJIT lacks of Lua 5.3. */
#if ST_LUAJIT

#define LUA_PRELOAD_TABLE "_PRELOAD"
#define luaL_checkversion(L) ((void)(L))

static inline int lua_absindex(lua_State *L, int index) {
  return index > 0 || index <= LUA_REGISTRYINDEX ? index : lua_gettop(L) + index + 1;
}

static inline void lua_rotate(lua_State *L, int index, int steps) {
  index = lua_absindex(L, index);
  if (steps < 0) steps += lua_gettop(L) - index + 1;
  for (; steps > 0; steps--) lua_insert(L, index);
}

/* lua_objlen would turn a number into a string. */
static inline size_t lua_rawlen(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TNUMBER ? 0 : lua_objlen(L, index);
}

/* LuaJIT's own function cuts off a fraction, where Lua 5.3 refuses the number. */
static inline lua_Integer st_jit_tointegerx(lua_State *L, int index, int *is_whole) {
  int is_number;
  double value = lua_tonumberx(L, index, &is_number);
  bool fits = is_number && value >= -0x1p63 && value < 0x1p63 && (double)(int64_t)value == value;
  if (is_whole) *is_whole = fits;
  return fits ? (lua_Integer)value : 0;
}
#define lua_tointegerx st_jit_tointegerx
#define lua_tointeger(L, index) st_jit_tointegerx(L, index, NULL)

/* Negative zero is left out, so that a float tensor can store it. */
static inline int lua_isinteger(lua_State *L, int index) {
  int is_whole = false;
  if (lua_type(L, index) != LUA_TNUMBER) return false;
  return lua_tointegerx(L, index, &is_whole) != 0 || (is_whole && !signbit(lua_tonumber(L, index)));
}

/* In Lua 5.3, each function that pushes a value from a table returns its type. */
#define ST_PUSHED_TYPE(L, push) ((push), lua_type(L, -1))
#define lua_getfield(L, index, name) ST_PUSHED_TYPE(L, (lua_getfield)(L, index, name))
#define lua_gettable(L, index) ST_PUSHED_TYPE(L, (lua_gettable)(L, index))
#define lua_rawget(L, index) ST_PUSHED_TYPE(L, (lua_rawget)(L, index))
#define luaL_getmetafield(L, index, name) \
  ((luaL_getmetafield)(L, index, name) ? lua_type(L, -1) : LUA_TNIL)

static inline int st_jit_rawgeti(lua_State *L, int index, lua_Integer key) {
  if (key == (int)key) return ST_PUSHED_TYPE(L, lua_rawgeti(L, index, (int)key));
  index = lua_absindex(L, index);
  lua_pushinteger(L, key);
  return lua_rawget(L, index);
}
#define lua_rawgeti st_jit_rawgeti

/* A light userdata may allocate here, so an address is pushed as a number, which holds its 47 bits
   exactly. The fraction keeps it apart from the registry's integer keys. */
static inline void st_push_address(lua_State *L, const void *address) {
  lua_pushnumber(L, (double)(uintptr_t)address + 0.5);
}

static inline void *st_to_address(lua_State *L, int index) {
  return (void *)(uintptr_t)lua_tonumber(L, index); /* NOLINT(performance-no-int-to-ptr) */
}

static inline int lua_rawgetp(lua_State *L, int index, const void *key) {
  index = lua_absindex(L, index);
  st_push_address(L, key);
  return lua_rawget(L, index);
}

static inline void lua_rawsetp(lua_State *L, int index, const void *key) {
  index = lua_absindex(L, index);
  st_push_address(L, key);
  lua_insert(L, -2);
  lua_rawset(L, index);
}

static inline int luaL_getsubtable(lua_State *L, int index, const char *name) {
  index = lua_absindex(L, index);
  if (lua_getfield(L, index, name) == LUA_TTABLE) return true;
  lua_pop(L, 1);
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_setfield(L, index, name);
  return false;
}

/* A buffer keeps the parts that it has filled on top of the stack. */
static inline size_t luaL_bufflen(const luaL_Buffer *buffer) {
  size_t length = (size_t)(buffer->p - buffer->buffer);
  for (int part = 1; part <= buffer->lvl; part++) length += lua_objlen(buffer->L, -part);
  return length;
}

/* Such a buffer may only be filled directly, and then be given to luaL_pushresultsize. */
static inline char *luaL_buffinitsize(lua_State *L, luaL_Buffer *buffer, size_t bytes) {
  luaL_buffinit(L, buffer);
  return lua_newuserdata(L, bytes);
}

static inline void luaL_pushresultsize(luaL_Buffer *buffer, size_t bytes) {
  lua_pushlstring(buffer->L, lua_touserdata(buffer->L, -1), bytes);
  lua_remove(buffer->L, -2);
}

/* LuaJIT has no operator for those from LUA_OPIDIV on. */
enum { LUA_OPADD, LUA_OPSUB, LUA_OPMUL, LUA_OPDIV, LUA_OPMOD, LUA_OPPOW, LUA_OPUNM, LUA_OPIDIV };
enum { LUA_OPBAND = LUA_OPIDIV + 1, LUA_OPBOR, LUA_OPBXOR, LUA_OPSHL, LUA_OPSHR, LUA_OPBNOT };

/* The operands must be numbers. */
static inline void lua_arith(lua_State *L, int operation) {
  int count = operation == LUA_OPUNM ? 1 : 2;
  double a = lua_tonumber(L, -count), b = lua_tonumber(L, -1), result = NAN;
  switch (operation) {
  case LUA_OPADD: result = a + b; break;
  case LUA_OPSUB: result = a - b; break;
  case LUA_OPMUL: result = a * b; break;
  case LUA_OPDIV: result = a / b; break;
  case LUA_OPMOD: result = a - floor(a / b) * b; break;
  case LUA_OPPOW: result = pow(a, b); break;
  case LUA_OPUNM: result = -a; break;
  }
  lua_pop(L, count);
  lua_pushnumber(L, result);
}

/* A user value must be a table here. */
#define lua_getuservalue lua_getfenv
#define lua_setuservalue lua_setfenv

/* No function can yield across a call from C, so the continuation never runs. */
typedef intptr_t lua_KContext;
typedef int (*lua_KFunction)(lua_State *L, int status, lua_KContext context);
#define lua_callk(L, count, results, context, resume) lua_call(L, count, results)
#define lua_pcallk(L, count, results, handler, context, resume) \
  lua_pcall(L, count, results, handler)

#else

/* These pass an address on the stack, and never raise. */
#define st_push_address lua_pushlightuserdata
#define st_to_address lua_touserdata

#endif

#if LUA_VERSION_NUM == 503
#define luaL_bufflen(buffer) ((buffer)->n)
#endif

/* What both lack of Lua 5.4. A userdata's user values are the entries of its only one. */
#if LUA_VERSION_NUM < 504

static inline void *lua_newuserdatauv(lua_State *L, size_t bytes, int user_values) {
  void *made = lua_newuserdata(L, bytes);
  if (user_values == 0) return made;
  lua_createtable(L, user_values, 0);
  lua_setuservalue(L, -2);
  return made;
}

static inline int lua_getiuservalue(lua_State *L, int index, int place) {
  lua_getuservalue(L, index);
  int type = lua_rawgeti(L, -1, place);
  lua_remove(L, -2);
  return type;
}

static inline void lua_setiuservalue(lua_State *L, int index, int place) {
  lua_getuservalue(L, index);
  lua_insert(L, -2);
  lua_rawseti(L, -2, place);
  lua_pop(L, 1);
}

#define lua_toclose(L, index) ((void)(L))

#endif

/* An anchor is a userdata that may come to keep one value alive, and pays nothing for that until it
   does. st_wrap_anchored prepares the value on top of the stack, and may allocate. st_anchor then
   pops it into the anchor at `index`, and does not. */
#if LUA_VERSION_NUM >= 504
#define st_new_anchor(L, bytes) lua_newuserdatauv(L, bytes, 1)
#define st_anchor(L, index) lua_setiuservalue(L, index, 1)
#else
#define st_new_anchor(L, bytes) lua_newuserdata(L, bytes)
#define st_anchor(L, index) lua_setuservalue(L, index)
#endif

static inline void st_wrap_anchored(lua_State *L) {
  if (!ST_LUAJIT) return;
  lua_createtable(L, 1, 0);
  lua_insert(L, -2);
  lua_rawseti(L, -2, 1);
}

/* Returns the version of the Lua that is running, in the form of LUA_VERSION_NUM. It does not touch
   the state. A Lua whose lua_version has another type lacks other functions too, so the dynamic
   linker has already refused it. */
static inline int st_running_version(lua_State *L) {
#if LUA_VERSION_NUM >= 504
  return (int)lua_version(L);
#else
  return (int)*lua_version(L);
#endif
}

/* Tells the collector that `bytes` have been allocated. Returns whether that ended a cycle. */
static inline bool st_advance_collector(lua_State *L, int64_t bytes) {
  enum { MOST_BYTES = (1 << 30) - 1 };
  /* To Lua, a size of zero asks for a step whether or not one is due. */
  if (bytes < 1 << 10) return false;
  if (bytes > MOST_BYTES) bytes = MOST_BYTES;
#if LUA_VERSION_NUM >= 505
  return lua_gc(L, LUA_GCSTEP, (size_t)bytes);
#else
  return lua_gc(L, LUA_GCSTEP, (int)(bytes >> 10));
#endif
}

/* Returns whether a protected call that gave `status` ran out of memory. Before Lua 5.4, raising
   that error again gave it the status of any other. */
static inline bool st_lacked_memory(lua_State *L, int status) {
  return status == LUA_ERRMEM || (status == LUA_ERRRUN && lua_type(L, -1) == LUA_TSTRING &&
                                  strcmp(lua_tostring(L, -1), "not enough memory") == 0);
}

/* Takes all globals from the chunk on top of the stack. */
static inline void st_hide_globals(lua_State *L) {
#if ST_LUAJIT
  lua_newtable(L);
  lua_setfenv(L, -2);
#else
  lua_pushnil(L);
  lua_setupvalue(L, -2, 1);
#endif
}

/* A spare thread is one that can run a call while a coroutine is suspended. That is the main
   thread, except in LuaJIT, which hides it. There st_keep_spare_thread makes one, and until then
   st_spare_thread gives NULL. The latter needs one free stack slot, and never raises. */
#if ST_LUAJIT
enum { ST_SPARE_THREAD_KEY = -0x73747231 };
#else
enum { ST_SPARE_THREAD_KEY = LUA_RIDX_MAINTHREAD };
#endif

static inline void st_keep_spare_thread(lua_State *L) {
  if (!ST_LUAJIT) return;
  lua_newthread(L);
  lua_rawseti(L, LUA_REGISTRYINDEX, ST_SPARE_THREAD_KEY);
}

static inline lua_State *st_spare_thread(lua_State *L) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, ST_SPARE_THREAD_KEY);
  lua_State *thread = lua_tothread(L, -1);
  lua_pop(L, 1);
  return thread;
}

#if ST_LUAJIT
static inline int st_jit_keep_function(lua_State *L) {
  const lua_CFunction *function = lua_touserdata(L, 1);
  lua_pushcfunction(L, *function);
  lua_rawsetp(L, LUA_REGISTRYINDEX, function);
  return 0;
}
#endif

/* Pushes a C function and never raises, although LuaJIT must allocate for it. Returns false, with
   nothing pushed, if memory ran out. `function` must point to a static variable. */
static inline bool st_try_push_function(lua_State *L, const lua_CFunction *function) {
#if ST_LUAJIT
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, function) == LUA_TFUNCTION) return true;
  lua_pop(L, 1);
  if (lua_cpcall(L, st_jit_keep_function, (void *)function) == LUA_OK)
    return lua_rawgetp(L, LUA_REGISTRYINDEX, function) == LUA_TFUNCTION;
  lua_pop(L, 1);
  return false;
#else
  lua_pushcfunction(L, *function);
  return true;
#endif
}

#endif
