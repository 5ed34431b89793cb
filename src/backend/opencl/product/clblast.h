/* Float products through CLBlast, which is loaded at first use. */
#ifndef ST_OPENCL_PRODUCT_CLBLAST_H
#define ST_OPENCL_PRODUCT_CLBLAST_H

#include "backend/opencl/product/gemm.h"
#include "backend/opencl/product/matmul.h"
#include "backend/product_job.h"

/* These return true if CLBlast should run a job, whether or not it is installed. For specs and
   measurements, setting STRIATE_OPENCL_GEMM to "clblast" or "own" makes that choice on every
   device, within CLBlast's limits. */
bool st_clblast_takes_matmul(const st_gemm *job, const st_matmul_layout *layout);
bool st_clblast_takes_convolution(const st_gemm *job);

st_status st_clblast_matmul(st_engine *engine, const st_gemm *job, const st_matmul_layout *layout);

/* The job's `a` is the weights, and its `b` is the images. */
st_status st_clblast_convolve(st_engine *engine, const st_gemm *job, const st_windowing *windowing);

/* Makes CLBlast release a device's context. */
void st_clblast_forget(st_device *device);

#endif
