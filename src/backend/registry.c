#include "backend/registry.h"

#include <string.h>

#include "backend/opencl/runtime/opencl.h"

/* Every back end but the CPU's, in the order in which st.devices lists their devices. */
static const st_backend *const backends[] = {&st_opencl_backend};

st_status st_device_named(st_engine *engine, const char *name, st_device **device) {
  *device = NULL;
  if (strcmp(name, st_host_backend.name) == 0) return ST_OK;
  for (int i = 0; i < ST_COUNT_OF(backends); i++)
    if (strncmp(name, backends[i]->name, strlen(backends[i]->name)) == 0)
      return backends[i]->device_named(engine, name, device);
  return st_refuse(engine, "unknown device '%s' (known: cpu, opencl, opencl:N)", name);
}

st_status st_device_at(st_engine *engine, int64_t index, st_device **device) {
  for (int i = 0; i < ST_COUNT_OF(backends); i++)
    for (int64_t own_index = 0;; own_index++) {
      ST_TRY(backends[i]->device_at(engine, own_index, device));
      if (!*device) break;
      if (index-- == 0) return ST_OK;
    }
  return ST_OK;
}

st_status st_backends_check_policy(st_engine *engine, const st_policy *policy) {
  if (!policy->no_opencl || engine->policy.no_opencl || !engine->opencl) return ST_OK;
  return st_refuse(engine, "no_opencl comes too late: this state has already used OpenCL");
}

st_status st_backends_synchronize(st_engine *engine) {
  for (int i = 0; i < ST_COUNT_OF(backends); i++) ST_TRY(backends[i]->synchronize(engine));
  return ST_OK;
}

void st_backends_close(st_engine *engine) {
  for (int i = 0; i < ST_COUNT_OF(backends); i++) backends[i]->close(engine);
}
