/* Cuts an expression down to the program that its results need, numbered afresh. */
#ifndef ST_EXPR_EXTRACT_H
#define ST_EXPR_EXTRACT_H

#include "expr/expression.h"

typedef struct {
  st_program program; /* points into this */
  st_node nodes[ST_MAX_NODES];
  st_result results[ST_MAX_RESULTS];
  int16_t inputs[ST_MAX_OPERANDS], scalars[ST_MAX_SCALARS]; /* their numbers in the expression */
} st_extracted;

/* `results` name nodes of the expression. */
st_status st_extract_program(st_engine *engine, const st_expression *expression,
                             const st_result *results, int result_count, st_extracted *extracted);

/* Converts a number to the scalar that `source` describes, or refuses one that does not suit. */
st_status st_convert_scalar(st_engine *engine, st_scalar_source source, st_number number,
                            st_element *scalar);

#endif
