/* st.transform: index transforms as values. */
#include "core/transform.h"

#include "bind/api/tensor/view.h"
#include "bind/runtime/printable.h"

static const st_class transform_class;

static st_transform *push_transform(st_call *call) {
  return st_push_object(call, &transform_class, sizeof(st_transform), 0);
}

static const st_transform *check_transform(st_call *call, int index) {
  return st_check_object(call, index, &transform_class, "the transform");
}

static int new_embed(st_call *call) {
  st_embedding embedding;
  st_check_embedding(call, 1, &embedding);
  st_require(call, st_transform_embed(call->engine, &embedding, push_transform(call)));
  return 1;
}

static int new_pad(st_call *call) {
  int64_t length = st_check_integer(call, 1, "the length");
  int64_t before = st_check_integer(call, 2, "before"), after = st_check_integer(call, 3, "after");
  st_require(call, st_transform_pad(call->engine, length, before, after, push_transform(call)));
  return 1;
}

static int new_merge(st_call *call) {
  st_shape lengths;
  lengths.ndim = st_check_integers(call, 1, "the lengths", lengths.lengths);
  st_require(call, st_transform_merge(call->engine, &lengths, push_transform(call)));
  return 1;
}

typedef enum {
  UPPER_LENGTHS,
  UPPER_NDIM,
  LOWER_NDIM,
  COEFFICIENTS,
  IS_LINEAR,
  ALWAYS_VALID
} property;

static int get_property(st_call *call) {
  lua_State *L = call->L;
  const st_transform *self = check_transform(call, 1);
  const st_shape *upper = &self->upper.lengths;
  if (call->variant == COEFFICIENTS && self->kind != ST_TRANSFORM_EMBED)
    st_raise(call, "only an embed has coefficients");
  switch ((property)call->variant) {
  case UPPER_LENGTHS: st_push_integers(L, upper->lengths, upper->ndim); break;
  case UPPER_NDIM: lua_pushinteger(L, upper->ndim); break;
  case LOWER_NDIM: lua_pushinteger(L, self->lower.ndim); break;
  case COEFFICIENTS: st_push_integers(L, self->upper.coefficients, upper->ndim); break;
  case IS_LINEAR: lua_pushboolean(L, self->kind != ST_TRANSFORM_MERGE); break;
  case ALWAYS_VALID: lua_pushboolean(L, st_transform_always_valid(self)); break;
  }
  return 1;
}

static void check_entries(st_call *call, int index, const char *what, int ndim, int64_t *values) {
  int count = st_check_integers(call, index, what, values);
  if (count != ndim)
    st_raise(call, "%s must have %d entries, got %s", what, ndim, st_list_text(values, count).text);
}

/* Reads an index of the view, and converts it to count from 0. If it is out of range, this sets the
   engine's error and returns false. */
static bool read_upper(st_call *call, int index, const st_shape *lengths, int64_t *upper) {
  check_entries(call, index, "the upper index", lengths->ndim, upper);
  for (int axis = 0; axis < lengths->ndim; axis++) {
    int64_t given = upper[axis];
    upper[axis] = st_place_of(given, lengths->lengths[axis]);
    if (upper[axis] >= 0) continue;
    st_refuse_index(call->engine, given, axis, lengths->lengths[axis]);
    return false;
  }
  return true;
}

static void push_lower_index(st_call *call, const st_transform *self, const int64_t *upper,
                             int64_t *lower) {
  st_transform_lower_index(self, upper, lower);
  for (int axis = 0; axis < self->lower.ndim; axis++) lower[axis]++;
  st_push_integers(call->L, lower, self->lower.ndim);
}

static int lower_index(st_call *call) {
  const st_transform *self = check_transform(call, 1);
  int64_t upper[ST_MAX_NDIM], lower[ST_MAX_NDIM];
  if (!read_upper(call, 2, &self->upper.lengths, upper)) st_require(call, ST_INVALID);
  push_lower_index(call, self, upper, lower);
  return 1;
}

static int update_lower_index(st_call *call) {
  const st_transform *self = check_transform(call, 1);
  const st_shape *lengths = &self->upper.lengths;
  int64_t before[ST_MAX_NDIM], upper[ST_MAX_NDIM], step[ST_MAX_NDIM], lower[ST_MAX_NDIM];
  check_entries(call, 2, "the lower index", self->lower.ndim, before);
  if (!read_upper(call, 3, lengths, upper)) st_require(call, ST_INVALID);
  check_entries(call, 4, "the step", lengths->ndim, step);
  for (int axis = 0; axis < lengths->ndim; axis++) {
    if (step[axis] < -upper[axis] || step[axis] >= lengths->lengths[axis] - upper[axis])
      st_raise(call, "step %s leaves the upper lengths %s", st_list_text(step, lengths->ndim).text,
               st_shape_text(lengths).text);
    upper[axis] += step[axis];
  }
  push_lower_index(call, self, upper, lower);
  for (int axis = 0; axis < self->lower.ndim; axis++)
    if (__builtin_sub_overflow(lower[axis], before[axis], &lower[axis]))
      st_raise(call, "the difference from %s overflows 64 bits",
               st_list_text(before, self->lower.ndim).text);
  st_push_integers(call->L, lower, self->lower.ndim);
  return 2;
}

static int is_valid(st_call *call) {
  const st_transform *self = check_transform(call, 1);
  int64_t upper[ST_MAX_NDIM];
  lua_pushboolean(call->L, read_upper(call, 2, &self->upper.lengths, upper) &&
                               st_transform_is_valid(self, upper));
  return 1;
}

static int to_string(st_call *call) {
  const st_transform *self = check_transform(call, 1);
  const st_embedding *upper = &self->upper;
  if (self->kind == ST_TRANSFORM_EMBED)
    lua_pushfstring(call->L, "embed(%s, %s, %s)", st_shape_text(&upper->lengths).text,
                    st_list_text(upper->coefficients, upper->lengths.ndim).text,
                    st_number_text(st_integer(upper->offset)).text);
  else if (self->kind == ST_TRANSFORM_PAD)
    lua_pushfstring(call->L, "pad(%s, %s, %s)",
                    st_number_text(st_integer(self->lower.lengths[0])).text,
                    st_number_text(st_integer(st_transform_before(self))).text,
                    st_number_text(st_integer(st_transform_after(self))).text);
  else
    lua_pushfstring(call->L, "merge(%s)", st_shape_text(&self->lower).text);
  return 1;
}

static int apply(st_call *call) {
  st_tensor *view = st_push_view(call);
  int axis = st_check_axis(call, 2, view->shape.ndim);
  const st_transform *transform = check_transform(call, 3);
  ST_RUN(call, st_view_transform(call->engine, view, axis, transform));
  return 1;
}

static const st_function methods[] = {
    {"upper_lengths", get_property, 1, ST_METHOD, UPPER_LENGTHS},
    {"upper_ndim", get_property, 1, ST_METHOD, UPPER_NDIM},
    {"lower_ndim", get_property, 1, ST_METHOD, LOWER_NDIM},
    {"coefficients", get_property, 1, ST_METHOD, COEFFICIENTS},
    {"is_linear", get_property, 1, ST_METHOD, IS_LINEAR},
    {"always_valid", get_property, 1, ST_METHOD, ALWAYS_VALID},
    {"lower_index", lower_index, 2, ST_METHOD, 0},
    {"update_lower_index", update_lower_index, 4, ST_METHOD, 0},
    {"is_valid", is_valid, 2, ST_METHOD, 0},
    {"__tostring", to_string, 1, ST_METAMETHOD, 0},
    {"__concat", st_concat_as_text, 2, ST_METAMETHOD, 0},
    {0},
};

static const st_class transform_class = {"striate.transform", methods, NULL};

const st_function st_transform_group[] = {
    {"embed", new_embed, 3, ST_FUNCTION, 0},
    {"pad", new_pad, 3, ST_FUNCTION, 0},
    {"merge", new_merge, 1, ST_FUNCTION, 0},
    {0},
};

const st_function st_transform_functions[] = {
    {"transform", apply, 3, ST_METHOD, 0},
    {0},
};
