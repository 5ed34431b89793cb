/* CLBlast prints to standard error when the driver refuses one of its calls. So it is given only
   jobs that it can run, with their temporary memory already allocated. */
#include "backend/opencl/product/clblast.h"

#include <stdlib.h>
#include <string.h>

#include "core/library.h"
#include "platform/locks.h"

enum {
  LEAST_GROUP_SIZE = 256, /* CLBlast's kernels may need groups and local memory of these sizes. */
  LEAST_LOCAL_BYTES = 32 << 10,
  ROW_MULTIPLE = 128, /* A product is cut only between CLBlast's own tiles. */
  MOST_BATCH = 65535, /* A batch is the third axis of a grid, where GPUs allow no more. */
  /* CLBlast steps along one batch axis, so each step along the other is a separate call. */
  MOST_OUTER = 16,
  /* One work-group computes whole sums, so slices cannot divide a long one. */
  MOST_DEPTH = 1 << 15,
};

/* Returns the most multiplications in one command. The number does not depend on whether the host
   has set an interrupt, so neither do the results. */
static int64_t command_size(const st_device *device) {
  return device->compute_units * 32 * ST_GROUP_WORK * st_multiplications_per_work(device);
}

/* PoCL takes over a minute to build CLBlast's kernels, and prints their warnings, so a CPU device
   does not use CLBlast. On NVIDIA's H100, our own kernel is the faster. */
static bool is_wanted(const st_device *device) {
  const char *choice = getenv("STRIATE_OPENCL_GEMM");
  if (choice && *choice) return strcmp(choice, "clblast") == 0;
  return strcmp(device->facts.type, "cpu") != 0 && !strstr(device->facts.name, "NVIDIA");
}

/* Returns true if CLBlast can run the job and should. Its kernels keep positions in an int. */
static bool takes(const st_gemm *job, int64_t least_results) {
  const st_device *device = st_tensor_device(job->c);
  return st_is_float(job->c->dtype) && !st_is_wide(job->largest_position) &&
         job->depth <= MOST_DEPTH && least_results * job->depth <= command_size(device) &&
         device->group_size >= LEAST_GROUP_SIZE && device->local_bytes >= LEAST_LOCAL_BYTES &&
         is_wanted(device);
}

bool st_clblast_takes_matmul(const st_gemm *job, const st_matmul_layout *layout) {
  return job->products / layout->inner.length <= MOST_OUTER && layout->a.inner_step >= 0 &&
         layout->b.inner_step >= 0 && takes(job, st_min(job->rows, ROW_MULTIPLE) * job->columns);
}

bool st_clblast_takes_convolution(const st_gemm *job) {
  return st_tensor_size(job->b) > 0 && takes(job, job->c->strides[0]);
}

#if __has_include(<clblast_c.h>)
#include <clblast_c.h>

#define CLBLAST_FUNCTIONS(X)    \
  X(CLBlastClearCache)          \
  X(CLBlastSGemmTempBufferSize) \
  X(CLBlastDGemmTempBufferSize) \
  X(CLBlastSgemmWithTempBuffer) \
  X(CLBlastDgemmWithTempBuffer) \
  X(CLBlastSgemmStridedBatched) \
  X(CLBlastDgemmStridedBatched) \
  X(CLBlastSconvgemm)           \
  X(CLBlastDconvgemm)
ST_LIBRARY(clblast, CLBLAST_FUNCTIONS, "CLBlast", "libclblast-dev", "libclblast.so.1");

/* Calls the float32 or the float64 form of a routine. */
#define FOR_DTYPE(dtype, name, ...)                            \
  ((dtype) == ST_FLOAT32 ? clblast.CLBlastS##name(__VA_ARGS__) \
                         : clblast.CLBlastD##name(__VA_ARGS__))

/* CLBlast builds a program for each of these routines and each dtype, when it is first called. */
typedef enum { GEMM, BATCHED_GEMM, CONVGEMM } routine;

/* A command is one call of a routine, on `count` products or images and `rows` rows. Offsets are in
   elements. */
typedef struct {
  st_engine *engine;
  const st_gemm *job;
  routine routine;
  size_t count, rows, a_offset, b_offset, c_offset;
  const st_matmul_layout *layout;
  const st_windowing *windowing;
  st_storage *workspace;
} command;

/* CLBlast has one cache of programs for the whole process, and can only clear all of it. The lock
   prevents a clearing between a read of `clearings` and the call that relies on it. */
static st_mutex cache_lock = ST_MUTEX_INITIALIZER;
static int64_t clearings;

void st_clblast_forget(st_device *device) {
  if (!device->clblast.was_called || st_opencl_is_forked()) return;
  st_mutex_lock(&cache_lock);
  clblast.CLBlastClearCache();
  clearings++;
  st_mutex_unlock(&cache_lock);
}

/* Describes a matrix as the BLAS expects it. */
typedef struct {
  CLBlastTranspose form;
  size_t pitch;
} blas_matrix;

static blas_matrix blas_form(const st_matrices *matrix, int64_t rows, int64_t columns) {
  if (columns == 1 || matrix->column_step == 1)
    return (blas_matrix){CLBlastTransposeNo, (size_t)st_max(matrix->row_step, columns)};
  return (blas_matrix){CLBlastTransposeYes, (size_t)st_max(matrix->column_step, rows)};
}

static CLBlastStatusCode call_gemm(const command *self, cl_command_queue *queue) {
  const st_gemm *job = self->job;
  blas_matrix a = blas_form(&self->layout->a, job->rows, job->depth);
  blas_matrix b = blas_form(&self->layout->b, job->depth, job->columns);
  size_t columns = (size_t)job->columns, depth = (size_t)job->depth;
  cl_mem left = st_opencl_buffer(job->a->storage), right = st_opencl_buffer(job->b->storage);
  cl_mem result = st_opencl_buffer(job->c->storage);
  if (self->routine == GEMM)
    return FOR_DTYPE(job->c->dtype, gemmWithTempBuffer, CLBlastLayoutRowMajor, a.form, b.form,
                     self->rows, columns, depth, 1, left, self->a_offset, a.pitch, right,
                     self->b_offset, b.pitch, 0, result, self->c_offset, columns, queue, NULL,
                     st_opencl_buffer(self->workspace));
  return FOR_DTYPE(job->c->dtype, gemmStridedBatched, CLBlastLayoutRowMajor, a.form, b.form,
                   self->rows, columns, depth, 1, left, self->a_offset, a.pitch,
                   (size_t)self->layout->a.inner_step, right, self->b_offset, b.pitch,
                   (size_t)self->layout->b.inner_step, 0, result, self->c_offset, columns,
                   (size_t)job->rows * columns, self->count, queue, NULL);
}

static CLBlastStatusCode call_convgemm(const command *self, cl_command_queue *queue) {
  const st_gemm *job = self->job;
  const int64_t *images = job->b->shape.lengths, *weights = job->a->shape.lengths;
  const st_windowing *given = self->windowing;
  return FOR_DTYPE(job->c->dtype, convgemm, CLBlastKernelModeCrossCorrelation, (size_t)images[1],
                   (size_t)images[2], (size_t)images[3], (size_t)weights[2], (size_t)weights[3],
                   (size_t)given->padding[0], (size_t)given->padding[1], (size_t)given->stride[0],
                   (size_t)given->stride[1], (size_t)given->dilation[0], (size_t)given->dilation[1],
                   self->rows, self->count, st_opencl_buffer(job->b->storage), self->b_offset,
                   st_opencl_buffer(job->a->storage), self->a_offset,
                   st_opencl_buffer(job->c->storage), self->c_offset, queue, NULL);
}

/* CLBlast passes on OpenCL's status codes, and its own are lower numbers, so one check serves
   both. */
static st_status call_routine(void *context) {
  const command *self = context;
  cl_command_queue *queue = &st_tensor_device(self->job->c)->queue;
  bool convolves = self->routine == CONVGEMM;
  return st_opencl_status(self->engine, convolves ? "CLBlast's Convgemm" : "CLBlast's Gemm",
                          convolves ? call_convgemm(self, queue) : call_gemm(self, queue));
}

/* Saving and restoring the host's signal handlers takes over a hundred system calls, so only a call
   that may build a program does it. */
static st_status queue_command(st_engine *engine, const void *context, int64_t first,
                               int64_t count) {
  (void)first, (void)count;
  ST_TRY(st_opencl_check_process(engine));
  command self = *(const command *)context;
  st_clblast_use *use = &st_tensor_device(self.job->c)->clblast;
  unsigned program = 1U << (2 * self.routine + (self.job->c->dtype == ST_FLOAT64));
  st_mutex_lock(&cache_lock);
  if (!use->was_called || use->clearings != clearings) *use = (st_clblast_use){true, 0, clearings};
  st_status status =
      use->built & program ? call_routine(&self) : st_opencl_keeping_signals(call_routine, &self);
  if (status == ST_OK) use->built |= program;
  st_mutex_unlock(&cache_lock);
  return status;
}

static st_status run(const command *self, int64_t results) {
  st_device *device = st_tensor_device(self->job->c);
  int64_t work = results * (ST_MOVE_WORK + self->job->depth / st_multiplications_per_work(device));
  return st_each_slice(self->engine, device, 1, work, queue_command, self);
}

/* Asks CLBlast how much temporary memory it needs. It makes padded copies for large products, and
   none for small ones. Passing offsets of 1 gives the most that any offsets could need. */
static st_status measure_workspace(const command *self, size_t *bytes) {
  const st_gemm *job = self->job;
  blas_matrix a = blas_form(&self->layout->a, job->rows, job->depth);
  blas_matrix b = blas_form(&self->layout->b, job->depth, job->columns);
  ST_TRY(st_opencl_check_process(self->engine));
  st_mutex_lock(&cache_lock);
  CLBlastStatusCode code =
      FOR_DTYPE(job->c->dtype, GemmTempBufferSize, CLBlastLayoutRowMajor, a.form, b.form,
                self->rows, (size_t)job->columns, (size_t)job->depth, 1, a.pitch, 1, b.pitch, 1,
                (size_t)job->columns, &st_tensor_device(job->c)->queue, bytes);
  st_mutex_unlock(&cache_lock);
  return st_opencl_status(self->engine, "CLBlast's GemmTempBufferSize", code);
}

/* Multiplies `rows` rows from `top` on, in every product. Large products go one at a time, since
   the batched routine allocates its own copies, and ignores the offsets of matrices that need
   none. */
static st_status multiply_rows(command *self, int64_t top, int64_t rows) {
  const st_gemm *job = self->job;
  const st_matmul_layout *layout = self->layout;
  st_device *device = st_tensor_device(job->c);
  int64_t inner_count = layout->inner.length, results = rows * job->columns;
  int64_t most = st_clamp(command_size(device) / (results * job->depth), 1, MOST_BATCH);
  size_t bytes = 0;
  self->rows = (size_t)rows;
  ST_TRY(measure_workspace(self, &bytes));
  self->routine = bytes > 0 ? GEMM : BATCHED_GEMM;
  if (bytes > 0) {
    ST_TRY(st_opencl_allocate(self->engine, device, (int64_t)bytes, &self->workspace));
    most = 1;
  }
  st_status status = ST_OK;
  for (int64_t done = 0; done < job->products && status == ST_OK; done += (int64_t)self->count) {
    int64_t outer = done / inner_count, inner = done % inner_count;
    self->count = (size_t)st_min(most, inner_count - inner);
    self->a_offset = (size_t)(layout->a.offset + outer * layout->a.outer_step +
                              inner * layout->a.inner_step + top * layout->a.row_step);
    self->b_offset =
        (size_t)(layout->b.offset + outer * layout->b.outer_step + inner * layout->b.inner_step);
    self->c_offset = (size_t)(layout->c_offset + (done * job->rows + top) * job->columns);
    status = run(self, (int64_t)self->count * results);
  }
  if (bytes > 0) st_storage_release(self->workspace);
  return status;
}

st_status st_clblast_matmul(st_engine *engine, const st_gemm *job, const st_matmul_layout *layout) {
  ST_TRY(st_library_open(engine, &clblast_library));
  int64_t fitting = command_size(st_tensor_device(job->c)) / (job->columns * job->depth);
  int64_t pieces = st_divide_up(job->rows, fitting);
  int64_t rows = st_round_up(st_divide_up(job->rows, pieces), ROW_MULTIPLE);
  command self = {.engine = engine, .job = job, .layout = layout};
  for (int64_t top = 0; top < job->rows; top += rows)
    ST_TRY(multiply_rows(&self, top, st_min(rows, job->rows - top)));
  return ST_OK;
}

st_status st_clblast_convolve(st_engine *engine, const st_gemm *job,
                              const st_windowing *windowing) {
  ST_TRY(st_library_open(engine, &clblast_library));
  const st_tensor *images = job->b, *result = job->c;
  int64_t total = result->shape.lengths[0], results = result->strides[0];
  int64_t most =
      st_min(command_size(st_tensor_device(result)) / (results * job->depth), MOST_BATCH);
  command self = {.engine = engine,
                  .job = job,
                  .routine = CONVGEMM,
                  .rows = (size_t)job->rows,
                  .a_offset = (size_t)job->a->offset,
                  .windowing = windowing};
  for (int64_t done = 0; done < total; done += most) {
    self.count = (size_t)st_min(most, total - done);
    self.b_offset = (size_t)(images->offset + done * images->strides[0]);
    self.c_offset = (size_t)(result->offset + done * results);
    ST_TRY(run(&self, (int64_t)self.count * results));
  }
  return ST_OK;
}
#else
st_status st_clblast_matmul(st_engine *engine, const st_gemm *job, const st_matmul_layout *layout) {
  (void)job, (void)layout;
  return st_library_not_built(engine, "CLBlast", "libclblast-dev");
}

st_status st_clblast_convolve(st_engine *engine, const st_gemm *job,
                              const st_windowing *windowing) {
  (void)windowing;
  return st_clblast_matmul(engine, job, NULL);
}

void st_clblast_forget(st_device *device) {
  (void)device;
}
#endif
