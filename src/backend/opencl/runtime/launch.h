/* How to run a kernel:

     extern const char st_kernel_text_scale[];                  (from kernels/scale.cl)
     const st_device_kernel *kernel;
     st_kernel_source source = {.files = {st_kernel_text_scale}, .options = "-D ELEMENT=uint"};
     ST_TRY(st_opencl_kernel(engine, device, &source, "scale", &kernel));
     int64_t size = st_kernel_group_size(kernel, 256);
     st_launch_grid grid = {st_divide_up(count, size), {size}, size * ST_MOVE_WORK};
     return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(tensor->storage), ST_LONG(tensor->offset),
                      ST_LONG(count), ST_LOCAL(4 * size));

   Every program is OpenCL C 1.2, starts with kernels/common/preamble.cl, and sees GPU_SHAPE and
   HAS_FP64 as 0 or 1. A grid may run in several slices, so each kernel takes `long first_group`
   before the arguments given here, and finds its place with GROUP_NUMBER or ITEM_NUMBER.

   Builds are dear, and CPU drivers compile again for each group size, so keep both few: shapes and
   values are arguments. */
#ifndef ST_OPENCL_RUNTIME_LAUNCH_H
#define ST_OPENCL_RUNTIME_LAUNCH_H

#include <stdio.h>

#include "backend/opencl/runtime/throttle.h"

/* A work-item on a CPU takes this many elements, and a work-group on a GPU has this many
   work-items. */
enum { ST_ITEM_ELEMENTS = 16 << 10, ST_GROUP_ITEMS = 256 };

enum { ST_MAX_KERNEL_FILES = 7 };

/* Describes text that is made at run time. `write` is called only if no cached program has the same
   key. */
typedef struct {
  const void *key;
  size_t key_bytes;
  void (*write)(FILE *text, const void *context);
  const void *context;
} st_generated_text;

/* A program's text is these parts, in order. Any part may be NULL. The options also apply to the
   driver's own headers, and OpenCL requires a space after -D. */
typedef struct {
  const char *options; /* "-D ELEMENT=uint" */
  st_generated_text generated;
  const char *files[ST_MAX_KERNEL_FILES]; /* embedded text, which the cache compares by address */
} st_kernel_source;

typedef struct {
  st_device *device;
  cl_kernel handle;
  int64_t group_size;  /* the most work-items in one group, and along either of its first axes */
  int64_t local_bytes; /* what is left for ST_LOCAL arguments */
} st_device_kernel;

/* Builds the program unless the device has it cached. A failure quotes the compiler's log. The
   kernel stays valid while the operation that asked for it runs. */
st_status st_opencl_kernel(st_engine *engine, st_device *device, const st_kernel_source *source,
                           const char *name, const st_device_kernel **kernel);

/* Returns the largest power of two, up to `wanted`, that the kernel allows as a work-group's
   size. */
int64_t st_kernel_group_size(const st_device_kernel *kernel, int64_t wanted);

/* Does the same before a build, for a kernel whose group size is compiled in with
   reqd_work_group_size. */
int64_t st_device_group_size(const st_device *device, int64_t wanted);

/* A grid is a row of work-groups, each with work-items along one or two axes. A size of 0 counts as
   1. */
typedef struct {
  int64_t groups, size[2];
  int64_t work; /* of one group, as in throttle.h */
} st_launch_grid;

typedef struct {
  const void *value;
  size_t bytes;
} st_kernel_argument;

/* Returns the buffer of a device's storage. A kernel takes the whole buffer, and an offset as
   another argument. */
cl_mem st_opencl_buffer(const st_storage *storage);

/* Gives a buffer that holds a small table, for the next launch to read. A device caches its most
   recent tables, and uploads a table only if it is not among them. */
st_status st_opencl_table(st_engine *engine, st_device *device, const void *data, int64_t bytes,
                          cl_mem *buffer);

#define ST_VALUE(type, value) \
  ((st_kernel_argument){(__typeof__(type)[]){(type)(value)}, sizeof(type)})
#define ST_BUFFER(storage) ST_VALUE(cl_mem, st_opencl_buffer(storage))
#define ST_INT(value) ST_VALUE(cl_int, value)
#define ST_UINT(value) ST_VALUE(cl_uint, value)
#define ST_LONG(value) ST_VALUE(cl_long, value)
#define ST_BYTES(pointer, bytes) ((st_kernel_argument){pointer, (size_t)(bytes)})
#define ST_LOCAL(bytes) ST_BYTES(NULL, bytes)

/* Queues the kernel. Its buffers may be released straight afterwards. ST_NO_MEMORY means that no
   part of the kernel has been queued. */
st_status st_opencl_launch(st_engine *engine, const st_device_kernel *kernel,
                           const st_launch_grid *grid, const st_kernel_argument *arguments,
                           int count);

#define ST_LAUNCH(engine, kernel, grid, ...)                                  \
  st_opencl_launch(engine, kernel, grid, (st_kernel_argument[]){__VA_ARGS__}, \
                   ST_COUNT_OF(((st_kernel_argument[]){__VA_ARGS__})))

/* Returns the reciprocal that divide_by in kernels/common/preamble.cl takes, for a divisor from 1
   to 2^31. */
int64_t st_reciprocal(int64_t divisor);

/* Returns "uchar", "ushort", "uint", "ulong" or "uint4": the type with which a kernel moves
   elements of that size. */
const char *st_opencl_word(int64_t itemsize);

/* Returns the OpenCL type of an element in memory. Bools are uchar, and 16-bit floats are
   ushort. */
const char *st_opencl_type(st_dtype dtype);

#endif
