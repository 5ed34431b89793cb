/* A run of float arithmetic that stays in the processor's registers. Its clauses update one running
   value, several packets at a time, so nothing in between is stored, all operands are read side by
   side, and choosing a clause costs little per element. Each operation still rounds by itself. */
#ifndef ST_CPU_MATH_FORMULA_H
#define ST_CPU_MATH_FORMULA_H

#include "backend/cpu/runtime/arch.h"

/* What a clause makes of the running value v and the slots x and y. */
typedef enum {
  ST_CLAUSE_LOAD,        /* x */
  ST_CLAUSE_LOAD_BYTES,  /* x, which is uint8; only in float32 */
  ST_CLAUSE_SQUARE,      /* v * v */
  ST_CLAUSE_ADD,         /* v + x */
  ST_CLAUSE_SUB,         /* v - x */
  ST_CLAUSE_SUB_FROM,    /* x - v */
  ST_CLAUSE_MUL,         /* v * x */
  ST_CLAUSE_DIV,         /* v / x */
  ST_CLAUSE_DIV_INTO,    /* x / v */
  ST_CLAUSE_REPLACE_NAN, /* x where v is NaN, and v elsewhere; x is always uniform */
  ST_CLAUSE_ADD_PRODUCT, /* v + x * y */
  ST_CLAUSE_SUB_PRODUCT, /* v - x * y */
  ST_CLAUSE_UNIFORM,     /* added to any from ST_CLAUSE_ADD on, if x is one repeated packet */
} st_clause_code;

typedef struct {
  int16_t code, x, y;
} st_clause;

typedef enum {
  ST_ENDING_STORE,
  ST_ENDING_STREAM,   /* past the caches */
  ST_ENDING_CONDENSE, /* stores fewer values with the same sum, added pairwise */
} st_ending;

enum { ST_MOST_CLAUSES = 32 };

typedef struct {
  const st_clause *clauses, *end; /* a load, and at least one more */
  char *const *slots;
  st_ending ending;
  /* With `pitches`, it runs on that many rows. They are by slot, and 0 for a uniform one. */
  int64_t rows, out_pitch;
  const int64_t *pitches;
} st_formula;

/* Returns how many values it has written. `out` may be exactly one of the slots. */
typedef int64_t (*st_formula_kernel)(const st_formula *formula, int64_t count, char *out);

typedef struct {
  st_formula_kernel of[ST_DTYPE_COUNT]; /* NULL but for float32 and float64 */
} st_formula_table;

ST_DECLARE_PER_ARCH(st_formula_table, st_formulas);

#endif
