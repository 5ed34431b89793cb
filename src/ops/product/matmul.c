/* Matrix products. */
#include "core/view.h"
#include "ops/common/compute_as.h"
#include "ops/common/parts.h"
#include "ops/copy/copy.h"
#include "ops/math/math.h"
#include "ops/product/network.h"
#include "ops/reduce/reduce.h"

typedef struct {
  st_tensor a, b; /* borrowed, with two axes or more */
  st_shape shape; /* of the result, with both axes of its matrices */
} factors;

/* Gives a borrowed view in which each broadcast batch axis has length 1. */
static st_tensor without_repeats(const st_tensor *factor) {
  st_tensor distinct = *factor;
  for (int axis = 0; axis < factor->shape.ndim - 2; axis++)
    if (factor->strides[axis] == 0) st_view_slice(&distinct, axis, 0, 1, 1);
  return distinct;
}

/* Gives how many elements must be copied before the kernels can read the factor in `dtype`. */
static int64_t elements_to_copy(const st_tensor *factor, st_dtype dtype) {
  if (factor->dtype == dtype && st_has_matrix_pitch(factor)) return 0;
  st_tensor distinct = without_repeats(factor);
  return st_tensor_size(&distinct);
}

/* Makes `held` own the factor itself if the kernels can read it, else a dense copy. */
static st_status hold_factor(st_engine *engine, const st_tensor *factor, st_dtype dtype,
                             st_tensor *held) {
  st_tensor distinct = without_repeats(factor);
  if (elements_to_copy(factor, dtype) > 0)
    return st_dense(engine, &distinct, dtype, st_tensor_device(factor), held);
  st_tensor_share(held, &distinct);
  return ST_OK;
}

static st_status spread_over(st_engine *engine, st_tensor *factor, st_shape shape) {
  for (int back = 1; back <= 2; back++)
    shape.lengths[shape.ndim - back] = factor->shape.lengths[factor->shape.ndim - back];
  return st_view_broadcast(engine, factor, &shape);
}

/* Turns a batch of matrices times a single matrix into one tall product, if the strides allow. */
static void stack_rows(st_tensor *c, st_tensor *a, st_tensor *b) {
  int last = c->shape.ndim - 1;
  int64_t depth = a->shape.lengths[last], columns = c->shape.lengths[last];
  int64_t rows = st_tensor_size(c) / columns;
  st_tensor tall = *a;
  if (st_tensor_size(b) != depth * columns) return;
  if (!st_view_reshape(&tall, &(st_shape){2, {rows, depth}})) return;
  if (!st_has_matrix_pitch(&tall)) return;
  *a = tall;
  st_view_reshape(c, &(st_shape){2, {rows, columns}});
  while (b->shape.ndim > 2) st_view_select(b, 0, 0);
}

/* Sums a * b along the depth in one pass, with all three seen as rows x depth x columns. */
static st_status reduce_products(st_engine *engine, st_tensor c, st_tensor a, st_tensor b) {
  int depth = c.shape.ndim - 1;
  ST_TRY(st_view_unsqueeze(engine, &a, depth + 1));
  ST_TRY(st_view_unsqueeze(engine, &b, depth - 1));
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_term left = st_expression_input(&expression, c.dtype);
  st_term right = st_expression_input(&expression, c.dtype);
  st_reduce_settings along = {.axes = {true, 1, {depth + 1}}, .dtype = c.dtype};
  st_output sum = st_expression_reduction(&expression, ST_SUM,
                                          ST_APPLY(&expression, ST_OP_MUL, left, right), &along);
  st_expression_output(&expression, &sum);
  st_arguments arguments = {.inputs = (const st_tensor *[]){&a, &b},
                            .outs = (const st_tensor *[]){&c},
                            .axes = &along.axes};
  st_tensor unused;
  return st_evaluate(engine, &expression, &arguments, &unused);
}

static st_status multiply_at_once(st_engine *engine, const st_tensor *c, const factors *self);

/* Fills the dense `rows` with each row of b, followed by that row times i. */
static st_status add_turned_rows(st_engine *engine, const st_tensor *b, st_tensor rows) {
  int last = b->shape.ndim - 1;
  st_view_slice(&rows, last - 1, 0, b->shape.lengths[last - 1], 2);
  st_tensor turned = rows, unused;
  turned.offset += b->shape.lengths[last];
  ST_TRY(st_copy_elements(engine, &rows, b));
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_term z = st_expression_input(&expression, b->dtype);
  st_term re = ST_APPLY(&expression, ST_OP_NEG, ST_APPLY(&expression, ST_OP_IMAG, z));
  st_expression_store(
      &expression, ST_APPLY(&expression, ST_OP_COMPLEX, re, ST_APPLY(&expression, ST_OP_REAL, z)));
  st_arguments arguments = {.inputs = &b, .outs = (const st_tensor *[]){&turned}};
  return st_evaluate(engine, &expression, &arguments, &unused);
}

/* Multiplies complex matrices as real ones. Read as floats, a row of a has two parts for each row
   of b, which multiply that row and that row times i. */
static st_status multiply_as_reals(st_engine *engine, st_tensor c, const st_tensor *a,
                                   const st_tensor *b) {
  st_device *device = st_tensor_device(&c);
  st_dtype part = st_part_dtype(c.dtype);
  st_shape doubled = b->shape;
  doubled.lengths[doubled.ndim - 2] *= 2;
  factors reals = {0};
  st_status status = st_dense(engine, a, c.dtype, device, &reals.a);
  if (status == ST_OK) status = st_create(engine, c.dtype, &doubled, device, &reals.b);
  if (status == ST_OK) status = add_turned_rows(engine, b, reals.b);
  if (status == ST_OK) status = st_view_bitcast(engine, &reals.a, part);
  if (status == ST_OK) status = st_view_bitcast(engine, &reals.b, part);
  if (status == ST_OK) status = st_view_bitcast(engine, &c, part);
  if (status == ST_OK) status = multiply_at_once(engine, &c, &reals);
  st_tensor_release(&reals.a);
  st_tensor_release(&reals.b);
  return status;
}

static st_status multiply_held(st_engine *engine, st_tensor c, st_tensor a, st_tensor b) {
  st_device *device = st_tensor_device(&c);
  int64_t bytes = st_tensor_bytes(&a) + st_tensor_bytes(&b) + st_tensor_bytes(&c);
  const st_backend *backend = st_backend_of(device);
  if (st_is_complex(c.dtype) && !backend->multiplies_complex)
    return multiply_as_reals(engine, c, &a, &b);
  ST_TRY(spread_over(engine, &a, c.shape));
  stack_rows(&c, &a, &b);
  ST_TRY(spread_over(engine, &b, c.shape));
  st_matmul_job job = {&c, &a, &b};
  /* A reduction needs one more axis. */
  if (backend->matmul_suits && !backend->matmul_suits(&job) && c.shape.ndim < ST_MAX_NDIM)
    return reduce_products(engine, c, a, b);
  st_note_traffic(engine, device, bytes);
  return ST_PRIMITIVE(engine, device, matmul, &job);
}

/* Multiplies into the dense `c`, with a whole copy of each factor that needs one. */
static st_status multiply_at_once(st_engine *engine, const st_tensor *c, const factors *self) {
  st_tensor a, b;
  ST_TRY(hold_factor(engine, &self->a, c->dtype, &a));
  st_status status = hold_factor(engine, &self->b, c->dtype, &b);
  if (status == ST_OK) status = multiply_held(engine, *c, a, b);
  st_tensor_release(&a);
  st_tensor_release(&b);
  return status;
}

/* A block is a part of a matrix product. Each of its tensors is borrowed, and has all the batch
   axes. */
typedef struct {
  factors of;
  st_tensor c;
  bool accumulates;
} block;

static st_status multiply_block(st_engine *engine, const block *self) {
  st_tensor sums = self->c, unused;
  st_dense_strides(&sums.shape, 1, sums.strides);
  if (!self->accumulates && st_tensor_is_contiguous(&self->c))
    return multiply_at_once(engine, &sums, &self->of);
  ST_TRY(st_create(engine, self->c.dtype, &self->c.shape, st_tensor_device(&self->c), &sums));
  st_status status = multiply_at_once(engine, &sums, &self->of);
  if (status == ST_OK && self->accumulates)
    status = st_apply(engine, ST_OP_ADD, (st_operand[]){{.tensor = &self->c}, {.tensor = &sums}},
                      &(st_math_settings){.dtype = ST_NO_DTYPE, .out = &self->c}, &unused);
  else if (status == ST_OK)
    status = st_copy_elements(engine, &self->c, &sums);
  st_tensor_release(&sums);
  return status;
}

/* Chooses the axis of a factor to halve. `depth` is the axis that is summed over. It is cut only
   where the kernels would otherwise get too few rows or columns to be fast. */
static int choose_cut(const st_tensor *factor, int depth) {
  enum { LONG_SIDE = 512 };
  const int64_t *lengths = factor->shape.lengths;
  int rows = factor->shape.ndim - 2, side = depth == rows ? rows + 1 : rows;
  for (int axis = 0; axis < rows; axis++)
    if (lengths[axis] > 1 && factor->strides[axis] != 0) return axis;
  return lengths[side] >= st_min(lengths[depth], LONG_SIDE) ? side : depth;
}

/* Halves the block until neither factor needs a copy of more than `most` elements. */
static st_status multiply_in_halves(st_engine *engine, const block *self, int64_t most) {
  int64_t left = elements_to_copy(&self->of.a, self->c.dtype);
  int64_t right = elements_to_copy(&self->of.b, self->c.dtype);
  if (st_max(left, right) <= most) return multiply_block(engine, self);
  int rows = self->c.shape.ndim - 2, columns = rows + 1, depth = left >= right ? columns : rows;
  const st_tensor *larger = left >= right ? &self->of.a : &self->of.b;
  int axis = choose_cut(larger, depth);
  int64_t length = larger->shape.lengths[axis];
  for (int half = 0; half < 2; half++) {
    int64_t first = half * (length / 2), count = half ? length - first : length / 2;
    block part = *self;
    if (axis == depth) {
      st_view_slice(&part.of.a, columns, first, count, 1);
      st_view_slice(&part.of.b, rows, first, count, 1);
      part.accumulates |= half;
    } else {
      st_view_slice(&part.c, axis, first, count, 1);
      if (axis != columns) st_view_slice(&part.of.a, axis, first, count, 1);
      if (axis != rows) st_view_slice(&part.of.b, axis, first, count, 1);
    }
    ST_TRY(st_poll(engine));
    ST_TRY(multiply_in_halves(engine, &part, most));
  }
  return ST_OK;
}

static st_status multiply(st_engine *engine, void *context, const st_tensor *values) {
  const factors *self = context;
  if (st_tensor_size(&self->a) == 0) return st_fill(engine, values, st_integer(0));
  st_tensor c = *values;
  c.shape = self->shape;
  st_dense_strides(&c.shape, 1, c.strides);
  int64_t most =
      st_max(st_part_bytes(st_tensor_device(&c)) / st_itemsize(c.dtype), st_tensor_size(&c));
  if (elements_to_copy(&self->a, c.dtype) <= most && elements_to_copy(&self->b, c.dtype) <= most)
    return multiply_at_once(engine, &c, self);
  block whole = {.of = *self, .c = c};
  ST_TRY(spread_over(engine, &whole.of.a, c.shape));
  ST_TRY(spread_over(engine, &whole.of.b, c.shape));
  return multiply_in_halves(engine, &whole, most);
}

static st_status pair_up(st_engine *engine, const st_tensor *a, const st_tensor *b, factors *self) {
  *self = (factors){.a = *a, .b = *b};
  if (a->shape.ndim == 0 || b->shape.ndim == 0)
    return st_refuse(engine, "shapes %s and %s must both have an axis; scale with mul",
                     st_shape_text(&a->shape).text, st_shape_text(&b->shape).text);
  if (a->shape.ndim == 1) ST_TRY(st_view_unsqueeze(engine, &self->a, 0));
  if (b->shape.ndim == 1) ST_TRY(st_view_unsqueeze(engine, &self->b, 1));
  int64_t columns = self->a.shape.lengths[self->a.shape.ndim - 1];
  int64_t rows = self->b.shape.lengths[self->b.shape.ndim - 2];
  if (columns == rows) return ST_OK;
  return st_refuse(
      engine, "shapes %s and %s do not multiply: the inner lengths are %" PRId64 " and %" PRId64,
      st_shape_text(&a->shape).text, st_shape_text(&b->shape).text, columns, rows);
}

/* `drops_rows` leaves the axis of rows out of the result, where each matrix on the left is one
   row. */
static st_status make_product(st_engine *engine, factors *self, const st_tensor *const *operands,
                              bool drops_rows, const st_tensor *out, st_tensor *result) {
  st_shape *shape = &self->shape, other = self->b.shape;
  *shape = self->a.shape;
  int64_t rows = shape->lengths[shape->ndim - 2], columns = other.lengths[other.ndim - 1];
  shape->ndim -= 2, other.ndim -= 2;
  if (st_shape_broadcast(engine, shape, &other) != ST_OK)
    return st_refuse(engine, "the leading axes of shapes %s and %s do not broadcast",
                     st_shape_text(&operands[0]->shape).text,
                     st_shape_text(&operands[1]->shape).text);
  st_device *device = st_tensor_device(&self->a);
  st_result_spec spec = {
      st_promote(self->a.dtype, self->b.dtype), *shape, device, out, operands, 2};
  ST_TRY(st_check_device_dtype(engine, device, spec.dtype));
  shape->lengths[shape->ndim++] = rows;
  shape->lengths[shape->ndim++] = columns;
  if (!drops_rows) spec.shape.lengths[spec.shape.ndim++] = rows;
  if (operands[1]->shape.ndim > 1) spec.shape.lengths[spec.shape.ndim++] = columns;
  return st_compute_as(engine, &spec, st_product_dtype(spec.dtype), multiply, self, result);
}

st_status st_matmul(st_engine *engine, const st_tensor *a, const st_tensor *b, const st_tensor *out,
                    st_tensor *result) {
  *result = (st_tensor){0};
  const st_tensor *operands[] = {a, b};
  ST_TRY(st_check_operands(engine, operands, 2));
  factors self;
  ST_TRY(pair_up(engine, a, b, &self));
  return make_product(engine, &self, operands, a->shape.ndim == 1, out, result);
}

st_status st_dot(st_engine *engine, const st_tensor *a, const st_tensor *b, const st_tensor *out,
                 st_tensor *result) {
  if (a->shape.ndim == 0 || b->shape.ndim == 0)
    return st_apply(engine, ST_OP_MUL, (st_operand[]){{.tensor = a}, {.tensor = b}},
                    &(st_math_settings){.dtype = ST_NO_DTYPE, .out = out}, result);
  if (a->shape.ndim == 1 || b->shape.ndim <= 2) return st_matmul(engine, a, b, out, result);
  *result = (st_tensor){0};
  const st_tensor *operands[] = {a, b};
  ST_TRY(st_check_operands(engine, operands, 2));
  factors self;
  ST_TRY(pair_up(engine, a, b, &self));
  for (int added = 1; added < b->shape.ndim; added++)
    ST_TRY(st_view_unsqueeze(engine, &self.a, a->shape.ndim - 1));
  return make_product(engine, &self, operands, true, out, result);
}

st_status st_combine_product(st_engine *engine, st_product *product, const st_tensor *a,
                             const st_tensor *b, const st_tensor *out, st_operation combine) {
  if (!out) return st_refuse(engine, "combine needs an out");
  st_tensor values, unused;
  ST_TRY(product(engine, a, b, NULL, &values));
  st_status status =
      st_check_out(engine, out, values.dtype, &values.shape, st_tensor_device(&values));
  if (status == ST_OK)
    status = st_apply(engine, combine, (st_operand[]){{.tensor = out}, {.tensor = &values}},
                      &(st_math_settings){.dtype = ST_NO_DTYPE, .out = out}, &unused);
  st_tensor_release(&values);
  return status;
}
