/* Launches kernels/index/put.cl. */
#include <stdio.h>

#include "backend/opencl/primitives.h"
#include "backend/opencl/runtime/work_groups.h"

extern const char st_kernel_text_math[], st_kernel_text_put[];

enum {
  ELEMENT_WORK = 16,
  LONGEST_PIECE = ST_GROUP_WORK / ST_MOVE_WORK, /* updates of one element in one launch */
  SHORTEST_PIECE = 256,
};

/* This must match put_layout in kernels/index/put.cl. Of the `count` places, `entries` have a
   work-item in each column. */
typedef struct {
  cl_long table_offset, table_steps[3], values_offset, values_steps[3];
  cl_long count, entries, width, total, entries_reciprocal, width_reciprocal;
} put_layout;

static put_layout describe_layout(const st_sorted_put_job *job, int64_t spacing) {
  put_layout layout = {.table_offset = job->table->offset,
                       .values_offset = job->values->offset,
                       .count = st_tensor_size(job->places),
                       .width = job->table->shape.lengths[2]};
  for (int axis = 0; axis < ST_COUNT_OF(layout.table_steps); axis++) {
    layout.table_steps[axis] = job->table->strides[axis];
    layout.values_steps[axis] = job->values->strides[axis];
  }
  layout.entries = st_divide_up(layout.count, spacing);
  layout.total = job->table->shape.lengths[0] * layout.entries * layout.width;
  layout.entries_reciprocal = st_reciprocal(layout.entries);
  layout.width_reciprocal = st_reciprocal(layout.width);
  return layout;
}

/* Plain writes and wrapping integer arithmetic need only the size of an element. */
static st_status find_kernel(st_engine *engine, const st_sorted_put_job *job, const char *name,
                             const st_device_kernel **kernel) {
  st_device *device = st_tensor_device(job->table);
  st_dtype dtype = job->table->dtype;
  bool compares = st_is_extreme(job->combine);
  if (job->combine == ST_OP_NONE || (st_dtype_kind(dtype) <= ST_KIND_INTEGER && !compares))
    dtype = st_word_dtype(st_itemsize(dtype));
  if (job->combine != ST_OP_NONE) ST_TRY(st_check_device_dtype(engine, device, dtype));
  const bool is_complex = st_is_complex(dtype) && job->combine != ST_OP_NONE;
  const char *element = job->combine ? st_opencl_type(dtype) : st_opencl_word(st_itemsize(dtype));
  st_dtype working =
      st_is_inexact(dtype) || compares ? st_working_dtype(dtype) : st_promote(dtype, ST_UINT32);
  const char *half = st_is_half(dtype) ? st_dtype_name(dtype) : "";
  char options[192];
  snprintf(options, sizeof options,
           "-D PLACE=%s -D ELEMENT=%s -D WORKING=%s -D DIVIDES=%d -D COMPLEX=%d -D COMPARES=%d -D "
           "LOAD=%s%s -D "
           "STORE=%s%s",
           st_opencl_type(job->places->dtype), element,
           st_is_complex(dtype) ? element : st_opencl_type(working), st_is_float(dtype), is_complex,
           compares, *half ? "from_" : "UNCHANGED", half, *half ? "to_" : "UNCHANGED", half);
  st_kernel_source source = {
      .options = options,
      .files = {*half || is_complex ? st_kernel_text_math : NULL, st_kernel_text_put}};
  return st_opencl_kernel(engine, device, &source, name, kernel);
}

/* Applies the updates of each row in pieces, one launch to a piece. Only the device knows how many
   updates a row has, so there are enough launches for the most that is possible. Launches after the
   first need work-items only for rows with more than one piece. */
static st_status put_combined(st_engine *engine, const st_sorted_put_job *job) {
  static const char signs[] = {[ST_OP_ADD] = '+', [ST_OP_SUB] = '-',     [ST_OP_MUL] = '*',
                               [ST_OP_DIV] = '/', [ST_OP_MINIMUM] = '<', [ST_OP_MAXIMUM] = '>'};
  const st_device_kernel *kernel;
  ST_TRY(find_kernel(engine, job, "put_combined", &kernel));
  /* A piece's length is a power of two, and its work over all the columns of a row fits in a
     slice. */
  int64_t rows =
      st_slice_work(engine, kernel->device) / ST_MOVE_WORK / job->table->shape.lengths[2];
  int64_t piece = LONGEST_PIECE;
  while (piece > st_max(rows, SHORTEST_PIECE)) piece /= 2;
  for (int64_t done = 0; done < st_tensor_size(job->places); done += piece) {
    int64_t spacing = done > 0 ? piece : 1;
    put_layout layout = describe_layout(job, spacing);
    st_launch_grid grid = st_item_grid(kernel, layout.total, spacing * ELEMENT_WORK);
    st_status status =
        ST_LAUNCH(engine, kernel, &grid, ST_BYTES(&layout, sizeof layout),
                  ST_BUFFER(job->table->storage), ST_BUFFER(job->values->storage),
                  ST_BUFFER(job->places->storage), ST_BUFFER(job->positions->storage),
                  ST_INT(signs[job->combine]), ST_INT(spacing), ST_INT(done), ST_INT(piece));
    ST_TRY(st_step_status(status, done > 0));
  }
  return ST_OK;
}

st_status st_opencl_put_sorted(st_engine *engine, const st_sorted_put_job *job) {
  if (job->combine != ST_OP_NONE) return put_combined(engine, job);
  const st_device_kernel *kernel;
  ST_TRY(find_kernel(engine, job, "put_last", &kernel));
  put_layout layout = describe_layout(job, 1);
  st_launch_grid grid = st_item_grid(kernel, layout.total, ELEMENT_WORK);
  const st_tensor *positions = job->positions ? job->positions : job->places;
  return ST_LAUNCH(engine, kernel, &grid, ST_BYTES(&layout, sizeof layout),
                   ST_BUFFER(job->table->storage), ST_BUFFER(job->values->storage),
                   ST_BUFFER(job->places->storage), ST_BUFFER(positions->storage),
                   ST_INT(!job->positions));
}
