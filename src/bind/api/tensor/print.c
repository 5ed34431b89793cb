/* tostring for tensors, which gives a heading and then aligned rows in braces. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bind/runtime/arguments.h"
#include "bind/runtime/printable.h"
#include "ops/copy/copy.h"

enum { MOST_SHOWN = 1000, EDGE = 3, LINE_WIDTH = 80 };

typedef struct {
  st_call *call;
  const st_tensor *tensor;
  int64_t head[ST_MAX_NDIM], tail[ST_MAX_NDIM]; /* how many indices each end of an axis shows */
  st_number *values;                            /* the elements that are shown, in order */
  int count, printed;
  char style;
  int decimals, width;
  luaL_Buffer text;
} printer;

static int64_t shown_count(const printer *self) {
  int64_t count = 1;
  for (int axis = 0; axis < self->tensor->shape.ndim; axis++)
    count *= self->head[axis] + self->tail[axis];
  return count;
}

/* A large tensor shows only the ends of each axis. If that is still too many elements, the outer
   axes show fewer. */
static void choose_shown(printer *self) {
  const st_shape *shape = &self->tensor->shape;
  bool is_large = st_shape_size(shape) > MOST_SHOWN;
  for (int axis = 0; axis < shape->ndim; axis++) {
    bool is_cut = is_large && shape->lengths[axis] > 2 * (int64_t)EDGE;
    self->head[axis] = is_cut ? EDGE : shape->lengths[axis];
    self->tail[axis] = is_cut ? EDGE : 0;
  }
  for (int64_t tail = 1; tail >= 0; tail--) {
    for (int axis = 0; axis < shape->ndim && shown_count(self) > MOST_SHOWN; axis++) {
      self->head[axis] = 1;
      self->tail[axis] = st_min(tail, shape->lengths[axis] - 1);
    }
  }
}

static void read_shown(printer *self, int axis, int64_t position) {
  const st_tensor *tensor = self->tensor;
  if (axis == tensor->shape.ndim) {
    st_require(self->call,
               st_read_element(self->call->engine, tensor, position, &self->values[self->count++]));
    return;
  }
  for (int64_t i = 0; i < self->head[axis]; i++)
    read_shown(self, axis + 1, position + i * tensor->strides[axis]);
  for (int64_t i = tensor->shape.lengths[axis] - self->tail[axis]; i < tensor->shape.lengths[axis];
       i++)
    read_shown(self, axis + 1, position + i * tensor->strides[axis]);
}

/* Returns how many decimals show `value` to about the precision of its dtype. */
static int decimals_for(const printer *self, double value) {
  int digits = st_dtypes[self->tensor->dtype].printed_digits;
  int whole_digits = self->style == 'e' ? 1 : (int)floor(log10(fabs(value))) + 1;
  st_text text = st_real_text(value, self->style, (int)st_clamp(digits - whole_digits, 1, 8));
  const char *fraction = strchr(text.text, '.') + 1;
  int decimals = (int)strspn(fraction, "0123456789");
  while (decimals > 1 && fraction[decimals - 1] == '0') decimals--;
  return decimals;
}

static bool has_digits(double value) {
  return isfinite(value) && value != 0;
}

/* Counts through the real and imaginary parts of the elements that are shown. */
static double part_at(const printer *self, int place) {
  return place % 2 ? self->values[place / 2].imag : self->values[place / 2].real;
}

static void choose_float_style(printer *self) {
  double least = INFINITY, most = 0;
  for (int i = 0; i < 2 * self->count; i++) {
    if (!has_digits(part_at(self, i))) continue;
    least = fmin(least, fabs(part_at(self, i)));
    most = fmax(most, fabs(part_at(self, i)));
  }
  self->style = most >= 1e8 || least < 1e-4 || most > 1e6 * least ? 'e' : 'f';
  self->decimals = 1;
  for (int i = 0; i < 2 * self->count; i++)
    if (has_digits(part_at(self, i)))
      self->decimals = (int)st_max(self->decimals, decimals_for(self, part_at(self, i)));
}

static st_text format(const printer *self, st_number value) {
  switch (value.kind) {
  case ST_KIND_BOOL:
  case ST_KIND_INTEGER: break;
  case ST_KIND_FLOAT: return st_real_text(value.real, self->style, self->decimals);
  case ST_KIND_COMPLEX:
    return st_complex_text(format(self, st_real(value.real)), format(self, st_real(value.imag)));
  }
  st_text text = st_number_text(value);
  if (self->tensor->dtype == ST_UINT64)
    snprintf(text.text, sizeof text.text, "%" PRIu64, (uint64_t)value.integer);
  return text;
}

static void add_repeated(printer *self, char character, int64_t count) {
  for (; count > 0; count--) luaL_addchar(&self->text, character);
}

/* A long row wraps at the line's end. Each row starts a new line, and a blank line separates
   matrices. */
static void add_separator(printer *self, int axis, int64_t place) {
  int ndim = self->tensor->shape.ndim;
  int64_t per_line = st_max((LINE_WIDTH - 2 * ndim) / (self->width + 2), 2 * EDGE + 1);
  bool stays_on_line = axis == ndim - 1 && place % per_line != 0;
  luaL_addstring(&self->text, stays_on_line ? ", " : axis < ndim - 2 ? ",\n\n" : ",\n");
  if (!stays_on_line) add_repeated(self, ' ', axis + 1);
}

static void add_level(printer *self, int axis) {
  if (axis == self->tensor->shape.ndim) {
    st_text text = format(self, self->values[self->printed++]);
    add_repeated(self, ' ', self->width - (int)strlen(text.text));
    luaL_addstring(&self->text, text.text);
    return;
  }
  int64_t shown = self->head[axis] + self->tail[axis];
  bool is_cut = shown < self->tensor->shape.lengths[axis];
  luaL_addchar(&self->text, '{');
  for (int64_t place = 0; place < shown + is_cut; place++) {
    if (place > 0) add_separator(self, axis, place);
    if (is_cut && place == self->head[axis])
      luaL_addstring(&self->text, "...");
    else
      add_level(self, axis + 1);
  }
  luaL_addchar(&self->text, '}');
}

static void push_elements(st_call *call, const st_tensor *tensor) {
  printer self = {.call = call, .tensor = tensor};
  choose_shown(&self);
  self.values = lua_newuserdatauv(call->L, (size_t)shown_count(&self) * sizeof(st_number), 0);
  read_shown(&self, 0, tensor->offset);
  if (st_is_inexact(tensor->dtype)) choose_float_style(&self);
  for (int i = 0; i < self.count; i++)
    self.width = (int)st_max(self.width, (int64_t)strlen(format(&self, self.values[i]).text));
  luaL_buffinit(call->L, &self.text);
  add_level(&self, 0);
  luaL_pushresult(&self.text);
  lua_remove(call->L, -2);
}

static int to_string(st_call *call) {
  st_peek room;
  const st_tensor *tensor = st_peek_self(call, &room);
  const st_device *device = st_tensor_device(tensor);
  lua_pushfstring(call->L, "tensor %s %s%s%s\n", st_dtype_name(tensor->dtype),
                  st_shape_text(&tensor->shape).text, device ? " on " : "",
                  device ? st_device_name(device) : "");
  if (st_tensor_size(tensor) == 0)
    lua_pushliteral(call->L, "{}");
  else
    push_elements(call, tensor);
  lua_concat(call->L, 2);
  return 1;
}

const st_function st_print_functions[] = {
    {"__tostring", to_string, 1, ST_METAMETHOD, 0},
    {"__concat", st_concat_as_text, 2, ST_METAMETHOD, 0},
    {0},
};
