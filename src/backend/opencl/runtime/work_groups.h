/* Chooses work-group sizes that fit a device, and allocates scratch on it. */
#ifndef ST_OPENCL_RUNTIME_WORK_GROUPS_H
#define ST_OPENCL_RUNTIME_WORK_GROUPS_H

#include "backend/opencl/runtime/launch.h"

/* Expands to two kernel arguments: the buffer of a tensor, and its offset. */
#define ST_BUFFER_AND_OFFSET(tensor) ST_BUFFER((tensor)->storage), ST_LONG((tensor)->offset)

/* Does the same for a tensor that may be NULL. The kernel then gets the buffer of `other`, and
   -1. */
#define ST_OPTIONAL_BUFFER(tensor, other) \
  ST_BUFFER(((tensor) ? (tensor) : (other))->storage), ST_LONG((tensor) ? (tensor)->offset : -1)

/* A build reports how many work-items it needs in each group, and the most that its kernels
   allow. */
typedef struct {
  int64_t needed, allowed;
} st_group_fit;

/* Builds kernels for groups of at most `items`, which is a power of two. */
typedef st_status st_group_builder(void *context, int64_t items, st_group_fit *fit);

/* Builds for the largest groups of up to `most_items` that the device and the kernels allow. Only
   a built kernel knows its own limit, so this may take several builds. */
st_status st_fit_group(const st_device *device, int64_t most_items, st_group_builder *build,
                       void *context);

/* Describes a program that is built for one group size, which it sees as ITEMS. */
typedef struct {
  st_kernel_source source;
  const char *names[2]; /* of its kernels; the second may be NULL */
  int64_t most_items;
  int64_t item_bytes, other_bytes; /* bounds on the local memory that a kernel declares */
} st_tile_program;

typedef struct {
  const st_device_kernel *kernels[2];
  int64_t items;
} st_tile_kernels;

/* Builds the program for the largest group size, a power of two, that the device and the kernels
   allow. */
st_status st_opencl_tile_kernels(st_engine *engine, st_device *device,
                                 const st_tile_program *program, st_tile_kernels *built);

/* Returns a grid with at least `count` work-items, which take `item_work` each. */
st_launch_grid st_item_grid(const st_device_kernel *kernel, int64_t count, int64_t item_work);

/* Allocates a vector with unspecified contents. After a failure, `scratch` holds nothing. */
st_status st_opencl_scratch(st_engine *engine, st_device *device, st_dtype dtype, int64_t length,
                            st_tensor *scratch);

#endif
