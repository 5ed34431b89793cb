/* Tests of the host interface, in C. spec/host/host_spec.lua runs each in a process of its own. */
#ifndef SPEC_HOST_HARNESS_H
#define SPEC_HOST_HARNESS_H

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <striate.h>

#include "other_luas.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

typedef struct test {
  const char *name, *description;
  void (*run)(void);
  struct test *next;
} test;

void add_test(test *added);

/* The description may hold busted's tags. */
#define TEST(name, description)                               \
  static void name(void);                                     \
  __attribute__((constructor)) static void add_##name(void) { \
    static test self = {#name, description, name, NULL};      \
    add_test(&self);                                          \
  }                                                           \
  static void name(void)

_Noreturn void fail_at(const char *file, int line, const char *what, const char *detail);
void check_text_at(const char *file, int line, const char *text, const char *piece);
void run_at(const char *file, int line, lua_State *L, const char *source);

#define CHECK_THAT(condition, detail) \
  ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, #condition, detail))
#define CHECK(condition) CHECK_THAT(condition, "")
#define CHECK_OK(L, call) CHECK_THAT((call) == STRIATE_OK, striate_error(L))
#define CHECK_REASON(L, piece) check_text_at(__FILE__, __LINE__, striate_error(L), piece)

/* Runs Lua source, and leaves its results on the stack. */
#define RUN(L, source) run_at(__FILE__, __LINE__, L, source)

/* With the standard libraries, and no path to find modules on. */
lua_State *new_bare_state(void);

/* Sets the globals `st`, `raises(piece, function, ...)` and `holds(tensor, nested_table)`. */
void add_globals(lua_State *L);

/* Both, with striate_preload in between. */
lua_State *new_state(const striate_options *options);

/* A dense array of one row, or of several. */
striate_array floats(float *data, int64_t length);
striate_array bytes(void *data, int64_t rows, int64_t columns);

striate_loan *lend_as(lua_State *L, const char *global, striate_array array);

/* A `release` that adds 1 to an int. */
void count_release(void *count);

int count_threads(void);

/* Whether the count comes down to `count`. The kernel lists a joined thread a little longer. */
bool threads_settle_at(int count);

#endif
