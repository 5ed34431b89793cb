/* Keeps a device's commands short and its queue shallow. Nothing can stop a command, and a GPU that
   drives a display is reset if one runs for seconds, so long jobs go in slices.

   Work is estimated in additions, as the costs in expr/operation.h are. */
#ifndef ST_OPENCL_RUNTIME_THROTTLE_H
#define ST_OPENCL_RUNTIME_THROTTLE_H

#include "backend/opencl/runtime/device.h"

enum {
  ST_MOVE_WORK = 2,        /* to read an element and write it somewhere else */
  ST_GROUP_WORK = 1 << 20, /* about the most for one work-group, which no slice can divide */
};

/* About the most for one command. */
int64_t st_slice_work(const st_engine *engine, const st_device *device);

/* For a caller that has waited for the whole queue by other means. */
void st_device_note_idle(st_device *device);

/* Waits for the queue. */
st_status st_device_finish(st_engine *engine, st_device *device);

/* Queues the command for the `count` units of a job that start at `first`. */
typedef st_status st_slice_task(st_engine *engine, const void *context, int64_t first,
                                int64_t count);

/* Covers `units`, which take `unit_work` each, with paced slices in order. */
st_status st_each_slice(st_engine *engine, st_device *device, int64_t units, int64_t unit_work,
                        st_slice_task *task, const void *context);

#endif
