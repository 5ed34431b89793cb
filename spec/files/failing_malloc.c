/* Makes malloc fail on request for the whole process, so for the libraries that Striate loads too.
   A spec puts this in LD_PRELOAD, and then gets `fail_allocations` from package.loadlib. */
#include <errno.h>
#include <lauxlib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *block, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static atomic_bool is_counting;
static atomic_llong successes_left;

static bool must_fail(void) {
  if (!is_counting || successes_left-- > 0) return false;
  errno = ENOMEM;
  return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED void *malloc(size_t bytes) {
  return must_fail() ? NULL : __libc_malloc(bytes);
}

EXPORTED void *calloc(size_t count, size_t bytes) {
  return must_fail() ? NULL : __libc_calloc(count, bytes);
}

EXPORTED void *realloc(void *block, size_t bytes) {
  return must_fail() ? NULL : __libc_realloc(block, bytes);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Lua's allocations must succeed, or its own "not enough memory" would replace every message. */
static void *allocate_for_lua(void *unused, void *block, size_t old_bytes, size_t bytes) {
  (void)unused, (void)old_bytes;
  if (bytes > 0) return __libc_realloc(block, bytes);
  free(block);
  return NULL;
}

/* fail_allocations(n, f) is pcall(f), in which all allocations but the first n fail.
   A third result says whether any did. */
EXPORTED int fail_allocations(lua_State *L) {
  lua_setallocf(L, allocate_for_lua, NULL);
  successes_left = luaL_checkinteger(L, 1);
  is_counting = true;
  int status = lua_pcall(L, 0, 1, 0);
  is_counting = false;
  lua_pushboolean(L, status == LUA_OK);
  lua_insert(L, -2);
  lua_pushboolean(L, successes_left < 0);
  return 3;
}
