/* The internals that the functions of striate.h share.

   A process may hold several copies of Striate: the library that a host links, and the module that
   a script finds on disk. The first copy to open a lua_State owns it, and the others forward every
   call to the owner's entry points. So a state has one engine, policy and tensor type. */
#ifndef ST_BIND_HOST_HOST_H
#define ST_BIND_HOST_HOST_H

#include "bind/runtime/call.h"
#include "ops/copy/bytes.h"
#include "striate.h"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

/* The copies may be of different releases, so this struct and the next only ever grow at the end,
   and hold nothing but public types. */
typedef struct st_entries {
  size_t size; /* the size of this struct, which shows how many entry points a copy has */
  lua_CFunction open;
  int (*preload)(lua_State *L, const striate_options *options);
  striate_loan *(*lend)(lua_State *L, const striate_array *array);
  int (*give)(lua_State *L, const striate_array *array, void (*release)(void *), void *context);
  int (*get)(lua_State *L, int index, striate_array *array);
  int (*push_dlpack)(lua_State *L, struct DLManagedTensor *tensor);
  struct DLManagedTensor *(*to_dlpack)(lua_State *L, int index);
  const char *(*error)(lua_State *L);
  /* The first release ends here. */
  lua_CFunction open_unsafe;
  int (*allow_unsafe)(lua_State *L);
  int (*push_dlpack_versioned)(lua_State *L, struct DLManagedTensorVersioned *tensor);
  struct DLManagedTensorVersioned *(*to_dlpack_versioned)(lua_State *L, int index);
} st_entries;

struct striate_loan {
  int (*rebind)(striate_loan *loan, void *data);
  void (*revoke)(striate_loan *loan);
};

extern const st_entries st_own_entries;

/* Returns the entry points of the copy that owns the state, or this copy's if none does yet. */
const st_entries *st_entries_for(lua_State *L);

/* Does the same, for an entry point that the first release lacks. If such a release owns the state,
   this copy's entry points refuse the call. */
const st_entries *st_newer_entries_for(lua_State *L);

int st_host_preload(lua_State *L, const striate_options *options);
striate_loan *st_host_lend(lua_State *L, const striate_array *array);
int st_host_give(lua_State *L, const striate_array *array, void (*release)(void *), void *context);
int st_host_get(lua_State *L, int index, striate_array *array);
int st_host_push_dlpack(lua_State *L, struct DLManagedTensor *tensor);
struct DLManagedTensor *st_host_to_dlpack(lua_State *L, int index);
const char *st_host_error(lua_State *L);
int st_open_unsafe(lua_State *L);
int st_host_allow_unsafe(lua_State *L);
int st_host_push_dlpack_versioned(lua_State *L, struct DLManagedTensorVersioned *tensor);
struct DLManagedTensorVersioned *st_host_to_dlpack_versioned(lua_State *L, int index);

/* Makes `require "striate.unsafe"` an error, unless this call or an earlier one allows it. */
void st_guard_unsafe(lua_State *L, bool allows);

/* One call from a host. `run` may raise a Lua error, or return a failure. */
typedef struct {
  st_status (*run)(st_call *call, void *context);
  void *context;
  bool takes_value; /* if set, `run` gets the host's value at `index` as its first argument */
  int index;
  bool pushes; /* whether the top value stays on the stack after a success */
} st_request;

/* Opens the engine if necessary, and runs the request in protected mode. Returns one of the status
   codes of striate.h. */
int st_host_run(lua_State *L, st_request request);

/* Memory whose ownership a host passes to Striate. `describe` turns `source` into an array. */
typedef struct {
  st_status (*describe)(st_engine *engine, const void *source, striate_array *array);
  const void *source;
  void (*release)(void *context);
  void *context;
} st_given_array;

/* Pushes a tensor that owns the memory. `release` runs exactly once, even if the call fails. */
int st_host_push_given(lua_State *L, st_given_array given_array);

/* Makes `tensor` see the array's memory, which it neither frees nor counts. */
st_status st_host_borrow(st_engine *engine, const striate_array *array, st_tensor *tensor);

/* Reads a request's first argument, which must be a strided CPU tensor. */
st_status st_host_tensor(st_call *call, const st_tensor **tensor);

#endif
