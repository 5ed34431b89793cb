/* st.distribution, and the methods of the counters that it returns. */
#include "ops/histogram/distribution.h"

#include "bind/library/library.h"
#include "bind/runtime/arguments.h"
#include "bind/runtime/printable.h"

enum { BUFFER_VALUE = 1 };

typedef struct {
  st_distribution distribution;
  st_tensor *buffer; /* the handle that map returned, kept alive as the user value; or NULL */
} object;

static const st_class distribution_class;

static object *check_object(st_call *call) {
  object *self = st_check_object(call, 1, &distribution_class, "the first argument");
  st_require(call, st_distribution_check(call->engine, &self->distribution));
  return self;
}

static st_distribution *check_self(st_call *call) {
  return &check_object(call)->distribution;
}

static int return_self(st_call *call) {
  lua_settop(call->L, 1);
  return 1;
}

static int new_distribution(st_call *call) {
  int64_t bins = st_check_integer(call, 1, "num_bins");
  int64_t offset = st_check_integer(call, 2, "offset"), range = st_check_integer(call, 3, "range");
  st_device *device = st_opt_device(call, ST_SETTINGS(call, 4, "device"), NULL);
  object *self = st_push_object(call, &distribution_class, sizeof *self, BUFFER_VALUE);
  ST_RUN(call,
         st_distribution_open(call->engine, bins, offset, range, device, &self->distribution));
  return 1;
}

typedef enum { NUM_BINS, OFFSET, RANGE, WINDOW, SIZE, DIMENSIONS } property;

static int get_property(st_call *call) {
  const st_distribution *self = check_self(call);
  const int64_t values[] = {[NUM_BINS] = self->bins,
                            [OFFSET] = self->offset,
                            [RANGE] = self->range,
                            [WINDOW] = self->range / self->bins,
                            [SIZE] = st_tensor_bytes(&self->counters),
                            [DIMENSIONS] = 1};
  lua_pushinteger(call->L, values[call->variant]);
  return 1;
}

static int count(st_call *call) {
  st_distribution *self = check_self(call);
  const st_tensor *values = st_check_tensor(call, 2, "the values");
  ST_RUN(call, st_distribution_count(call->engine, self, values, call->variant));
  return return_self(call);
}

static int clear(st_call *call) {
  st_distribution *self = check_self(call);
  ST_RUN(call, st_distribution_clear(call->engine, self));
  return return_self(call);
}

static int set_range(st_call *call) {
  st_distribution *self = check_self(call);
  int64_t range = st_check_integer(call, 2, "range");
  ST_RUN(call, st_distribution_set_range(call->engine, self, range));
  return return_self(call);
}

static int read_counts(st_call *call) {
  const st_distribution *self = check_self(call);
  int first = ST_SETTINGS(call, 2, "out");
  const st_tensor *out = st_opt_tensor(call, first, "out");
  st_tensor spare, *result = st_push_result(call, first, &spare);
  ST_RUN(call, st_distribution_read(call->engine, self, call->variant, out, result));
  return 1;
}

static int counters(st_call *call) {
  st_tensor *view = st_push_handle(call);
  const st_distribution *self = check_self(call);
  st_require(call, st_tensor_check(call->engine, &self->counters));
  st_tensor_share(view, &self->counters);
  view->readonly = true;
  return 1;
}

/* Points the empty handle on top of the stack at the mapped counters, and keeps it for d:buffer to
   return. */
static int keep_buffer(st_call *call, object *self, st_tensor *handle) {
  st_tensor_share(handle, &self->distribution.mapped);
  self->buffer = handle;
  lua_pushvalue(call->L, -1);
  lua_setiuservalue(call->L, 1, BUFFER_VALUE);
  return 1;
}

static int map(st_call *call) {
  object *self = check_object(call);
  bool is_blocking = st_opt_boolean(call, ST_SETTINGS(call, 2, "blocking"), "blocking", true);
  st_tensor *handle = st_push_handle(call);
  ST_RUN(call, st_distribution_map(call->engine, &self->distribution, is_blocking));
  return keep_buffer(call, self, handle);
}

/* If the script has freed the tensor that d:map returned, this returns a new one. */
static int buffer(st_call *call) {
  st_tensor *handle = st_push_handle(call);
  object *self = check_object(call);
  if (self->buffer && !self->buffer->storage) return keep_buffer(call, self, handle);
  lua_getiuservalue(call->L, 1, BUFFER_VALUE);
  return 1;
}

static int unmap(st_call *call) {
  object *self = check_object(call);
  ST_RUN(call, st_distribution_unmap(call->engine, &self->distribution));
  self->buffer = NULL;
  lua_pushnil(call->L);
  lua_setiuservalue(call->L, 1, BUFFER_VALUE);
  return return_self(call);
}

static int to_string(st_call *call) {
  lua_State *L = call->L;
  const object *found = st_check_object(call, 1, &distribution_class, "the first argument");
  const st_distribution *self = &found->distribution;
  if (!self->counters.storage) {
    lua_pushliteral(L, "distribution (closed)");
    return 1;
  }
  st_tensor *fetched = st_push_handle(call);
  ST_RUN(call, st_distribution_fetch(call->engine, self, fetched));
  lua_pushvalue(L, -1);
  lua_pushinteger(L, self->offset);
  lua_pushinteger(L, self->range);
  lua_pushstring(L, st_device_name(st_tensor_device(&self->counters)));
  st_call_library(call, "chart", 4);
  st_tensor_release(fetched);
  return 1;
}

static void release(void *self) {
  st_distribution_close(&((object *)self)->distribution);
}

static const st_function methods[] = {
    {"num_bins", get_property, 1, ST_METHOD, NUM_BINS},
    {"offset", get_property, 1, ST_METHOD, OFFSET},
    {"range", get_property, 1, ST_METHOD, RANGE},
    {"window", get_property, 1, ST_METHOD, WINDOW},
    {"size", get_property, 1, ST_METHOD, SIZE},
    {"dimensions", get_property, 1, ST_METHOD, DIMENSIONS},
    {"compute", count, 2, ST_METHOD, false},
    {"accumulate", count, 2, ST_METHOD, true},
    {"clear", clear, 1, ST_METHOD, 0},
    {"set_range", set_range, 2, ST_METHOD, 0},
    {"counts", read_counts, 2, ST_METHOD, false},
    {"cumulative", read_counts, 2, ST_METHOD, true},
    {"counters", counters, 1, ST_METHOD, 0},
    {"map", map, 2, ST_METHOD, 0},
    {"buffer", buffer, 1, ST_METHOD, 0},
    {"unmap", unmap, 1, ST_METHOD, 0},
    {"__tostring", to_string, 1, ST_METAMETHOD, 0},
    {"__concat", st_concat_as_text, 2, ST_METAMETHOD, 0},
    {0},
};

static const st_class distribution_class = {"striate.distribution", methods, release};

const st_function st_distribution_functions[] = {
    {"distribution", new_distribution, 4, ST_FUNCTION, 0},
    {0},
};
