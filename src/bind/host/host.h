/* What the files behind striate.h share.

   A process may hold several copies of Striate: the library that a host links, and the module that
   a script finds on disk. The first to open a lua_State owns it, and the others hand every call to
   that one's entries, so a state has one engine, one policy and one kind of tensor. */
#ifndef ST_BIND_HOST_HOST_H
#define ST_BIND_HOST_HOST_H

#include "bind/runtime/call.h"
#include "ops/copy/bytes.h"
#include "striate.h"

struct DLManagedTensor;

/* The copies may be of different releases, so this struct and the next only ever grow at the end,
   and hold nothing but public types. */
typedef struct st_entries {
  size_t size; /* of this struct, which tells what a copy has */
  lua_CFunction open;
  int (*preload)(lua_State *L, const striate_options *options);
  striate_loan *(*lend)(lua_State *L, const striate_array *array);
  int (*give)(lua_State *L, const striate_array *array, void (*release)(void *), void *context);
  int (*get)(lua_State *L, int index, striate_array *array);
  int (*push_dlpack)(lua_State *L, struct DLManagedTensor *tensor);
  struct DLManagedTensor *(*to_dlpack)(lua_State *L, int index);
  const char *(*error)(lua_State *L);
} st_entries;

struct striate_loan {
  int (*rebind)(striate_loan *loan, void *data);
  void (*revoke)(striate_loan *loan);
};

extern const st_entries st_own_entries;

/* Those of the copy that owns the state, or will. */
const st_entries *st_entries_for(lua_State *L);

int st_host_preload(lua_State *L, const striate_options *options);
striate_loan *st_host_lend(lua_State *L, const striate_array *array);
int st_host_give(lua_State *L, const striate_array *array, void (*release)(void *), void *context);
int st_host_get(lua_State *L, int index, striate_array *array);
int st_host_push_dlpack(lua_State *L, struct DLManagedTensor *tensor);
struct DLManagedTensor *st_host_to_dlpack(lua_State *L, int index);
const char *st_host_error(lua_State *L);

/* Work for a host, which may raise or return a failure. */
typedef struct {
  st_status (*run)(st_call *call, void *context);
  void *context;
  bool takes_value; /* whether `run` finds the host's value at `index` as its first */
  int index;
  bool pushes; /* whether the top value stays on the stack after a success */
} st_request;

/* Opens the engine if need be, and runs the request in protected mode. Returns a public status. */
int st_host_run(lua_State *L, st_request request);

/* Pushes a tensor that owns the array's memory. `release` runs exactly once, whatever happens. */
typedef struct {
  st_status (*describe)(st_engine *engine, const void *source, striate_array *array);
  const void *source;
  void (*release)(void *context);
  void *context;
} st_gift;
int st_host_accept(lua_State *L, st_gift gift);

/* The strided CPU tensor that a request takes. */
st_status st_host_tensor(st_call *call, const st_tensor **tensor);

#endif
