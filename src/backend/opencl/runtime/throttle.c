#include "backend/opencl/runtime/throttle.h"

enum {
  SLICE_WORK = 16 * ST_GROUP_WORK, /* for each compute unit */
  UNWATCHED_SLICES = 128,          /* in one, where neither a host nor a watchdog is waiting */
  MOST_COMMANDS = 1024,            /* a longer queue would only hold memory */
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

/* Counts a command that is about to be queued. If too much is queued, first waits for that and
   lets the host interrupt. Any later wait is for the whole queue, so under an interrupt that stays
   short too. */
static st_status pace(st_engine *engine, st_device *device, int64_t work) {
  bool is_long = engine->policy.interrupt && device->queued.work >= st_slice_work(engine, device);
  if (is_long || device->queued.commands == MOST_COMMANDS) {
    ST_TRY(st_device_finish(engine, device));
    ST_TRY(st_poll(engine));
  }
  device->queued.work += work;
  device->queued.commands++;
  return ST_OK;
}

/* A slice has a unit at least for each of the device's, however long those take. */
st_status st_each_slice(st_engine *engine, st_device *device, int64_t units, int64_t unit_work,
                        st_slice_task *task, const void *context) {
  int64_t most =
      st_max(st_divide_up(st_slice_work(engine, device), unit_work), device->compute_units);
  for (int64_t first = 0; first < units; first += most) {
    int64_t count = st_min(most, units - first);
    st_status status = pace(engine, device, count * unit_work);
    if (status == ST_OK) status = task(engine, context, first, count);
    ST_TRY(st_step_status(status, first > 0));
    /* Some drivers start nothing until they are asked to. */
    ST_TRY(st_step_status(ST_CL(engine, Flush, device->queue), true));
  }
  return ST_OK;
}
