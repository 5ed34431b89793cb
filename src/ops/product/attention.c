/* Scaled dot-product attention, from products and softmax on one block of the scores at a time. A
   block is a strip of the queries in some of the heads, which stand for all the leading axes. */
#include <math.h>

#include "core/view.h"
#include "ops/common/compute_as.h"
#include "ops/common/parts.h"
#include "ops/copy/copy.h"
#include "ops/math/math.h"
#include "ops/product/network.h"
#include "ops/reduce/reduce.h"

enum { QUERIES, KEYS, VALUES, MASK, OPERAND_COUNT, RESULT = OPERAND_COUNT, VIEW_COUNT };

enum {
  THREAD_SCORES = 1 << 17, /* of a block, for each thread; they stay in its cache */
  DEVICE_SCORES = 1 << 24,
  FEWEST_QUERIES = 128, /* in a strip, since the BLAS packs the keys and the values for each */
};

typedef struct {
  st_tensor views[VIEW_COUNT]; /* borrowed, and broadcast to the same heads */
  bool has_mask, is_causal;
  int tokens;    /* the axis after the heads */
  int64_t strip; /* how many queries a block has */
} attention;

static st_status update(st_engine *engine, st_operation operation, const st_operand *operands,
                        const st_tensor *out) {
  st_tensor unused;
  return st_apply(engine, operation, operands, &(st_math_settings){ST_NO_DTYPE, .out = out},
                  &unused);
}

static st_status apply_mask(st_engine *engine, const st_tensor *scores, const st_tensor *mask) {
  st_operand operands[] = {{.tensor = mask}, {.tensor = scores}, {.number = st_real(-INFINITY)}};
  return update(engine, mask->dtype == ST_BOOL ? ST_OP_WHERE : ST_OP_ADD, operands, scores);
}

/* Hides the scores above the diagonal that starts at the key `first`. */
static st_status hide_later_keys(st_engine *engine, st_tensor scores, int64_t first) {
  int rows = scores.shape.ndim - 2, columns = rows + 1;
  st_view_slice(&scores, columns, first, scores.shape.lengths[columns] - first, 1);
  st_shape corner = {2, {scores.shape.lengths[rows], scores.shape.lengths[columns]}};
  st_tensor queries = st_index_tensor(ST_INT32, &corner, 1 << 0, 0);
  st_tensor keys = st_index_tensor(ST_INT32, &corner, 1 << 1, 0), is_seen;
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_term query = st_expression_index(&expression, ST_INT32);
  st_term key = st_expression_index(&expression, ST_INT32);
  st_expression_store(&expression, ST_APPLY(&expression, ST_OP_LE, key, query));
  st_arguments arguments = {.inputs = (const st_tensor *[]){&queries, &keys},
                            .device = st_tensor_device(&scores)};
  ST_TRY(st_evaluate(engine, &expression, &arguments, &is_seen));
  st_status status = apply_mask(engine, &scores, &is_seen);
  st_tensor_release(&is_seen);
  return status;
}

/* The tensors that one block needs. */
typedef struct {
  st_tensor scaled, scores, peaks, is_seen;
} temporaries;

/* Computes `count` rows of the result of some heads, from the query `first` on. */
static st_status attend(st_engine *engine, attention self, int64_t first, int64_t count,
                        temporaries *made) {
  st_tensor *q = &self.views[QUERIES], *k = &self.views[KEYS], *v = &self.views[VALUES];
  st_tensor *mask = &self.views[MASK], *rows = &self.views[RESULT], unused;
  int tokens = self.tokens, last = tokens + 1;
  int64_t keys = k->shape.lengths[tokens], features = k->shape.lengths[last];
  if (self.is_causal) keys = st_min(keys, first + count);
  st_view_slice(q, tokens, first, count, 1);
  st_view_slice(rows, tokens, first, count, 1);
  st_view_slice(k, tokens, 0, keys, 1);
  st_view_slice(v, tokens, 0, keys, 1);
  st_view_swap(k, tokens, last);

  st_operand scaling[] = {{.tensor = q},
                          {.number = st_real(1 / sqrt((double)st_max(features, 1)))}};
  ST_TRY(st_apply(engine, ST_OP_MUL, scaling, &(st_math_settings){.dtype = rows->dtype},
                  &made->scaled));
  ST_TRY(st_matmul(engine, &made->scaled, k, NULL, &made->scores));
  if (self.has_mask) {
    st_view_slice(mask, tokens, first, count, 1);
    st_view_slice(mask, last, 0, keys, 1);
    ST_TRY(apply_mask(engine, &made->scores, mask));
  }
  if (self.is_causal && first + 1 < keys) ST_TRY(hide_later_keys(engine, made->scores, first));
  st_reduce_settings along = {
      .axes = {true, 1, {last + 1}}, .keepdims = true, .dtype = rows->dtype};
  if (self.has_mask) ST_TRY(st_reduce(engine, ST_MAX, &made->scores, &along, &made->peaks));
  ST_TRY(st_softmax(engine, &made->scores, last, &made->scores, &unused));
  ST_TRY(st_matmul(engine, &made->scores, v, rows, &unused));
  if (!self.has_mask) return ST_OK;

  /* A query that sees no key has NaN for weights, and must give zeros. */
  st_operand test[] = {{.tensor = &made->peaks}, {.number = st_real(-INFINITY)}};
  ST_TRY(
      st_apply(engine, ST_OP_NE, test, &(st_math_settings){.dtype = ST_NO_DTYPE}, &made->is_seen));
  st_operand choice[] = {{.tensor = &made->is_seen}, {.tensor = rows}, {.number = st_real(0)}};
  return update(engine, ST_OP_WHERE, choice, rows);
}

static st_status attend_in_strips(st_engine *engine, void *context, const st_part *heads) {
  attention self = *(const attention *)context;
  for (int i = 0; i < VIEW_COUNT; i++)
    if (i != MASK || self.has_mask) self.views[i] = st_part_of(&self.views[i], heads);
  int64_t queries = self.views[QUERIES].shape.lengths[self.tokens];
  for (int64_t first = 0; first < queries; first += self.strip) {
    if (first > 0) ST_TRY(st_poll(engine));
    temporaries made = {0};
    st_status status = attend(engine, self, first, st_min(self.strip, queries - first), &made);
    st_tensor *held[] = {&made.scaled, &made.scores, &made.peaks, &made.is_seen};
    for (int i = 0; i < ST_COUNT_OF(held); i++) st_tensor_release(held[i]);
    ST_TRY(status);
  }
  return ST_OK;
}

static st_status attend_in_blocks(st_engine *engine, void *context, const st_tensor *values) {
  attention *self = context;
  self->views[RESULT] = *values;
  int64_t queries = values->shape.lengths[self->tokens];
  int64_t keys = self->views[KEYS].shape.lengths[self->tokens];
  if (keys == 0 || !st_has_values(values)) return st_fill(engine, values, st_integer(0));
  st_shape heads = values->shape;
  heads.ndim = self->tokens;
  int64_t rows = DEVICE_SCORES / keys;
  self->strip = st_max(rows, FEWEST_QUERIES);
  if (st_is_on_host(values)) {
    /* Threads share a strip only if there are too few heads. Short causal strips leave out more of
       the keys that come too late. */
    int64_t sharers = st_divide_up(engine->threads, st_shape_size(&heads));
    int64_t own = st_max(THREAD_SCORES / keys, FEWEST_QUERIES);
    self->strip =
        sharers * (self->is_causal ? st_clamp(keys / 8, FEWEST_QUERIES / 2, FEWEST_QUERIES) : own);
    rows = own * engine->threads;
  }
  self->strip = st_min(self->strip, queries);
  return st_each_part(engine, &heads, ((st_axes)1 << heads.ndim) - 1, st_max(rows / self->strip, 1),
                      attend_in_strips, self);
}

/* Checks the queries, the keys and the values, and finds the shape of their heads. */
static st_status check_shapes(st_engine *engine, const st_tensor *const *operands,
                              st_shape *heads) {
  static const char *const names[] = {"queries", "keys", "values"};
  const st_shape *q = &operands[QUERIES]->shape, *k = &operands[KEYS]->shape;
  const st_shape *v = &operands[VALUES]->shape;
  heads->ndim = 0;
  for (int i = QUERIES; i <= VALUES; i++) {
    st_shape own = operands[i]->shape;
    if (st_is_complex(operands[i]->dtype))
      return st_refuse(engine, "the %s must be real, got %s", names[i],
                       st_dtype_name(operands[i]->dtype));
    if (own.ndim < 2)
      return st_refuse(engine, "the %s must end in tokens x features, got shape %s", names[i],
                       st_shape_text(&own).text);
    own.ndim -= 2;
    if (st_shape_broadcast(engine, heads, &own) != ST_OK)
      return st_refuse(engine, "the leading axes of shapes %s, %s and %s do not broadcast",
                       st_shape_text(q).text, st_shape_text(k).text, st_shape_text(v).text);
  }
  if (q->lengths[q->ndim - 1] != k->lengths[k->ndim - 1])
    return st_refuse(engine,
                     "the queries and the keys must have as many features, got shapes %s and %s",
                     st_shape_text(q).text, st_shape_text(k).text);
  if (k->lengths[k->ndim - 2] != v->lengths[v->ndim - 2])
    return st_refuse(engine,
                     "the keys and the values must have as many tokens, got shapes %s and %s",
                     st_shape_text(k).text, st_shape_text(v).text);
  return ST_OK;
}

static st_shape matrices(st_shape heads, int64_t rows, int64_t columns) {
  heads.lengths[heads.ndim++] = rows;
  heads.lengths[heads.ndim++] = columns;
  return heads;
}

st_status st_attention(st_engine *engine, const st_tensor *q, const st_tensor *k,
                       const st_tensor *v, const st_attention_settings *settings,
                       st_tensor *result) {
  *result = (st_tensor){0};
  const st_tensor *mask = settings->mask, *operands[OPERAND_COUNT] = {q, k, v, mask};
  ST_TRY(st_check_operands(engine, operands, OPERAND_COUNT));
  st_shape heads;
  ST_TRY(check_shapes(engine, operands, &heads));
  if (mask && mask->dtype != ST_BOOL && !st_is_float(mask->dtype))
    return st_refuse(engine, "mask must hold bools or floats, got %s", st_dtype_name(mask->dtype));
  attention self = {.has_mask = mask, .is_causal = settings->is_causal, .tokens = heads.ndim};
  for (int i = QUERIES; i <= VALUES; i++) {
    self.views[i] = *operands[i];
    const int64_t *own = operands[i]->shape.lengths + operands[i]->shape.ndim - 2;
    st_shape spread = matrices(heads, own[0], own[1]);
    ST_TRY(st_view_broadcast(engine, &self.views[i], &spread));
  }
  int64_t queries = q->shape.lengths[q->shape.ndim - 2];
  if (mask) {
    st_shape scores = matrices(heads, queries, k->shape.lengths[k->shape.ndim - 2]);
    self.views[MASK] = *mask;
    ST_TRY(st_view_broadcast(engine, &self.views[MASK], &scores));
  }
  st_dtype dtype = st_promote(st_promote(q->dtype, k->dtype), v->dtype);
  st_result_spec spec = {.dtype = st_is_float(dtype) ? dtype : ST_FLOAT64,
                         .shape = matrices(heads, queries, v->shape.lengths[v->shape.ndim - 1]),
                         .device = st_tensor_device(q),
                         .out = settings->out,
                         .inputs = operands,
                         .input_count = OPERAND_COUNT};
  ST_TRY(st_check_device_dtype(engine, spec.device, spec.dtype));
  return st_compute_as(engine, &spec, st_working_dtype(spec.dtype), attend_in_blocks, &self,
                       result);
}
