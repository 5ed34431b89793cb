/* Tracing: a fused function runs once on stand-ins for its arguments, which record a graph.

   A tensor's stand-in is a dense tensor on the dry device (backend/dry_run.h), whose storage names
   a value of the graph. So the view functions and the library's Lua work on it as they are. A
   number's stand-in is an object with the operators. */
#ifndef ST_BIND_FUSE_TRACER_H
#define ST_BIND_FUSE_TRACER_H

#include "bind/runtime/arguments.h"
#include "expr/graph/graph.h"

enum { ST_MOST_CONSTANT_ELEMENTS = 65536 };

typedef struct st_tracer {
  st_graph *graph;
  uint32_t serial;
  int depth;         /* 1, unless it began during another trace */
  st_device *device; /* of the arguments */
  bool uses_shapes;  /* true once the graph holds only for these shapes and this device */
  int call_count;    /* of the templates that st_push_templates has */
} st_tracer;

/* Raises the failure of the graph that is being traced, if it has one, and clears it. */
void st_check_graph(st_call *call);

/* Pushes the stand-in for a value, once the graph has passed that check. */
void st_push_stand_in(st_call *call, const st_value *value);

/* Returns the value of a stand-in, a number or a boolean. Any other tensor becomes a constant. */
const st_value *st_check_value(st_call *call, int index, const char *what);

/* Does the same, but refuses anything that is no tensor. */
const st_value *st_check_tensor_value(st_call *call, int index, const char *what);

/* Pushes the table in which the current trace keeps its calls of other functions. */
void st_push_templates(st_call *call);

/* Calls the function below the top `count` values, which are its arguments, with `tracer` as the
   current one and `record` in charge of each call of Striate. Its results become those of the
   graph. Pops all of that, and the table of templates below it. `is_static` says which arguments go
   as they are. */
void st_run_tracer(st_call *call, st_tracer *tracer, int count, const bool *is_static,
                   int (*record)(st_call *call, const st_function *function));

/* Adds arithmetic on numbers. It is done at each call, as it would be outside st.fuse. */
const st_value *st_add_arithmetic(st_call *call, st_operation operation, const st_value *a,
                                  const st_value *b);

#endif
