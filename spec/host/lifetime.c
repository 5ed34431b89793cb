/* States that run side by side, fork, close, run out of memory, or meet a second copy of Striate.
 */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

static const char threaded_work[] =
    "st.set_threads(3) assert(st.ones{1}:broadcast_to{2 ^ 20}:sum() == 2 ^ 20)";

static void *live_alone(void *argument) {
  int number = *(int *)argument;
  for (int round = 0; round < 3; round++) {
    lua_State *L = new_state(&(striate_options){.memory_limit = (64 << 20) + number});
    float value = (float)number;
    striate_loan *loan = lend_as(L, "own", floats(&value, 1));
    RUN(L, threaded_work);
    RUN(L, "local n, archs = own[1], st.packet.archs() local arch = archs[n % #archs + 1]\n"
           "st.packet.set_arch(arch)\n"
           "local report = st.profile(function()\n"
           "  for _ = 1, 5 do assert((st.zeros{300, 300} + own):transpose():sum() == 9e4 * n) end\n"
           "end)\n"
           "for _, entry in ipairs(report) do assert(entry.calls == 5) end\n"
           "assert(st.memory().limit == 64 * 2 ^ 20 + n and st.packet.arch() == arch)");
    striate_revoke(loan);
    lua_close(L);
  }
  return NULL;
}

/* Each thread gets a pointer to its number. */
static void run_side_by_side(void *(*live)(void *number)) {
  pthread_t threads[6];
  int numbers[COUNT_OF(threads)];
  for (int i = 0; i < COUNT_OF(threads); i++) {
    numbers[i] = i + 1;
    CHECK(pthread_create(&threads[i], NULL, live, &numbers[i]) == 0);
  }
  for (int i = 0; i < COUNT_OF(threads); i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

TEST(many_states, "runs many states on many threads, each on its own #threads") {
  run_side_by_side(live_alone);
}

static void *live_on_device(void *number) {
  lua_State *L = new_state(NULL);
  lua_pushinteger(L, *(int *)number);
  lua_setglobal(L, "n");
  RUN(L, "kept = st.full({1000}, n, 'int32'):to(#st.devices() > 0 and 'opencl' or 'cpu')\n"
         "assert(kept:to 'cpu':sum() == 1000 * n)");
  lua_close(L);
  return NULL;
}

TEST(many_on_device, "lets states on many threads open a device at once #device") {
  run_side_by_side(live_on_device);
}

static void *work_on(void *L) {
  RUN(L, threaded_work);
  return NULL;
}

TEST(moving_state, "lets a state move from thread to thread #threads") {
  lua_State *L = new_state(NULL);
  for (int turn = 0; turn < 4; turn++) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work_on, L) == 0 && pthread_join(thread, NULL) == 0);
  }
  lua_close(L);
}

TEST(coroutines, "takes a coroutine for its state, and outlives it") {
  lua_State *L = new_bare_state(), *coroutine = lua_newthread(L);
  float value = 4;
  CHECK_OK(L, striate_preload(coroutine, NULL));
  add_globals(coroutine);
  CHECK(luaL_loadstring(coroutine, "t = ... u = coroutine.yield(t * 2) error 'dropped'") == LUA_OK);
  striate_array array = floats(&value, 1);
  striate_loan *loan = striate_lend(coroutine, &array);
  int results;
  CHECK(loan && lua_resume(coroutine, L, 1, &results) == LUA_YIELD);
  CHECK_OK(L, striate_get(coroutine, -1, &array));
  CHECK(*(float *)array.data == 8);
  CHECK(striate_get(coroutine, lua_gettop(coroutine) + 1, &array) == STRIATE_INVALID);
  lua_pop(coroutine, results);
  array = floats(&value, 1);
  CHECK_OK(L, striate_give(coroutine, &array, NULL, NULL));
  CHECK(lua_gettop(L) == 1 && lua_resume(coroutine, L, 1, &results) == LUA_ERRRUN);
  lua_pop(L, 1);
  RUN(L, "collectgarbage() assert(t:sum() == 4 and u:sum() == 4)");
  striate_revoke(loan);
  lua_close(L);
}

TEST(forks, "works on both sides of a fork, with threads running") {
  lua_State *L = new_state(NULL);
  for (int round = 0; round < 6; round++) {
    RUN(L, threaded_work);
    pid_t child = fork();
    if (child == 0) {
      alarm(60);
      if (round % 2) RUN(L, threaded_work);
      CHECK(count_threads() == (round % 2 ? 3 : 1));
      lua_close(L);
      _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
  lua_close(L);
}

/* Exact once malloc's cache is off. Sanitizers keep no such count, and report leaks themselves. */
static int64_t heap_in_use(void) {
  struct mallinfo2 usage = mallinfo2();
  return (int64_t)(usage.uordblks + usage.hblkhd);
}

/* The first round is not counted, since the C library and sanitizers set themselves up in it. */
static void check_nothing_is_left(int rounds, void (*use)(lua_State *L, int round)) {
  int64_t heap = 0;
  int threads = 0;
  for (int round = 0; round <= rounds; round++) {
    lua_State *L = new_state(NULL);
    use(L, round);
    lua_close(L);
    if (round > 0) continue;
    threads = count_threads();
    heap = heap_in_use();
  }
  CHECK(threads_settle_at(threads));
  CHECK(heap_in_use() - heap < 16 * rounds); /* the smallest block takes 32 bytes */
}

static void use_briefly(lua_State *L, int round) {
  float value = 1;
  striate_loan *loan = lend_as(L, "lent", floats(&value, 1));
  RUN(L, "kept, dropped = st.profile(st.add, st.empty{10000}:fill(1), lent)");
  if (round % 10 == 0) RUN(L, threaded_work);
  striate_revoke(loan);
}

TEST(open_and_close, "opens and closes a state 1000 times, with no leak or thread left #threads") {
  check_nothing_is_left(1000, use_briefly);
}

static int give_one(lua_State *L) {
  static float value;
  striate_array array = floats(&value, 1);
  lua_pushboolean(L,
                  !striate_give(L, &array, count_release, lua_touserdata(L, lua_upvalueindex(1))));
  return 1;
}

static void set_giver(lua_State *L, int *releases) {
  lua_pushlightuserdata(L, releases);
  lua_pushcclosure(L, give_one, 1);
  lua_setglobal(L, "give_one");
}

static int late_releases;

static void work_while_closing(lua_State *L, int round) {
  (void)round;
  set_giver(L, &late_releases);
  RUN(L, "last = setmetatable({}, {__gc = function()\n"
         "  local t = st.ones{100000} + st.tensor{1}:flip(1)\n"
         "  st.fuse(function(x) return x * 2 end)(t:pad{{1, 1}}) st.distribution(10000, 0, 10000)\n"
         "  pcall(coroutine.wrap(st.profile), coroutine.yield) assert(give_one())\n"
         "end})");
}

TEST(closing, "frees what finalizers make while the state closes") {
  check_nothing_is_left(100, work_while_closing);
  CHECK(late_releases == 101);
}

static int report(lua_State *L) {
  *(bool *)lua_touserdata(L, lua_upvalueindex(1)) = lua_toboolean(L, 1);
  return 0;
}

/* Finalizers run newest first, so this one comes after the engine's. */
TEST(closed, "refuses work from a finalizer that outlives the engine, or would start one") {
  /* An older Lua cannot tell a finalizer from a stopped collector, so there one may start it. */
  for (int is_loaded = LUA_VERSION_NUM < 504; is_loaded <= 1; is_loaded++) {
    lua_State *L = new_bare_state();
    int releases = 0;
    bool was_refused = false;
    set_giver(L, &releases);
    lua_pushlightuserdata(L, &was_refused);
    lua_pushcclosure(L, report, 1);
    lua_setglobal(L, "report");
    RUN(L, "first = setmetatable({}, {__gc = function()\n"
           "  if st then raises('closing', st.zeros, {100}) raises('closing', t.sum, t) end\n"
           "  report(not give_one())\n"
           "end})");
    if (is_loaded) {
      CHECK_OK(L, striate_preload(L, NULL));
      add_globals(L);
      RUN(L, "t = st.zeros{100}");
    }
    lua_close(L);
    CHECK(was_refused && releases == 1);
  }
}

static void *allocate_while_allowed(void *allowance, void *block, size_t old_size, size_t size) {
  if (size == 0) {
    free(block);
    return NULL;
  }
  bool grows = !block || size > old_size;
  return grows && --*(int64_t *)allowance < 0 ? NULL : realloc(block, size);
}

typedef enum { PRELOAD, LEND, GIVE, GET } host_call;

static int attempt(lua_State *L, host_call call, int *releases) {
  static float value;
  striate_array array = floats(&value, 1);
  if (call == PRELOAD) return striate_preload(L, NULL);
  if (call == GIVE) return striate_give(L, &array, count_release, releases);
  if (call == GET) return striate_get(L, -1, &array);
  striate_loan *loan = striate_lend(L, &array);
  int status = loan ? STRIATE_OK : STRIATE_NO_MEMORY;
  striate_revoke(loan);
  return status;
}

/* An error that escaped would reach Lua's panic function, and abort. */
static bool succeeds_within(host_call call, int64_t allocations) {
  int64_t allowance = INT64_MAX;
  lua_State *L = lua_newstate(allocate_while_allowed, &allowance);
  luaL_openlibs(L);
  if (call != PRELOAD) CHECK_OK(L, striate_preload(L, NULL));
  if (call == GET) RUN(L, "return require 'striate'.tensor{1}");
  int top = lua_gettop(L), releases = 0;
  allowance = allocations;
  int status = attempt(L, call, &releases);
  if (status != STRIATE_OK) {
    CHECK(status == STRIATE_NO_MEMORY && lua_gettop(L) == top && releases == (call == GIVE));
    CHECK_REASON(L, "not enough memory");
  }
  allowance = INT64_MAX;
  CHECK_OK(L, striate_preload(L, NULL));
  RUN(L, "assert(require 'striate'.ones{100}:sum() == 100)");
  lua_close(L);
  CHECK(releases == (call == GIVE));
  return status == STRIATE_OK;
}

TEST(out_of_memory, "returns a status wherever Lua runs out of memory, and recovers") {
  for (host_call call = PRELOAD; call <= GET; call++) {
    CHECK(!succeeds_within(call, 0));
    for (int64_t allocations = 1; !succeeds_within(call, allocations);) allocations++;
  }
}

static void raise_from_hook(lua_State *L, lua_Debug *event) {
  (void)event;
  luaL_error(L, "stopped by a hook");
}

TEST(hooks, "returns a status when a hook raises on the way in or out #lua53") {
  static const int masks[] = {LUA_MASKCALL, LUA_MASKRET};
  lua_State *L = new_state(NULL);
  int releases = 0;
  for (int i = 0; i < COUNT_OF(masks); i++) {
    lua_sethook(L, raise_from_hook, masks[i], 0);
    CHECK(attempt(L, LEND, NULL) != STRIATE_OK && attempt(L, GIVE, &releases) != STRIATE_OK);
    CHECK_REASON(L, "stopped by a hook");
    CHECK(releases == i + 1 && lua_gettop(L) == 0);
  }
  lua_close(L);
  CHECK(releases == 2);
}

#define LOAD_FROM_DISK                                                                           \
  "other = assert(package.loadlib((os.getenv 'STRIATE_BUILD' or 'build') .. '/striate/core.so'," \
  "  'luaopen_striate_core'))()\n"

static void check_one_engine(lua_State *L) {
  float values[] = {1, 2};
  int releases = 0;
  striate_loan *loan = lend_as(L, "t", floats(values, 1));
  CHECK_OK(L, striate_rebind(loan, values + 1));
  RUN(L, "holds(other.add(t, st.ones{1}), {3}) other.set_memory_limit(2 ^ 30)\n"
         "assert(st.memory().limit == 5000) raises('limit of 5000', other.zeros, {1000})\n"
         "return other.tensor{1.5}");
  striate_array array;
  CHECK_OK(L, striate_get(L, -1, &array));
  CHECK(*(double *)array.data == 1.5);
  array = floats(values, 2);
  CHECK_OK(L, striate_give(L, &array, count_release, &releases));
  CHECK(striate_rebind(loan, NULL) == STRIATE_INVALID);
  CHECK_REASON(L, "NULL");
  striate_revoke(loan);
  RUN(L, "raises('revoked', other.sum, t)");
  lua_close(L);
  CHECK(releases == 1);
}

TEST(library_first, "shares the host's engine and limits with a module that is loaded later") {
  lua_State *L = new_state(&(striate_options){.memory_limit = 5000});
  RUN(L, LOAD_FROM_DISK);
  check_one_engine(L);
}

TEST(module_first, "shares the engine of a module that was loaded first, and limits it") {
  lua_State *L = new_bare_state();
  RUN(L, LOAD_FROM_DISK);
  CHECK_OK(L, striate_preload(L, &(striate_options){.memory_limit = 5000}));
  add_globals(L);
  check_one_engine(L);
}
