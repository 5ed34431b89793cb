/* Operations whose kernels are not written yet. */
#include "opencl/opencl.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
st_status st_opencl_copy(st_engine *engine, st_loop *loop) {
  return st_refuse(engine, "there is no device kernel for this");
}
st_status st_opencl_run(st_engine *engine, const st_job *job) {
  return st_refuse(engine, "there is no device kernel for this");
}
st_status st_opencl_scan(st_engine *engine, st_operation fold, const st_tensor *tensor, int axis) {
  return st_refuse(engine, "there is no device kernel for this");
}
