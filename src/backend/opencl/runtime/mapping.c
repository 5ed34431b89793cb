/* Maps a device's storage into the host's memory. */
#include "backend/opencl/primitives.h"
#include "backend/opencl/runtime/launch.h"

st_status st_opencl_map(st_engine *engine, st_device_mapping *mapping, int64_t bytes,
                        bool is_blocking) {
  ST_TRY(st_opencl_check_process(engine));
  cl_command_queue queue = mapping->storage->device->queue;
  cl_event arrival = NULL;
  cl_int code;
  mapping->data = st_cl.EnqueueMapBuffer(queue, st_opencl_buffer(mapping->storage), is_blocking,
                                         CL_MAP_READ | CL_MAP_WRITE, 0, (size_t)bytes, 0, NULL,
                                         is_blocking ? NULL : &arrival, &code);
  ST_TRY(st_opencl_status(engine, "clEnqueueMapBuffer", code));
  mapping->arrival = arrival;
  st_status status = is_blocking ? ST_OK : ST_CL(engine, Flush, queue);
  if (status != ST_OK) st_opencl_unmap(NULL, mapping);
  return status;
}

static void forget_arrival(st_device_mapping *mapping) {
  if (mapping->arrival) st_cl.ReleaseEvent(mapping->arrival);
  mapping->arrival = NULL;
}

st_status st_opencl_await_map(st_engine *engine, st_device_mapping *mapping) {
  cl_event arrival = mapping->arrival;
  ST_TRY(ST_CL(engine, WaitForEvents, 1, &arrival));
  forget_arrival(mapping);
  return ST_OK;
}

/* The command is queued, so later kernels see what the host wrote. */
st_status st_opencl_unmap(st_engine *engine, st_device_mapping *mapping) {
  if (st_opencl_is_forked()) return engine ? st_opencl_check_process(engine) : ST_OK;
  const st_storage *storage = mapping->storage;
  cl_int code = st_cl.EnqueueUnmapMemObject(storage->device->queue, st_opencl_buffer(storage),
                                            mapping->data, 0, NULL, NULL);
  if (engine) ST_TRY(st_opencl_status(engine, "clEnqueueUnmapMemObject", code));
  forget_arrival(mapping);
  return ST_OK;
}
