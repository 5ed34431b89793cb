/* A short element-wise program, scheduled once, for dense operands that are too few to plan for. */
#ifndef ST_CPU_MATH_ROUTINE_H
#define ST_CPU_MATH_ROUTINE_H

#include "backend/cpu/math/schedule.h"

enum { ST_ROUTINE_NODES = 48, ST_ROUTINE_STEPS = ST_ROUTINE_NODES + ST_MAX_RESULTS };

typedef struct {
  int operand_count, uniform_count, step_count, register_count;
  int64_t block, register_pitch, cost;
  uint8_t sizes[ST_ROUTINE_STEPS]; /* of each operand's elements */
  st_node nodes[ST_ROUTINE_NODES];
  st_step steps[ST_ROUTINE_STEPS];
  st_clause clauses[2 * ST_ROUTINE_NODES];
} st_routine;

/* False if the program is too long. It has no fold and no index. */
bool st_routine_make(st_routine *routine, const st_program *program, st_arch arch);

/* `operands` are the results and then the inputs. Only a lone result may be where an input is. */
void st_routine_run(const st_routine *routine, char *const *operands, const st_element *scalars,
                    int64_t count);

#endif
