/* How a generated kernel walks a job: its table of lengths and strides, and its launch. Shapes,
   offsets and scalars go into the table, so one program serves them all. kernels/common/indexer.cl
   is the other side. */
#ifndef ST_OPENCL_CODEGEN_INDEXER_H
#define ST_OPENCL_CODEGEN_INDEXER_H

#include "backend/opencl/codegen/positions.h"
#include "backend/opencl/runtime/plan.h"

/* A CPU's tables come in two ranks, so that a program has few variants. A GPU's have the rank of
   their loop, since it would spend more on idle axes than on the elements. */
enum { ST_USUAL_RANK = 6, ST_FULL_RANK = 2 * ST_MAX_NDIM };

/* The words of a link in the table, and of each of its axes, as in kernels/common/chain.cl. */
enum { ST_LINK_WORDS = 4, ST_LINK_AXIS_WORDS = 5 };

enum { ST_ANY_STEP = 2 };

typedef struct {
  int8_t step; /* along the inner axis: 0, 1 or ST_ANY_STEP */
  int8_t home; /* the operand whose memory it uses: itself, unless in place */
  bool has_buffer, is_mapped;
  /* For a GPU, where the chain is in the table, and the axes of each link. */
  int32_t chain_word;
  int8_t link_ndims[ST_MAX_CHAIN];
} st_operand_form;

/* All that the text of a kernel depends on, apart from the nodes and results of its program. It has
   no padding, so it is compared as memory. kernels/common/indexer.cl explains the names. */
typedef struct {
  int8_t rank, kept, inner, width, turns, turn_axis;
  bool is_wide;
  int8_t operand_count;
  int32_t table_words;
  st_operand_form operands[ST_MAX_OPERANDS];
} st_indexer_form;

typedef struct {
  const st_job *job;
  st_device *device;
  int axes[ST_FULL_RANK]; /* the loop's axis for each of the table's, or -1 for a length of 1 */
  st_indexer_form form;

  /* Set by st_indexer_finish. */
  int64_t work;      /* for one position of the loop */
  int64_t code_size; /* of one position, in operations: what unrolling multiplies */
  int64_t table_words;
  int32_t chain_words[ST_MAX_OPERANDS]; /* where each mapped operand's chain is */
} st_indexer;

/* Starts with every axis at length 1, and one element at a time. The caller places the loop's axes
   and sets `inner`; after st_indexer_finish, it may change `width`, `turns` and `turn_axis`. */
void st_indexer_begin(st_indexer *indexer, const st_job *job, int rank);
void st_indexer_finish(st_indexer *indexer);

static inline int64_t st_indexer_length(const st_indexer *indexer, int axis) {
  return indexer->axes[axis] < 0 ? 1 : indexer->job->loop.shape.lengths[indexer->axes[axis]];
}

/* In elements. */
static inline int64_t st_indexer_stride(const st_indexer *indexer, int operand, int axis) {
  const st_loop_operand *walked = &indexer->job->loop.operands[operand];
  return indexer->axes[axis] < 0 ? 0 : walked->strides[indexer->axes[axis]] / walked->itemsize;
}

static inline bool st_is_folded(const st_program *program, int operand) {
  return operand < program->result_count && program->results[operand].fold != ST_OP_NONE;
}

/* The elements of the widest pack at which every run of every operand starts, or 1. */
int st_indexer_pack_width(const st_indexer *indexer);

/* How many shares of work-items the axes before `end` hold: packs along the inner axis, and turns
   along theirs. */
int64_t st_indexer_shares(const st_indexer *indexer, int end);

/* Whether a kernel for this loop must count in 64 bits. On a CPU, it may as well. */
bool st_needs_wide_indices(const st_device *device, const st_loop *loop);

/* Gives the kernel `name` of `file` for the job's program. In source_writer.c. */
st_status st_indexer_kernel(st_engine *engine, const st_indexer *indexer, const char *file,
                            const char *options, const char *name, const st_device_kernel **kernel);

/* Launches with the buffers, the table, and then at most ten arguments of the kernel's own. */
st_status st_indexer_launch(st_engine *engine, const st_indexer *indexer,
                            const st_device_kernel *kernel, const st_launch_grid *grid,
                            const st_kernel_argument *own, int own_count);

#endif
