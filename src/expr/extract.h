/* Extracts the nodes that an expression's results need, and renumbers them as a program. */
#ifndef ST_EXPR_EXTRACT_H
#define ST_EXPR_EXTRACT_H

#include "expr/expression.h"

typedef struct {
  st_program program; /* points to the arrays below */
  st_node nodes[ST_MAX_NODES];
  st_result results[ST_MAX_RESULTS];
  /* the index of each in the expression */
  int16_t inputs[ST_MAX_OPERANDS], scalars[ST_MAX_SCALARS];
} st_extracted;

/* The nodes in `results` are numbered as in the expression. */
st_status st_extract_program(st_engine *engine, const st_expression *expression,
                             const st_result *results, int result_count, st_extracted *extracted);

/* Converts a number to the scalar that `source` describes. It refuses a number that does not fit
   the dtype or suit the role. */
st_status st_convert_scalar(st_engine *engine, st_scalar_source source, st_number number,
                            st_element *scalar);

#endif
