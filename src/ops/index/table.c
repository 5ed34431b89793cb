#include "ops/index/table.h"

#include "core/view.h"
#include "ops/common/parts.h"
#include "ops/copy/copy.h"
#include "ops/math/evaluate.h"

enum {
  /* The bytes that a copy moves in the time it takes to find rows at all, and to find each one. */
  SETUP_COST = 16 << 10,
  ROW_COST = 16,
  /* Starting a copy costs about as much as moving this share of st_part_bytes. */
  COPIES_PER_PART = 256,
};

static st_shape table_shape(const st_tensor *source, st_span span) {
  st_shape shape = {3, {1, 1, 1}};
  for (int axis = 0; axis < source->shape.ndim; axis++)
    shape.lengths[(axis >= span.first) + (axis >= span.first + span.count)] *=
        source->shape.lengths[axis];
  return shape;
}

st_status st_as_table(st_engine *engine, const st_tensor *source, st_span span, st_tensor *table) {
  st_shape shape = table_shape(source, span);
  if (st_tensor_is_contiguous(source))
    st_tensor_share(table, source);
  else if (source->chain)
    ST_TRY(st_astype(engine, source, source->dtype, NULL, table));
  else
    return st_reshape(engine, source, shape, true, table);
  table->shape = shape;
  st_dense_strides(&shape, 1, table->strides);
  return ST_OK;
}

void st_as_table_of_lines(const st_tensor *source, st_tensor *table) {
  st_tensor_share(table, source);
  table->shape.ndim = 3;
  for (int axis = 0; axis < 3; axis++) table->shape.lengths[axis] = table->strides[axis] = 1;
}

/* The last axes after the span, as far as they merge into one. */
typedef struct {
  int first_axis;
  int64_t length, stride;
} last_run;

static last_run find_last_run(const st_tensor *source, st_span span) {
  last_run run = {source->shape.ndim, 1, 1};
  for (; run.first_axis > span.first + span.count; run.first_axis--) {
    int64_t length = source->shape.lengths[run.first_axis - 1];
    int64_t stride = source->strides[run.first_axis - 1];
    if (run.length == 1)
      run.stride = stride;
    else if (length > 1 && stride != run.stride * run.length)
      break;
    run.length *= length;
  }
  return run;
}

static bool needs_copy_per_index(const st_tensor *source) {
  return source->chain && !st_tensor_backend(source)->take_reads_chains;
}

bool st_is_sparse_selection(const st_tensor *source, st_span span, int64_t count) {
  int64_t bytes = st_tensor_bytes(source);
  if (bytes <= SETUP_COST || span.count == 0) return false;
  st_shape shape = table_shape(source, span);
  st_tensor view = *source;
  if (!source->chain && st_view_reshape(&view, &shape)) return false;
  int64_t slice = shape.lengths[0] * shape.lengths[2];
  double overhead = needs_copy_per_index(source)
                        ? (double)st_part_bytes(st_tensor_device(source)) / COPIES_PER_PART
                        : (double)slice / (double)find_last_run(source, span).length * ROW_COST;
  return (double)count * ((double)(slice * st_itemsize(source->dtype)) + overhead) < (double)bytes;
}

static st_term with_integer(st_expression *expression, st_operation operation, st_term term,
                            int64_t value) {
  return ST_APPLY(expression, operation, term, st_expression_number(expression, st_integer(value)));
}

st_term st_expression_unbounded_places(st_expression *expression, st_dtype dtype,
                                       st_numbering numbering) {
  st_term index = st_expression_cast(expression, st_expression_input(expression, dtype), ST_INT64);
  st_term step =
      ST_APPLY(expression, ST_OP_WHERE, with_integer(expression, ST_OP_LT, index, 0),
               st_expression_constant(expression, st_integer(numbering.length), ST_INT64),
               st_expression_number(expression, st_integer(-numbering.first)));
  return ST_APPLY(expression, ST_OP_ADD, index, step);
}

st_term st_expression_places(st_expression *expression, st_dtype dtype, st_numbering numbering) {
  st_term place = st_expression_unbounded_places(expression, dtype, numbering);
  return ST_APPLY(expression, ST_OP_CLAMP, place, st_expression_number(expression, st_integer(0)),
                  st_expression_number(expression, st_integer(numbering.length - 1)));
}

/* Makes an int64 vector of how far each index leads along the strides of `span`. */
static st_status find_offsets(st_engine *engine, const st_tensor *source, st_span span,
                              const st_tensor *indices, st_numbering numbering,
                              st_tensor *offsets) {
  st_expression storage, *expression = &storage;
  st_expression_begin(expression, engine);
  st_term rest = st_expression_places(expression, indices->dtype, numbering);
  st_term offset = st_expression_constant(expression, st_integer(0), ST_INT64);
  for (int axis = span.first + span.count - 1; axis >= span.first; axis--) {
    int64_t length = source->shape.lengths[axis];
    st_term place = axis > span.first ? with_integer(expression, ST_OP_MOD, rest, length) : rest;
    offset = ST_APPLY(expression, ST_OP_ADD, offset,
                      with_integer(expression, ST_OP_MUL, place, source->strides[axis]));
    if (axis > span.first) rest = with_integer(expression, ST_OP_IDIV, rest, length);
  }
  st_expression_store(expression, offset);
  st_tensor flat = *indices;
  st_view_reshape(&flat, &(st_shape){1, {st_tensor_size(indices)}});
  const st_tensor *input = &flat;
  return st_evaluate(engine, expression, &(st_arguments){.inputs = &input}, offsets);
}

/* Gives the borrowed slice at the start of `span`, with one axis of length 1 in the span's place.
 */
static st_tensor first_slice(const st_tensor *source, st_span span) {
  st_tensor slice = *source;
  for (int extra = 1; extra < span.count; extra++) st_view_select(&slice, span.first, 0);
  st_view_slice(&slice, span.first, 0, 1, 1);
  return slice;
}

st_status st_find_rows(st_engine *engine, const st_tensor *source, st_span span,
                       const st_tensor *indices, st_numbering numbering, st_rows_of_table *rows) {
  *rows = (st_rows_of_table){0};
  last_run run = find_last_run(source, span);
  st_embedding starts = {.lengths = source->shape, .offset = source->offset};
  starts.lengths.ndim = run.first_axis;
  for (int axis = 0; axis < run.first_axis; axis++)
    starts.coefficients[axis] = source->strides[axis];
  int64_t lowest, highest;
  st_embedding_reach(&starts, &lowest, &highest);
  rows->numbering = (st_numbering){highest - lowest + 1, 1, false};
  st_tensor_share(&rows->table, source);
  rows->table.offset = lowest;
  rows->table.shape = (st_shape){3, {1, rows->numbering.length, run.length}};
  rows->table.strides[0] = 0, rows->table.strides[1] = 1, rows->table.strides[2] = run.stride;

  /* A row's index is where its run starts within the first slice, plus its own slice's offset. */
  st_tensor slice = first_slice(source, span), offsets, unused;
  st_shape shape = slice.shape;
  shape.ndim = run.first_axis - (span.count - 1);
  st_tensor within =
      st_index_tensor(ST_INT64, &shape, st_all_axes(ST_MAX_NDIM), source->offset - lowest + 1);
  for (int axis = 0; axis < shape.ndim; axis++) within.strides[axis] = slice.strides[axis];
  shape.lengths[span.first] = st_tensor_size(indices);
  ST_TRY(st_create(engine, ST_INT64, &shape, st_tensor_device(source), &rows->indices));
  ST_TRY(find_offsets(engine, source, span, indices, numbering, &offsets));
  st_shape column = st_shape_reduced(&shape, ~((st_axes)1 << span.first), true);
  st_view_reshape(&offsets, &column);
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_term offset = st_expression_input(&expression, ST_INT64);
  st_expression_store(&expression, ST_APPLY(&expression, ST_OP_ADD, offset,
                                            st_expression_index(&expression, ST_INT64)));
  st_arguments arguments = {.inputs = (const st_tensor *[]){&offsets, &within},
                            .outs = (const st_tensor *[]){&rows->indices}};
  st_status status = st_evaluate(engine, &expression, &arguments, &unused);
  st_tensor_release(&offsets);
  return status;
}

/* `offsets` are those of find_offsets, on the host. */
static st_status copy_slices(st_engine *engine, const st_tensor *source, st_span span,
                             const st_tensor *offsets, const st_tensor *result) {
  st_tensor from = first_slice(source, span), to = *result;
  st_shape shape = from.shape;
  int64_t count = shape.lengths[span.first] = st_tensor_size(offsets);
  st_view_reshape(&to, &shape);
  st_view_slice(&to, span.first, 0, 1, 1);
  for (int64_t i = 0; i < count; i++, to.offset += to.strides[span.first]) {
    if (i > 0) ST_TRY(st_poll(engine));
    from.offset = source->offset + ((const int64_t *)st_tensor_data(offsets))[i];
    ST_TRY(st_copy_elements(engine, &to, &from));
  }
  return ST_OK;
}

st_status st_take_sparse(st_engine *engine, const st_tensor *source, st_span span,
                         const st_tensor *indices, st_numbering numbering,
                         const st_tensor *result) {
  if (needs_copy_per_index(source)) {
    st_tensor offsets, fetched;
    ST_TRY(find_offsets(engine, source, span, indices, numbering, &offsets));
    st_status status = st_dense(engine, &offsets, ST_INT64, NULL, &fetched);
    if (status == ST_OK) status = copy_slices(engine, source, span, &fetched, result);
    st_tensor_release(&offsets);
    st_tensor_release(&fetched);
    return status;
  }
  st_device *device = st_tensor_device(source);
  st_rows_of_table rows;
  st_status status = st_find_rows(engine, source, span, indices, numbering, &rows);
  st_take_job job = {&rows.table, &rows.indices, rows.numbering, result, NULL};
  bool is_bad = false;
  if (status == ST_OK) status = ST_PRIMITIVE(engine, device, take, &job, &is_bad);
  st_note_traffic(engine, device, 2 * st_tensor_bytes(result));
  st_tensor_release(&rows.table);
  st_tensor_release(&rows.indices);
  return status;
}
