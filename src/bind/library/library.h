/* The functions that are written in Lua, in lua/striate/library.

   The build embeds those files, and a state runs each once: as it opens, or for a file in
   `deferred` when one of its functions is first called. They see no global, and
   nothing that a script can change. Each receives one table, which lua/striate/library/meta.lua
   describes: `define`, the checks and other tools, and a private copy of the module. */
#ifndef ST_BIND_LIBRARY_LIBRARY_H
#define ST_BIND_LIBRARY_LIBRARY_H

#include "bind/runtime/call.h"

/* A Lua file that the build embeds. A list of them ends with {0}. */
typedef struct {
  const char *name, *chunk_name, *source;
} st_lua_module;

/* The modules that striate_preload offers to `require`, the files of the library, and those in its
 * folder `deferred`. */
extern const st_lua_module st_lua_modules[], st_lua_library[], st_lua_deferred[];

/* What library code may call besides the module: `check.NAME` and `library.NAME`. */
extern const st_function st_library_checks[], st_library_tools[], st_library_arranging[];

/* These are `library.filters.NAME` and `library.vision.NAME`. */
extern const st_function st_library_filters[], st_library_vision[];

/* Runs the library's files. They add their functions to the module on top of the stack, and their
   methods to the table below it. Pops the module, and keeps it for the library's own use. */
void st_open_library(st_call *call);

/* Calls `library.NAME`, which a file of the library has set, on the top `count` values of the
   stack. Replaces them by its results, and returns how many those are. */
int st_call_library(st_call *call, const char *name, int count);

bool st_is_written_in_lua(const st_function *function);

/* Pushes a copy of that module and of its groups, which a script is free to change. */
void st_push_module(st_call *call);

#endif
