/* The view methods. */
#include "bind/api/tensor/view.h"

#include "ops/copy/copy.h"

st_tensor *st_push_view(st_call *call) {
  const st_tensor *source = st_check_self(call);
  st_tensor *view = st_push_handle(call);
  st_require(call, st_tensor_check(call->engine, source));
  st_tensor_share(view, source);
  return view;
}

static int select_index(st_call *call) {
  st_tensor *view = st_push_view(call);
  int axis = st_check_axis(call, 2, view->shape.ndim);
  st_view_select(view, axis, st_check_index(call, 3, axis, view->shape.lengths[axis]));
  return 1;
}

static int narrow(st_call *call) {
  st_tensor *view = st_push_view(call);
  int axis = st_check_axis(call, 2, view->shape.ndim);
  int64_t given = st_check_integer(call, 3, "first"), count = st_check_count(call, 4, "the length");
  int64_t length = view->shape.lengths[axis],
          first = count > 0 ? st_check_index(call, 3, axis, length) : 0;
  if (count > length - first)
    st_raise(call,
             "%" PRId64 " elements from %" PRId64
             " are out of range for axis %d, of length %" PRId64,
             count, given, axis + 1, length);
  st_view_slice(view, axis, first, count, 1);
  return 1;
}

static int flip(st_call *call) {
  st_tensor *view = st_push_view(call);
  st_view_flip(view, st_check_axis(call, 2, view->shape.ndim));
  return 1;
}

static void check_two_axes(st_call *call, const st_tensor *view) {
  if (view->shape.ndim < 2)
    st_raise(call, "the tensor needs two axes, got shape %s", st_shape_text(&view->shape).text);
}

static int diagonal(st_call *call) {
  st_tensor *view = st_push_view(call);
  check_two_axes(call, view);
  st_view_diagonal(view);
  return 1;
}

static int transpose(st_call *call) {
  st_tensor *view = st_push_view(call);
  int ndim = view->shape.ndim, a = ndim - 2, b = ndim - 1;
  if (lua_isnil(call->L, 2) && lua_isnil(call->L, 3)) {
    check_two_axes(call, view);
  } else {
    if (lua_isnil(call->L, 3)) st_raise(call, "give two axes, or none");
    a = st_check_axis(call, 2, ndim);
    b = st_check_axis(call, 3, ndim);
  }
  st_view_swap(view, a, b);
  return 1;
}

static int permute(st_call *call) {
  st_tensor *view = st_push_view(call);
  st_axis_list list = {.is_given = true};
  list.count = st_check_integers(call, 2, "the axes", list.axes);
  int ndim = view->shape.ndim, order[ST_MAX_NDIM];
  if (list.count != ndim)
    st_raise(call, "axes %s must name each of the %d axes once",
             st_list_text(list.axes, list.count).text, ndim);
  st_axes distinct;
  st_require(call, st_resolve_axes(call->engine, &list, ndim, &distinct));
  for (int axis = 0; axis < ndim; axis++) order[axis] = (int)st_place_of(list.axes[axis], ndim);
  st_view_permute(view, order);
  return 1;
}

static int squeeze(st_call *call) {
  st_tensor *view = st_push_view(call);
  if (lua_isnil(call->L, 2)) {
    for (int axis = view->shape.ndim - 1; axis >= 0; axis--)
      if (view->shape.lengths[axis] == 1) st_view_select(view, axis, 0);
    return 1;
  }
  int axis = st_check_axis(call, 2, view->shape.ndim);
  if (view->shape.lengths[axis] != 1)
    st_raise(call, "axis %d has length %" PRId64 ", not 1", axis + 1, view->shape.lengths[axis]);
  st_view_select(view, axis, 0);
  return 1;
}

static int unsqueeze(st_call *call) {
  st_tensor *view = st_push_view(call);
  st_require(call,
             st_view_unsqueeze(call->engine, view, st_check_axis(call, 2, view->shape.ndim + 1)));
  return 1;
}

static int broadcast_to(st_call *call) {
  st_tensor *view = st_push_view(call);
  st_shape shape;
  st_check_shape(call, 2, &shape);
  st_require(call, st_view_broadcast(call->engine, view, &shape));
  return 1;
}

static int bitcast(st_call *call) {
  st_tensor *view = st_push_view(call);
  st_require(call, st_view_bitcast(call->engine, view, st_check_dtype(call, 2)));
  return 1;
}

static int push_reshaped(st_call *call, const st_tensor *source, const st_shape *shape,
                         bool may_copy) {
  st_tensor *result = st_push_handle(call);
  ST_RUN(call, st_reshape(call->engine, source, *shape, may_copy, result));
  return 1;
}

static int reshape(st_call *call) {
  const st_tensor *source = st_check_self(call);
  st_shape shape;
  st_check_shape(call, 2, &shape);
  int copy = ST_SETTINGS(call, 3, "copy");
  push_reshaped(call, source, &shape, st_opt_boolean(call, copy, "copy", true));
  const st_tensor *view = st_to_tensor(call, -1);
  if (!lua_toboolean(call->L, copy) || (source->storage && view->storage != source->storage))
    return 1;
  st_tensor *result = st_push_handle(call);
  ST_RUN(call, st_astype(call->engine, view, view->dtype, NULL, result));
  st_free_tensor(call, -2);
  return 1;
}

static int flatten(st_call *call) {
  const st_tensor *source = st_check_self(call);
  return push_reshaped(call, source, &(st_shape){1, {st_tensor_size(source)}}, true);
}

void st_check_embedding(st_call *call, int index, st_embedding *embedding) {
  st_shape *lengths = &embedding->lengths;
  lengths->ndim = st_check_integers(call, index, "the lengths", lengths->lengths);
  int count = st_check_integers(call, index + 1, "the coefficients", embedding->coefficients);
  if (count != lengths->ndim)
    st_raise(call, "lengths %s and coefficients %s must be equally many",
             st_shape_text(lengths).text, st_list_text(embedding->coefficients, count).text);
  embedding->offset = st_opt_integer(call, index + 2, "the offset", 0);
}

static int embed(st_call *call) {
  st_tensor *view = st_push_view(call);
  int axis = st_check_axis(call, 2, view->shape.ndim);
  st_embedding embedding;
  st_check_embedding(call, 3, &embedding);
  st_require(call, st_view_embed(call->engine, view, axis, &embedding));
  return 1;
}

static int unfold(st_call *call) {
  st_tensor *view = st_push_view(call);
  int axis = st_check_axis(call, 2, view->shape.ndim);
  int64_t size = st_check_integer(call, 3, "the size"),
          step = st_opt_integer(call, 4, "the step", 1);
  st_require(call, st_view_unfold(call->engine, view, axis, size, step,
                                  st_opt_integer(call, 5, "the dilation", 1)));
  return 1;
}

static void read_widths(st_call *call, int ndim, st_padding *padding) {
  if (lua_type(call->L, 2) == LUA_TNUMBER) {
    int64_t width = st_check_count(call, 2, "the width");
    for (int axis = 0; axis < ndim; axis++) padding->before[axis] = padding->after[axis] = width;
    return;
  }
  int64_t count = st_check_list(call, 2, "the widths");
  if (count != ndim)
    st_raise(call,
             "the widths must be a {before, after} for each of %d axes, got %" PRId64 " entries",
             ndim, count);
  for (int axis = 0; axis < ndim; axis++) {
    int64_t pair[ST_MAX_NDIM];
    lua_rawgeti(call->L, 2, axis + 1);
    int given = st_check_integers(call, lua_gettop(call->L), "each {before, after}", pair);
    if (given != 2)
      st_raise(call, "the widths of axis %d must be {before, after}, got %s", axis + 1,
               st_list_text(pair, given).text);
    padding->before[axis] = pair[0];
    padding->after[axis] = pair[1];
    lua_pop(call->L, 1);
  }
}

st_pad_mode st_check_pad_mode(st_call *call, int index, const char *what) {
  static const char *const modes[] = {[ST_PAD_CONSTANT] = "constant",
                                      [ST_PAD_EDGE] = "edge",
                                      [ST_PAD_REFLECT] = "reflect",
                                      [ST_PAD_WRAP] = "wrap",
                                      NULL};
  return (st_pad_mode)st_check_choice(call, index, what, modes);
}

void st_push_padded(st_call *call, st_padding *padding) {
  int mode = ST_SETTINGS(call, 3, "mode", "value"), value = mode + 1;
  st_tensor *view = st_push_view(call);
  *padding = (st_padding){.mode = lua_isnil(call->L, mode) ? ST_PAD_CONSTANT
                                                           : st_check_pad_mode(call, mode, "mode")};
  read_widths(call, view->shape.ndim, padding);
  if (!lua_isnil(call->L, value)) {
    if (padding->mode != ST_PAD_CONSTANT)
      st_raise(call, "mode '%s' takes no value", lua_tostring(call->L, mode));
    st_require(call, st_element_convert(call->engine, view->dtype, &padding->fill,
                                        st_check_number(call, value, "the value")));
  }
  ST_RUN(call, st_view_pad(call->engine, view, padding));
}

static int pad(st_call *call) {
  st_padding padding;
  st_push_padded(call, &padding);
  return 1;
}

static int merge(st_call *call) {
  st_tensor *view = st_push_view(call);
  int first = st_check_axis(call, 2, view->shape.ndim),
      last = st_check_axis(call, 3, view->shape.ndim);
  ST_RUN(call, st_view_merge(call->engine, view, first, last));
  return 1;
}

const st_function st_view_functions[] = {
    {"select", select_index, 3, ST_METHOD, 0},
    {"narrow", narrow, 4, ST_METHOD, 0},
    {"flip", flip, 2, ST_METHOD, 0},
    {"diagonal", diagonal, 1, ST_METHOD, 0},
    {"transpose", transpose, 3, ST_METHOD, 0},
    {"permute", permute, 2, ST_METHOD, 0},
    {"squeeze", squeeze, 2, ST_METHOD, 0},
    {"unsqueeze", unsqueeze, 2, ST_METHOD, 0},
    {"broadcast_to", broadcast_to, 2, ST_METHOD, 0},
    {"bitcast", bitcast, 2, ST_METHOD, 0},
    {"reshape", reshape, 3, ST_METHOD, 0},
    {"flatten", flatten, 1, ST_METHOD, 0},
    {"embed", embed, 5, ST_METHOD, 0},
    {"unfold", unfold, 5, ST_METHOD, 0},
    {"pad", pad, 3, ST_METHOD, 0},
    {"merge", merge, 3, ST_METHOD, 0},
    {0},
};
