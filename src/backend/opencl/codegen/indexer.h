/* Describes a job to a generated kernel, and launches it. Shapes, strides, offsets and scalars go
   into a table, so one program serves them all. kernels/common/indexer.cl reads that table. */
#ifndef ST_OPENCL_CODEGEN_INDEXER_H
#define ST_OPENCL_CODEGEN_INDEXER_H

#include "backend/opencl/codegen/positions.h"
#include "backend/opencl/runtime/plan.h"

/* On a CPU, a table is padded to one of two ranks, so that a program has few variants. On a GPU it
   has the rank of its loop, since extra axes would cost more than the elements do. */
enum { ST_USUAL_RANK = 6, ST_FULL_RANK = 2 * ST_MAX_NDIM };

/* The table has this many words for a link, and for each of its axes, as in
   kernels/common/chain.cl. */
enum { ST_LINK_WORDS = 5, ST_LINK_AXIS_WORDS = 5 };

enum { ST_ANY_STEP = 2 };

/* A pack has at least this many elements. */
enum { ST_NARROWEST_PACK = 4 };

typedef struct {
  int8_t step; /* along the inner axis: 0, 1 or ST_ANY_STEP */
  int8_t home; /* the operand whose memory it uses: itself, unless in place */
  bool has_buffer, is_chained;
  /* On a GPU, the chain's place in the table and the rank of each link are compiled in. */
  int32_t chain_word;
  int8_t link_ndims[ST_MAX_CHAIN];
} st_operand_form;

/* A form holds all that a kernel's text depends on, apart from the nodes and results of its
   program. It has no padding, so memcmp can compare it. kernels/common/indexer.cl explains the
   names. */
typedef struct {
  int8_t rank, kept, inner, width, turns, turn_axis;
  bool is_wide;
  int8_t operand_count;
  int32_t table_words, interior_word;
  st_operand_form operands[ST_MAX_OPERANDS];
} st_indexer_form;

typedef struct {
  const st_job *job;
  st_device *device;
  int axes[ST_FULL_RANK]; /* the loop's axis for each of the table's, or -1 for a length of 1 */
  st_indexer_form form;

  /* st_indexer_finish sets the rest. */
  int64_t work; /* The work for one position of the loop is counted as in throttle.h. */
  /* The code for one position has this many operations, which unrolling multiplies. */
  int64_t code_size;
  int64_t table_words;
  int32_t chain_words[ST_MAX_OPERANDS]; /* where the table holds each operand's chain */
} st_indexer;

/* Starts with every axis at length 1, and one element at a time. The caller places the loop's axes
   and sets `inner`; after st_indexer_finish, it may change `width`, `turns` and `turn_axis`. */
void st_indexer_begin(st_indexer *indexer, const st_job *job, int rank);
void st_indexer_finish(st_indexer *indexer);

static inline int64_t st_indexer_length(const st_indexer *indexer, int axis) {
  return indexer->axes[axis] < 0 ? 1 : indexer->job->loop.shape.lengths[indexer->axes[axis]];
}

/* Returns an operand's stride along an axis of the table, in elements. */
static inline int64_t st_stride_along(const st_indexer *indexer, const st_loop_operand *operand,
                                      int axis) {
  return indexer->axes[axis] < 0 ? 0 : operand->strides[indexer->axes[axis]] / operand->itemsize;
}

static inline int64_t st_indexer_stride(const st_indexer *indexer, int operand, int axis) {
  return st_stride_along(indexer, &indexer->job->loop.operands[operand], axis);
}

static inline bool st_is_folded(const st_program *program, int operand) {
  return operand < program->result_count && program->results[operand].fold != ST_OP_NONE;
}

/* Returns the length of the widest pack that every run of every operand is aligned for, or 1 if
   packs cannot be used. */
int st_indexer_pack_width(const st_indexer *indexer);

/* Returns how many work-items' shares the axes before `end` hold. A share is one pack long on the
   inner axis, `turns` long on the turn axis, and one element long on the others. */
int64_t st_indexer_shares(const st_indexer *indexer, int end);

/* Returns true if a kernel for this loop needs 64-bit positions. A CPU always uses them, at no
   cost. */
bool st_needs_wide_indices(const st_device *device, const st_loop *loop);

/* Gives the kernel `name` of `file`, built for the job's program. It is defined in
   source_writer.c. */
st_status st_indexer_kernel(st_engine *engine, const st_indexer *indexer, const char *file,
                            const char *options, const char *name, const st_device_kernel **kernel);

/* Launches with the buffers, the table, and then at most ten arguments of the kernel's own. */
st_status st_indexer_launch(st_engine *engine, const st_indexer *indexer,
                            const st_device_kernel *kernel, const st_launch_grid *grid,
                            const st_kernel_argument *own, int own_count);

#endif
