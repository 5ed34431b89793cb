#include "backend/cpu/math/routine.h"

#include <string.h>

enum { REGISTER_BYTES = 24 << 10, LONGEST_BLOCK = 1024, BLOCK_MULTIPLE = 32 };

bool st_routine_make(st_routine *routine, const st_program *program, st_arch arch) {
  if (program->node_count > ST_ROUTINE_NODES) return false;
  st_schedule schedule;
  st_schedule_program(&schedule, program, arch, (st_schedule_hints){0});
  int64_t fitting = REGISTER_BYTES / (st_max(schedule.register_count, 1) * schedule.widest);
  *routine = (st_routine){.operand_count = program->result_count + program->input_count,
                          .uniform_count = schedule.uniform_count,
                          .step_count = schedule.step_count,
                          .register_count = schedule.register_count,
                          .cost = schedule.cost,
                          .block = st_min(fitting - fitting % BLOCK_MULTIPLE, LONGEST_BLOCK)};
  if (schedule.register_count == 0) routine->block = INT32_MAX;
  routine->register_pitch = routine->block * schedule.widest;
  memcpy(routine->nodes, program->nodes, (size_t)program->node_count * sizeof(st_node));
  memcpy(routine->steps, schedule.steps, (size_t)schedule.step_count * sizeof(st_step));
  memcpy(routine->clauses, schedule.clauses, (size_t)schedule.clause_count * sizeof(st_clause));
  for (int i = 0; i < program->result_count; i++)
    routine->sizes[i] = (uint8_t)st_itemsize(program->nodes[program->results[i].node].dtype);
  for (const st_node *node = program->nodes; node < program->nodes + program->node_count; node++)
    if (node->operation == ST_OP_INPUT)
      routine->sizes[program->result_count + node->operands[0]] = (uint8_t)st_itemsize(node->dtype);
  return true;
}

void st_routine_run(const st_routine *routine, char *const *operands, const st_element *scalars,
                    int64_t count) {
  _Alignas(ST_CACHE_LINE) char registers[REGISTER_BYTES],
      packets[ST_ROUTINE_NODES][ST_MAX_PACKET_BYTES];
  char *slots[2 * ST_ROUTINE_STEPS];
  char **own = slots + routine->operand_count;
  slots[0] = operands[0];
  for (int i = 0; i < routine->uniform_count; i++) {
    const st_step *step = &routine->steps[i];
    const st_node *node = &routine->nodes[step->node];
    own[i] = packets[i];
    if (step->kernel) st_run_step(step, NULL, slots, 1);
    st_splat(own[i], step->kernel ? own[i] : (const char *)&scalars[node->operands[0]],
             st_itemsize(node->dtype));
  }
  for (int i = 0; i < routine->register_count; i++)
    own[routine->uniform_count + i] = registers + i * routine->register_pitch;
  for (int64_t first = 0; first < count; first += routine->block) {
    for (int i = 0; i < routine->operand_count; i++)
      slots[i] = operands[i] + first * routine->sizes[i];
    for (int i = routine->uniform_count; i < routine->step_count; i++)
      st_run_step(&routine->steps[i], routine->clauses, slots,
                  st_min(routine->block, count - first));
  }
}
