/* Elements, slices and brackets. */
#include "bind/api/tensor/index.h"

#include "bind/api/compute/select.h"
#include "bind/api/tensor/nested.h"
#include "bind/api/tensor/view.h"
#include "bind/runtime/handle_layout.h"
#include "ops/copy/copy.h"

enum { UNPOPPED_SELECTORS = 4 };

/* Where the indices of a call are: on the stack from `first` on, or in the table at `first`. */
typedef struct {
  int first;
  int64_t count;
  bool in_table;
} selection;

/* Returns the type of the value that it pushes. */
static int push_selector(st_call *call, selection selectors, int place) {
  if (selectors.in_table) return lua_rawgeti(call->L, selectors.first, place + 1);
  lua_pushvalue(call->L, selectors.first + place);
  return lua_type(call->L, -1);
}

static _Noreturn void refuse_count(st_call *call, const st_tensor *tensor, int64_t count) {
  st_raise(call, "shape %s has rank %d, got %" PRId64 " %s%s", st_shape_text(&tensor->shape).text,
           tensor->shape.ndim, count, count == 1 ? "index" : "indices",
           tensor->shape.ndim == 1 && count > 1
               ? " (a range is {{first, last}}, and a list of indices must be a tensor)"
               : "");
}

static int64_t element_position(st_call *call, const st_tensor *tensor, selection indices) {
  if (indices.count != tensor->shape.ndim) refuse_count(call, tensor, indices.count);
  int64_t position = tensor->offset;
  for (int axis = 0; axis < tensor->shape.ndim; axis++) {
    if (indices.in_table) push_selector(call, indices, axis);
    int index = indices.in_table ? -1 : indices.first + axis;
    position +=
        st_check_index(call, index, axis, tensor->shape.lengths[axis]) * tensor->strides[axis];
    if (indices.in_table) lua_pop(call->L, 1);
  }
  return position;
}

static int push_element(st_call *call, const st_tensor *tensor, int64_t position) {
  st_number value;
  st_require(call, st_read_element(call->engine, tensor, position, &value));
  st_push_element(call->L, tensor->dtype, value);
  return 1;
}

static int get(st_call *call) {
  st_peek room;
  const st_tensor *tensor = st_peek_self(call, &room);
  return push_element(
      call, tensor, element_position(call, tensor, (selection){2, lua_gettop(call->L) - 1, false}));
}

static int set(st_call *call) {
  st_peek room;
  const st_tensor *tensor = st_peek_self(call, &room);
  int top = lua_gettop(call->L);
  if (top < 2) st_raise(call, "the value is missing");
  int64_t position = element_position(call, tensor, (selection){2, top - 2, false});
  st_require(call, st_write_element(call->engine, tensor, position,
                                    st_check_number(call, top, "the value")));
  return 0;
}

static int item(st_call *call) {
  st_peek room;
  const st_tensor *tensor = st_peek_self(call, &room);
  if (st_tensor_size(tensor) != 1)
    st_raise(call, "the tensor must have one element, got shape %s",
             st_shape_text(&tensor->shape).text);
  return push_element(call, tensor, tensor->offset);
}

/* Applies the range on top of the stack. `named` is the axis as the script counts it. */
static void apply_range(st_call *call, st_tensor *view, int axis, int named) {
  int64_t range[ST_MAX_NDIM], length = view->shape.lengths[axis];
  int count = st_check_integers(call, lua_gettop(call->L), "a range", range);
  if (count == 0) return;
  if (count != 2 && count != 3)
    st_raise(call,
             "a range must be {}, {first, last} or {first, last, step}, got %s (a list of indices "
             "must be a tensor)",
             st_list_text(range, count).text);
  int64_t step = count == 3 ? range[2] : 1;
  if (step == 0)
    st_raise(call, "the step of range %s must not be 0", st_list_text(range, count).text);
  int64_t first = range[0] < 0 ? range[0] + length + 1 : range[0];
  int64_t last = range[1] < 0 ? range[1] + length + 1 : range[1];
  if (step > 0 ? first > last : first < last) {
    st_view_slice(view, axis, 0, 0, 1);
    return;
  }
  if (st_min(first, last) < 1 || st_max(first, last) > length)
    st_raise(call, "range %s is out of range for axis %d, of length %" PRId64,
             st_list_text(range, count).text, named, length);
  st_view_slice(view, axis, first - 1, (last - first) / step + 1, step);
}

/* The layout borrows from the source, which a finalizer may free as the handle is made. */
static st_tensor *push_view(st_call *call, const st_tensor *source, const st_tensor *layout) {
  st_tensor *view = st_push_handle(call);
  st_require(call, st_tensor_check(call->engine, source));
  st_tensor_share(view, layout);
  return view;
}

/* `source` is the first argument, and must not be a peeked tiny tensor. Returns NULL if the
   selectors are a table with a tensor in it. */
static st_tensor *push_slice(st_call *call, const st_tensor *source, selection selectors) {
  if (selectors.count > source->shape.ndim) refuse_count(call, source, selectors.count);
  st_tensor layout = *source;
  for (int place = 0, axis = 0; place < selectors.count; place++) {
    int type = push_selector(call, selectors, place);
    if (type == LUA_TTABLE)
      apply_range(call, &layout, axis++, place + 1);
    else if (type == LUA_TUSERDATA && selectors.in_table && st_is_tensor(call, -1))
      return NULL;
    else
      st_view_select(&layout, axis, st_check_index(call, -1, place, layout.shape.lengths[axis]));
    /* A pop costs as much as a push, so the first few selectors stay on the stack. */
    if (place >= UNPOPPED_SELECTORS) lua_pop(call->L, 1);
  }
  return push_view(call, source, &layout);
}

/* Reads a table of selectors with tensors among them. Pushes the view that its numbers and ranges
   leave, and fills `key` with the tensors, which stay on the stack. */
static st_tensor *push_keyed_slice(st_call *call, selection selectors, st_index_key *key) {
  const st_tensor *source = st_check_self(call), *tensors[ST_MAX_NDIM];
  if (selectors.count > source->shape.ndim) refuse_count(call, source, selectors.count);
  luaL_checkstack(call->L, ST_MAX_NDIM + LUA_MINSTACK, NULL);
  int first = lua_gettop(call->L) + 1, count = (int)selectors.count, axes = 0;
  for (int place = 0; place < count; place++) {
    push_selector(call, selectors, place);
    tensors[place] = st_to_tensor(call, -1);
  }
  for (int place = 0; place < count; place++) {
    int selected = tensors[place] ? st_axes_selected(tensors[place]) : 1;
    if (selected == 0) st_raise(call, "a mask inside a table must have an axis, got shape {}");
    axes += selected;
  }
  if (axes > source->shape.ndim) refuse_count(call, source, axes);

  /* As in NumPy, numbers count among the indices when a range comes between two of them. */
  st_tensor layout = *source;
  *key = (st_index_key){0};
  for (int place = 0, axis = 0, named = 0, latest = -1; place < count; place++) {
    int selected = tensors[place] ? st_axes_selected(tensors[place]) : 1;
    if (lua_istable(call->L, first + place)) {
      lua_pushvalue(call->L, first + place);
      apply_range(call, &layout, axis++, ++named);
      lua_pop(call->L, 1);
      continue;
    }
    if (tensors[place]) {
      key->entries[key->count++] = (st_key_entry){tensors[place], axis, named};
      axis += selected;
    } else {
      st_view_select(&layout, axis,
                     st_check_index(call, first + place, named, layout.shape.lengths[axis]));
    }
    key->goes_first |= latest >= 0 && latest < place - 1;
    latest = place;
    named += selected;
  }
  if (key->count == 0) st_raise(call, "the key must hold a tensor");
  return push_view(call, source, &layout);
}

static int slice(st_call *call) {
  selection selectors = {2, lua_gettop(call->L) - 1, false};
  push_slice(call, st_check_self(call), selectors);
  return 1;
}

/* The key is the second argument, and `type` is its Lua type. */
static selection read_key(st_call *call, int type) {
  if (type == LUA_TTABLE) return (selection){2, st_check_list(call, 2, "the key"), true};
  if (type != LUA_TNUMBER)
    st_raise_expected(call, 2, "the key", "an index, a table of indices and ranges, or a tensor");
  return (selection){2, 1, false};
}

/* This may leave one value on the stack. */
static bool drops_every_axis(st_call *call, const st_tensor *tensor, selection selectors) {
  if (selectors.count != tensor->shape.ndim) return false;
  for (int place = 0; selectors.in_table && place < selectors.count; place++) {
    int type = lua_rawgeti(call->L, selectors.first, place + 1);
    if (type == LUA_TTABLE || type == LUA_TUSERDATA) return false;
    lua_pop(call->L, 1);
  }
  return true;
}

/* Reading there gives nil, which is where ipairs stops. */
static bool is_just_past_the_end(st_call *call, const st_tensor *tensor) {
  lua_Integer row = lua_tointeger(call->L, 2);
  return tensor->shape.ndim > 0 && row > 0 && row - 1 == tensor->shape.lengths[0];
}

static int read_brackets(st_call *call) {
  int type = lua_type(call->L, 2);
  if (type == LUA_TUSERDATA && st_is_tensor(call, 2)) return st_read_selected(call);
  st_peek room;
  const st_tensor *tensor = st_peek_operand(call, 1, &room);
  if (!tensor || st_tensor_check(call->engine, tensor) != ST_OK) tensor = st_peek_self(call, &room);
  if (type == LUA_TNUMBER && is_just_past_the_end(call, tensor)) return 0;
  selection selectors = read_key(call, type);
  if (drops_every_axis(call, tensor, selectors))
    return push_element(call, tensor, element_position(call, tensor, selectors));
  if (push_slice(call, tensor == &room.tensor ? st_check_self(call) : tensor, selectors)) return 1;
  st_index_key key;
  st_tensor *view = push_keyed_slice(call, selectors, &key);
  st_read_at(call, view, &key);
  st_tensor_release(view);
  return 1;
}

void st_assign_value(st_call *call, const st_tensor *target, int index) {
  st_peek room;
  st_number number;
  const st_tensor *source = st_peek_tensor(call, index, &room);
  if (source) {
    ST_RUN(call, st_assign(call->engine, target, source));
  } else if (st_to_number(call->L, index, &number)) {
    ST_RUN(call, st_fill(call->engine, target, number));
  } else if (lua_istable(call->L, index)) {
    st_require(call, st_tensor_check_writable(call->engine, target));
    st_push_nested(call, index, target->dtype, st_tensor_device(target), true);
    source = st_peek_tensor(call, -1, &room);
    ST_RUN(call, st_assign(call->engine, target, source));
    st_free_tensor(call, -1);
    lua_pop(call->L, 1);
  } else {
    st_raise_expected(call, index, "the value", "a tensor, a number, a boolean or a nested table");
  }
}

static int assign_at(st_call *call, selection selectors) {
  st_index_key key;
  st_tensor *view = push_keyed_slice(call, selectors, &key);
  st_write_at(call, view, &key);
  st_tensor_release(view);
  return 0;
}

static int write_brackets(st_call *call) {
  call->name = "assign";
  if (st_is_tensor(call, 2)) return st_write_selected(call);
  st_peek room;
  const st_tensor *tensor = st_peek_self(call, &room);
  selection selectors = read_key(call, lua_type(call->L, 2));
  st_number number;
  if (drops_every_axis(call, tensor, selectors) && st_to_number(call->L, 3, &number)) {
    st_require(call, st_write_element(call->engine, tensor,
                                      element_position(call, tensor, selectors), number));
    return 0;
  }
  /* A part of a read-only view might pass for writable by itself. */
  st_require(call, st_tensor_check_writable(call->engine, tensor));
  st_tensor *view = push_slice(call, st_check_self(call), selectors);
  if (!view) return assign_at(call, selectors);
  st_assign_value(call, view, 3);
  st_tensor_release(view);
  return 0;
}

const st_function st_index_functions[] = {
    {"get", get, ST_ANY_COUNT, ST_METHOD, 0},
    {"set", set, ST_ANY_COUNT, ST_METHOD, 0},
    {"item", item, 1, ST_METHOD, 0},
    {"slice", slice, ST_ANY_COUNT, ST_METHOD, 0},
    {"__index", read_brackets, 2, ST_METAMETHOD, 0},
    {"__newindex", write_brackets, 3, ST_METAMETHOD, 0},
    {0},
};
