#include "bind/api/compute/complex.h"

#include <string.h>

#include "bind/api/compute/math.h"
#include "bind/api/tensor/view.h"
#include "bind/runtime/printable.h"
#include "core/complex.h"
#include "ops/copy/copy.h"

/* Computes as a tensor of complex128 would, and so with the same bits. */
static st_status evaluate(st_engine *engine, st_operation operation, const st_operand *operands,
                          st_number *value) {
  st_tensor result;
  ST_TRY(st_apply(engine, operation, operands, &(st_math_settings){.dtype = ST_NO_DTYPE}, &result));
  st_status status = st_read_element(engine, &result, result.offset, value);
  st_tensor_release(&result);
  return status;
}

st_number st_complex_arithmetic(st_call *call, st_operation operation, st_number a, st_number b) {
  const st_complex128 x = {st_number_to_real(a), a.imag}, y = {st_number_to_real(b), b.imag};
  st_complex128 z;
  switch (operation) {
  case ST_OP_ADD: z = st_add_complex128(x, y); break;
  case ST_OP_SUB: z = st_sub_complex128(x, y); break;
  case ST_OP_MUL: z = st_mul_complex128(x, y); break;
  case ST_OP_DIV: z = st_div_complex128(x, y); break;
  case ST_OP_NEG: return st_complex(-x.re, -x.im);
  case ST_OP_CONJ: return st_complex(x.re, -x.im);
  case ST_OP_REAL: return st_real(x.re);
  case ST_OP_IMAG: return st_real(x.im);
  default:
    if (operation == ST_OP_COMPLEX && a.kind != ST_KIND_COMPLEX && b.kind != ST_KIND_COMPLEX)
      return st_complex(x.re, y.re);
    const st_operand operands[] = {{.number = a}, {.number = b}};
    st_number value = a;
    ST_RUN(call, evaluate(call->engine, operation, operands, &value));
    return value;
  }
  return st_complex(z.re, z.im);
}

static st_number check_value(st_call *call) {
  const st_complex128 *self = st_check_object(call, 1, &st_complex_class, "the first argument");
  return st_complex(self->re, self->im);
}

static int push_result(st_call *call, st_operation operation, st_number a, st_number b) {
  st_push_number(call->L, st_complex_arithmetic(call, operation, a, b));
  return 1;
}

static int value_method(st_call *call) {
  st_number self = check_value(call);
  return push_result(call, (st_operation)call->variant, self, self);
}

static int value_operator(st_call *call) {
  st_number a, b;
  if (!st_to_number(call->L, 1, &a) || !st_to_number(call->L, 2, &b))
    return st_apply_operator(call);
  call->name = st_operations[call->variant].name;
  if (a.kind == ST_KIND_BOOL || b.kind == ST_KIND_BOOL)
    st_raise(call, "attempt to perform arithmetic on a boolean value");
  return push_result(call, (st_operation)call->variant, a, b);
}

st_operation st_complex_field(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TSTRING || lua_rawlen(L, index) != 2) return ST_OP_NONE;
  const char *name = lua_tostring(L, index);
  return strcmp(name, "re") == 0 ? ST_OP_REAL : strcmp(name, "im") == 0 ? ST_OP_IMAG : ST_OP_NONE;
}

/* The methods are kept in the metatable, beside the metamethods. */
static int value_index(st_call *call) {
  lua_State *L = call->L;
  st_number self = check_value(call);
  st_operation field = st_complex_field(L, 2);
  if (field) return push_result(call, field, self, self);
  if (lua_type(L, 2) != LUA_TSTRING || lua_tostring(L, 2)[0] == '_') return 0;
  lua_getmetatable(L, 1);
  lua_pushvalue(L, 2);
  lua_rawget(L, -2);
  return 1;
}

static int value_equals(st_call *call) {
  st_number a, b;
  lua_pushboolean(call->L, st_to_number(call->L, 1, &a) && st_to_number(call->L, 2, &b) &&
                               a.real == b.real && a.imag == b.imag);
  return 1;
}

static int value_text(st_call *call) {
  lua_pushstring(call->L, st_number_text(check_value(call)).text);
  return 1;
}

static int refuse_order(st_call *call) {
  st_raise(call, "complex values have no order; compare their re, im or abs()");
}

static int refuse_change(st_call *call) {
  call->name = "assign";
  st_raise(call, "a complex value cannot be changed; make another with st.complex");
}

const st_function st_complex_value_functions[] = {
    {"__add", value_operator, 2, ST_METAMETHOD, ST_OP_ADD},
    {"__sub", value_operator, 2, ST_METAMETHOD, ST_OP_SUB},
    {"__mul", value_operator, 2, ST_METAMETHOD, ST_OP_MUL},
    {"__div", value_operator, 2, ST_METAMETHOD, ST_OP_DIV},
    {"__pow", value_operator, 2, ST_METAMETHOD, ST_OP_POW},
    {"__unm", value_operator, 2, ST_METAMETHOD, ST_OP_NEG},
    {"real", value_method, 1, ST_METAMETHOD, ST_OP_REAL},
    {"imag", value_method, 1, ST_METAMETHOD, ST_OP_IMAG},
    {"conj", value_method, 1, ST_METAMETHOD, ST_OP_CONJ},
    {"abs", value_method, 1, ST_METAMETHOD, ST_OP_ABS},
    {"angle", value_method, 1, ST_METAMETHOD, ST_OP_ANGLE},
    {"__index", value_index, 2, ST_METAMETHOD, 0},
    {"__newindex", refuse_change, 3, ST_METAMETHOD, 0},
    {"__eq", value_equals, 2, ST_METAMETHOD, 0},
    {"__lt", refuse_order, 2, ST_METAMETHOD, 0},
    {"__le", refuse_order, 2, ST_METAMETHOD, 0},
    {"__tostring", value_text, 1, ST_METAMETHOD, 0},
    {"__concat", st_concat_as_text, 2, ST_METAMETHOD, 0},
    {0},
};

const st_class st_complex_class = {"striate.complex", st_complex_value_functions, NULL};

static int make_complex(st_call *call) {
  st_number re, im;
  if (lua_isnil(call->L, 3) && st_to_number(call->L, 1, &re) && st_to_number(call->L, 2, &im))
    return push_result(call, ST_OP_COMPLEX, re, im);
  return st_apply_function(call);
}

/* The imaginary part of a real tensor is new zeros. Writing to them would change nothing, so they
   are read-only. */
static int take_part(st_call *call) {
  st_peek room;
  const st_tensor *source = st_check_operand(call, 1, &room).tensor;
  if (!source || (call->variant == ST_OP_IMAG && !st_is_complex(source->dtype))) {
    lua_settop(call->L, 1);
    lua_pushnil(call->L);
    st_apply_function(call);
    st_check_tensor(call, -1, "the result")->readonly = source != NULL;
    return 1;
  }
  st_tensor *view = st_push_view(call);
  if (st_is_complex(view->dtype))
    ST_RUN(call, st_view_part(call->engine, view, call->variant == ST_OP_IMAG));
  return 1;
}

const st_function st_complex_functions[] = {
    {"complex", make_complex, 3, ST_FUNCTION, ST_OP_COMPLEX},
    {"real", take_part, 1, ST_BOTH, ST_OP_REAL},
    {"imag", take_part, 1, ST_BOTH, ST_OP_IMAG},
    {"conj", st_apply_function, 2, ST_BOTH, ST_OP_CONJ},
    {"angle", st_apply_function, 2, ST_BOTH, ST_OP_ANGLE},
    {0},
};
