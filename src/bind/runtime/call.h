/* How a C function becomes a Lua function.

   Lua errors unwind with longjmp, and any Lua allocation may run a finalizer that frees an operand.
   Three rules make both harmless:
   - Make the userdata first and acquire second: whatever must be released lives in a userdata.
   - Hold tensors by pointer to their handles, which the stack keeps alive. A borrowed copy, or a
     pointer to data, must not outlast a Lua allocation.
   - Touch data only through operations, which check their operands and never call Lua. */
#ifndef ST_BIND_RUNTIME_CALL_H
#define ST_BIND_RUNTIME_CALL_H

#include "bind/runtime/collector.h"

typedef enum { ST_FUNCTION = 1, ST_METHOD = 2, ST_BOTH = 3, ST_METAMETHOD = 4 } st_placement;
enum { ST_ANY_COUNT = -1 };

/* Lists of these end with {0}, and must outlive the state. */
struct st_function {
  const char *name; /* also in messages, less any leading underscores */
  int (*run)(st_call *call);
  int arguments; /* more are an error, and missing ones are nil; or ST_ANY_COUNT */
  st_placement placement;
  int variant; /* for a `run` that serves several names */
};

/* A function's first upvalue keeps the state alive. Its second is a binding, so that a call finds
   all that it needs in one look. */
typedef struct {
  st_state *state;
  const st_function *function;
} st_binding;

enum { ST_BINDING_UPVALUE = 2, ST_FIRST_UPVALUE };

void st_push_binding(st_call *call, const st_function *function);

/* Pops `upvalues` values, which `run` finds from lua_upvalueindex(ST_FIRST_UPVALUE) on. */
void st_push_function(st_call *call, const st_function *function, int upvalues);

/* Sets the functions that have `placement` in the table at `index`. */
void st_set_functions(st_call *call, int index, const st_function *functions,
                      st_placement placement);

/* Calls a script's function as lua_call does, and keeps all its results. Endless recursion through
   this ends in an error, in any Lua. */
void st_call_script(st_call *call, int count);

/* Raises an error if C functions have called scripts `depth` deep, and Lua itself would not. */
void st_check_depth(st_call *call, int64_t depth);

/* The lua_CFunction behind every st_function. */
int st_dispatch(lua_State *L);

#endif
