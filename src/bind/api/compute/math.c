/* Element-wise functions, operators and savers. */
#include "bind/api/compute/math.h"

#include "bind/fuse/trace.h"
#include "bind/runtime/handle_layout.h"
#include "bind/runtime/results.h"

/* Returns false if one of the operands is traced. */
ST_INLINE bool read_operands(st_call *call, int arity, st_peek *rooms, st_operand *operands) {
  for (int i = 0; i < arity; i++) {
    operands[i].tensor = st_peek_operand(call, i + 1, &rooms[i]);
    if (operands[i].tensor || st_to_number(call->L, i + 1, &operands[i].number)) continue;
    if (st_is_traced(call, i + 1)) return false;
    operands[i] = st_check_operand(call, i + 1, &rooms[i]);
  }
  return true;
}

/* Pushes the result, unless there is an out. */
ST_INLINE void apply(st_call *call, int arity, const st_operand *operands,
                     const st_math_settings *settings) {
  st_operation_call self;
  st_push_evaluation(
      call, st_begin_operation(&self, (st_operation)call->variant, arity, operands, settings));
}

static int apply_with_settings(st_call *call, st_operation operation, int settings_index) {
  enum { DTYPE, OUT, COMBINE };
  int first = ST_SETTINGS(call, settings_index, "dtype", "out", "combine");
  st_math_settings settings = {.dtype = st_opt_dtype(call, first + DTYPE, ST_NO_DTYPE)};
  settings.out = st_opt_tensor(call, first + OUT, "out");
  settings.combine = st_opt_combine(call, first + COMBINE);
  st_peek rooms[ST_MAX_ARITY];
  st_operand operands[ST_MAX_ARITY];
  if (!read_operands(call, settings_index - 1, rooms, operands)) {
    if (settings.out || settings.combine) st_raise_not_fusable(call, "writing to out");
    return st_trace_operation(call, operation, settings.dtype, false);
  }
  apply(call, settings_index - 1, operands, &settings);
  if (settings.out) lua_pushvalue(call->L, first + OUT);
  return 1;
}

ST_INLINE int apply_plainly(st_call *call, int arity, bool is_operator) {
  st_operation operation = (st_operation)call->variant;
  st_peek rooms[ST_MAX_ARITY];
  st_operand operands[ST_MAX_ARITY];
  if (!read_operands(call, arity, rooms, operands))
    return st_trace_operation(call, operation, ST_NO_DTYPE, is_operator);
  apply(call, arity, operands, &(st_math_settings){.dtype = ST_NO_DTYPE});
  return 1;
}

static int apply_function(st_call *call) {
  int settings_index = st_operations[call->variant].arity + 1;
  if (lua_isnil(call->L, settings_index)) return apply_plainly(call, settings_index - 1, false);
  return apply_with_settings(call, (st_operation)call->variant, settings_index);
}

static int apply_operator(st_call *call) {
  call->name = st_operations[call->variant].name;
  return apply_plainly(call, 2, true);
}

static int apply_unary_operator(st_call *call) {
  call->name = st_operations[call->variant].name;
  return apply_plainly(call, 1, true);
}

static int save(st_call *call) {
  st_peek room;
  st_operand operands[2];
  operands[0].tensor = st_check_self(call);
  operands[1] = st_check_operand(call, 2, &room);
  apply(call, 2, operands, &(st_math_settings){.dtype = ST_NO_DTYPE, .out = operands[0].tensor});
  lua_settop(call->L, 1);
  return 1;
}

static int refuse_order(st_call *call) {
  if (st_is_traced(call, 1) || st_is_traced(call, 2))
    st_raise(call, "a comparison operator cannot be fused, since an `if` is fixed at tracing; use "
                   "where with lt, le, gt or ge");
  st_raise(call, "Lua's comparison operators cannot give a tensor; use lt, le, gt or ge");
}

#define FUNCTION_OF(constant, name, arity, ...) \
  {#name, apply_function, (arity) + 1, ST_BOTH, constant},

const st_function st_math_functions[] = {
    {"__add", apply_operator, 2, ST_METAMETHOD, ST_OP_ADD},
    {"__sub", apply_operator, 2, ST_METAMETHOD, ST_OP_SUB},
    {"__mul", apply_operator, 2, ST_METAMETHOD, ST_OP_MUL},
    {"__div", apply_operator, 2, ST_METAMETHOD, ST_OP_DIV},
    {"__idiv", apply_operator, 2, ST_METAMETHOD, ST_OP_IDIV},
    {"__mod", apply_operator, 2, ST_METAMETHOD, ST_OP_MOD},
    {"__pow", apply_operator, 2, ST_METAMETHOD, ST_OP_POW},
    {"__band", apply_operator, 2, ST_METAMETHOD, ST_OP_BAND},
    {"__bor", apply_operator, 2, ST_METAMETHOD, ST_OP_BOR},
    {"__bxor", apply_operator, 2, ST_METAMETHOD, ST_OP_BXOR},
    {"__shl", apply_operator, 2, ST_METAMETHOD, ST_OP_SHL},
    {"__shr", apply_operator, 2, ST_METAMETHOD, ST_OP_SHR},
    {"__unm", apply_unary_operator, 2, ST_METAMETHOD, ST_OP_NEG},
    {"__bnot", apply_unary_operator, 2, ST_METAMETHOD, ST_OP_BNOT},
    {"__lt", refuse_order, 2, ST_METAMETHOD, 0},
    {"__le", refuse_order, 2, ST_METAMETHOD, 0},
    {"add_", save, 2, ST_METHOD, ST_OP_ADD},
    {"sub_", save, 2, ST_METHOD, ST_OP_SUB},
    {"mul_", save, 2, ST_METHOD, ST_OP_MUL},
    {"div_", save, 2, ST_METHOD, ST_OP_DIV},
    ST_OPERATIONS(FUNCTION_OF){0},
};
