/* Presents the operands of matmul to gemm.cl. The batch has two axes, and the result c is dense. */

/* These two structs must match those in backend/opencl/product/matmul.h. */
typedef struct {
  long offset, row_step, column_step, outer_step, inner_step;
} matrices;

typedef struct {
  matrices a, b;
  long c_offset, depth;
  divisor inner, rows, columns;
} operands;

static inline starts find_starts(const operands *job, idx product) {
  idx inner = product;
  const idx outer = split(&inner, job->inner);
  return (starts){job->a.offset + (outer * (idx)job->a.outer_step + inner * (idx)job->a.inner_step),
                  job->b.offset + (outer * (idx)job->b.outer_step + inner * (idx)job->b.inner_step),
                  job->c_offset + product * (idx)job->rows.length * (idx)job->columns.length};
}

static inline ELEMENT read_left(global const ELEMENT *a, const operands *job, idx row, idx k) {
  return a[row * (idx)job->a.row_step + k * (idx)job->a.column_step];
}

static inline ELEMENT read_right(global const ELEMENT *b, const operands *job, idx k, idx column,
                                 bool is_wanted) {
  return is_wanted ? b[k * (idx)job->b.row_step + column * (idx)job->b.column_step] : 0;
}

static inline idx place_of(const operands *job, idx row, idx column) {
  return row * (idx)job->columns.length + column;
}

#ifndef SIDE
/* Multiplies without tiles, for matrices that would fill little of one. */
kernel void multiply_small(PRODUCT_PARAMETERS, shares share) {
  EACH_RESULT(number, share) {
    idx column = number, row = split(&column, job.columns);
    const starts start = find_starts(&job, split(&row, job.rows));
    ELEMENT sum = 0;
    for (int k = 0; k < (int)job.depth; k++)
      sum = MULTIPLY_ADD(read_left(a + start.a, &job, row, k),
                         read_right(b + start.b, &job, k, column, true), sum);
    c[job.c_offset + number] = sum;
  }
}
#endif
