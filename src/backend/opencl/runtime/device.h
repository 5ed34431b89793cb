/* What the back end knows about a device. Each engine has its own context and in-order queue. */
#ifndef ST_OPENCL_RUNTIME_DEVICE_H
#define ST_OPENCL_RUNTIME_DEVICE_H

#include "backend/opencl/runtime/loader.h"
#include "backend/opencl/runtime/opencl.h"

/* A backlog counts what has been queued since the last wait. */
typedef struct {
  int64_t commands, work;
} st_backlog;

/* `built` has a bit for each program that CLBlast has built. It is valid until CLBlast's cache is
   cleared again, which `clearings` detects. */
typedef struct {
  bool was_called;
  unsigned built;
  int64_t clearings;
} st_clblast_use;

struct st_device {
  st_device_facts facts; /* first, for st_facts_of */
  cl_device_id handle;
  cl_context context;
  cl_command_queue queue;

  /* This chooses the launch shape. A GPU wants neighbouring work-items on neighbouring elements,
     and groups that share local memory. A CPU wants groups of one work-item, each with a long run.
     For specs, setting STRIATE_OPENCL_SHAPE to "gpu" or "cpu" makes the choice on every device. */
  bool gpu_shape;
  bool rounds_division; /* can round float32 division and sqrt correctly */
  int64_t compute_units;
  int64_t group_size, local_bytes; /* the device's limits; a kernel's own may be lower */
  int64_t largest_buffer, parameter_bytes;

  /* Each remaining field belongs to the file that is named beside it. */
  struct st_cached_program *programs; /* program_cache.c */
  int64_t programs_released;          /* program_cache.c */
  struct st_buffer_pool *pool;        /* buffer.c */
  struct st_staging *staging;         /* transfer.c */
  struct st_table_cache *tables;      /* table_cache.c */
  st_clblast_use clblast;             /* clblast.c */
  st_backlog queued;                  /* throttle.c */
  atomic_long references;             /* device.c: the engine's, and one for each storage */
  char id[24], name[128];
};

/* Drops a reference, and frees the device with the last. It needs no engine, and may run on any
   thread. */
void st_device_release(st_device *device);

/* Frees the device's cached programs and their kernels. */
void st_device_forget_programs(st_device *device);

/* These free the staging buffers and the cached tables. The queue must be empty. */
void st_device_forget_staging(st_device *device);
void st_device_forget_tables(st_device *device);

/* The pool holds freed buffers for reuse. Closing it releases them, and it then keeps no more. */
st_status st_buffer_pool_open(st_engine *engine, st_device *device);
void st_buffer_pool_close(st_device *device);
void st_buffer_pool_free(st_device *device);

/* Creates a buffer that is neither charged to the engine nor pooled. If memory is short, the spare
   buffers are released to make room. */
st_status st_device_create_buffer(st_engine *engine, st_device *device, cl_mem_flags flags,
                                  int64_t bytes, cl_mem *buffer);

/* Works as st_opencl_upload does, but writes to any buffer. */
st_status st_device_write(st_engine *engine, st_device *device, cl_mem buffer, int64_t offset,
                          const void *data, int64_t bytes);

/* Releases all spare buffers, and waits until the driver can reuse their memory. */
st_status st_device_reclaim(st_engine *engine, st_device *device);

#endif
