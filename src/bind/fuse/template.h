/* A template records a call of a function that a graph has no values for, such as `sort`: the
   function, and a copy of its arguments with a gap for each tensor. Tracing makes the call on the
   dry device, to learn what it returns, and each run makes it on real tensors. */
#ifndef ST_BIND_FUSE_TEMPLATE_H
#define ST_BIND_FUSE_TEMPLATE_H

#include "bind/fuse/tracer.h"

/* The values of a template's tensors, in order. They last as long as the graph. */
typedef struct {
  int count;
  const st_value **values;
} st_template_operands;

/* Pushes a template of the running function and all that is on its stack, and then what that
   returns on the dry device. Returns the number of those results. */
int st_push_dry_call(st_call *call, st_template_operands *operands);

/* Calls the template at `index` with the tensors of the list on top of the stack, which it frees
   afterwards. Leaves the results above the list, and returns their number. */
int st_call_template(st_call *call, int index);

/* Pushes the name of the function in the template at `index`. */
void st_push_template_name(lua_State *L, int index);

#endif
