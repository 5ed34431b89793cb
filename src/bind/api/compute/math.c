/* Element-wise functions, operators and savers. */
#include "bind/api/compute/math.h"

#include "bind/api/compute/latest_plan.h"

ST_INLINE void read_operands(st_call *call, int arity, const st_argument *arguments, st_peek *rooms,
                             st_operand *operands) {
  for (int i = 0; i < arity; i++) {
    operands[i].tensor = st_peek_found(arguments[i].tensor, &rooms[i]);
    if (operands[i].tensor) continue;
    if (arguments[i].word != ST_UNPACKABLE)
      operands[i].number = arguments[i].number;
    else
      operands[i] = st_check_operand(call, i + 1, &rooms[i]);
  }
}

/* Pushes the result, unless there is an out. */
ST_INLINE void apply(st_call *call, int arity, const st_math_settings *settings) {
  st_operation operation = (st_operation)call->variant;
  bool is_plain = !settings->out && !settings->combine && settings->dtype == ST_NO_DTYPE;
  st_argument arguments[ST_MAX_ARITY];
#pragma GCC unroll 3
  for (int i = 0; i < arity; i++) st_find_argument(call, i + 1, &arguments[i]);
  if (is_plain && st_run_latest(call, arity, arguments)) return;
  st_peek rooms[ST_MAX_ARITY];
  st_operand operands[ST_MAX_ARITY];
  read_operands(call, arity, arguments, rooms, operands);
  st_operation_call self;
  st_evaluation *evaluation = st_begin_operation(&self, operation, arity, operands, settings);
  if (st_push_evaluation(call, evaluation) && is_plain)
    st_note_latest(call, arity, arguments, evaluation);
}

/* Calls with no settings have a copy of `apply` for each usual arity, in which its loops unroll. */
static const st_math_settings no_settings = {.dtype = ST_NO_DTYPE};

static int apply_to_one(st_call *call) {
  apply(call, 1, &no_settings);
  return 1;
}

static int apply_to_two(st_call *call) {
  apply(call, 2, &no_settings);
  return 1;
}

static int apply_with_settings(st_call *call, int arity) {
  enum { DTYPE, OUT, COMBINE };
  int first = ST_SETTINGS(call, arity + 1, "dtype", "out", "combine");
  st_math_settings settings = {.dtype = st_opt_dtype(call, first + DTYPE, ST_NO_DTYPE)};
  settings.out = st_opt_tensor(call, first + OUT, "out");
  settings.combine = st_opt_combine(call, first + COMBINE);
  apply(call, arity, &settings);
  if (settings.out) lua_pushvalue(call->L, first + OUT);
  return 1;
}

int st_apply_function(st_call *call) {
  int arity = st_operations[call->variant].arity;
  if (!lua_isnil(call->L, arity + 1)) return apply_with_settings(call, arity);
  if (arity < ST_MAX_ARITY) return arity == 1 ? apply_to_one(call) : apply_to_two(call);
  apply(call, ST_MAX_ARITY, &no_settings);
  return 1;
}

int st_apply_operator(st_call *call) {
  const st_operation_facts *facts = &st_operations[call->variant];
  call->name = facts->name;
  return facts->arity == 1 ? apply_to_one(call) : apply_to_two(call);
}

static int save(st_call *call) {
  st_peek room;
  st_operand operands[2];
  operands[0].tensor = st_check_self(call);
  operands[1].tensor = st_peek_operand(call, 2, &room);
  if (!operands[1].tensor && !st_to_weak_number(call->L, 2, &operands[1].number))
    operands[1] = st_check_operand(call, 2, &room);
  st_math_settings settings = {.dtype = ST_NO_DTYPE, .out = operands[0].tensor};
  st_operation_call self;
  st_push_evaluation(
      call, st_begin_operation(&self, (st_operation)call->variant, 2, operands, &settings));
  lua_pushvalue(call->L, 1);
  return 1;
}

static int refuse_order(st_call *call) {
  if (st_is_traced(call, 1) || st_is_traced(call, 2))
    st_raise(call, "a comparison operator cannot be fused, since an `if` is fixed at tracing; use "
                   "where with lt, le, gt or ge");
  st_raise(call, "Lua's comparison operators cannot give a tensor; use lt, le, gt or ge");
}

#define FUNCTION_OF(constant, name, arity, ...) \
  {#name, st_apply_function, (arity) + 1, ST_BOTH, constant},

const st_function st_math_functions[] = {
    {"__add", apply_to_two, 2, ST_METAMETHOD, ST_OP_ADD},
    {"__sub", apply_to_two, 2, ST_METAMETHOD, ST_OP_SUB},
    {"__mul", apply_to_two, 2, ST_METAMETHOD, ST_OP_MUL},
    {"__div", apply_to_two, 2, ST_METAMETHOD, ST_OP_DIV},
    {"__idiv", apply_to_two, 2, ST_METAMETHOD, ST_OP_IDIV},
    {"__mod", apply_to_two, 2, ST_METAMETHOD, ST_OP_MOD},
    {"__pow", apply_to_two, 2, ST_METAMETHOD, ST_OP_POW},
    {"__band", apply_to_two, 2, ST_METAMETHOD, ST_OP_BAND},
    {"__bor", apply_to_two, 2, ST_METAMETHOD, ST_OP_BOR},
    {"__bxor", apply_to_two, 2, ST_METAMETHOD, ST_OP_BXOR},
    {"__shl", apply_to_two, 2, ST_METAMETHOD, ST_OP_SHL},
    {"__shr", apply_to_two, 2, ST_METAMETHOD, ST_OP_SHR},
    {"__unm", st_apply_operator, 2, ST_METAMETHOD, ST_OP_NEG},
    {"__bnot", st_apply_operator, 2, ST_METAMETHOD, ST_OP_BNOT},
    {"__lt", refuse_order, 2, ST_METAMETHOD, 0},
    {"__le", refuse_order, 2, ST_METAMETHOD, 0},
    {"add_", save, 2, ST_METHOD, ST_OP_ADD},
    {"sub_", save, 2, ST_METHOD, ST_OP_SUB},
    {"mul_", save, 2, ST_METHOD, ST_OP_MUL},
    {"div_", save, 2, ST_METHOD, ST_OP_DIV},
    ST_OPERATIONS(FUNCTION_OF){0},
};
