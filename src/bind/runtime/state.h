/* What the binding keeps for each lua_State, and for each call. */
#ifndef ST_BIND_RUNTIME_STATE_H
#define ST_BIND_RUNTIME_STATE_H

#include "bind/runtime/compat.h"
#include "core/storage.h"
#include "expr/operation.h"

enum { ST_REASON_BYTES = 1024 };

typedef struct st_call st_call;
typedef struct st_function st_function;

/* The body of a library function, while it runs. */
typedef struct {
  bool collector_was_running;
} st_body;

/* The handles that the running bodies have made, in a weak Lua list with the innermost's last. */
typedef struct {
  int list; /* a reference in the registry, to false unless `has_list` */
  bool has_list;
  lua_Integer count, most;
  uint32_t sweeps; /* how many times a body has freed its own */
} st_temporaries;

/* What bind/api/compute/latest_plan.h remembers of an element-wise function's latest call. */
typedef struct {
  uint64_t words[ST_MAX_ARITY]; /* of its arguments */
  struct st_plan *plan;         /* valid while the next count is the engine's */
  uint64_t plans_released;
  int number_count;
  int64_t dense_count;
  uint64_t result; /* the packed layout of its result */
  int64_t bytes;   /* of that */
} st_latest_plan;

/* A state lives in a userdata in the registry until its lua_State closes. The files higher up fill
   in the pointers that let those below them work without naming them. */
typedef struct {
  st_engine engine;
  bool is_open;
  bool is_plain; /* true if open, and neither profiled nor traced: the one thing that every call
                    tests */
  const void *handle_metatable, *tiny_metatable;
  int handle_reference, tiny_reference; /* of those, in the registry */
  int64_t survivors;                    /* tensor bytes after the latest full collection */
  int64_t grace_bytes;                  /* tensor memory that the collector will not be told of */
  int64_t left_by_cycle, spacing;       /* tensor bytes after, and between, minor cycles */
  int64_t spared_bytes;                 /* what is left of that spacing */
  int64_t recent_debt;                  /* the largest of the latest few */
  int64_t used_when_paid;               /* tensor bytes after the collector was last told of them */
  int64_t debt_per_step;                /* see bind/runtime/collector.h */
  int64_t pause_bytes; /* what is left of the collector's pause, where Lua does not count it */
  int handles_until_step;
  uint64_t traces_begun, programs_named;
  struct st_tracer *tracer;             /* NULL outside st.fuse's tracing */
  uint32_t current_trace;               /* its serial number, or 0 */
  const struct st_class *traced_class;  /* of traced numbers; set by the first one */
  const struct st_class *complex_class; /* of complex values, which hold an st_complex128 */
  bool is_dry;                          /* true while tracing calls a function on the dry device */
  int (*run_traced)(st_call *call, const st_function *function); /* set with the tracer */
  struct st_crew *crew;                                          /* made by the first tiled pass */
  struct st_profiler *profiler;                                  /* made by the first st.profile */
  int64_t open_profiles;
  int (*run_profiled)(st_call *call, const st_function *function); /* set with the profiler */
  int script_depth;                                                /* counted by st_call_script */
  st_body *body;          /* the library function that is running, or NULL */
  lua_State *body_thread; /* see bind/library/body.h */
  st_temporaries temporaries;
  st_storage *host_reason; /* the text of striate_error, which loans share */
  st_latest_plan latest_plans[ST_OP_END];
} st_state;

struct st_call {
  lua_State *L;
  st_state *state;
  st_engine *engine;
  const char *name; /* NULL in a call from the host, whose errors have no prefix */
  int variant;
};

static inline void st_update_plainness(st_state *state) {
  state->is_plain = state->is_open && !state->tracer && state->open_profiles == 0;
}

/* Returns false when the collector is stopped or a finalizer is running. */
static inline bool st_collector_is_running(lua_State *L) {
  return lua_gc(L, LUA_GCISRUNNING, 0) == 1;
}

/* Returns whether a body made this call. A script's finalizer may run in the middle of a body, and
   its calls do not count: they differ in that Lua stops the collector while a finalizer runs. */
static inline bool st_is_in_body(const st_call *call) {
  const st_body *body = call->state->body;
  return body && body->collector_was_running == st_collector_is_running(call->L);
}

/* Pushes the state, or pushes nil and returns NULL if there is none yet. It never raises. */
st_state *st_push_state(lua_State *L);

/* Returns the entries of the copy of Striate that has opened the state, or NULL. It never raises.
 */
const struct st_entries *st_state_owner(lua_State *L);

/* Pops a new state into the registry, where the two functions above find it and its owner. */
void st_register_state(lua_State *L, const struct st_entries *owner);

#endif
