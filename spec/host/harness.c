/* usage: tests [NAME]. With no name, lists the names and their descriptions. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static test *tests, **tests_end = &tests;

void add_test(test *added) {
  *tests_end = added;
  tests_end = &added->next;
}

void fail_at(const char *file, int line, const char *what, const char *detail) {
  fprintf(stderr, "%s:%d: %s\n%s\n", file, line, what, detail);
  _exit(1);
}

void check_text_at(const char *file, int line, const char *text, const char *piece) {
  if (!strstr(text, piece)) fail_at(file, line, piece, text);
}

void run_at(const char *file, int line, lua_State *L, const char *source) {
  if (luaL_dostring(L, source))
    fail_at(file, line, source, lua_isstring(L, -1) ? lua_tostring(L, -1) : "");
}

lua_State *new_bare_state(void) {
  lua_State *L = luaL_newstate();
  CHECK(L);
  luaL_openlibs(L);
  if (LUA_VERSION_NUM != 504) RUN(L, "dofile(os.getenv 'STRIATE_LUA_INIT')");
  RUN(L, "package.path, package.cpath = '', ''");
  return L;
}

void add_globals(lua_State *L) {
  RUN(L, "st = require 'striate'\n"
         "function raises(piece, ...)\n"
         "  local ok, message = pcall(...)\n"
         "  if ok or not message:find(piece, 1, true) then\n"
         "    error(('wanted an error with %q, got %s'):format(piece, message), 2)\n"
         "  end\n"
         "end\n"
         "function holds(t, values)\n"
         "  if not st.equal(t, st.tensor(values, t:dtype())) then error(tostring(t), 2) end\n"
         "end");
}

lua_State *new_state(const striate_options *options) {
  lua_State *L = new_bare_state();
  CHECK_OK(L, striate_preload(L, options));
  CHECK(lua_gettop(L) == 0);
  add_globals(L);
  return L;
}

striate_array floats(float *data, int64_t length) {
  return (striate_array){data, STRIATE_FLOAT32, 1, {length}, {sizeof *data}, false};
}

striate_array bytes(void *data, int64_t rows, int64_t columns) {
  return (striate_array){data, STRIATE_UINT8, 2, {rows, columns}, {columns, 1}, false};
}

striate_loan *lend_as(lua_State *L, const char *global, striate_array array) {
  int top = lua_gettop(L);
  striate_loan *loan = striate_lend(L, &array);
  CHECK_THAT(loan && lua_gettop(L) == top + 1, striate_error(L));
  lua_setglobal(L, global);
  return loan;
}

void count_release(void *count) {
  ++*(int *)count;
}

int count_threads(void) {
  FILE *status = fopen("/proc/self/status", "r");
  CHECK(status);
  char line[256];
  long count = 0;
  while (fgets(line, sizeof line, status))
    if (strncmp(line, "Threads:", 8) == 0) count = strtol(line + 8, NULL, 10);
  fclose(status);
  CHECK(count > 0);
  return (int)count;
}

bool threads_settle_at(int count) {
  for (int tries = 0; tries < 5000 && count_threads() > count; tries++) usleep(1000);
  return count_threads() <= count;
}

int main(int argc, char **argv) {
  for (const test *each = tests; each; each = each->next) {
    if (argc < 2) printf("%s %s\n", each->name, each->description);
    if (argc < 2 || strcmp(argv[1], each->name) != 0) continue;
    each->run();
    puts("passed");
    return 0;
  }
  return argc >= 2;
}
