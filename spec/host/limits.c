/* The limits that a host imposes. */
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

TEST(preload, "serves every module from memory, and starts no thread") {
  int threads = count_threads();
  lua_State *L = new_state(&(striate_options){0});
  RUN(L,
      "assert(st.range(1, 4):sum() == 10 and require 'striate.core' == st)\n"
      "assert(require 'striate.linalg' == st.linalg and st.linalg.matrix_rank(st.eye(2)) == 2)\n"
      "raises('striate/assertions.lua:2: module \\'luassert\\'', require, 'striate.assertions')");
  CHECK(count_threads() == threads);
  lua_close(L);
}

TEST(preload_first, "preloads before the standard libraries are open") {
  lua_State *L = luaL_newstate();
  CHECK_OK(L, striate_preload(L, NULL));
  luaL_openlibs(L);
  RUN(L, "package.path, package.cpath = '', '' assert(require 'striate'.eye(3):sum() == 3)");
  lua_close(L);
}

TEST(preload_refuses, "refuses bad options, and a bad environment") {
  lua_State *L = new_bare_state();
  CHECK(setenv("STRIATE_THREADS", "many", 1) == 0);
  CHECK(striate_preload(L, NULL) == STRIATE_INVALID);
  CHECK_REASON(L, "STRIATE_THREADS must be");
  CHECK(unsetenv("STRIATE_THREADS") == 0);
  CHECK(striate_preload(L, &(striate_options){.memory_limit = -1}) == STRIATE_INVALID);
  CHECK_REASON(L, "memory_limit must be 0 or more, got -1");
  CHECK(striate_preload(L, &(striate_options){.threads = -2}) == STRIATE_INVALID);
  CHECK_REASON(L, "got -2");
  CHECK(striate_preload(L, &(striate_options){.reserved = {L}}) == STRIATE_INVALID);
  CHECK(lua_gettop(L) == 0);
  RUN(L, "assert(not pcall(require, 'striate'))");
  lua_close(L);
}

TEST(preload_again, "imposes limits on a state that is already in use") {
  lua_State *L = new_state(NULL);
  RUN(L, "st.set_threads(4)");
  CHECK_OK(L, striate_preload(L, &(striate_options){.memory_limit = 4096, .threads = 2}));
  RUN(L, "assert(st.threads() == 2) raises('limit of 4096', st.zeros, {1000})");
  CHECK_OK(L, striate_preload(L, NULL));
  RUN(L, "assert(st.zeros{1000}:sum() == 0)");
  lua_close(L);
}

TEST(memory_cap, "holds the memory cap against a script") {
  lua_State *L = new_state(&(striate_options){.memory_limit = 1 << 20});
  RUN(L, "st.set_memory_limit(math.huge) st.set_memory_limit(2 ^ 40)\n"
         "package.loaded.striate, package.loaded['striate.core'] = nil\n"
         "st = require 'striate' assert(st.memory().limit == 2 ^ 20)\n"
         "local wide, kept = st.zeros{1}:broadcast_to{2 ^ 20}, {}\n"
         "for _, name in ipairs{'copy', 'neg', 'totable', 'tobytes', 'cumsum', 'sort'} do\n"
         "  raises('memory limit', wide[name], wide)\n"
         "end\n"
         "raises('memory limit', function() for i = 1, 200 do kept[i] = st.zeros{1000} end end)\n"
         "kept = nil for _ = 1, 200 do st.zeros{100000} end\n"
         "assert(st.memory().peak <= 2 ^ 20 and st.memory().used + st.memory().cached <= 2 ^ 20)\n"
         "st.set_memory_limit(1000) assert(st.memory().limit == 1000)");
  lua_close(L);
}

TEST(thread_cap, "holds the thread cap against a script and the environment") {
  static const char work[] = "st.set_threads(64) assert((st.ones{2 ^ 21} * 2):sum() == 2 ^ 22)\n"
                             "local m = st.ones{300, 300} assert(st.matmul(m, m):sum() == 27e6)\n"
                             "return st.threads()";
  CHECK(setenv("STRIATE_THREADS", "8", 1) == 0);
  int before = count_threads();
  for (int cap = 1; cap <= 3; cap += 2) {
    lua_State *L = new_state(&(striate_options){.threads = cap});
    RUN(L, work);
    CHECK(lua_tointeger(L, -1) == cap && count_threads() == before + cap - 1);
    lua_close(L);
    CHECK(threads_settle_at(before));
  }
}

TEST(rounding_mode, "rounds as the host does on every thread #threads") {
  lua_State *L = new_state(NULL);
  RUN(L, "st.set_threads(4) ones = st.ones({2 ^ 23}, 'float32') ones:sum()");
  CHECK(fesetround(FE_UPWARD) == 0);
  RUN(L, "for _ = 1, 5 do assert((ones + 1e-20):min() > 1) end");
  CHECK(fesetround(FE_TONEAREST) == 0);
  lua_close(L);
}

TEST(no_files, "keeps scripts from files") {
  lua_State *L = new_state(NULL);
  RUN(L, "name = os.tmpname() st.save(name, st.eye(2), {format = 'npy'})\n"
         "figure = require 'striate.plot'.line{1, 2}");
  CHECK_OK(L, striate_preload(L, &(striate_options){.no_files = true}));
  RUN(L, "raises('host', st.load, name, {format = 'npy'})\n"
         "raises('host', st.load, name, {format = 'npy', mmap = true})\n"
         "for _, format in ipairs{'npy', 'npz', 'safetensors', 'csv', 'pgm', 'png', 'jpg'} do\n"
         "  local path, t = name .. '.' .. format, st.eye(2, 'uint8')\n"
         "  raises('host', st.save, path, (format == 'npz' or #format > 3) and {t = t} or t)\n"
         "  raises('host', st.load, path) assert(not io.open(path))\n"
         "end");
  RUN(L, "raises('host', st.plot.line, {1}) raises('host', tostring, figure)\n"
         "raises('host', figure.save, figure, name .. '.svg') assert(not io.open(name .. '.svg'))");
  RUN(L, "raises('host', st.metadata, name, {format = 'safetensors'})\n"
         "assert(st.equal(st.eye(2), st.decode(st.encode(st.eye(2), 'npy'), 'npy')))\n"
         "os.remove(name)");
  lua_close(L);
}

TEST(no_opencl, "keeps scripts from OpenCL, and never loads it") {
  lua_State *L = new_state(&(striate_options){.no_opencl = true});
  RUN(L, "local t = st.zeros{2} assert(#st.devices() == 0) st.synchronize()\n"
         "raises('host', t.to, t, 'opencl') raises('host', st.zeros, {2}, {device = 'opencl:1'})\n"
         "raises('host', st.distribution, 4, 0, 4, {device = 'opencl'})\n"
         "assert(not io.open '/proc/self/maps':read 'a':find 'libOpenCL')");
  lua_close(L);
}

TEST(no_opencl_late, "refuses no_opencl once a script holds a device #device") {
  lua_State *L = new_state(NULL);
  RUN(L, "return #st.devices() > 0");
  if (lua_toboolean(L, 1)) {
    CHECK(striate_preload(L, &(striate_options){.no_opencl = true}) == STRIATE_INVALID);
    CHECK_REASON(L, "too late");
  }
  lua_close(L);
}

TEST(zero_fill, "shows no old memory in an empty tensor") {
  lua_State *L = new_state(&(striate_options){.zero_fill = true});
  RUN(L, "for _, shape in ipairs{{4, 4}, {30, 30}, {300, 300}} do\n"
         "  for _, pitched in ipairs{false, true} do\n"
         "    local model, settings = st.ones(shape), {pitched = pitched}\n"
         "    st.full(shape, 7.0, settings):free() collectgarbage()\n"
         "    assert(not st.empty(shape, settings):any())\n"
         "    st.full(shape, 7.0, settings):free() collectgarbage()\n"
         "    assert(not model:empty_like(settings):any())\n"
         "  end\n"
         "end");
  lua_close(L);
}

typedef struct {
  pthread_t caller;
  int64_t polls, stop_at;
} watch;

static bool count_poll(void *data) {
  watch *self = data;
  CHECK(pthread_equal(pthread_self(), self->caller));
  return ++self->polls == self->stop_at;
}

static lua_State *new_watched_state(watch *self, int threads) {
  *self = (watch){.caller = pthread_self()};
  lua_State *L = new_state(&(striate_options){.interrupt = count_poll, .interrupt_data = self});
  lua_pushinteger(L, threads);
  lua_setglobal(L, "threads");
  RUN(L, "st.set_threads(threads)");
  return L;
}

/* Each is given `m`, which is 4096 by 1024 float32, `v`, the same in a row, and `u`, as uint8. */
static const char *const long_jobs[] = {
    "m:copy()",
    "m:transpose():copy()",
    "m:fill(1)",
    "m:pad{{1, 1}, {1, 1}}:copy()",
    "m:sin()",
    "m:astype 'int16'",
    "m:sum()",
    "m:sum(1)",
    "m:var(2)",
    "v:argmax()",
    "v:cumsum()",
    "m:cumsum(1)",
    "st.equal(m, m)",
    "m:flip(1):tobytes()",
    "u:totable()",
    "st.range(1, #v)",
    "st.histogram(v)",
    "st.equalize(u)",
    "v:roll(5)",
    "st.fft.rfft(m)",
    "st.fft.fft(v)",
    "st.concat{m, m}",
    "m:softmax()",
    "st.nn.attention(m, m, m)",
    "v:flip(1):nonzero()",
    "st.lookup(v, u)",
    "v:sort()",
    "v:median()",
    "st.matmul(m:transpose(), m)",
    "st.linalg.det(m:narrow(1, 1, 1024))",
    "st.linalg.qr(m:narrow(2, 1, 100))",
    "st.resize(m, {5000, 1000})",
    "st.image.gaussian(u, 1)",
    "st.image.dilate(u, 3)",
    "st.image.median(u, 21)",
    "st.image.integral(u)",
    "st.resize(u, {50, 10}, {mode = 'lanczos'})",
    "st.image.rotate(u, 30)",
    "st.image.clahe(u)",
    "st.image.label(u)",
    "st.image.distance(u)",
    "st.fuse(function(x) return (x * x):sum() end)(m)",
    "st.fuse(function(x) return x:pad(1):unfold(1, 3):sum(3):unfold(2, 3):max(3) end)(m)",
    "st.fuse(function(x) return x / (x:pad(1):diff():abs():sum()) end)(m)",
    "st.inplace.transpose(v, 4096, 1024)",
    "st.random(1):normal{#v}",
};

/* Even the slowest of those does 2^20 elements in a few milliseconds. */
TEST(interrupt_often, "polls at least once for each 2^20 elements, and stops at the poll") {
  watch seen;
  lua_State *L = new_watched_state(&seen, 1);
  RUN(L, "v = st.linspace(0, 255, 2 ^ 22, 'float32') m = v:reshape{-1, 1024} u = m:astype 'uint8'");
  for (int i = 0; i < COUNT_OF(long_jobs); i++) {
    seen.polls = 0;
    seen.stop_at = 3;
    CHECK(luaL_loadstring(L, long_jobs[i]) == LUA_OK);
    CHECK_THAT(lua_pcall(L, 0, 0, 0) == LUA_ERRRUN && seen.polls == 3, long_jobs[i]);
    CHECK_THAT(strstr(lua_tostring(L, -1), "interrupted by the host"), lua_tostring(L, -1));
    lua_pop(L, 1);
  }
  RUN(L, "v, m, u = nil collectgarbage() assert(st.memory().used == 0)");
  lua_close(L);
}

TEST(interrupt_early, "has done only a bounded part of the work when it stops") {
  watch seen;
  lua_State *L = new_watched_state(&seen, 1);
  RUN(L, "out = st.zeros({2 ^ 24}, 'uint8')");
  seen = (watch){seen.caller, 0, 1};
  RUN(L, "raises('add_: interrupted by the host', out.add_, out, 1)\n"
         "assert(out:sum() <= 2 ^ 20) out:fill(2) assert(out:sum() == 2 ^ 25)");
  lua_close(L);
}

/* Unless every worker stops, these take days. */
TEST(interrupt_endless, "stops endless work on every thread, polling only on its own #threads") {
  static const char *const jobs[] = {"huge:sum()", "huge:transpose():max(1)", "huge:var()",
                                     "st.allclose(huge, huge)", "huge:pad{{1, 1}, {1, 1}}:sum()"};
  watch seen;
  lua_State *L = new_watched_state(&seen, 4);
  RUN(L, "huge = st.ones{1000}:broadcast_to{2 ^ 40, 1000}:transpose()");
  for (int i = 0; i < COUNT_OF(jobs); i++) {
    seen.polls = 0;
    seen.stop_at = 2;
    CHECK(luaL_dostring(L, jobs[i]) && seen.polls == 2);
    CHECK_THAT(strstr(lua_tostring(L, -1), "interrupted by the host"), lua_tostring(L, -1));
  }
  RUN(L, "assert(st.ones{2 ^ 21}:sum() == 2 ^ 21)");
  lua_close(L);
}
