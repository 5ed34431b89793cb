/* A CPU tensor over a distribution's counters, wherever they are, that can be withdrawn. */
#ifndef ST_OPS_HISTOGRAM_MAPPING_H
#define ST_OPS_HISTOGRAM_MAPPING_H

#include "core/tensor.h"

/* `counters` is dense, and starts its storage. The mapping keeps that alive, and ends with st_unmap
   or with the last view of `mapped`. Meanwhile, counters on a device refuse to be used there. */
st_status st_map(st_engine *engine, const st_tensor *counters, bool is_blocking, st_tensor *mapped);

/* Afterwards, `mapped` and all its views refuse to be used. */
st_status st_unmap(st_engine *engine, const st_tensor *mapped);

#endif
