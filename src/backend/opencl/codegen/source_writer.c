/* Writes an expression program as the macros that kernels/common/indexer.cl describes. The text
   depends only on the program and the indexer's form. Those are the key under which the built
   program is cached, and the text is written only when the cache misses. */
#include <stdio.h>
#include <string.h>

#include "backend/opencl/codegen/float64_emulation.h"
#include "backend/opencl/codegen/indexer.h"

extern const char st_kernel_text_math[], st_kernel_text_packs[], st_kernel_text_indexer[],
    st_kernel_text_chain[], st_kernel_text_binary64[];

typedef struct {
  FILE *text;
  const st_device *device;
  const st_indexer_form *form;
  const st_program *program;
} writer;

/* A device with no fp64 holds a float64 as a ulong, so that it can still move one. */
static const char *type_of(const writer *self, st_dtype dtype) {
  if (st_part_dtype(dtype) != ST_FLOAT64 || self->device->facts.fp64) return st_opencl_type(dtype);
  return st_is_complex(dtype) ? "ulong2" : "ulong";
}

static const char *family_of(st_operation operation, st_dtype dtype) {
  switch (st_dtype_kind(dtype)) {
  case ST_KIND_BOOL: return operation == ST_OP_BNOT ? "boolean" : "whole";
  case ST_KIND_INTEGER: return "whole";
  case ST_KIND_FLOAT: return "real";
  case ST_KIND_COMPLEX: return "complex";
  }
  __builtin_unreachable();
}

static int operand_of(const writer *self, const st_node *leaf) {
  return self->program->result_count + leaf->operands[0];
}

static void write_operands(const writer *self) {
  fputs("#define OPERANDS(X)", self->text);
  for (int i = 0; i < self->form->operand_count; i++)
    fprintf(self->text, " X(%d, %d)", i, self->form->operands[i].step);
}

/* Lists the buffers in the order of the operands, which is also that of the kernel's arguments. */
static void write_buffers(const writer *self) {
  const st_program *program = self->program;
  st_dtype dtypes[ST_MAX_OPERANDS] = {0};
  for (int i = 0; i < program->result_count; i++)
    dtypes[i] = program->nodes[program->results[i].node].dtype;
  for (const st_node *node = program->nodes; node < program->nodes + program->node_count; node++)
    if (node->operation == ST_OP_INPUT) dtypes[operand_of(self, node)] = node->dtype;
  fputs("\n#define BUFFERS(X)", self->text);
  for (int i = 0; i < self->form->operand_count; i++)
    if (self->form->operands[i].has_buffer)
      fprintf(self->text, " X(%d, %s)", i, type_of(self, dtypes[i]));
}

static void write_links(const writer *self, int operand) {
  const st_operand_form *form = &self->form->operands[operand];
  fputs(", ", self->text);
  if (!self->device->gpu_shape)
    fprintf(self->text, "follow_chain(table + EXTRA(%d), &run%d);", operand, operand);
  int word = form->chain_word + 1;
  for (int depth = 0; depth < ST_MAX_CHAIN && form->link_ndims[depth] > 0; depth++) {
    fprintf(self->text, "if (!is_inside) follow_link(table + %d, %d, &run%d);", word,
            form->link_ndims[depth], operand);
    word += ST_LINK_WORDS + ST_LINK_AXIS_WORDS * form->link_ndims[depth];
  }
}

static void write_leaves(const writer *self, const char *list, st_operation operation,
                         bool is_chained) {
  fprintf(self->text, "\n#define %s(X)", list);
  for (int i = 0; i < self->program->node_count; i++) {
    const st_node *node = &self->program->nodes[i];
    if (node->operation != operation) continue;
    int number = operation == ST_OP_SCALAR ? node->operands[0] : operand_of(self, node);
    bool is_input = operation == ST_OP_INPUT;
    if (is_input && self->form->operands[number].is_chained != is_chained) continue;
    fprintf(self->text, " X(%d, %s", number, type_of(self, node->dtype));
    if (is_input && !is_chained) fprintf(self->text, ", %d", self->form->operands[number].home);
    if (is_chained) write_links(self, number);
    fputc(')', self->text);
  }
}

static void write_results(const writer *self, const char *list, bool folded) {
  fprintf(self->text, "\n#define %s(X)", list);
  for (int i = 0; i < self->program->result_count; i++) {
    st_result result = self->program->results[i];
    if ((result.fold != ST_OP_NONE) != folded) continue;
    st_dtype dtype = self->program->nodes[result.node].dtype;
    fprintf(self->text, " X(%d, %s, v%d", i, type_of(self, dtype), result.node);
    if (folded)
      fprintf(self->text, ", %s_%s, %s", family_of((st_operation)result.fold, dtype),
              st_operations[result.fold].name,
              result.fold != ST_OP_ADD || !st_is_inexact(dtype) ? "DIRECTLY"
              : st_is_complex(dtype)                            ? "BY_PARTS"
                                                                : "COMPENSATED");
    fputc(')', self->text);
  }
}

/* Names the first step of a conversion to a 16-bit float. It gives a float32 that rounds to the
   same result as the original value would. */
static const char *before_half(st_dtype from) {
  if (from == ST_FLOAT64) return "odd_from_double";
  if (!st_is_integer(from) || st_itemsize(from) < 4) return "(float)";
  return st_is_unsigned(from) ? "odd_from_ulong" : "odd_from_long";
}

static void write_cast(const writer *self, const st_node *node) {
  st_dtype from = st_operand_dtype(self->program, node), to = node->dtype;
  char value[32];
  if (st_is_half(from))
    snprintf(value, sizeof value, "from_%s(v%d)", st_dtype_name(from), node->operands[0]);
  else
    snprintf(value, sizeof value, "v%d", node->operands[0]);
  if (to == ST_BOOL)
    fprintf(self->text, "%s != 0", value);
  else if (st_is_half(to))
    fprintf(self->text, "to_%s(%s(%s))", st_dtype_name(to), before_half(from), value);
  else if (st_is_integer(to) && st_is_float(from))
    fprintf(self->text, "SATURATE(%s, %s, %s)", type_of(self, to),
            type_of(self, st_working_dtype(from)), value);
  else
    fputs(value, self->text);
}

static void write_value(const writer *self, const st_node *node) {
  if (st_is_emulated(self->device, self->program, node)) {
    st_write_emulated(self->text, self->program, node);
    return;
  }
  switch (node->operation) {
  case ST_OP_SCALAR: fprintf(self->text, "scalar%d", node->operands[0]); return;
  case ST_OP_CAST: write_cast(self, node); return;
  case ST_OP_INPUT:
  case ST_OP_INDEX:
    fprintf(self->text, "input%d%s", operand_of(self, node), node->dtype == ST_BOOL ? " != 0" : "");
    return;
  default: break;
  }
  st_dtype dtype = st_operand_dtype(self->program, node);
  fprintf(self->text, "%s_%s(%s", family_of(node->operation, dtype),
          st_operations[node->operation].name, type_of(self, dtype));
  for (int i = 0; i < st_node_arity(node); i++) fprintf(self->text, ", v%d", node->operands[i]);
  fputc(')', self->text);
}

static void write_program(FILE *text, const void *context) {
  const st_indexer *indexer = context;
  const st_indexer_form *form = &indexer->form;
  const writer *self = &(writer){text, indexer->device, form, &indexer->job->program};
  fprintf(
      text,
      "#define WIDE %d\n#define RANK %d\n#define KEPT %d\n#define INNER %d\n#define PACK_WIDTH %d\n"
      "#define TURNS %d\n#define TURN_AXIS (%d)\n#define OPERAND_COUNT %d\n"
      "#define SCALAR_COUNT %d\n#define TABLE_WORDS %d\n#define INTERIOR %d\n",
      form->is_wide, form->rank, form->kept, form->inner, form->width, form->turns, form->turn_axis,
      form->operand_count, self->program->scalar_count, form->table_words, form->interior_word);
  write_operands(self);
  write_buffers(self);
  write_leaves(self, "PLAIN", ST_OP_INPUT, false);
  write_leaves(self, "CHAINED", ST_OP_INPUT, true);
  write_leaves(self, "INDICES", ST_OP_INDEX, false);
  write_leaves(self, "SCALARS", ST_OP_SCALAR, false);
  write_results(self, "STORED", false);
  write_results(self, "FOLDED", true);
  bool has_wide_total = false;
  for (int i = 0; i < self->program->result_count; i++)
    has_wide_total |= st_is_folded(self->program, i) &&
                      indexer->job->loop.operands[i].itemsize > ST_MAX_WORD_SIZE;
  fprintf(text, "\n#define TOTAL_ROOM %s", has_wide_total ? "ulong2" : "ulong");
  fputs("\n#define COMPUTE", self->text);
  for (int i = 0; i < self->program->node_count; i++) {
    fprintf(self->text, " \\\n  const %s v%d = ", type_of(self, self->program->nodes[i].dtype), i);
    write_value(self, &self->program->nodes[i]);
    fputc(';', self->text);
  }
  fputc('\n', self->text);
}

static bool only_moves(st_operation operation) {
  return operation == ST_OP_WHERE || operation == ST_OP_COMPLEX || operation == ST_OP_REAL ||
         operation == ST_OP_IMAG;
}

static st_status check_dtypes(st_engine *engine, const st_device *device,
                              const st_program *program) {
  for (const st_node *node = program->nodes; node < program->nodes + program->node_count; node++) {
    if (st_node_arity(node) == 0 || only_moves(node->operation)) continue;
    if (st_is_emulated(device, program, node)) continue;
    ST_TRY(st_check_device_dtype(engine, device, node->dtype));
    ST_TRY(st_check_device_dtype(engine, device, st_operand_dtype(program, node)));
  }
  for (int i = 0; i < program->result_count; i++)
    if (program->results[i].fold != ST_OP_NONE)
      ST_TRY(st_check_device_dtype(engine, device, program->nodes[program->results[i].node].dtype));
  return ST_OK;
}

st_status st_indexer_kernel(st_engine *engine, const st_indexer *indexer, const char *file,
                            const char *options, const char *name,
                            const st_device_kernel **kernel) {
  ST_TRY(check_dtypes(engine, indexer->device, &indexer->job->program));
  const st_program *program = &indexer->job->program;
  char key[sizeof(st_indexer_form) + sizeof(int) + ST_MAX_RESULTS * sizeof(st_result) +
           ST_MAX_NODES * sizeof(st_node)];
  char *end = mempcpy(key, &indexer->form,
                      offsetof(st_indexer_form, operands) +
                          (size_t)indexer->form.operand_count * sizeof(st_operand_form));
  end = mempcpy(end, &program->result_count, sizeof(int));
  end = mempcpy(end, program->results, (size_t)program->result_count * sizeof(st_result));
  end = mempcpy(end, program->nodes, (size_t)program->node_count * sizeof(st_node));
  st_kernel_source source = {.options = options,
                             .generated = {key, (size_t)(end - key), write_program, indexer},
                             .files = {indexer->device->facts.fp64 ? NULL : st_kernel_text_binary64,
                                       st_kernel_text_math, st_kernel_text_positions,
                                       st_kernel_text_packs, st_kernel_text_indexer,
                                       st_kernel_text_chain, file}};
  return st_opencl_kernel(engine, indexer->device, &source, name, kernel);
}
