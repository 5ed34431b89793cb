/* Reads arguments and settings, and pushes plain results. `what` names the value in a message.
   Tables are read raw, so no script code runs, and strings are never taken for numbers. */
#ifndef ST_BIND_RUNTIME_ARGUMENTS_H
#define ST_BIND_RUNTIME_ARGUMENTS_H

#include "bind/runtime/handle.h"
#include "ops/math/math.h"

/* Describes a value for a message: "1.5", "'abc'", "a table" or "a tensor of float32, shape
   {2}". */
st_text st_describe(st_call *call, int index);

/* Returns whether the value is a stand-in of st.fuse's tracing, for a tensor or a number. */
bool st_is_traced(st_call *call, int index);

/* Raises "`what` must be `expected`, got ...". */
_Noreturn void st_raise_expected(st_call *call, int index, const char *what, const char *expected);

st_tensor *st_check_tensor(st_call *call, int index, const char *what);

/* Checks that the first argument, which most functions work on, is a tensor. */
static inline st_tensor *st_check_self(st_call *call) {
  return st_check_tensor(call, 1, "the first argument");
}

const st_tensor *st_peek_self(st_call *call, st_peek *room);
void *st_check_object(st_call *call, int index, const st_class *class, const char *what);

/* Accepts an integer, or a float with a whole value. */
int64_t st_check_integer(st_call *call, int index, const char *what);
int64_t st_check_count(st_call *call, int index, const char *what); /* not negative */
double st_check_real(st_call *call, int index, const char *what);
const char *st_check_string(st_call *call, int index, const char *what); /* with no zero byte */

/* Reads a boolean or a complex value, given its lua_type. */
bool st_to_other_number(lua_State *L, int index, int type, st_number *number);

/* These two accept a number, a boolean or a complex value. The first is inline, since small calls
   wait for it. */
static inline bool st_to_number(lua_State *L, int index, st_number *number) {
  int type = lua_type(L, index);
  if (type != LUA_TNUMBER) return st_to_other_number(L, index, type, number);
  if (lua_isinteger(L, index)) {
    number->integer = lua_tointeger(L, index);
    number->kind = ST_KIND_INTEGER;
  } else {
    number->real = lua_tonumber(L, index);
    number->kind = ST_KIND_FLOAT;
  }
  number->imag = 0;
  return true;
}
st_number st_check_number(st_call *call, int index, const char *what);

/* Works as st_to_number, for a number whose kind helps to choose a result's dtype. Where Lua has no
   integers, whole numbers such as -n and 0 * -1 may be a negative zero, which so counts as 0. */
ST_INLINE bool st_to_weak_number(lua_State *L, int index, st_number *number) {
  if (!st_to_number(L, index, number)) return false;
  if (!ST_LUA_HAS_INTEGERS && number->kind == ST_KIND_FLOAT && number->real == 0)
    *number = st_integer(0);
  return true;
}

/* Returns whether that gives an integer for the number at `index`. */
ST_INLINE bool st_is_weak_integer(lua_State *L, int index) {
  return lua_isinteger(L, index) || (!ST_LUA_HAS_INTEGERS && lua_tonumber(L, index) == 0);
}

/* Returns the dtype that st.tensor and st.full give to numbers of this kind. Where Lua has no
   integers, that is float64 for whole numbers too. The library's code is exempt, so that its lists
   of indices are integers in every Lua. */
static inline st_dtype st_inferred_dtype(const st_call *call, st_kind kind) {
  if (!ST_LUA_HAS_INTEGERS && kind == ST_KIND_INTEGER && !st_is_in_body(call)) return ST_FLOAT64;
  return st_default_dtype(kind);
}

/* Accepts a number, a boolean or a tensor. It reads a tensor as st_peek_tensor does. */
st_operand st_check_operand(st_call *call, int index, st_peek *room);

/* Returns the length of a table, which must have no keys but 1 to n, and table.pack's `n`. */
int64_t st_check_list(st_call *call, int index, const char *what);

/* Reads a list of at most ST_MAX_NDIM integers, and returns their count. */
int st_check_integers(st_call *call, int index, const char *what, int64_t *values);

/* Reads a shape. It does not refuse negative lengths, which st_shape_check does. */
void st_check_shape(st_call *call, int index, st_shape *shape);

/* These two take an axis or index as a script gives it, and return one that counts from 0. */
int st_check_axis(st_call *call, int index, int ndim);
int64_t st_check_index(st_call *call, int index, int axis, int64_t length);

st_dtype st_check_dtype(st_call *call, int index);

/* Returns the index of a string among `choices`, which end with NULL. */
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

/* Pushing a complex value allocates, and so may run a finalizer. Where Lua has no integers, one
   beyond 2^53 raises an error. */
void st_push_number(lua_State *L, st_number number);

_Noreturn void st_refuse_inexact(lua_State *L, st_number number, bool is_unsigned);

/* Works as st_push_number, for a value of `dtype`. The high values of uint64 look negative. */
ST_INLINE void st_push_element(lua_State *L, st_dtype dtype, st_number number) {
  if (!ST_LUA_HAS_INTEGERS && dtype == ST_UINT64 && number.kind == ST_KIND_INTEGER &&
      number.integer < 0)
    st_refuse_inexact(L, number, true);
  st_push_number(L, number);
}

void st_push_integers(lua_State *L, const int64_t *values, int count);

/* Pushes the value that the call will return: the `out` setting at `out_index`, or a new handle if
   that is nil. Returns the `result` to give the operation, which is `spare` if there is an
   `out`. */
st_tensor *st_push_result(st_call *call, int out_index, st_tensor *spare);

/* Replaces the rank-0 `result`, on top of the stack, by its Lua value. */
void st_unwrap_scalar(st_call *call, st_tensor *result);

#endif
