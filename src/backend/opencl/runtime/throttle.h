/* Keeps a device's commands short and its queue shallow. Nothing can stop a command, and a GPU that
   drives a display is reset if one runs for seconds, so long jobs go in slices.

   Work is estimated in additions, as the costs in expr/operation.h are. */
#ifndef ST_OPENCL_RUNTIME_THROTTLE_H
#define ST_OPENCL_RUNTIME_THROTTLE_H

#include "backend/opencl/runtime/device.h"

enum {
  ST_MOVE_WORK = 2, /* the work of reading an element and writing it somewhere else */
  /* A work-group should do no more than about this, since slices cannot divide one. */
  ST_GROUP_WORK = 1 << 20,
};

/* Returns roughly the most work that one command should do. */
int64_t st_slice_work(const st_engine *engine, const st_device *device);

/* Resets the count of queued work, after the caller has waited for the whole queue by other
   means. */
void st_device_note_idle(st_device *device);

/* Waits for the queue. */
st_status st_device_finish(st_engine *engine, st_device *device);

/* Queues the command for the `count` units of a job that start at `first`. */
typedef st_status st_slice_task(st_engine *engine, const void *context, int64_t first,
                                int64_t count);

/* Runs `task` on consecutive slices of `units` units, which take `unit_work` each. It waits between
   slices if the queue is too long. */
st_status st_each_slice(st_engine *engine, st_device *device, int64_t units, int64_t unit_work,
                        st_slice_task *task, const void *context);

#endif
