/* Reads arguments and settings, and pushes plain results. `what` names the value in a message.
   Tables are read raw, so no script code runs, and strings are never taken for numbers. */
#ifndef ST_BIND_RUNTIME_ARGUMENTS_H
#define ST_BIND_RUNTIME_ARGUMENTS_H

#include "bind/runtime/handle.h"
#include "ops/math/math.h"

/* "1.5", "'abc'", "a table", "a float32 tensor of shape {2}" */
st_text st_describe(st_call *call, int index);

/* Returns whether the value is a stand-in of st.fuse's tracing. */
static inline bool st_is_traced(st_call *call, int index) {
  const st_class *class = call->state->traced_class;
  return class && st_to_object(call, index, class);
}

/* Raises the error for `what` being done to such a stand-in. */
_Noreturn void st_raise_not_fusable(st_call *call, const char *what);

/* Raises "`what` must be `expected`, got ...". */
_Noreturn void st_raise_expected(st_call *call, int index, const char *what, const char *expected);

st_tensor *st_check_tensor(st_call *call, int index, const char *what);

/* The first argument, which most functions work on. */
static inline st_tensor *st_check_self(st_call *call) {
  return st_check_tensor(call, 1, "the first argument");
}

const st_tensor *st_peek_self(st_call *call, st_peek *room);
void *st_check_object(st_call *call, int index, const st_class *class, const char *what);

/* A float with a whole value will do. */
int64_t st_check_integer(st_call *call, int index, const char *what);
int64_t st_check_count(st_call *call, int index, const char *what); /* not negative */
double st_check_real(st_call *call, int index, const char *what);
const char *st_check_string(st_call *call, int index, const char *what); /* with no zero byte */

/* Numbers and booleans. */
bool st_to_number(lua_State *L, int index, st_number *number);
st_number st_check_number(st_call *call, int index, const char *what);

/* A tensor, peeked, or a number. */
st_operand st_check_operand(st_call *call, int index, st_peek *room);

/* The length of a table that has no keys but 1 to n (and table.pack's `n`). */
int64_t st_check_list(st_call *call, int index, const char *what);

/* A list of at most ST_MAX_NDIM integers. Returns how many. */
int st_check_integers(st_call *call, int index, const char *what, int64_t *values);

/* Lengths may still be negative; st_shape_check sees to that. */
void st_check_shape(st_call *call, int index, st_shape *shape);

/* These two count from 0 in their results. */
int st_check_axis(st_call *call, int index, int ndim);
int64_t st_check_index(st_call *call, int index, int axis, int64_t length);

st_dtype st_check_dtype(st_call *call, int index);

/* The place of a string among `choices`, which end with NULL. */
int st_check_choice(st_call *call, int index, const char *what, const char *const *choices);

/* Each of these gives its default for nil. */
int64_t st_opt_integer(st_call *call, int index, const char *what, int64_t otherwise);
double st_opt_real(st_call *call, int index, const char *what, double otherwise);
bool st_opt_boolean(st_call *call, int index, const char *what, bool otherwise);
st_dtype st_opt_dtype(st_call *call, int index, st_dtype otherwise);
st_device *st_opt_device(st_call *call, int index, st_device *otherwise);
st_tensor *st_opt_tensor(st_call *call, int index, const char *what);
st_operation st_opt_combine(st_call *call, int index);
st_axis_list st_opt_axes(st_call *call, int index);

/* `otherwise` is as a script would give it: 1 for the first axis, -1 for the last. */
int st_opt_axis(st_call *call, int index, int ndim, int otherwise);

/* Pushes the value of each of `names` (which end with NULL) from the settings at `index`, and
   returns the stack index of the first. An unknown key raises. A bare string stands for `dtype` and
   a bare number for `axis`, where those are among the names. */
int st_read_settings(st_call *call, int index, const char *const *names);
#define ST_SETTINGS(call, index, ...) \
  st_read_settings(call, index, (const char *const[]){__VA_ARGS__, NULL})

void st_push_number(lua_State *L, st_number number);
void st_push_integers(lua_State *L, const int64_t *values, int count);

/* Pushes what an operation with this `out` setting will return: that, or a new handle. Returns the
   `result` to give the operation, which is `spare` in the first case. */
st_tensor *st_push_result(st_call *call, int out_index, st_tensor *spare);

/* Replaces the rank-0 `result`, on top of the stack, by its Lua value. */
void st_unwrap_scalar(st_call *call, st_tensor *result);

#endif
