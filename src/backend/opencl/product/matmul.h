/* The layout of a batch of matrix products, as kernels/product/matmul.cl and CLBlast read it. */
#ifndef ST_OPENCL_PRODUCT_MATMUL_H
#define ST_OPENCL_PRODUCT_MATMUL_H

#include "backend/opencl/codegen/positions.h"

typedef struct {
  cl_long offset, row_step, column_step, outer_step, inner_step;
} st_matrices;

/* The batch has an outer and an inner axis, and its results are dense. */
typedef struct {
  st_matrices a, b;
  cl_long c_offset, depth;
  st_divisor inner, rows, columns;
} st_matmul_layout;

#endif
