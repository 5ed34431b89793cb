/* The back ends of this build, and the devices that they offer. */
#ifndef ST_BACKEND_REGISTRY_H
#define ST_BACKEND_REGISTRY_H

#include "backend/backend.h"

/* Finds a device by the name that a script gives. "cpu" gives NULL. */
st_status st_device_named(st_engine *engine, const char *name, st_device **device);

/* Gives the device at `index` among all but the CPU, or NULL past the last. */
st_status st_device_at(st_engine *engine, int64_t index, st_device **device);

/* Refuses a policy that turns off a back end which the engine has already started. */
st_status st_backends_check_policy(st_engine *engine, const st_policy *policy);

/* Waits for the work queued on every device that the engine has used. */
st_status st_backends_synchronize(st_engine *engine);

/* Closes every back end, and must be called before st_engine_close. Storage that is still
   referenced stays valid. */
void st_backends_close(st_engine *engine);

#endif
