/* Runs formulas. */
#include "backend/cpu/math/formula.h"
#include "backend/cpu/packet/packet.h"

/* A group is as many packets as a function can be passed in registers, up to 256 bytes. The end of
   a row costs a whole group. */
#if ST_PACKET_BYTES > 32
enum { GROUP = 4 };
#define EACH_VALUE(X) X(0), X(1), X(2), X(3)
#else
enum { GROUP = 8 };
#define EACH_VALUE(X) X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7)
#endif
#define VALUE_NAME(i) v##i
#define VALUE_PARAMETER(i) PACKET v##i
#define VALUE_IN_ARRAY(i) v[i]
#define RUNNING_VALUES EACH_VALUE(VALUE_NAME)
#define PIECE_PARAMETERS const instruction *now, int64_t at, char *to, EACH_VALUE(VALUE_PARAMETER)

#define EACH_PACKET(packets) _Pragma("GCC unroll 8") for (int i = 0; i < (packets); i++)

/* A clause or an ending, with its operands. Those are stored as a pair, which must not straddle two
   pages: behind streamed stores, that takes as long as a whole block. */
typedef void (*any_piece)(void);
typedef struct {
  _Alignas(2 * sizeof(char *)) const char *x;
  const char *y;
  any_piece piece;
} instruction;

/* A span is a run of whole groups, whose values go `step` bytes apart. */
typedef struct {
  int64_t first, count;
  char *to;
  int64_t step;
} span;

typedef void (*opening)(const instruction *program, bool loads_bytes, const span *groups);

/* Pieces are numbered as the clauses are, and the endings follow. */
enum { ENDINGS = 2 * ST_CLAUSE_UNIFORM };

ST_INLINE void resolve(instruction *next, const st_formula *formula, const any_piece *pieces) {
  char *const *slots = formula->slots;
  for (const st_clause *clause = formula->clauses; clause < formula->end; clause++)
    *next++ = (instruction){slots[clause->x], slots[clause->y], pieces[clause->code]};
}

ST_INLINE void go_to_next_row(instruction *next, const st_formula *formula) {
  const int64_t *pitches = formula->pitches;
  for (const st_clause *clause = formula->clauses; clause < formula->end; clause++, next++) {
    next->x += pitches[clause->x];
    next->y += pitches[clause->y];
  }
}

/* X(name, is_uniform) for each clause but the loads. */
#define EACH_CLAUSE(X) \
  X(SQUARE, 0) X(REPLACE_NAN, 1) EACH_WITH_OPERAND(X, 0) EACH_WITH_OPERAND(X, 1)
#define EACH_WITH_OPERAND(X, is_uniform) \
  X(ADD, is_uniform)                     \
  X(SUB, is_uniform)                     \
  X(SUB_FROM, is_uniform)                \
  X(MUL, is_uniform)                     \
  X(DIV, is_uniform) X(DIV_INTO, is_uniform) X(ADD_PRODUCT, is_uniform) X(SUB_PRODUCT, is_uniform)

#define DEFINE_CLAUSE(name, is_uniform)                                                      \
  static void NAME(name##_##is_uniform)(PIECE_PARAMETERS) {                                  \
    PACKET v[] = {RUNNING_VALUES};                                                           \
    NAME(update)(v, GROUP, LANES, ST_CLAUSE_##name, is_uniform, now->x, now->y, at);         \
    NAME(go_on)(now + 1, at, to, v);                                                         \
  }                                                                                          \
  static void NAME(open_##name##_##is_uniform)(const instruction *program, bool loads_bytes, \
                                               const span *groups) {                         \
    if (BITS == 32 && loads_bytes)                                                           \
      NAME(open)(program, groups, ST_CLAUSE_LOAD_BYTES, ST_CLAUSE_##name, is_uniform);       \
    else                                                                                     \
      NAME(open)(program, groups, ST_CLAUSE_LOAD, ST_CLAUSE_##name, is_uniform);             \
  }
#define CODE_OF(name, is_uniform) (ST_CLAUSE_##name + (is_uniform)*ST_CLAUSE_UNIFORM)
#define CLAUSE_CASE(name, is_uniform)                                     \
  case CODE_OF(name, is_uniform):                                         \
    NAME(update)(&v, 1, lanes, ST_CLAUSE_##name, is_uniform, xs, ys, at); \
    break;
#define LIST_OPENING(name, is_uniform) \
  [CODE_OF(name, is_uniform)] = NAME(open_##name##_##is_uniform),
#define LIST_CLAUSE(name, is_uniform) \
  [CODE_OF(name, is_uniform)] = (any_piece)NAME(name##_##is_uniform),

#define TEMPLATE "backend/cpu/math/kernels/formula_kernels.h"
#include "backend/cpu/packet/each_dtype.h"

const st_formula_table ST_ARCH_NAME(st_formulas) = {
    {[ST_FLOAT32] = run_float32, [ST_FLOAT64] = run_float64}};
