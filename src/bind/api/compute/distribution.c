/* st.distribution, and the methods of the counters that it returns. */
#include "ops/histogram/distribution.h"

#include <stdio.h>

#include "bind/runtime/arguments.h"

enum { BUFFER_VALUE = 1, MOST_BARS = 32, LONGEST_BAR = 40 };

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

typedef struct {
  int count, label_width, total_width;
  int64_t highest, totals[MOST_BARS];
  char labels[MOST_BARS][32];
} chart;

/* Writes the range of values that bins `first` to `end` - 1 count, and returns the text's length.
   With more bins than values, that range may be empty. */
static int write_label(const st_distribution *self, int64_t first, int64_t end, char *label,
                       size_t room) {
  int64_t low = st_distribution_bin_start(self, first);
  int64_t high = st_distribution_bin_start(self, st_min(end, self->bins)) - 1;
  if (low > high) return snprintf(label, room, "-");
  if (low == high) return snprintf(label, room, "%" PRId64, low);
  return snprintf(label, room, "%" PRId64 "..%" PRId64, low, high);
}

static void measure_chart(st_call *call, const st_distribution *self, chart *bars) {
  int64_t group_size = st_divide_up(self->bins, MOST_BARS);
  *bars = (chart){.count = (int)st_divide_up(self->bins, group_size)};
  ST_RUN(call, st_distribution_totals(call->engine, self, group_size, bars->count, bars->totals));
  for (int bar = 0; bar < bars->count; bar++) {
    int width = write_label(self, bar * group_size, (bar + 1) * group_size, bars->labels[bar],
                            sizeof bars->labels[bar]);
    bars->label_width = (int)st_max(bars->label_width, width);
    bars->highest = st_max(bars->highest, bars->totals[bar]);
  }
  bars->total_width = snprintf(NULL, 0, "%" PRId64, bars->highest);
}

/* A count above 0 always gets at least one '#'. */
static void add_bar(luaL_Buffer *text, const chart *bars, int bar) {
  int64_t total = bars->totals[bar];
  char start[64];
  snprintf(start, sizeof start, "\n%*s  %*" PRId64 " |", bars->label_width, bars->labels[bar],
           bars->total_width, total);
  luaL_addstring(text, start);
  if (total == 0) return;
  int64_t length = (int64_t)(LONGEST_BAR * ((double)total / (double)bars->highest) + 0.5);
  for (int64_t i = 0; i < st_max(length, 1); i++) luaL_addchar(text, '#');
}

static int to_string(st_call *call) {
  lua_State *L = call->L;
  const object *found = st_check_object(call, 1, &distribution_class, "the first argument");
  const st_distribution *self = &found->distribution;
  if (!self->counters.storage) {
    lua_pushliteral(L, "distribution (closed)");
    return 1;
  }
  chart bars;
  measure_chart(call, self, &bars);
  lua_pushfstring(L, "distribution of %I..%I in %I bin%s, on %s", (lua_Integer)self->offset,
                  (lua_Integer)(self->offset + self->range - 1), (lua_Integer)self->bins,
                  self->bins == 1 ? "" : "s", st_device_name(st_tensor_device(&self->counters)));
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  for (int bar = 0; bar < bars.count; bar++) add_bar(&text, &bars, bar);
  luaL_pushresult(&text);
  lua_concat(L, 2);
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
    {0},
};

static const st_class distribution_class = {"striate.distribution", methods, release};

const st_function st_distribution_functions[] = {
    {"distribution", new_distribution, 4, ST_FUNCTION, 0},
    {0},
};
