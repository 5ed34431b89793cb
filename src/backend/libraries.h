/* Whether the optional libraries of the back ends load. Each call loads its library if it can. */
#ifndef ST_BACKEND_LIBRARIES_H
#define ST_BACKEND_LIBRARIES_H

#include "core/engine.h"

bool st_blas_loads(st_engine *engine);
bool st_lapack_loads(st_engine *engine);

/* These two are false, and load nothing, if the host has turned devices off. */
bool st_device_loader_loads(st_engine *engine);
bool st_device_blas_loads(st_engine *engine);

#endif
