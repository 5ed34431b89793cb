/* Launches the project's own kernels for matrix products. */
#ifndef ST_OPENCL_PRODUCT_GEMM_H
#define ST_OPENCL_PRODUCT_GEMM_H

#include "backend/opencl/codegen/positions.h"
#include "core/tensor.h"

/* Describes a batch of `products` matrix products c = a * b + bias, where a is rows x depth and b
   is depth x columns. */
typedef struct {
  const st_tensor *c, *a, *b;
  const st_tensor *bias; /* dense, with an element for each row of each product, or NULL */
  int64_t products, rows, columns, depth;
  int64_t largest_position;          /* no position or length in the job is larger */
  bool a_along_depth, b_along_depth; /* whether the terms of a sum are neighbours in memory */
  /* This kernel file says where the elements are, as kernels/product/gemm.cl requires. */
  const char *file;
  st_kernel_argument operands; /* the struct that the file defines */
} st_gemm;

/* Returns how many multiplications of a tiled product make one unit of work, as throttle.h counts
   it. */
static inline int64_t st_multiplications_per_work(const st_device *device) {
  return device->gpu_shape ? 64 : 8;
}

/* Runs the job in tiles. */
st_status st_gemm_in_tiles(st_engine *engine, const st_gemm *job);

/* Runs the kernel `name` of the job's file, which uses no tiles. Its work-items share `total`
   results, which take `work` each. Its parameters are PRODUCT_PARAMETERS and a `shares`, from
   kernels/product/product.cl. */
st_status st_gemm_directly(st_engine *engine, const st_gemm *job, const char *name, int64_t total,
                           int64_t work);

#endif
