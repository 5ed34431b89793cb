/* Writes an expression program as the lists that kernels/walk.cl describes. The text holds no
   length, offset or scalar, so it is also the key under which the built program is cached. */
#include <stdio.h>
#include <stdlib.h>

#include "opencl/walk.h"

extern const char st_kernel_text_math[], st_kernel_text_walk[];

typedef struct {
  FILE *text;
  const st_walk *walk;
  const st_program *program;
} writer;

/* With no fp64, a float64 can still be moved as its bits. */
static const char *type_of(const writer *self, st_dtype dtype) {
  return dtype == ST_FLOAT64 && !self->walk->device->facts.fp64 ? "ulong" : st_opencl_type(dtype);
}

static const char *family_of(st_operation operation, st_dtype dtype) {
  if (operation == ST_OP_BNOT && dtype == ST_BOOL) return "boolean";
  return st_is_float(dtype) ? "real" : "whole";
}

static int stream_of(const writer *self, const st_node *leaf) {
  return self->program->result_count + leaf->operands[0];
}

static void write_streams(const writer *self) {
  const st_walk *walk = self->walk;
  fputs("#define STREAMS(X)", self->text);
  for (int i = 0; i < walk->job->loop.count; i++) {
    bool is_known = walk->is_dense && !st_stream_is_folded(walk->job, i);
    fprintf(self->text, " X(%d, %s)", i, !is_known ? "ANY" : st_walk_step(walk, i) ? "1" : "0");
  }
}

/* In the order of the streams, which is that of the arguments. */
static void write_buffers(const writer *self) {
  const st_program *program = self->program;
  st_dtype dtypes[ST_MAX_OPERANDS] = {0};
  for (int i = 0; i < program->result_count; i++)
    dtypes[i] = program->nodes[program->results[i].node].dtype;
  for (const st_node *node = program->nodes; node < program->nodes + program->node_count; node++)
    if (node->operation == ST_OP_INPUT) dtypes[stream_of(self, node)] = node->dtype;
  fputs("\n#define BUFFERS(X)", self->text);
  for (int i = 0; i < self->walk->job->loop.count; i++)
    if (st_walk_has_buffer(self->walk, i))
      fprintf(self->text, " X(%d, %s)", i, type_of(self, dtypes[i]));
}

static void write_leaves(const writer *self, const char *list, st_operation operation,
                         bool is_mapped) {
  fprintf(self->text, "\n#define %s(X)", list);
  for (int i = 0; i < self->program->node_count; i++) {
    const st_node *node = &self->program->nodes[i];
    if (node->operation != operation) continue;
    int number = operation == ST_OP_SCALAR ? node->operands[0] : stream_of(self, node);
    bool is_input = operation == ST_OP_INPUT;
    if (is_input && (self->walk->job->loop.streams[number].chain != NULL) != is_mapped) continue;
    fprintf(self->text, " X(%d, %s", number, type_of(self, node->dtype));
    if (is_input && !is_mapped) fprintf(self->text, ", %d", self->walk->homes[number]);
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
              result.fold == ST_OP_ADD && st_is_float(dtype) ? "COMPENSATED" : "DIRECTLY");
    fputc(')', self->text);
  }
}

/* What makes a float that narrows to 16 bits as the value itself would. */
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
  switch (node->operation) {
  case ST_OP_SCALAR: fprintf(self->text, "scalar%d", node->operands[0]); return;
  case ST_OP_CAST: write_cast(self, node); return;
  case ST_OP_INPUT:
  case ST_OP_INDEX:
    fprintf(self->text, "input%d%s", stream_of(self, node), node->dtype == ST_BOOL ? " != 0" : "");
    return;
  default: break;
  }
  st_dtype dtype = st_operand_dtype(self->program, node);
  fprintf(self->text, "%s_%s(%s", family_of(node->operation, dtype),
          st_operations[node->operation].name, type_of(self, dtype));
  for (int i = 0; i < st_node_arity(node); i++) fprintf(self->text, ", v%d", node->operands[i]);
  fputc(')', self->text);
}

static void write_program(const writer *self) {
  const st_walk *walk = self->walk;
  fprintf(self->text,
          "typedef %s idx;\n#define RANK %d\n#define INNER %d\n#define STREAM_COUNT %d\n"
          "#define SCALAR_COUNT %d\n#define TABLE_IN_BUFFER %d\n",
          walk->is_wide ? "long" : "int", walk->rank, walk->inner, walk->job->loop.count,
          self->program->scalar_count, walk->table_in_buffer);
  write_streams(self);
  write_buffers(self);
  write_leaves(self, "PLAIN", ST_OP_INPUT, false);
  write_leaves(self, "MAPPED", ST_OP_INPUT, true);
  write_leaves(self, "INDICES", ST_OP_INDEX, false);
  write_leaves(self, "SCALARS", ST_OP_SCALAR, false);
  write_results(self, "STORED", false);
  write_results(self, "FOLDED", true);
  fputs("\n#define COMPUTE", self->text);
  for (int i = 0; i < self->program->node_count; i++) {
    fprintf(self->text, " \\\n  const %s v%d = ", type_of(self, self->program->nodes[i].dtype), i);
    write_value(self, &self->program->nodes[i]);
    fputc(';', self->text);
  }
  fputc('\n', self->text);
}

static st_status check_dtypes(st_engine *engine, const st_device *device,
                              const st_program *program) {
  for (const st_node *node = program->nodes; node < program->nodes + program->node_count; node++) {
    if (st_node_arity(node) == 0 || node->operation == ST_OP_WHERE) continue;
    ST_TRY(st_opencl_check_dtype(engine, device, node->dtype));
    ST_TRY(st_opencl_check_dtype(engine, device, st_operand_dtype(program, node)));
  }
  for (int i = 0; i < program->result_count; i++)
    if (program->results[i].fold != ST_OP_NONE)
      ST_TRY(st_opencl_check_dtype(engine, device, program->nodes[program->results[i].node].dtype));
  return ST_OK;
}

st_status st_walk_kernel(st_engine *engine, const st_walk *walk, const char *file,
                         const char *options, const char *name, const st_device_kernel **kernel) {
  ST_TRY(check_dtypes(engine, walk->device, &walk->job->program));
  char *text = NULL;
  size_t length;
  writer self = {open_memstream(&text, &length), walk, &walk->job->program};
  if (!self.text) return st_fail(engine, ST_NO_MEMORY, "not enough memory");
  write_program(&self);
  bool is_whole = !ferror(self.text);
  is_whole &= fclose(self.text) == 0;
  st_kernel_source source = {options, text, {st_kernel_text_math, st_kernel_text_walk, file}};
  st_status status = is_whole ? st_opencl_kernel(engine, walk->device, &source, name, kernel)
                              : st_fail(engine, ST_NO_MEMORY, "not enough memory");
  free(text);
  return status;
}
