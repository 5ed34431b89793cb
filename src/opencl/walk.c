#include "opencl/walk.h"

#include <stdlib.h>
#include <string.h>

enum {
  MOST_OWN_ARGUMENTS = 10,
  LINK_AXIS_WORK = 16,    /* a division, since a run may be one element long */
  NARROW_REACH = 1 << 30, /* leaves an int the room to step past the end */
};

void st_walk_begin(st_walk *walk, const st_job *job, int rank) {
  *walk = (st_walk){.job = job, .device = job->loop.streams[0].storage->device, .rank = rank};
  for (int axis = 0; axis < rank; axis++) walk->axes[axis] = -1;
}

/* As doubles, which cannot overflow. */
static double farthest_position(const st_loop *loop, const st_stream *stream) {
  double reach = (double)st_abs(stream->offset);
  for (int axis = 0; axis < loop->shape.ndim; axis++)
    reach += (double)st_abs(stream->strides[axis]) * (double)(loop->shape.lengths[axis] - 1);
  reach /= (double)stream->itemsize;
  for (const st_chain *link = stream->chain; link; link = link->below) {
    reach += (double)st_abs(link->offset);
    for (int axis = 0; axis < link->ndim; axis++)
      reach += ((double)st_abs(link->axes[axis].stride) + 1) * (double)link->axes[axis].length;
  }
  return reach;
}

bool st_needs_wide_indices(const st_device *device, const st_loop *loop) {
  if (!device->gpu_shape || st_shape_size(&loop->shape) >= NARROW_REACH) return true;
  for (int i = 0; i < loop->count; i++)
    if (farthest_position(loop, &loop->streams[i]) >= NARROW_REACH) return true;
  return false;
}

/* An input that a result overwrites is read through that result's pointer, so that no two pointers
   of a kernel reach one element, and compilers are free to use packets. */
static int find_home(const st_job *job, int stream) {
  const st_stream *input = &job->loop.streams[stream];
  if (!job->in_place || stream < job->program.result_count || input->chain) return stream;
  size_t bytes = (size_t)job->loop.shape.ndim * sizeof input->strides[0];
  for (int i = 0; i < job->program.result_count; i++) {
    const st_stream *result = &job->loop.streams[i];
    if (!st_stream_is_folded(job, i) && result->storage == input->storage &&
        result->offset == input->offset && result->itemsize == input->itemsize &&
        memcmp(result->strides, input->strides, bytes) == 0)
      return i;
  }
  return stream;
}

static bool runs_are_aligned(const st_walk *walk, int stream) {
  const st_stream *walked = &walk->job->loop.streams[stream];
  if (walked->chain) return false;
  if (!walked->storage || st_walk_step(walk, stream) == 0) return true;
  int64_t bits = walked->offset / walked->itemsize;
  for (int axis = 0; axis < walk->rank; axis++)
    if (axis != walk->inner) bits |= st_walk_stride(walk, stream, axis);
  return bits % ST_PACK == 0;
}

static int64_t chain_words(const st_chain *chain) {
  int64_t words = chain != NULL;
  for (; chain; chain = chain->below) words += 4 + 4 * chain->ndim;
  return words;
}

static int64_t fixed_words(const st_walk *walk) {
  return walk->rank + walk->job->loop.count * (walk->rank + 2) + walk->job->program.scalar_count;
}

static int64_t position_work(const st_job *job) {
  int64_t work = job->program.result_count;
  for (int i = 0; i < job->program.node_count; i++)
    work += st_max(st_operations[job->program.nodes[i].operation].cost, 1);
  for (int i = 0; i < job->loop.count; i++)
    for (const st_chain *link = job->loop.streams[i].chain; link; link = link->below)
      work += (int64_t)link->ndim * LINK_AXIS_WORK;
  return work;
}

void st_walk_finish(st_walk *walk) {
  const st_job *job = walk->job;
  walk->is_wide = st_needs_wide_indices(walk->device, &job->loop);
  walk->is_dense = walk->can_pack = true;
  walk->work = position_work(job);
  int64_t parameters = fixed_words(walk) + job->loop.count + 1 + MOST_OWN_ARGUMENTS;
  walk->table_in_buffer = 8 * parameters > walk->device->parameter_bytes;
  for (int i = 0; i < job->loop.count; i++) {
    walk->homes[i] = (int8_t)find_home(job, i);
    if (st_stream_is_folded(job, i)) continue;
    int64_t step = st_walk_step(walk, i);
    walk->is_dense &= step == 0 || step == 1;
    walk->can_pack &= walk->is_dense && runs_are_aligned(walk, i);
    walk->table_in_buffer |= job->loop.streams[i].chain != NULL;
  }
}

/* Kernels take an element from the low bytes of a word. */
static int64_t word_of(st_element element) {
  int64_t word;
  memcpy(&word, element.bytes, sizeof word);
  return word;
}

static int64_t *write_chain(const st_chain *chain, int64_t *next) {
  if (chain) *next++ = chain->depth;
  for (; chain; chain = chain->below) {
    int64_t head[] = {chain->ndim, chain->mode, word_of(chain->fill), chain->offset};
    next = mempcpy(next, head, sizeof head);
    next = mempcpy(next, chain->axes, (size_t)chain->ndim * sizeof chain->axes[0]);
  }
  return next;
}

static int64_t identity_of(const st_program *program, int result) {
  st_result folded = program->results[result];
  return word_of(st_fold_identity((st_operation)folded.fold, program->nodes[folded.node].dtype));
}

static void write_table(const st_walk *walk, int64_t *table) {
  const st_job *job = walk->job;
  int64_t *next = table, *chains = table + fixed_words(walk);
  for (int axis = 0; axis < walk->rank; axis++) *next++ = st_walk_length(walk, axis);
  for (int i = 0; i < job->loop.count; i++) {
    const st_stream *stream = &job->loop.streams[i];
    *next++ = stream->offset / stream->itemsize;
    *next++ = st_stream_is_folded(job, i) ? identity_of(&job->program, i) : chains - table;
    for (int axis = 0; axis < walk->rank; axis++) *next++ = st_walk_stride(walk, i, axis);
    chains = write_chain(stream->chain, chains);
  }
  for (int i = 0; i < job->program.scalar_count; i++) *next++ = word_of(job->scalars[i]);
}

/* Made with its contents, since an upload would wait for the queue. */
static st_status create_table(st_engine *engine, const st_device *device, int64_t *table,
                              size_t bytes, cl_mem *buffer) {
  cl_int code;
  *buffer = st_cl.CreateBuffer(device->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes,
                               table, &code);
  st_status status = st_opencl_status(engine, "clCreateBuffer", code);
  return code == CL_OUT_OF_RESOURCES ? ST_NO_MEMORY : status;
}

/* The device's spare buffers may hold the last of its memory. */
static st_status table_to_buffer(st_engine *engine, st_device *device, int64_t *table, size_t bytes,
                                 cl_mem *buffer) {
  st_status status = create_table(engine, device, table, bytes, buffer);
  if (status != ST_NO_MEMORY) return status;
  ST_TRY(st_device_reclaim(engine, device));
  return create_table(engine, device, table, bytes, buffer);
}

st_status st_walk_launch(st_engine *engine, const st_walk *walk, const st_device_kernel *kernel,
                         const st_launch_grid *grid, const st_kernel_argument *own, int own_count) {
  const st_loop *loop = &walk->job->loop;
  st_kernel_argument arguments[ST_MAX_OPERANDS + 1 + MOST_OWN_ARGUMENTS];
  cl_mem buffers[ST_MAX_OPERANDS], table_buffer = NULL;
  int count = 0;
  size_t bytes = 8 * (size_t)fixed_words(walk);
  for (int i = 0; i < loop->count; i++) {
    bytes += 8 * (size_t)chain_words(loop->streams[i].chain);
    if (!st_walk_has_buffer(walk, i)) continue;
    buffers[i] = st_opencl_buffer(loop->streams[i].storage);
    arguments[count++] = ST_BYTES(&buffers[i], sizeof(cl_mem));
  }
  int64_t *table = st_allocate(engine, bytes);
  if (!table) return ST_NO_MEMORY;
  write_table(walk, table);
  st_status status = ST_OK;
  if (walk->table_in_buffer) {
    status = table_to_buffer(engine, walk->device, table, bytes, &table_buffer);
    arguments[count++] = ST_BYTES(&table_buffer, sizeof(cl_mem));
  } else {
    arguments[count++] = ST_BYTES(table, bytes);
  }
  for (int i = 0; i < own_count; i++) arguments[count++] = own[i];
  if (status == ST_OK) status = st_opencl_launch(engine, kernel, grid, arguments, count);
  if (table_buffer) st_cl.ReleaseMemObject(table_buffer);
  free(table);
  return status;
}
