/* How a generated kernel walks a job: its table of lengths and strides, and its launch. Shapes,
   offsets and scalars go into the table, so one program serves them all. kernels/walk.cl is the
   other side. */
#ifndef ST_OPENCL_WALK_H
#define ST_OPENCL_WALK_H

#include "opencl/launch.h"

/* Tables come in two ranks, so that a program has few variants. */
enum { ST_USUAL_RANK = 6, ST_FULL_RANK = 2 * ST_MAX_NDIM, ST_PACK = 4 };

/* How much work a CPU's item gets, and how many items a GPU's group. */
enum { ST_ITEM_ELEMENTS = 16 << 10, ST_GROUP_ITEMS = 256 };

typedef struct {
  const st_job *job;
  st_device *device;
  int rank, inner;
  int axes[ST_FULL_RANK]; /* the loop's axis for each of the table's, or -1 for a length of 1 */

  /* Set by st_walk_finish. */
  bool is_wide;  /* positions are 64-bit */
  bool is_dense; /* every step along the inner axis is 1 or 0 */
  bool can_pack; /* and runs start on multiples of ST_PACK */
  bool table_in_buffer;
  int64_t work;                  /* for one position of the loop */
  int8_t homes[ST_MAX_OPERANDS]; /* the stream whose memory each uses: itself, unless in place */
} st_walk;

/* Starts with every axis at length 1. The caller places the loop's axes and sets `inner`. */
void st_walk_begin(st_walk *walk, const st_job *job, int rank);
void st_walk_finish(st_walk *walk);

static inline int64_t st_walk_length(const st_walk *walk, int axis) {
  return walk->axes[axis] < 0 ? 1 : walk->job->loop.shape.lengths[walk->axes[axis]];
}

/* In elements. */
static inline int64_t st_walk_stride(const st_walk *walk, int stream, int axis) {
  const st_stream *walked = &walk->job->loop.streams[stream];
  return walk->axes[axis] < 0 ? 0 : walked->strides[walk->axes[axis]] / walked->itemsize;
}

/* The stride along the inner axis, where a run of one element counts as dense. */
static inline int64_t st_walk_step(const st_walk *walk, int stream) {
  return st_walk_length(walk, walk->inner) == 1 ? 1 : st_walk_stride(walk, stream, walk->inner);
}

static inline bool st_walk_has_buffer(const st_walk *walk, int stream) {
  return walk->job->loop.streams[stream].storage && walk->homes[stream] == stream;
}

static inline bool st_stream_is_folded(const st_job *job, int stream) {
  return stream < job->program.result_count && job->program.results[stream].fold != ST_OP_NONE;
}

/* Whether a kernel for this loop must count in 64 bits. On a CPU, it may as well. */
bool st_needs_wide_indices(const st_device *device, const st_loop *loop);

/* Writes the job's program, and gives the kernel `name` of `file` for it. In writer.c. */
st_status st_walk_kernel(st_engine *engine, const st_walk *walk, const char *file,
                         const char *options, const char *name, const st_device_kernel **kernel);

/* Launches with the buffers, the table, and then at most ten arguments of the kernel's own. */
st_status st_walk_launch(st_engine *engine, const st_walk *walk, const st_device_kernel *kernel,
                         const st_launch_grid *grid, const st_kernel_argument *own, int own_count);

/* st_opencl_run for a job whose results are all stored, and for any other. */
st_status st_opencl_map(st_engine *engine, const st_job *job);
st_status st_opencl_reduce(st_engine *engine, const st_job *job);

#endif
