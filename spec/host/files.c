/* Loads and saves that a host interrupts, or that meet another user of the file. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

static char folder[] = "/tmp/striate-XXXXXX";
static lua_Integer polls, stop_at;

static bool count_poll(void *unused) {
  (void)unused;
  return ++polls == stop_at;
}

/* stop_at(n) makes the nth poll from now an interrupt, and returns the polls since the last call.
 */
static int set_stop(lua_State *L) {
  stop_at = luaL_optinteger(L, 1, 0);
  lua_pushinteger(L, polls);
  polls = 0;
  return 1;
}

static int count_entries(lua_State *L) {
  DIR *listing = opendir(luaL_checkstring(L, 1));
  CHECK(listing);
  int count = 0;
  while (readdir(listing)) count++;
  closedir(listing);
  lua_pushinteger(L, count - 2);
  return 1;
}

/* A state in a new folder. */
static lua_State *begin(void) {
  CHECK(mkdtemp(folder) && chdir(folder) == 0);
  lua_State *L = new_state(&(striate_options){.interrupt = count_poll});
  lua_register(L, "stop_at", set_stop);
  lua_register(L, "entries", count_entries);
  RUN(L, "function read(name) local f = io.open(name) local s = f:read 'a' f:close() return s end\n"
         "function write(name, s) local f = io.open(name, 'w') f:write(s) f:close() end");
  return L;
}

static void end(lua_State *L) {
  lua_close(L);
  CHECK(rmdir(folder) == 0);
}

TEST(interrupt_files, "stops a save or a load at any poll, and keeps the old file and no other") {
  lua_State *L = begin();
  RUN(L, "local t = st.random(1):integers(0, 255, {120, 200}, 'uint8'):transpose()\n"
         "local named, descriptors = {a = t, b = t[1]}, entries '/proc/self/fd'\n"
         "local function at_each_poll(check, ...)\n"
         "  stop_at() assert(pcall(...)) local total = stop_at() assert(total > 0)\n"
         "  check(true) collectgarbage() local used = st.memory().used\n"
         "  for poll = 1, total do\n"
         "    stop_at(poll) raises('interrupted by the host', ...) assert(stop_at() == poll)\n"
         "    check() collectgarbage()\n"
         "    assert(st.memory().used == used and entries '/proc/self/fd' == descriptors)\n"
         "  end\n"
         "end\n"
         "for _, case in ipairs{{'a.npy', t}, {'a.npz', named}, {'a.safetensors', named},\n"
         "    {'a.npz', named, {compress = true}}, {'a.csv', t}, {'a.pgm', t}, {'a.png', t},\n"
         "    {'a.jpg', t}, {'a.tif', t}} do\n"
         "  local name = case[1]\n"
         "  at_each_poll(function(is_first)\n"
         "    if is_first then os.remove(name) end assert(entries '.' == 0)\n"
         "  end, st.save, table.unpack(case))\n"
         "  write(name, 'old')\n"
         "  at_each_poll(function(is_first)\n"
         "    if is_first then write(name, 'old') end\n"
         "    assert(read(name) == 'old' and entries '.' == 1)\n"
         "  end, st.save, table.unpack(case))\n"
         "  st.save(table.unpack(case))\n"
         "  at_each_poll(function() end, st.load, name) os.remove(name)\n"
         "end");
  end(L);
}

static off_t synced, longest_wait;

/* Takes the place of the C library's, to see how much each call would wait for. */
int fdatasync(int fildes) {
  struct stat facts;
  CHECK(fstat(fildes, &facts) == 0);
  if (facts.st_size - synced > longest_wait) longest_wait = facts.st_size - synced;
  synced = facts.st_size;
  return 0;
}

TEST(interrupt_sync, "waits for the disk in short pieces, and only to replace a file") {
  lua_State *L = begin();
  RUN(L, "t = st.zeros({40 * 2 ^ 20}, 'uint8') st.save('a.npy', t)");
  CHECK(synced == 0);
  RUN(L, "st.save('a.npy', t) os.remove 'a.npy'");
  CHECK(synced > 40 << 20 && longest_wait < 20 << 20);
  end(L);
}

TEST(interrupt_headers, "polls while a library works through a long header") {
  lua_State *L = begin();
  RUN(L, "write('a.safetensors', ('<s8'):pack('{' .. (' '):rep(2 ^ 20) .. '?'))\n"
         "st.save('a.png', st.eye(1, 'uint8')) local png = read 'a.png'\n"
         "write('a.png', png:sub(1, 33) .. ('\\0\\0\\0\\0noTe\\0\\0\\0\\0'):rep(1000))\n"
         "local named = {} for i = 1, 2000 do named['tensor' .. i] = st.zeros{1} end\n"
         "st.save('a.npz', named) write('a.npz', (read 'a.npz':gsub('NUMPY', 'LUMPY', 1)))\n"
         "for _, name in ipairs{'a.safetensors', 'a.png', 'a.npz'} do\n"
         "  stop_at(12) raises('interrupted by the host', st.load, name) os.remove(name)\n"
         "end");
  end(L);
}

static int leased;

static void give_up_lease(int signal) {
  (void)signal;
  fcntl(leased, F_SETLEASE, F_UNLCK);
}

TEST(leased_file, "loads a file on which a file server holds a lease") {
  lua_State *L = begin();
  RUN(L, "st.save('a.npy', st.eye(3))");
  CHECK(sigaction(SIGIO, &(struct sigaction){.sa_handler = give_up_lease}, NULL) == 0);
  leased = open("a.npy", O_RDWR | O_CLOEXEC);
  CHECK(leased >= 0);
  fcntl(leased, F_SETLEASE, F_WRLCK); /* not every file system has leases */
  RUN(L, "assert(st.load 'a.npy':sum() == 3) os.remove 'a.npy'");
  close(leased);
  end(L);
}

TEST(interrupt_plot, "kills a gnuplot that hangs, and draws for a host that ignores its children") {
  lua_State *L = begin();
  RUN(L, "figure = st.plot.line{1, 2, 3} write('a.svg', 'old')\n"
         "write('gnuplot', '#!/bin/sh\\nkill -STOP $$')");
  const char *usual = getenv("PATH");
  char *path = strdup(usual ? usual : "/usr/bin");
  CHECK(chmod("gnuplot", 0700) == 0 && setenv("PATH", folder, 1) == 0);
  RUN(L, "local descriptors = entries '/proc/self/fd'\n"
         "stop_at(10) raises('interrupted by the host', figure.save, figure, 'a.svg') stop_at()\n"
         "assert(read 'a.svg' == 'old' and entries '.' == 2)\n"
         "assert(entries '/proc/self/fd' == descriptors)");
  CHECK(wait(NULL) < 0);
  CHECK(setenv("PATH", path, 1) == 0 && signal(SIGCHLD, SIG_IGN) != SIG_ERR);
  free(path);
  RUN(L, "figure:save 'a.svg' assert(read 'a.svg':find '</svg>')\n"
         "os.remove 'a.svg' os.remove 'gnuplot'");
  end(L);
}
