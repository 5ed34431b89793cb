/* striate_preload, which sets the host's limits and lets `require` find the embedded modules. */
#include <string.h>

#include "backend/registry.h"
#include "bind/host/host.h"
#include "bind/library/library.h"
#include "core/parallel.h"
#include "platform/limits.h"

static st_status check_options(st_engine *engine, const striate_options *options) {
  if (options->memory_limit < 0)
    return st_refuse(engine, "memory_limit must be 0 or more, got %" PRId64, options->memory_limit);
  if (options->threads < 0)
    return st_refuse(engine, "threads must be 0 or more, got %d", options->threads);
  for (int i = 0; i < ST_COUNT_OF(options->reserved); i++)
    if (options->reserved[i])
      return st_refuse(engine, "the reserved options of Striate " STRIATE_VERSION " must be zero");
  return st_backends_check_policy(engine, &(st_policy){.no_opencl = options->no_opencl});
}

static st_status apply_options(st_engine *engine, const striate_options *options) {
  engine->policy = (st_policy){.memory_cap = options->memory_limit,
                               .thread_cap = options->threads,
                               .no_files = options->no_files,
                               .no_opencl = options->no_opencl,
                               .zero_fill = options->zero_fill,
                               .interrupt = options->interrupt,
                               .interrupt_data = options->interrupt_data};
  st_memory_set_limit(engine, st_physical_memory());
  return st_set_threads(engine, engine->threads);
}

static int load_embedded(lua_State *L) {
  const st_lua_module *module = lua_touserdata(L, lua_upvalueindex(1));
  if (luaL_loadbufferx(L, module->source, strlen(module->source), module->chunk_name, "t"))
    return lua_error(L);
  lua_pushstring(L, module->name);
  lua_call(L, 1, 1);
  return 1;
}

/* The limits are set first, so that after a failure no script can load the module without them. */
static st_status preload(st_call *call, void *options) {
  lua_State *L = call->L;
  ST_TRY(check_options(call->engine, options));
  ST_TRY(apply_options(call->engine, options));
  st_guard_unsafe(L, false);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(L, st_own_entries.open);
  lua_setfield(L, -2, "striate.core");
  for (const st_lua_module *module = st_lua_modules; module->name; module++) {
    if (strcmp(module->name, "striate.unsafe") == 0) continue;
    lua_pushlightuserdata(L, (void *)module);
    lua_pushcclosure(L, load_embedded, 1);
    lua_setfield(L, -2, module->name);
  }
  return ST_OK;
}

int st_host_preload(lua_State *L, const striate_options *options) {
  striate_options chosen = options ? *options : (striate_options){0};
  return st_host_run(L, (st_request){.run = preload, .context = &chosen});
}
