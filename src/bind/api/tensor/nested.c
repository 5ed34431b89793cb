/* Converts nested tables to tensors (st.tensor), and tensors to nested tables (t:totable). */
#include "bind/api/tensor/nested.h"

#include <limits.h>

#include "ops/copy/copy.h"

enum { LUA_VALUE_BYTES = 16, COMPLEX_VALUE_BYTES = 80, POLL_EVERY = 1 << 16 };

typedef struct {
  st_call *call;
  st_shape shape;
  int64_t path[ST_MAX_NDIM];
  int64_t visited;
  st_kind kind; /* the highest kind among the elements read so far */
  st_dtype dtype;
  bool assigns;
  bool is_inferred; /* true once the dtype has been taken from the first elements */
  char *next;       /* where the next element goes, or NULL in the pass that only finds the dtype */
} table_reader;

static void count_visit(st_call *call, int64_t *visited) {
  if (++*visited % POLL_EVERY == 0) st_require(call, st_poll(call->engine));
}

/* Refuses a shape with more entries than the memory limit allows. A table can hold the same row
   many times, so a few small tables can describe any shape. Empty rows count as entries too. */
static void check_entry_count(st_call *call, const st_shape *shape, int64_t bytes_each) {
  st_require(call, st_shape_check(call->engine, shape, 1));
  int64_t count = 1;
  for (int axis = 0; axis < shape->ndim && shape->lengths[axis] > 0; axis++)
    count *= shape->lengths[axis];
  st_check_lua_bytes(call, count, bytes_each);
}

/* Finds the shape of a nested table from the length of its first entry at each depth. */
static void infer_shape(st_call *call, int index, st_shape *shape) {
  lua_State *L = call->L;
  lua_pushvalue(L, index);
  for (shape->ndim = 0; lua_istable(L, -1); lua_remove(L, -2)) {
    if (shape->ndim == ST_MAX_NDIM)
      st_raise(call, "the table is nested more than %d deep, or refers to itself", ST_MAX_NDIM);
    shape->lengths[shape->ndim++] = (int64_t)lua_rawlen(L, -1);
    lua_rawgeti(L, -1, 1);
  }
  lua_pop(L, 1);
  check_entry_count(call, shape, 1);
}

static _Noreturn void refuse_entry(const table_reader *self, int depth) {
  st_call *call = self->call;
  if (depth == 0) st_raise_expected(call, -1, "the data", "a table, a number or a boolean");
  st_text place = st_list_text(self->path, depth), found = st_describe(call, -1);
  if (st_is_tensor(call, -1))
    st_raise(call, "entry %s is a tensor; join tensors with stack", place.text);
  if (depth == self->shape.ndim && !lua_istable(call->L, -1))
    st_raise(call, "entry %s must be a number or a boolean, got %s", place.text, found.text);
  if (depth < self->shape.ndim && lua_istable(call->L, -1))
    st_raise(call, "the table is ragged: entry %s has length %" PRId64 ", not %" PRId64, place.text,
             (int64_t)lua_rawlen(call->L, -1), self->shape.lengths[depth]);
  st_raise(call,
           "the table is ragged or refers to itself: entry %s is %s, which does not fit shape %s",
           place.text, found.text, st_shape_text(&self->shape).text);
}

static void visit_element(table_reader *self, int depth) {
  st_number number;
  if (!st_to_number(self->call->L, -1, &number)) refuse_entry(self, depth);
  if (number.kind > self->kind) self->kind = number.kind;
  if (self->is_inferred && self->kind > st_dtype_kind(self->dtype)) self->next = NULL;
  if (!self->next) return;
  st_engine *engine = self->call->engine;
  st_status status = self->assigns ? st_element_assign(engine, self->dtype, self->next, number)
                                   : st_element_convert(engine, self->dtype, self->next, number);
  if (status != ST_OK && depth > 0)
    st_raise(self->call, "entry %s: %s", st_list_text(self->path, depth).text, engine->error);
  st_require(self->call, status);
  self->next += st_itemsize(self->dtype);
}

/* Reads the row on top of the stack for as long as it holds numbers that need no check, and returns
   how many those were. It pops them in batches, since a pop costs as much as a read. */
static int64_t read_leading_numbers(table_reader *self, int64_t length) {
  enum { BATCH = 16 };
  lua_State *L = self->call->L;
  const st_dtype dtype = self->dtype;
  const int row = lua_gettop(L);
  int64_t done = 0;
  for (; done < length && lua_rawgeti(L, row, done + 1) == LUA_TNUMBER; done++) {
    if (dtype == ST_FLOAT64) {
      ((double *)self->next)[done] = lua_tonumber(L, -1);
    } else if (!lua_isinteger(L, -1)) {
      if (dtype != ST_FLOAT32) break;
      st_element_store(dtype, (float *)self->next + done, st_real(lua_tonumber(L, -1)));
    } else if (!self->next) {
      if (self->kind < ST_KIND_INTEGER) self->kind = ST_KIND_INTEGER;
    } else if (dtype == ST_INT64) {
      ((int64_t *)self->next)[done] = lua_tointeger(L, -1);
    } else {
      st_number number = st_integer(lua_tointeger(L, -1));
      if (dtype == ST_BOOL || !st_number_fits(number, dtype)) break;
      st_element_store(dtype, self->next + done * st_itemsize(dtype), number);
    }
    if (done % BATCH == BATCH - 1) lua_settop(L, row);
    count_visit(self->call, &self->visited);
  }
  lua_settop(L, row);
  if (self->next) self->next += done * st_itemsize(dtype);
  return done;
}

/* Reads the table or element on top of the stack, and pops it. It allocates no Lua memory, so no
   finalizer can run. */
static void visit(table_reader *self, int depth) {
  lua_State *L = self->call->L;
  count_visit(self->call, &self->visited);
  if (depth == self->shape.ndim) {
    visit_element(self, depth);
  } else {
    int64_t length = self->shape.lengths[depth];
    if (!lua_istable(L, -1) || st_check_list(self->call, -1, "the data") != length)
      refuse_entry(self, depth);
    int64_t done =
        depth + 1 == self->shape.ndim && length > 0 ? read_leading_numbers(self, length) : 0;
    for (self->path[depth] = done + 1; self->path[depth] <= length; self->path[depth]++) {
      /* One float nearly always settles the dtype. The second pass finds any fault, and stops at a
         complex value. */
      if (!self->next && self->kind >= ST_KIND_FLOAT) break;
      lua_rawgeti(L, -1, self->path[depth]);
      visit(self, depth + 1);
    }
  }
  lua_pop(L, 1);
}

/* `whole_dtype` is the dtype to infer for integers. */
static void push_nested(st_call *call, int index, st_dtype dtype, st_dtype whole_dtype,
                        st_device *device, bool assigns) {
  lua_State *L = call->L;
  luaL_checkstack(L, ST_MAX_NDIM + LUA_MINSTACK, NULL);
  table_reader self = {.call = call, .dtype = dtype, .assigns = assigns};
  infer_shape(call, index, &self.shape);
  if (dtype == ST_NO_DTYPE) {
    lua_pushvalue(L, index);
    visit(&self, 0);
    self.dtype = st_shape_size(&self.shape) == 0 ? ST_FLOAT64 : st_default_dtype(self.kind);
    if (self.dtype == ST_INT64) self.dtype = whole_dtype;
    self.is_inferred = true;
  }
  st_tensor *on_device = device ? st_push_handle(call) : NULL;
  st_peek room;
  const st_tensor *tensor = st_push_new(call, self.dtype, &self.shape, NULL, &room);
  self.next = st_tensor_data(tensor);
  lua_pushvalue(L, index);
  visit(&self, 0);
  if (self.is_inferred && self.kind > st_dtype_kind(self.dtype)) {
    st_free_tensor(call, -1);
    lua_pop(L, on_device ? 2 : 1);
    st_push_nested(call, index, ST_COMPLEX128, device, assigns);
    return;
  }
  if (!on_device) return;
  ST_RUN(call, st_dense(call->engine, tensor, self.dtype, device, on_device));
  st_free_tensor(call, -1);
  lua_pop(L, 1);
}

void st_push_nested(st_call *call, int index, st_dtype dtype, st_device *device, bool assigns) {
  push_nested(call, index, dtype, ST_INT64, device, assigns);
}

static int tensor(st_call *call) {
  int settings = ST_SETTINGS(call, 2, "dtype", "device");
  st_dtype dtype = st_opt_dtype(call, settings, ST_NO_DTYPE);
  const st_tensor *source = st_to_tensor(call, 1);
  st_device *device = st_opt_device(call, settings + 1, source ? st_tensor_device(source) : NULL);
  if (!source) {
    push_nested(call, 1, dtype, st_inferred_dtype(call, ST_KIND_INTEGER), device, false);
    return 1;
  }
  if (dtype == ST_NO_DTYPE) dtype = source->dtype;
  bool stays = device == st_tensor_device(source);
  st_tensor *result = st_push_handle(call);
  ST_RUN(call, stays ? st_astype(call->engine, source, dtype, NULL, result)
                     : st_dense(call->engine, source, dtype, device, result));
  return 1;
}

static void push_level(st_call *call, const st_tensor *source, int axis, int64_t position,
                       int64_t *visited) {
  count_visit(call, visited);
  if (axis == source->shape.ndim) {
    st_number value;
    st_require(call, st_read_element(call->engine, source, position, &value));
    st_push_element(call->L, source->dtype, value);
    return;
  }
  int64_t length = source->shape.lengths[axis];
  lua_createtable(call->L, (int)st_min(length, INT_MAX), 0);
  if (axis + 1 == source->shape.ndim && !source->chain && length > 0 && length <= INT_MAX &&
      !st_is_complex(source->dtype)) {
    /* Filling a table of the right size allocates nothing, so no finalizer can free the source. */
    st_require(call, st_tensor_check(call->engine, source));
    const int64_t size = st_itemsize(source->dtype);
    for (int64_t i = 0; i < length; i++) {
      count_visit(call, visited);
      const char *element = source->storage->data + (position + i * source->strides[axis]) * size;
      st_push_element(call->L, source->dtype, st_element_load(source->dtype, element));
      lua_rawseti(call->L, -2, i + 1);
    }
    return;
  }
  for (int64_t i = 0; i < length; i++) {
    push_level(call, source, axis + 1, position + i * source->strides[axis], visited);
    lua_rawseti(call->L, -2, i + 1);
  }
}

static int totable(st_call *call) {
  st_peek room;
  const st_tensor *source = st_peek_self(call, &room);
  check_entry_count(call, &source->shape,
                    st_is_complex(source->dtype) ? COMPLEX_VALUE_BYTES : LUA_VALUE_BYTES);
  luaL_checkstack(call->L, ST_MAX_NDIM + LUA_MINSTACK, NULL);
  st_tensor *on_cpu = st_tensor_device(source) ? st_push_handle(call) : NULL;
  if (on_cpu) {
    ST_RUN(call, st_dense(call->engine, source, source->dtype, NULL, on_cpu));
    source = on_cpu;
  }
  int64_t visited = 0;
  push_level(call, source, 0, source->offset, &visited);
  if (on_cpu) st_tensor_release(on_cpu);
  return 1;
}

const st_function st_nested_functions[] = {
    {"tensor", tensor, 2, ST_FUNCTION, 0},
    {"totable", totable, 1, ST_METHOD, 0},
    {0},
};
