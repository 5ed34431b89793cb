#include "backend/opencl/codegen/indexer.h"

#include <stdlib.h>
#include <string.h>

#include "core/regions.h"

enum {
  MOST_OWN_ARGUMENTS = 10,
  /* Each axis of a link costs a division, since a run may be one element long. */
  LINK_AXIS_WORK = 16,
  MOST_PARAMETER_BYTES = 4096,
  PACK_BYTES = 16,
  /* All the lanes of a pack have at most this many operations, or the build would be slow. */
  MOST_PACK_CODE = 512,
};

void st_indexer_begin(st_indexer *indexer, const st_job *job, int rank) {
  indexer->job = job;
  indexer->device = job->loop.operands[0].storage->device;
  indexer->form = (st_indexer_form){.rank = (int8_t)rank,
                                    .kept = (int8_t)rank,
                                    .width = 1,
                                    .turns = 1,
                                    .turn_axis = -1,
                                    .operand_count = (int8_t)job->loop.count};
  for (int axis = 0; axis < rank; axis++) indexer->axes[axis] = -1;
}

/* Returns a bound on the positions that a kernel computes for an operand. It is a double, which
   cannot overflow. */
static double farthest_position(const st_loop *loop, const st_loop_operand *operand) {
  double reach = (double)st_abs(operand->offset);
  for (int axis = 0; axis < loop->shape.ndim; axis++)
    reach += (double)st_abs(operand->strides[axis]) * (double)(loop->shape.lengths[axis] - 1);
  reach /= (double)operand->itemsize;
  for (const st_chain *link = operand->chain; link; link = link->below) {
    reach += (double)st_abs(link->offset);
    for (int axis = 0; axis < link->ndim; axis++)
      reach += ((double)st_abs(link->axes[axis].stride) + 1) * (double)link->axes[axis].length;
  }
  return reach;
}

bool st_needs_wide_indices(const st_device *device, const st_loop *loop) {
  if (!device->gpu_shape || st_shape_size(&loop->shape) >= ST_NARROW_REACH) return true;
  for (int i = 0; i < loop->count; i++)
    if (farthest_position(loop, &loop->operands[i]) >= ST_NARROW_REACH) return true;
  return false;
}

/* Returns the operand whose pointer is used to read this one. An input that a result overwrites is
   read through that result's pointer. No two pointers of a kernel then reach the same element, so
   compilers are free to use packets. */
static int find_home(const st_job *job, int operand) {
  const st_loop_operand *input = &job->loop.operands[operand];
  if (!job->in_place || operand < job->program.result_count || input->chain) return operand;
  size_t bytes = (size_t)job->loop.shape.ndim * sizeof input->strides[0];
  for (int i = 0; i < job->program.result_count; i++) {
    const st_loop_operand *result = &job->loop.operands[i];
    if (!st_is_folded(&job->program, i) && result->storage == input->storage &&
        result->offset == input->offset && result->itemsize == input->itemsize &&
        memcmp(result->strides, input->strides, bytes) == 0)
      return i;
  }
  return operand;
}

/* Returns an operand's stride along the inner axis, or 1 if that axis has only one element. */
static int64_t step_of(const st_indexer *indexer, int operand) {
  int inner = (int)indexer->form.inner;
  return st_indexer_length(indexer, inner) == 1 ? 1 : st_indexer_stride(indexer, operand, inner);
}

/* Steps are compiled in only if all of them are 1 or 0, so that a program has few variants. An
   interior has steps of its own. */
static void describe_operands(st_indexer *indexer) {
  const st_job *job = indexer->job;
  bool is_dense = indexer->form.interior_word == 0;
  for (int i = 0; i < job->loop.count; i++)
    is_dense &= st_is_folded(&job->program, i) || (uint64_t)step_of(indexer, i) <= 1;
  for (int i = 0; i < job->loop.count; i++) {
    st_operand_form *form = &indexer->form.operands[i];
    bool is_known = is_dense && !st_is_folded(&job->program, i);
    form->step = (int8_t)(is_known ? step_of(indexer, i) : ST_ANY_STEP);
    form->home = (int8_t)find_home(job, i);
    form->has_buffer = job->loop.operands[i].storage && form->home == i;
    form->is_chained = job->loop.operands[i].chain;
  }
}

/* Reserves room in the table for an operand's chain. Operands that share a chain share that
   room. Returns the number of axes in the chain's links. */
static int64_t place_chain(st_indexer *indexer, int operand) {
  const st_loop_operand *operands = indexer->job->loop.operands;
  int first = 0, depth = 0, axes = 0;
  while (operands[first].chain != operands[operand].chain) first++;
  indexer->chain_words[operand] =
      first < operand ? indexer->chain_words[first] : (int32_t)indexer->table_words++;
  st_operand_form *form = &indexer->form.operands[operand];
  if (indexer->device->gpu_shape) form->chain_word = indexer->chain_words[operand];
  for (const st_chain *link = operands[operand].chain; link; link = link->below) {
    if (first == operand) indexer->table_words += ST_LINK_WORDS + ST_LINK_AXIS_WORDS * link->ndim;
    if (indexer->device->gpu_shape) form->link_ndims[depth++] = (int8_t)link->ndim;
    axes += link->ndim;
  }
  return axes;
}

/* Returns the share of the job's positions that a GPU reads without following their chains. */
static double interior_share(const st_indexer *indexer) {
  const st_loop *loop = &indexer->job->loop;
  st_box inside;
  st_loop plain;
  if (!indexer->device->gpu_shape || !st_loop_is_chained(loop) ||
      !st_find_interior(loop, &inside, &plain))
    return 0;
  double share = 1;
  for (int axis = 0; axis < loop->shape.ndim; axis++)
    share *= (double)(inside.end[axis] - inside.first[axis]) / (double)loop->shape.lengths[axis];
  return share;
}

void st_indexer_finish(st_indexer *indexer) {
  const st_job *job = indexer->job;
  const st_program *program = &job->program;
  int64_t rank = (int64_t)indexer->form.rank;
  indexer->form.is_wide = st_needs_wide_indices(indexer->device, &job->loop);
  int64_t before_chains =
      2 * rank + job->loop.count * (rank + 2) + program->scalar_count + program->result_count;
  double inside = interior_share(indexer);
  if (inside > 0) {
    indexer->form.interior_word = (int32_t)before_chains;
    before_chains = 2 * (before_chains + rank);
  }
  describe_operands(indexer);
  indexer->work = program->result_count;
  for (int i = 0; i < program->node_count; i++)
    indexer->work += st_max(st_operations[program->nodes[i].operation].cost, 1);
  indexer->code_size = program->node_count;
  indexer->table_words = before_chains;
  int64_t chain_work = 0;
  for (int i = 0; i < job->loop.count; i++)
    if (job->loop.operands[i].chain) chain_work += LINK_AXIS_WORK * place_chain(indexer, i);
  indexer->work += (int64_t)((1 - inside) * (double)chain_work);
  if (inside == 0) indexer->code_size += chain_work / 2;
  /* A table that is passed as an argument has its size compiled in. On a CPU, one program serves
     all chains, so a table with chains goes in a buffer. */
  int64_t parameters = indexer->table_words + job->loop.count + 1 + MOST_OWN_ARGUMENTS;
  if (8 * parameters <= st_min(indexer->device->parameter_bytes, MOST_PARAMETER_BYTES) &&
      (indexer->device->gpu_shape || indexer->table_words == before_chains))
    indexer->form.table_words = (int32_t)indexer->table_words;
}

int st_indexer_pack_width(const st_indexer *indexer) {
  const st_job *job = indexer->job;
  int64_t starts = 0, itemsize = 1;
  for (int i = 0; i < job->loop.count; i++) {
    const st_loop_operand *operand = &job->loop.operands[i];
    if (st_is_folded(&job->program, i)) continue;
    if (operand->chain || indexer->form.operands[i].step == ST_ANY_STEP ||
        operand->itemsize > ST_MAX_WORD_SIZE)
      return 1;
    if (!operand->storage || indexer->form.operands[i].step == 0) continue;
    itemsize = st_max(itemsize, operand->itemsize);
    starts |= operand->offset / operand->itemsize;
    for (int axis = 0; axis < indexer->form.rank; axis++)
      if (axis != indexer->form.inner) starts |= st_indexer_stride(indexer, i, axis);
  }
  int64_t width = st_max(PACK_BYTES / itemsize, ST_NARROWEST_PACK);
  while (width > 1 && (starts % width != 0 || width * indexer->code_size > MOST_PACK_CODE))
    width /= 2;
  return width < ST_NARROWEST_PACK ? 1 : (int)width;
}

static int64_t shares_along(const st_indexer *indexer, int axis) {
  const st_indexer_form *form = &indexer->form;
  return st_divide_up(st_indexer_length(indexer, axis), axis == form->turn_axis ? form->turns
                                                        : axis == form->inner   ? form->width
                                                                                : 1);
}

int64_t st_indexer_shares(const st_indexer *indexer, int end) {
  int64_t shares = 1;
  for (int axis = 0; axis < end; axis++) shares *= shares_along(indexer, axis);
  return shares;
}

/* Kernels read an element from the low bytes of a word of the table. */
static int64_t word_of(st_element element) {
  int64_t word;
  memcpy(&word, element.bytes, sizeof word);
  return word;
}

static void write_chain(const st_chain *chain, int64_t *next) {
  *next++ = chain->depth;
  for (; chain; chain = chain->below) {
    int64_t head[ST_LINK_WORDS] = {chain->ndim, chain->mode, 0, 0, chain->offset};
    memcpy(&head[2], &chain->fill, sizeof chain->fill);
    next = mempcpy(next, head, sizeof head);
    for (const st_link_axis *axis = chain->axes; axis < chain->axes + chain->ndim; axis++) {
      int64_t words[ST_LINK_AXIS_WORDS] = {axis->length, axis->before, axis->source_length,
                                           axis->stride, st_reciprocal(axis->length)};
      next = mempcpy(next, words, sizeof words);
    }
  }
}

static int64_t identity_of(const st_program *program, int result) {
  st_result folded = program->results[result];
  return word_of(st_fold_identity((st_operation)folded.fold, program->nodes[folded.node].dtype));
}

static int64_t divisor_of(const st_job *job, int result) {
  st_element divisor = {{0}};
  st_dtype dtype = job->program.nodes[job->program.results[result].node].dtype;
  if (st_is_float(dtype))
    st_element_store(dtype, &divisor, st_real(job->divisors ? job->divisors[result] : 1));
  return word_of(divisor);
}

/* Writes the words that describe the job's loop, or that of its interior, and returns their end. */
static int64_t *write_loop(const st_indexer *indexer, const st_loop *loop, int64_t *next) {
  const st_job *job = indexer->job;
  for (int axis = 0; axis < indexer->form.rank; axis++) *next++ = st_indexer_length(indexer, axis);
  for (int axis = 0; axis < indexer->form.rank; axis++)
    *next++ = st_reciprocal(shares_along(indexer, axis));
  for (int i = 0; i < loop->count; i++) {
    const st_loop_operand *operand = &loop->operands[i];
    *next++ = operand->offset / operand->itemsize;
    *next++ = st_is_folded(&job->program, i) ? identity_of(&job->program, i)
              : operand->chain               ? indexer->chain_words[i]
                                             : 0;
    for (int axis = 0; axis < indexer->form.rank; axis++)
      *next++ = st_stride_along(indexer, operand, axis);
  }
  for (int i = 0; i < job->program.scalar_count; i++) *next++ = word_of(job->scalars[i]);
  for (int i = 0; i < job->program.result_count; i++) *next++ = divisor_of(job, i);
  return next;
}

/* No plan outlives a job with chains, so this finds the interior that st_indexer_finish found. */
static void write_interior(const st_indexer *indexer, int64_t *next) {
  st_box inside;
  st_loop plain;
  st_find_interior(&indexer->job->loop, &inside, &plain);
  next = write_loop(indexer, &plain, next);
  for (const int *axis = indexer->axes; axis < indexer->axes + indexer->form.rank; axis++) {
    *next++ = *axis < 0 ? 0 : inside.first[*axis];
    *next++ = *axis < 0 ? 1 : inside.end[*axis];
  }
}

static void write_table(const st_indexer *indexer, int64_t *table) {
  const st_loop *loop = &indexer->job->loop;
  int64_t *next = write_loop(indexer, loop, table);
  if (indexer->form.interior_word) write_interior(indexer, next);
  for (int i = 0; i < loop->count; i++)
    if (loop->operands[i].chain)
      write_chain(loop->operands[i].chain, table + indexer->chain_words[i]);
}

st_status st_indexer_launch(st_engine *engine, const st_indexer *indexer,
                            const st_device_kernel *kernel, const st_launch_grid *grid,
                            const st_kernel_argument *own, int own_count) {
  const st_loop *loop = &indexer->job->loop;
  st_kernel_argument arguments[ST_MAX_OPERANDS + 1 + MOST_OWN_ARGUMENTS];
  cl_mem buffers[ST_MAX_OPERANDS], table_buffer = NULL;
  int count = 0;
  for (int i = 0; i < loop->count; i++) {
    if (!indexer->form.operands[i].has_buffer) continue;
    buffers[i] = st_opencl_buffer(loop->operands[i].storage);
    arguments[count++] = ST_BYTES(&buffers[i], sizeof(cl_mem));
  }
  int64_t bytes = 8 * indexer->table_words, *table = st_allocate(engine, (size_t)bytes);
  if (!table) return ST_NO_MEMORY;
  write_table(indexer, table);
  st_status status = ST_OK;
  if (indexer->form.table_words == 0) {
    status = st_opencl_table(engine, indexer->device, table, bytes, &table_buffer);
    arguments[count++] = ST_BYTES(&table_buffer, sizeof(cl_mem));
  } else {
    arguments[count++] = ST_BYTES(table, bytes);
  }
  for (int i = 0; i < own_count; i++) arguments[count++] = own[i];
  if (status == ST_OK) status = st_opencl_launch(engine, kernel, grid, arguments, count);
  free(table);
  return status;
}
