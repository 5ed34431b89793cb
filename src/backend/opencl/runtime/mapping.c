#include "backend/opencl/runtime/mapping.h"

#include "backend/opencl/runtime/launch.h"

st_status st_opencl_map_storage(st_engine *engine, st_opencl_mapping *mapping, int64_t bytes,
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
  if (status != ST_OK) st_opencl_abandon(mapping);
  return status;
}

static void forget_arrival(st_opencl_mapping *mapping) {
  if (mapping->arrival) st_cl.ReleaseEvent(mapping->arrival);
  mapping->arrival = NULL;
}

st_status st_opencl_await(st_engine *engine, st_opencl_mapping *mapping) {
  cl_event arrival = mapping->arrival;
  ST_TRY(ST_CL(engine, WaitForEvents, 1, &arrival));
  forget_arrival(mapping);
  return ST_OK;
}

static cl_int enqueue_unmap(const st_opencl_mapping *mapping) {
  const st_storage *storage = mapping->storage;
  return st_cl.EnqueueUnmapMemObject(storage->device->queue, st_opencl_buffer(storage),
                                     mapping->data, 0, NULL, NULL);
}

st_status st_opencl_unmap_storage(st_engine *engine, st_opencl_mapping *mapping) {
  ST_TRY(st_opencl_check_process(engine));
  ST_TRY(st_opencl_status(engine, "clEnqueueUnmapMemObject", enqueue_unmap(mapping)));
  forget_arrival(mapping);
  return ST_OK;
}

void st_opencl_abandon(st_opencl_mapping *mapping) {
  if (st_opencl_is_forked()) return;
  enqueue_unmap(mapping);
  forget_arrival(mapping);
}
