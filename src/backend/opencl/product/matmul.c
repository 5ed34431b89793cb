/* Gives each batch of matrix products to CLBlast, or to the kernel that suits its shape. */
#include "backend/opencl/product/matmul.h"

#include "backend/opencl/primitives.h"
#include "backend/opencl/product/clblast.h"

extern const char st_kernel_text_matmul[];

enum {
  SMALL_RESULT = 256, /* A result with no more elements than this would waste most of a tile. */
  NARROW_SIDE = 4,    /* So would a result with no more rows or columns than this. */
  SMALL_DEPTH = 256,  /* Without tiles, one work-item computes a sum, which may be this long. */
  PLACE_WORK = 16,    /* the work of finding the operands of a sum */
  /* For sums longer than this, a reduction multiplies by a vector faster than tiles do. */
  LONG_SUM = 32,
  /* Tiles would give so few sums to a single work-group, however long they are. */
  FEW_SUMS = 64,
  VERY_LONG_SUM = 4096,
};

/* Holds the batch axes, innermost first. Neighbouring axes are merged where the strides of both
   operands allow. */
typedef struct {
  int ndim;
  int64_t lengths[ST_MAX_NDIM], a_steps[ST_MAX_NDIM], b_steps[ST_MAX_NDIM];
} batch_axes;

static batch_axes merge_leading_axes(const st_tensor *a, const st_tensor *b) {
  batch_axes axes = {.lengths = {1, 1}};
  for (int axis = a->shape.ndim - 3; axis >= 0; axis--) {
    int64_t length = a->shape.lengths[axis];
    int last = axes.ndim - 1;
    if (length == 1) continue;
    if (last >= 0 && a->strides[axis] == axes.a_steps[last] * axes.lengths[last] &&
        b->strides[axis] == axes.b_steps[last] * axes.lengths[last]) {
      axes.lengths[last] *= length;
      continue;
    }
    axes.lengths[axes.ndim] = length;
    axes.a_steps[axes.ndim] = a->strides[axis];
    axes.b_steps[axes.ndim++] = b->strides[axis];
  }
  return axes;
}

static st_matrices matrices_of(const st_tensor *tensor, const int64_t *batch_steps) {
  int rows = tensor->shape.ndim - 2;
  const int64_t *lengths = tensor->shape.lengths + rows, *steps = tensor->strides + rows;
  return (st_matrices){tensor->offset, lengths[0] > 1 ? steps[0] : 0, lengths[1] > 1 ? steps[1] : 0,
                       batch_steps[1], batch_steps[0]};
}

static st_status multiply(st_engine *engine, const st_gemm *job, const st_matmul_layout *layout) {
  int64_t results = job->rows * job->columns;
  bool is_small = results <= SMALL_RESULT || st_min(job->rows, job->columns) <= NARROW_SIDE;
  if (is_small && job->depth <= SMALL_DEPTH)
    return st_gemm_directly(engine, job, "multiply_small", job->products * results,
                            job->depth + PLACE_WORK);
  if (st_clblast_takes_matmul(job, layout)) return st_clblast_matmul(engine, job, layout);
  return st_gemm_in_tiles(engine, job);
}

/* A product with a vector, or with a few long sums, is limited by memory rather than arithmetic, so
   a reduction computes it faster. */
bool st_opencl_matmul_suits(const st_matmul_job *product) {
  int last = product->c->shape.ndim - 1;
  int64_t rows = product->c->shape.lengths[last - 1], columns = product->c->shape.lengths[last];
  int64_t depth = product->a->shape.lengths[last];
  if (rows == 1 || columns == 1) return depth <= LONG_SUM;
  return rows * columns > FEW_SUMS || depth <= VERY_LONG_SUM;
}

st_status st_opencl_matmul(st_engine *engine, const st_matmul_job *product) {
  const st_tensor *c = product->c, *a = product->a, *b = product->b;
  int last = c->shape.ndim - 1;
  batch_axes axes = merge_leading_axes(a, b);
  st_matmul_layout layout;
  const st_matmul_layout first = {.a = matrices_of(a, axes.a_steps),
                                  .b = matrices_of(b, axes.b_steps),
                                  .c_offset = c->offset,
                                  .depth = a->shape.lengths[last],
                                  .inner = st_divisor_of(axes.lengths[0]),
                                  .rows = st_divisor_of(c->shape.lengths[last - 1]),
                                  .columns = st_divisor_of(c->shape.lengths[last])};
  st_gemm job = {.c = c,
                 .a = a,
                 .b = b,
                 .products = axes.lengths[0] * axes.lengths[1],
                 .rows = first.rows.length,
                 .columns = first.columns.length,
                 .depth = first.depth,
                 .largest_position = st_max(st_largest_position(c),
                                            st_max(st_largest_position(a), st_largest_position(b))),
                 .a_along_depth = first.a.column_step == 1,
                 .b_along_depth = first.b.row_step == 1,
                 .file = st_kernel_text_matmul,
                 .operands = ST_BYTES(&layout, sizeof layout)};
  /* A launch covers two batch axes, so this loop covers any others. */
  int64_t results = job.products * job.rows * job.columns;
  for (int64_t number = 0; number < st_tensor_size(c) / results; number++) {
    layout = first;
    layout.c_offset += number * results;
    for (int64_t axis = 2, rest = number; axis < axes.ndim; rest /= axes.lengths[axis++]) {
      layout.a.offset += rest % axes.lengths[axis] * axes.a_steps[axis];
      layout.b.offset += rest % axes.lengths[axis] * axes.b_steps[axis];
    }
    ST_TRY(multiply(engine, &job, &layout));
  }
  return ST_OK;
}
