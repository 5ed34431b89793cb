/* usage: faults SCRIPT [ARGUMENT...]

   Runs a script that has no Striate itself, but opens guest states that do:

     guest = faults.open(with_opencl)
     guest:interrupt_after(polls_per_run)
     ok, text, fault, skipped_finalizer =
       guest:run(source [, "lua" | "system" | "opencl" | "interrupt", first, count])
     guest:close()
     blocks, opencl_objects, files = faults.held()

   `text` is the chunk's result or error, and `fault` names the request that was made to fail, if
   the chunk got that far. `files` counts open ones and those in the working folder. A guest has the
   globals `preload()`, `lend()` and `revoke()`. */
#include <dirent.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <striate.h>
#include <unistd.h>

#include "faults.h"

enum {
  TENSOR_BYTES = 8 << 20,
  LUA_BYTES = 64 << 20,
  SECONDS_TO_HANG = 60,
  MOST_LOANS = 64,
};

typedef struct {
  lua_State *L;
  size_t room;
  bool with_opencl;
  bool skipped_finalizer;
  lua_Integer polls, polls_per_run;
  int loan_count;
  struct {
    striate_loan *loan;
    void *data;
  } loans[MOST_LOANS];
} guest;

static guest *guest_of(lua_State *L) {
  return *(guest **)lua_getextraspace(L);
}

/* By count rather than by time, so that a run can be repeated. */
static bool has_run_long(void *context) {
  guest *self = context;
  return ++self->polls > self->polls_per_run || must_fail(FAULT_INTERRUPT, "poll");
}

static int preload(lua_State *L) {
  guest *self = guest_of(L);
  striate_options options = {.memory_limit = TENSOR_BYTES,
                             .threads = 2,
                             .no_opencl = !self->with_opencl,
                             .zero_fill = true,
                             .interrupt = has_run_long,
                             .interrupt_data = self};
  return striate_preload(L, &options) ? luaL_error(L, "%s", striate_error(L)) : 0;
}

/* Zeros, as a 3 x 4 tensor of int32. */
static int lend(lua_State *L) {
  guest *self = guest_of(L);
  void *data = self->loan_count < MOST_LOANS ? calloc(12, sizeof(int32_t)) : NULL;
  if (!data) return luaL_error(L, "not enough memory");
  striate_loan *loan =
      striate_lend(L, &(striate_array){data, STRIATE_INT32, 2, {3, 4}, {16, 4}, false});
  if (!loan) {
    free(data);
    return luaL_error(L, "%s", striate_error(L));
  }
  self->loans[self->loan_count].loan = loan;
  self->loans[self->loan_count++].data = data;
  return 1;
}

static void revoke_loans(guest *self) {
  while (self->loan_count > 0) {
    striate_revoke(self->loans[--self->loan_count].loan);
    free(self->loans[self->loan_count].data);
  }
}

/* Ends every loan. */
static int revoke_all(lua_State *L) {
  revoke_loans(guest_of(L));
  return 0;
}

/* Lua warns, and drops a finalizer for good, when it has no memory to call it with. */
static void note_warning(void *self, const char *text, int continues) {
  (void)text, (void)continues;
  ((guest *)self)->skipped_finalizer |= first_fault() != NULL;
}

static int open_guest(lua_State *L) {
  bool with_opencl = lua_toboolean(L, 1);
  guest *self = lua_newuserdatauv(L, sizeof *self, 0);
  *self = (guest){.room = LUA_BYTES, .with_opencl = with_opencl, .polls_per_run = LUA_MAXINTEGER};
  luaL_setmetatable(L, "guest");
  self->L = lua_newstate(allocate_for_lua, &self->room);
  *(guest **)lua_getextraspace(self->L) = self;
  lua_setwarnf(self->L, note_warning, self);
  luaL_openlibs(self->L);
  lua_register(self->L, "preload", preload);
  lua_register(self->L, "lend", lend);
  lua_register(self->L, "revoke", revoke_all);
  return 1;
}

static int interrupt_after(lua_State *L) {
  guest *self = luaL_checkudata(L, 1, "guest");
  self->polls_per_run = luaL_checkinteger(L, 2);
  return 0;
}

static int run(lua_State *L) {
  static const char *const kinds[] = {"none", "lua", "system", "opencl", "interrupt", NULL};
  guest *self = luaL_checkudata(L, 1, "guest");
  size_t length;
  const char *source = luaL_checklstring(L, 2, &length);
  fault_kind kind = (fault_kind)luaL_checkoption(L, 3, "none", kinds);
  long first = luaL_optinteger(L, 4, 1), count = luaL_optinteger(L, 5, 1);
  if (luaL_loadbuffer(self->L, source, length, "=script"))
    return luaL_error(L, "%s", lua_tostring(self->L, -1));
  self->polls = 0;
  self->skipped_finalizer = false;
  alarm(SECONDS_TO_HANG);
  plan_faults(kind, first, count);
  lua_pushboolean(L, lua_pcall(self->L, 0, 1, 0) == LUA_OK);
  const char *fault = first_fault();
  plan_faults(FAULT_NONE, 0, 0);
  const char *text = lua_tolstring(self->L, -1, &length);
  lua_pushlstring(L, text, text ? length : 0);
  lua_pushstring(L, fault);
  lua_pushboolean(L, self->skipped_finalizer);
  lua_settop(self->L, 0);
  revoke_loans(self);
  return 4;
}

static int close_guest(lua_State *L) {
  guest *self = luaL_checkudata(L, 1, "guest");
  if (self->L) lua_close(self->L);
  self->L = NULL;
  return 0;
}

static int count_entries(const char *path) {
  DIR *folder = opendir(path);
  if (!folder) abort();
  int count = 0;
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

static int held(lua_State *L) {
  lua_pushinteger(L, blocks_held());
  lua_pushinteger(L, opencl_objects_held());
  lua_pushinteger(L, count_entries("/proc/self/fd") + count_entries("."));
  return 3;
}

int main(int argc, char **argv) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  luaL_newmetatable(L, "guest");
  luaL_setfuncs(L,
                (luaL_Reg[]){{"interrupt_after", interrupt_after},
                             {"run", run},
                             {"close", close_guest},
                             {"__gc", close_guest},
                             {0}},
                0);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
  lua_newtable(L);
  luaL_setfuncs(L, (luaL_Reg[]){{"open", open_guest}, {"held", held}, {0}}, 0);
  lua_setglobal(L, "faults");
  int status = argc < 2 ? LUA_ERRFILE : luaL_loadfile(L, argv[1]);
  for (int i = 2; !status && i < argc; i++) lua_pushstring(L, argv[i]);
  if (!status) status = lua_pcall(L, argc - 2, 0, 0);
  if (status) fprintf(stderr, "%s\n", luaL_tolstring(L, -1, NULL));
  lua_close(L);
  return status != LUA_OK;
}
