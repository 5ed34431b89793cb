#include "expr/program.h"

bool st_program_folds(const st_program *program) {
  for (int i = 0; i < program->result_count; i++)
    if (program->results[i].fold != ST_OP_NONE) return true;
  return false;
}

st_element st_fold_identity(st_operation fold, st_dtype dtype) {
  st_number number = st_integer(fold == ST_OP_MUL);
  if (fold == ST_OP_MINIMUM) number = st_highest(dtype);
  if (fold == ST_OP_MAXIMUM) number = st_lowest(dtype);
  if (fold == ST_OP_BAND) number = st_integer(-1);
  st_element element = {{0}};
  st_element_store(dtype, &element, number);
  return element;
}
