#include "backend/opencl/runtime/throttle.h"

enum {
  SLICE_WORK = 16 * ST_GROUP_WORK, /* for each compute unit */
  /* If neither a host's interrupt nor a GPU's watchdog is waiting, slices are this many times
     longer. */
  UNWATCHED_SLICES = 128,
  MOST_COMMANDS = 1024, /* A longer queue would only hold more memory. */
};

int64_t st_slice_work(const st_engine *engine, const st_device *device) {
  bool is_watched = engine->policy.interrupt || device->gpu_shape;
  return device->compute_units * SLICE_WORK * (is_watched ? 1 : UNWATCHED_SLICES);
}

void st_device_note_idle(st_device *device) {
  device->queued = (st_backlog){0};
}

st_status st_device_finish(st_engine *engine, st_device *device) {
  st_device_note_idle(device);
  return ST_CL(engine, Finish, device->queue);
}

/* Counts a command that is about to be queued. If too much is queued already, it first waits for
   the queue and polls the host's interrupt. A later wait covers the whole queue, so keeping the
   queue short also keeps that wait short. */
static st_status throttle(st_engine *engine, st_device *device, int64_t work) {
  bool is_long = engine->policy.interrupt && device->queued.work >= st_slice_work(engine, device);
  if (is_long || device->queued.commands == MOST_COMMANDS) {
    ST_TRY(st_device_finish(engine, device));
    ST_TRY(st_poll(engine));
  }
  device->queued.work += work;
  device->queued.commands++;
  return ST_OK;
}

/* A slice has at least one of the job's units for each compute unit, however long those take. */
st_status st_each_slice(st_engine *engine, st_device *device, int64_t units, int64_t unit_work,
                        st_slice_task *task, const void *context) {
  int64_t most =
      st_max(st_divide_up(st_slice_work(engine, device), unit_work), device->compute_units);
  for (int64_t first = 0; first < units; first += most) {
    int64_t count = st_min(most, units - first);
    st_status status = throttle(engine, device, count * unit_work);
    if (status == ST_OK) status = task(engine, context, first, count);
    ST_TRY(st_step_status(status, first > 0));
    /* Some drivers start no command until the queue is flushed. */
    ST_TRY(st_step_status(ST_CL(engine, Flush, device->queue), true));
  }
  return ST_OK;
}
