/* A device whose tensors have no elements, and whose primitives do nothing. An operation on it
   makes all its checks and gives results of the right dtypes and shapes, at no cost. st.fuse traces
   on it, and scripts cannot name it. */
#ifndef ST_BACKEND_DRY_RUN_H
#define ST_BACKEND_DRY_RUN_H

#include "backend/backend.h"

st_device *st_dry_device(void);

#endif
