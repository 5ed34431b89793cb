/* Giving, describing and copying arrays. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"

TEST(give, "releases a gift once: with its last view, or when the state closes") {
  lua_State *L = new_state(NULL);
  float values[64] = {1, 2};
  int first = 0, second = 0;
  striate_array array = floats(values, 64);
  CHECK_OK(L, striate_give(L, &array, count_release, &first));
  lua_setglobal(L, "t");
  RUN(L, "view = t:narrow(1, 1, 2) t:free() collectgarbage()\n"
         "holds(view, {1, 2}) assert(st.memory().used == 256)");
  CHECK(first == 0);
  RUN(L, "view:free() assert(st.memory().used == 0)");
  CHECK(first == 1);
  CHECK_OK(L, striate_give(L, &array, count_release, &second));
  CHECK_OK(L, striate_give(L, &array, NULL, NULL));
  CHECK(striate_give(L, NULL, NULL, NULL) == STRIATE_INVALID && lua_gettop(L) == 2);
  lua_close(L);
  CHECK(first == 1 && second == 1);
}

/* The memory is never touched, so one small array can pose as many large ones. */
TEST(give_paces, "tells the collector of gifts, in each of its modes") {
  static const char *const modes[] = {"pcall(collectgarbage, 'incremental')",
                                      "pcall(collectgarbage, 'generational')"};
  static uint8_t room[1];
  for (int i = 0; i < COUNT_OF(modes); i++) {
    lua_State *L = new_state(NULL);
    RUN(L, modes[i]);
    striate_array array = bytes(room, 64, 1 << 20);
    int released = 0;
    for (int given = 1; given <= 200; given++) {
      CHECK_OK(L, striate_give(L, &array, count_release, &released));
      if (lua_gettop(L) > 2) lua_remove(L, 1);
      CHECK(given - released < 16);
    }
    lua_close(L);
    CHECK(released == 200);
  }
}

TEST(give_over_limit, "collects for a gift, and releases one that is over the memory limit") {
  lua_State *L = new_state(&(striate_options){.memory_limit = 1000});
  uint8_t room[600];
  striate_array array = bytes(room, 1, sizeof room);
  int released = 0;
  CHECK_OK(L, striate_give(L, &array, count_release, &released));
  CHECK(striate_give(L, &array, count_release, &released) == STRIATE_NO_MEMORY);
  CHECK_REASON(L, "memory limit of 1000");
  CHECK(released == 1 && lua_gettop(L) == 1);
  lua_pop(L, 1);
  CHECK_OK(L, striate_give(L, &array, count_release, &released));
  CHECK(released == 2);
  lua_close(L);
  CHECK(released == 3);
}

TEST(get, "describes a view in bytes, and writes reach the script") {
  lua_State *L = new_state(NULL);
  RUN(L, "t = st.range(1, 6, 'int16'):reshape{2, 3} small = st.tensor({1, 2}, 'float32')\n"
         "return t:transpose():flip(1), small, t:broadcast_to{2, 2, 3}");
  striate_array view, small, repeated;
  CHECK_OK(L, striate_get(L, 1, &view));
  CHECK_OK(L, striate_get(L, -2, &small));
  CHECK_OK(L, striate_get(L, -1, &repeated));
  CHECK(lua_gettop(L) == 3 && view.dtype == STRIATE_INT16 && view.ndim == 2 && !view.readonly);
  CHECK(view.shape[0] == 3 && view.shape[1] == 2 && view.strides[0] == -2 && view.strides[1] == 6);
  CHECK(*(int16_t *)view.data == 3 && repeated.readonly && repeated.strides[0] == 0);
  RUN(L, "flipped = small:flip(1)");
  *(int16_t *)view.data = 30;
  *(float *)small.data = 10;
  RUN(L, "holds(t[1], {1, 2, 30}) holds(flipped, {2, 10})");
  lua_close(L);
}

TEST(get_survives_free, "keeps a description valid though the script frees the tensor") {
  lua_State *L = new_state(NULL);
  RUN(L, "t = st.full({2 ^ 16}, 5, 'uint8') return t");
  striate_array array;
  CHECK_OK(L, striate_get(L, 1, &array));
  RUN(L, "t:free() raises('freed', t.sum, t) t = nil collectgarbage()\n"
         "st.full({2 ^ 16}, 6, 'uint8'):free()");
  CHECK(((uint8_t *)array.data)[1000] == 5);
  lua_pop(L, 1);
  RUN(L, "collectgarbage() assert(st.memory().used == 0)");
  lua_close(L);
}

TEST(get_refuses, "refuses to describe what is not a strided CPU tensor") {
  static const char *const cases[][2] = {
      {"return 5", "expected a tensor, got 5"},
      {"return io.stdout", "got a userdata"},
      {"return st.zeros{3}:pad{{1, 1}}", "no strides"},
      {"local t = st.zeros{3} t:free() return t", "freed"},
      {"local t = st.zeros{300} t:free() return t", "freed"},
      {"return st.distribution(4, 0, 4):map()", "unmap"},
  };
  lua_State *L = new_state(NULL);
  striate_array array;
  for (int i = 0; i < COUNT_OF(cases); i++) {
    RUN(L, cases[i][0]);
    CHECK(striate_get(L, -1, &array) == STRIATE_INVALID && lua_gettop(L) == i + 1);
    CHECK_REASON(L, cases[i][1]);
  }
  RUN(L, "return st.zeros{3}");
  CHECK(striate_get(L, -1, NULL) == STRIATE_INVALID);
  CHECK(striate_get(L, lua_gettop(L) + 1, &array) == STRIATE_INVALID);
  CHECK_REASON(L, "got nil");
  lua_close(L);
}

TEST(get_on_device, "refuses to describe a tensor that is on a device #device") {
  lua_State *L = new_state(NULL);
  RUN(L, "return #st.devices() > 0, st.zeros{3}:to(#st.devices() > 0 and 'opencl' or 'cpu')");
  striate_array array;
  CHECK(striate_get(L, 2, &array) == (lua_toboolean(L, 1) ? STRIATE_INVALID : STRIATE_OK));
  if (lua_toboolean(L, 1)) CHECK_REASON(L, "is on opencl:");
  lua_close(L);
}

static int rank_of(lua_State *L) {
  striate_array array;
  striate_check(L, 1, &array);
  lua_pushinteger(L, array.ndim);
  return 1;
}

TEST(check, "raises from striate_check at the script's line, also in a coroutine") {
  lua_State *L = new_state(NULL);
  lua_register(L, "rank_of", rank_of);
  RUN(L, "assert(rank_of(st.zeros{2, 2}) == 2)\n"
         "raises([[:2: bad argument #1 to 'rank_of' (expected a tensor, got 'x')]], function() "
         "rank_of 'x' end)\n"
         "raises('got nil', rank_of)\n"
         "assert(coroutine.wrap(rank_of)(st.zeros{2}) == 1)\n"
         "raises('got 7', coroutine.wrap(rank_of), 7)");
  lua_close(L);
}

TEST(reasons_apart, "keeps each state's reason to itself") {
  lua_State *a = new_state(NULL), *b = new_state(NULL);
  CHECK(!striate_lend(a, &(striate_array){.ndim = 20}));
  CHECK(!striate_lend(b, &(striate_array){.ndim = 30}));
  RUN(a, "raises('broadcast', st.add, st.zeros{2}, st.zeros{3})");
  CHECK_REASON(a, "got 20");
  CHECK_REASON(b, "got 30");
  lua_close(a);
  lua_close(b);
}

TEST(copy, "copies any byte strides up to any limit, with no state") {
  uint8_t source[200], expected[60], out[64];
  for (int i = 0; i < COUNT_OF(source); i++) source[i] = (uint8_t)i;
  striate_array array = {source + 101, STRIATE_INT32, 2, {3, 5}, {-37, 7}, true};
  for (int i = 0; i < 60; i++) expected[i] = (uint8_t)(101 - i / 20 * 37 + i / 4 % 5 * 7 + i % 4);
  for (size_t limit = 0; limit <= 62; limit++) {
    memset(out, 255, sizeof out);
    size_t written = striate_copy(&array, out + 1, limit);
    CHECK(written == (limit < 60 ? limit : 60) && memcmp(out + 1, expected, written) == 0);
    CHECK(out[0] == 255 && out[1 + written] == 255);
  }
  CHECK(striate_copy(&array, out, SIZE_MAX) == 60);
  CHECK(striate_copy(&array, NULL, 60) == 0 && striate_copy(NULL, out, 60) == 0);
  array.shape[0] = -1;
  CHECK(striate_copy(&array, out, 60) == 0);
  array = bytes(NULL, 2, 2);
  CHECK(striate_copy(&array, out, 60) == 0);
  array = bytes(source, 0, 2);
  CHECK(striate_copy(&array, out, 60) == 0);
}

TEST(copy_large, "copies a transposed array of many tiles") {
  enum { ROWS = 700, COLUMNS = 531 };
  float *source = malloc(sizeof(float[ROWS][COLUMNS])), *out = malloc(sizeof(float[ROWS][COLUMNS]));
  CHECK(source && out);
  for (int i = 0; i < ROWS * COLUMNS; i++) source[i] = (float)i;
  striate_array array = {source, STRIATE_FLOAT32, 2, {COLUMNS, ROWS}, {4, 4 * COLUMNS}, true};
  CHECK(striate_copy(&array, out, SIZE_MAX) == sizeof(float[ROWS][COLUMNS]));
  for (int i = 0; i < ROWS * COLUMNS; i++) CHECK(out[i] == source[i % ROWS * COLUMNS + i / ROWS]);
  free(source);
  free(out);
}
