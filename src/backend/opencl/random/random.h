/* Random numbers on a device. Each function does what its namesake in backend/cpu/random/random.h
 * does. */
#ifndef ST_OPENCL_RANDOM_RANDOM_H
#define ST_OPENCL_RANDOM_RANDOM_H

#include "backend/random_job.h"
#include "core/tensor.h"

st_status st_opencl_uniform(st_engine *engine, st_draw draw, const st_uniform_law *law,
                            const st_tensor *result);

/* The result is float32 or float64. Its values are computed in that dtype, so their last bits may
   differ from the CPU's. */
st_status st_opencl_normal(st_engine *engine, st_draw draw, double mean, double std,
                           const st_tensor *result);

st_status st_opencl_integers(st_engine *engine, st_draw draw, uint64_t low, uint64_t span,
                             const st_tensor *result);
st_status st_opencl_permutation(st_engine *engine, st_draw draw, const st_tensor *result);

#endif
