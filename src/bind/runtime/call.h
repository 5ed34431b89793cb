/* How a C function becomes a Lua function, and how it fails.

   Lua errors unwind with longjmp, and any Lua allocation may run a finalizer that frees an operand.
   Three rules make both harmless:
   - Make the userdata first and acquire second: whatever must be released lives in a userdata.
   - Hold tensors by pointer to their handles, which the stack keeps alive. A borrowed copy, or a
     pointer to data, must not outlast a Lua allocation.
   - Touch data only through operations, which check their operands and never call Lua. */
#ifndef ST_BIND_RUNTIME_CALL_H
#define ST_BIND_RUNTIME_CALL_H

#include <lauxlib.h>
#include <lua.h>

#include "core/storage.h"

enum { ST_REASON_BYTES = 1024 };

/* One for each lua_State, in a userdata. */
typedef struct {
  st_engine engine;
  bool is_open;
  bool is_plain; /* open and not being profiled: the one thing that every call tests */
  const void *handle_metatable, *tiny_metatable;
  int handle_reference, tiny_reference; /* of those, in the registry */
  int64_t survivors;                    /* tensor bytes after the latest full collection */
  uint32_t handles_made;                /* wraps */
  uint64_t traces_begun;
  uint32_t current_trace;       /* 0 outside st.fuse's tracing */
  struct st_profiler *profiler; /* made by the first st.profile */
  struct st_body *body;         /* the library function that is running, or NULL */
  st_storage *host_reason;      /* the text of striate_error, which loans share */
} st_state;

typedef struct {
  lua_State *L;
  st_state *state;
  st_engine *engine;
  const char *name; /* NULL in a call from the host, whose errors have no prefix */
  int variant;
} st_call;

typedef enum { ST_FUNCTION = 1, ST_METHOD = 2, ST_BOTH = 3, ST_METAMETHOD = 4 } st_placement;
enum { ST_ANY_COUNT = -1 };

/* Lists of these end with {0}, and must outlive the state. */
typedef struct {
  const char *name; /* also in messages, less any leading underscores */
  int (*run)(st_call *call);
  int arguments; /* more are an error, and missing ones are nil; or ST_ANY_COUNT */
  st_placement placement;
  int variant; /* for a `run` that serves several names */
} st_function;

/* Pops `upvalues` values, which `run` finds from lua_upvalueindex(ST_FIRST_UPVALUE) on. */
enum { ST_FIRST_UPVALUE = 3 };
void st_push_function(st_call *call, const st_function *function, int upvalues);

/* Sets the functions that have `placement` in the table at `index`. */
void st_set_functions(st_call *call, int index, const st_function *functions,
                      st_placement placement);

/* The lua_CFunction behind every st_function. */
int st_dispatch(lua_State *L);

/* Raises "file:line: name: message", at the line of the script that made the call. */
_Noreturn void st_raise(st_call *call, const char *format, ...) ST_PRINTF(2, 3);

/* Raises the engine's reason unless `status` is ST_OK. */
static inline void st_require(st_call *call, st_status status) {
  if (status != ST_OK) st_raise(call, "%s", call->engine->error);
}

/* Collects all garbage, unless the collector is stopped. Returns whether it did. */
bool st_collect(st_call *call);

/* Tells the collector of the tensor memory that it has not seen yet. Every call starts with it. */
void st_pay_debt(st_call *call);

/* Runs an operation and raises its failure. Out of memory, it collects and runs it once more. */
#define ST_RUN(call, operation)                                     \
  do {                                                              \
    st_status ran = (operation);                                    \
    if (ran == ST_NO_MEMORY && st_collect(call)) ran = (operation); \
    st_require(call, ran);                                          \
  } while (0)

/* Refuses to build a Lua value of more bytes than the memory limit. Small ones always pass, so that
   calls that need no tensor storage work under any limit. */
void st_check_lua_bytes(st_call *call, int64_t count, int64_t bytes_each);

/* A kind of userdata other than a tensor. */
typedef struct {
  const char *name;             /* "striate.transform" */
  const st_function *functions; /* ST_METHOD and ST_METAMETHOD entries */
  /* For __gc and __close, or NULL. It may run twice, on a zeroed object, and after the engine has
     closed. */
  void (*release)(void *object);
} st_class;

/* Pushes a zeroed object. */
void *st_push_object(st_call *call, const st_class *class, size_t bytes, int user_values);

/* Lua ignores the finalizer of an object that another finalizer makes while the state closes. These
   note the new object on top of the stack if it may be one, and finalize all that were noted. */
void st_note_if_late(lua_State *L);
void st_finalize_late(lua_State *L);

/* NULL if the value is not of that class. */
void *st_to_object(st_call *call, int index, const st_class *class);

#endif
