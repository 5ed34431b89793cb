#include "backend/libraries.h"

#include "backend/cpu/linalg/lapack.h"
#include "backend/cpu/product/openblas.h"
#include "backend/opencl/runtime/loader.h"
#include "core/library.h"

bool st_blas_loads(st_engine *engine) {
  return st_blas_open(engine) == ST_OK;
}

bool st_lapack_loads(st_engine *engine) {
  return st_lapack_open(engine) == ST_OK;
}

bool st_device_loader_loads(st_engine *engine) {
  return !engine->policy.no_opencl && st_opencl_load(engine) == ST_OK;
}

bool st_device_blas_loads(st_engine *engine) {
  return st_device_loader_loads(engine) && st_library_loads("CLBlast");
}
