/* A back end that finds no device, so that no storage can reach the functions after st_opencl_find.
 */
#include "opencl/opencl.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
static st_status none(st_engine *engine) {
  return st_fail(engine, ST_DEVICE_FAILED, "there is no OpenCL device");
}
st_status st_opencl_find(st_engine *engine, const char *name, st_device **device) {
  return none(engine);
}
const st_device_facts *st_opencl_facts(const st_device *device) {
  return NULL;
}
st_status st_opencl_allocate(st_engine *engine, st_device *device, int64_t bytes,
                             st_storage **storage) {
  return none(engine);
}
st_status st_opencl_upload(st_engine *engine, st_storage *storage, int64_t offset, const void *data,
                           int64_t bytes) {
  return none(engine);
}
st_status st_opencl_download(st_engine *engine, st_storage *storage, int64_t offset, void *data,
                             int64_t bytes) {
  return none(engine);
}
st_status st_opencl_copy(st_engine *engine, st_loop *loop) {
  return none(engine);
}
st_status st_opencl_run(st_engine *engine, const st_job *job) {
  return none(engine);
}
st_status st_opencl_scan(st_engine *engine, st_operation fold, const st_tensor *tensor, int axis) {
  return none(engine);
}
st_status st_opencl_synchronize(st_engine *engine) {
  return ST_OK;
}
void st_opencl_close(st_engine *engine) {}
