/* Maps a distribution's counters, on any device, as a CPU tensor that can later be revoked. */
#ifndef ST_OPS_HISTOGRAM_MAPPING_H
#define ST_OPS_HISTOGRAM_MAPPING_H

#include "core/tensor.h"

/* `counters` is dense, with an offset of 0. The mapping keeps its storage alive, and ends with
   st_unmap or with the last view of `mapped`. Until then, using the counters on their device is an
   error. */
st_status st_map(st_engine *engine, const st_tensor *counters, bool is_blocking, st_tensor *mapped);

/* Ends the mapping. Using `mapped` or any of its views is then an error. */
st_status st_unmap(st_engine *engine, const st_tensor *mapped);

#endif
