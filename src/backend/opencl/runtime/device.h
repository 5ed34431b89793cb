/* What the back end knows about a device. Each engine has its own context and in-order queue. */
#ifndef ST_OPENCL_RUNTIME_DEVICE_H
#define ST_OPENCL_RUNTIME_DEVICE_H

#include "backend/opencl/runtime/loader.h"
#include "backend/opencl/runtime/opencl.h"

/* What has been queued since the last wait. */
typedef struct {
  int64_t commands, work;
} st_backlog;

/* Which of CLBlast's programs are built, as long as its cache has had that many `clearings`. */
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

  /* Which launch shape to use. A GPU wants neighbouring work-items on neighbouring elements, and
     groups that share local memory; a CPU wants groups of one item, each with a long run. For
     specs, STRIATE_OPENCL_SHAPE set to gpu or cpu chooses for every device. */
  bool gpu_shape;
  bool rounds_division; /* can round float32 division and sqrt correctly */
  int64_t compute_units;
  int64_t group_size, local_bytes; /* the device's limits; a kernel's own may be lower */
  int64_t largest_buffer, parameter_bytes;

  /* The rest belongs to the file named. */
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

/* Needs no engine, and may run on any thread. */
void st_device_release(st_device *device);

/* Frees the programs. */
void st_device_forget_programs(st_device *device);

/* Each frees what the file named above keeps. The queue must have been waited for. */
void st_device_forget_staging(st_device *device);
void st_device_forget_tables(st_device *device);

/* The freed buffers that a device keeps for reuse. Closing gives them back and keeps no more. */
st_status st_buffer_pool_open(st_engine *engine, st_device *device);
void st_buffer_pool_close(st_device *device);
void st_buffer_pool_free(st_device *device);

/* A buffer that is neither counted nor pooled. The spare ones give way to it. */
st_status st_device_create_buffer(st_engine *engine, st_device *device, cl_mem_flags flags,
                                  int64_t bytes, cl_mem *buffer);

/* st_opencl_upload, to any buffer. */
st_status st_device_write(st_engine *engine, st_device *device, cl_mem buffer, int64_t offset,
                          const void *data, int64_t bytes);

/* Gives the driver all the memory that no tensor holds. */
st_status st_device_reclaim(st_engine *engine, st_device *device);

#endif
