#include "backend/opencl/codegen/float64_emulation.h"

#include "backend/opencl/runtime/opencl.h"

bool st_is_emulated(const st_device *device, const st_program *program, const st_node *node) {
  if (st_facts_of(device)->fp64) return false;
  switch (node->operation) {
  case ST_OP_CAST:
    return node->dtype == ST_FLOAT64 && st_operand_dtype(program, node) != ST_FLOAT64;
  case ST_OP_EQ:
  case ST_OP_NE:
  case ST_OP_LT:
  case ST_OP_LE: return st_operand_dtype(program, node) == ST_FLOAT64;
  default: return false;
  }
}

void st_write_emulated(FILE *text, const st_program *program, const st_node *node) {
  st_dtype from = st_operand_dtype(program, node);
  int first = node->operands[0];
  if (node->operation != ST_OP_CAST)
    fprintf(text, "binary64_%s(v%d, v%d)", st_operations[node->operation].name, first,
            node->operands[1]);
  else if (st_is_half(from))
    fprintf(text, "binary64_from_float(from_%s(v%d))", st_dtype_name(from), first);
  else if (from == ST_FLOAT32)
    fprintf(text, "binary64_from_float(v%d)", first);
  else
    fprintf(text, "binary64_from_%s(v%d)", from == ST_UINT64 ? "ulong" : "long", first);
}
