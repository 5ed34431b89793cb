#include "expr/graph/fixed_point.h"

#include <math.h>
#include <string.h>

#include "expr/graph/range.h"
#include "expr/graph/terms.h"

/* Each element of a float value is exactly `factor` times a whole number from `least` to `most`. */
typedef struct {
  double factor, least, most;
  bool is_exact; /* false if nothing is known */
  bool may_be_minus_zero;
  bool is_read_as_float;
  bool shares_shifts;    /* true if it reads a shift of a value that is also read as floats */
  uint8_t additions;     /* that lead up to it, capped */
  const st_value *whole; /* the numbers modulo 2¹⁶, in uint16 */
  const st_value *rewritten;
} fixed_point;

typedef struct {
  st_graph *graph;
  fixed_point *forms; /* by id */
} rewriter;

static fixed_point *form_of(const rewriter *self, const st_value *value) {
  return &self->forms[value->id];
}

static bool is_sum(const st_value *value) {
  return value->kind == ST_VALUE_MAP &&
         (value->operation == ST_OP_ADD || value->operation == ST_OP_SUB);
}

/* Steps are left to floats, which formulas read where they lie. */
static bool is_shift(const st_value *view) {
  st_index_map shift = st_broadcast_map(view->shape, view->shape);
  memcpy(shift.origin, view->map->origin, sizeof shift.origin);
  return memcmp(&shift, view->map, sizeof shift) == 0;
}

/* Returns NaN unless the value is one known number. */
static double weight_of(const st_value *value) {
  if (value->shape->ndim == 0 && value->kind == ST_VALUE_SCALAR &&
      value->operands[0]->kind == ST_VALUE_LITERAL && value->index == ST_ANY_VALUE)
    return st_number_to_real(st_literal_number(value->operands[0]));
  if (value->kind != ST_VALUE_VIEW || value->operands[0]->kind != ST_VALUE_CONSTANT ||
      !st_is_fixed(value->map) || st_value_size(value) == 0)
    return NAN;
  st_tensor element;
  st_view_through(value->operands[0]->constant, value->map, &(st_box){.shape = *value->shape},
                  &element);
  return st_number_to_real(st_element_load(element.dtype, st_tensor_data(&element)));
}

/* Returns the largest power of two that divides a number, which must be finite. */
static double unit_of(double number) {
  if (number == 0) return INFINITY;
  int exponent;
  const int64_t digits = (int64_t)ldexp(frexp(number, &exponent), 53);
  return ldexp(1, exponent - 53 + __builtin_ctzll((uint64_t)digits));
}

/* Such values are exact in float32, and so are their factors in the next step. */
static bool has_few_digits(const fixed_point *form) {
  const double size = fabs(form->factor);
  return size == 0 || (size > 0x1p-32 && size < 0x1p32 &&
                       size / unit_of(size) * fmax(fmax(-form->least, form->most), 1) <= 0x1p16);
}

/* Returns the side of a product that is not its weight. */
static int weighted_side(const st_value *product) {
  return !isnan(weight_of(product->operands[0]));
}

static fixed_point form_of_product(const rewriter *self, const st_value *value) {
  const int side = weighted_side(value);
  const double weight = weight_of(value->operands[1 - side]);
  fixed_point form = *form_of(self, value->operands[side]);
  form.may_be_minus_zero |= signbit(weight) || (weight == 0 && form.least < 0);
  form.is_exact &= value->operands[side]->shape == value->shape && (float)weight == weight;
  form.factor *= weight;
  return form;
}

/* Returns how many of a sum's units one of an operand's whole numbers adds. */
static double multiple_in(const rewriter *self, const st_value *sum, double unit, int side) {
  const double multiple = form_of(self, sum->operands[side])->factor / unit;
  return side == 1 && sum->operation == ST_OP_SUB ? -multiple : multiple;
}

static fixed_point form_of_sum(const rewriter *self, const st_value *value) {
  const fixed_point *x = form_of(self, value->operands[0]), *y = form_of(self, value->operands[1]);
  if (!x->is_exact || !y->is_exact) return (fixed_point){0};
  fixed_point form = {.factor = fmin(fmin(unit_of(x->factor), unit_of(y->factor)), 1),
                      .is_exact = true,
                      .may_be_minus_zero = x->may_be_minus_zero &&
                                           (y->may_be_minus_zero || value->operation == ST_OP_SUB),
                      .additions = (uint8_t)st_min(x->additions + y->additions + 1, UINT8_MAX)};
  for (int side = 0; side < 2; side++) {
    const fixed_point *term = side ? y : x;
    const double multiple = multiple_in(self, value, form.factor, side);
    form.least += fmin(term->least * multiple, term->most * multiple);
    form.most += fmax(term->least * multiple, term->most * multiple);
  }
  return form;
}

/* Every range includes 0, so a pad keeps its source's. */
static fixed_point find_form(const rewriter *self, const st_value *value) {
  if (!value->shape || (value->dtype != ST_FLOAT32 && value->dtype != ST_FLOAT64))
    return (fixed_point){0};
  if ((value->kind == ST_VALUE_VIEW && is_shift(value)) ||
      (value->kind == ST_VALUE_PAD && st_pads_with_zeros(value)))
    return *form_of(self, value->operands[0]);
  if (st_is_exact_cast(value) && st_itemsize(value->operands[0]->dtype) <= 2)
    return (fixed_point){1, fmin(value->range.least, 0), fmax(value->range.most, 0),
                         .is_exact = true};
  if (is_sum(value)) return form_of_sum(self, value);
  return value->kind == ST_VALUE_MAP && value->operation == ST_OP_MUL ? form_of_product(self, value)
                                                                      : (fixed_point){0};
}

static const st_value *times(st_graph *graph, const st_value *whole, double multiple) {
  const uint16_t low_bits = (uint16_t)(int64_t)fmod(multiple, 0x1p16);
  const st_value *literal = st_graph_literal(graph, st_integer(low_bits));
  return low_bits == 1
             ? whole
             : ST_MAP(graph, ST_OP_MUL, whole, st_graph_scalar(graph, literal, ST_UINT16));
}

static const st_value *whole_sum(const rewriter *self, const st_value *sum) {
  const double unit = form_of(self, sum)->factor, second = multiple_in(self, sum, unit, 1);
  return ST_MAP(
      self->graph, second < 0 ? ST_OP_SUB : ST_OP_ADD,
      times(self->graph, form_of(self, sum->operands[0])->whole, multiple_in(self, sum, unit, 0)),
      times(self->graph, form_of(self, sum->operands[1])->whole, fabs(second)));
}

static const st_value *whole_numbers(const rewriter *self, const st_value *value) {
  const fixed_point *source = form_of(self, value->operands[0]);
  if (value->kind == ST_VALUE_VIEW)
    return st_graph_view(self->graph, source->whole, value->shape, value->map);
  if (value->kind == ST_VALUE_PAD) return st_graph_pad(self->graph, source->whole, value->padding);
  if (value->operation == ST_OP_CAST)
    return st_graph_cast(self->graph, source->rewritten, ST_UINT16);
  return is_sum(value) ? whole_sum(self, value)
                       : form_of(self, value->operands[weighted_side(value)])->whole;
}

/* Returns whether a value could be converted from its whole numbers. */
static bool is_convertible(const fixed_point *form, const st_value *value) {
  return form->is_exact && is_sum(value) && !form->may_be_minus_zero &&
         (form->least < 0 ? form->least >= INT16_MIN && form->most <= INT16_MAX
                          : form->most <= UINT16_MAX);
}

static const st_value *converted(st_graph *graph, const fixed_point *form, st_dtype dtype) {
  const st_value *whole = st_graph_cast(graph, form->whole, form->least < 0 ? ST_INT16 : ST_UINT16);
  const st_value *floats = st_graph_cast(graph, whole, dtype);
  return form->factor == 1
             ? floats
             : ST_MAP(graph, ST_OP_MUL, floats, st_graph_real(graph, form->factor, dtype));
}

/* Marks what would be read as floats even if every sum that can be converted were. */
static void find_float_reads(const rewriter *self, const bool *needed) {
  const st_graph *graph = self->graph;
  for (int i = 0; i < graph->result_count; i++)
    form_of(self, graph->results[i].value)->is_read_as_float = true;
  for (int id = graph->count - 1; id >= 0; id--) {
    const st_value *value = graph->values[id];
    const fixed_point *form = &self->forms[id];
    if (!needed[id] || !form->is_read_as_float || is_convertible(form, value)) continue;
    for (int i = 0; i < value->count; i++)
      form_of(self, value->operands[i])->is_read_as_float = true;
  }
}

/* Converting costs about as much as a few additions save. A part of a stencil is not worth it,
   since its source would have to be kept in both dtypes. `operands` has room for the value's. */
static const st_value *rewrite(const rewriter *self, const st_value *value,
                               const st_value **operands) {
  enum { LEAST_ADDITIONS = 4 };
  fixed_point *form = form_of(self, value);
  bool is_changed = false;
  for (int i = 0; i < value->count; i++) {
    const fixed_point *operand = form_of(self, value->operands[i]);
    is_changed |= (operands[i] = operand->rewritten) != value->operands[i];
    form->shares_shifts |= value->kind == ST_VALUE_VIEW
                               ? operand->is_read_as_float && operand->is_exact
                               : operand->is_exact && operand->shares_shifts;
  }
  if (form->is_exact) form->whole = whole_numbers(self, value);
  if (is_convertible(form, value) && form->additions >= LEAST_ADDITIONS && !form->shares_shifts)
    return converted(self->graph, form, value->dtype);
  return is_changed ? st_graph_add(self->graph, value, operands) : value;
}

static void rewrite_graph(const rewriter *self, const bool *needed, const st_value **operands) {
  st_graph *graph = self->graph;
  const int count = graph->count;
  for (int id = 0; id < count; id++) {
    if (!needed[id]) continue;
    self->forms[id] = find_form(self, graph->values[id]);
    self->forms[id].is_exact &= has_few_digits(&self->forms[id]);
  }
  find_float_reads(self, needed);
  for (int id = 0; id < count && graph->status == ST_OK; id++)
    if (needed[id]) self->forms[id].rewritten = rewrite(self, graph->values[id], operands);
  for (int i = 0; i < graph->result_count && graph->status == ST_OK; i++) {
    const st_value *value = form_of(self, graph->results[i].value)->rewritten;
    graph->results[i].value =
        value->shape && st_is_result(graph, value, i) ? st_graph_copy(graph, value, -1 - i) : value;
  }
}

st_status st_use_fixed_point(st_graph *graph) {
  /* A very long function must not reach the limit of a graph by being rewritten. */
  if (graph->count > ST_MAX_VALUES / 16) return ST_OK;
  st_arena scratch = {.engine = graph->arena.engine};
  const bool *needed = st_find_needed(graph, &scratch);
  fixed_point *forms = st_arena_array(&scratch, graph->count, sizeof *forms);
  const st_value **operands = st_arena_array(&scratch, st_most_operands(graph), sizeof(st_value *));
  if (needed && forms && operands) rewrite_graph(&(rewriter){graph, forms}, needed, operands);
  st_arena_close(&scratch);
  return needed && forms && operands ? graph->status : ST_NO_MEMORY;
}
