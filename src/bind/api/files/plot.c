/* st.plot, and the figures that it returns. A figure holds a list of layers that no script can
   reach. The library makes those in deferred/plot/layers.lua, and turns them into commands in
   deferred/plot/gnuplot.lua. */
#include "bind/library/library.h"
#include "bind/runtime/arguments.h"
#include "io/format.h"
#include "io/plots/coverage.h"
#include "io/plots/gnuplot.h"

enum { LAYERS_VALUE = 1, MOST_LAYERS = 1000, MOST_TEXT_BYTES = 1000 };

static const st_class figure_class;

static void check_allowed(st_call *call) {
  if (call->engine->policy.no_files) st_raise(call, "the host does not allow plots");
}

/* Replaces the list of layers on top of the stack by a figure. */
static int return_figure(st_call *call) {
  st_push_object(call, &figure_class, 1, LAYERS_VALUE);
  lua_insert(call->L, -2);
  lua_setiuservalue(call->L, -2, LAYERS_VALUE);
  return 1;
}

static void push_layers(st_call *call, int index, const char *what) {
  if (!st_to_object(call, index, &figure_class)) st_raise_expected(call, index, what, "a figure");
  lua_getiuservalue(call->L, index, LAYERS_VALUE);
}

static void check_text(st_call *call, int index, const char *what) {
  st_span text = st_span_of(st_check_string(call, index, what));
  if (text.length > MOST_TEXT_BYTES)
    st_raise(call, "%s must have at most %d bytes, got %" PRId64, what, MOST_TEXT_BYTES,
             text.length);
  if (!st_is_utf8(text)) st_raise(call, "%s is not valid UTF-8", what);
}

/* If the value at `index` is a list that starts with a string, replaces it by a checked copy. */
static bool copy_names(st_call *call, int index) {
  lua_State *L = call->L;
  if (!lua_istable(L, index)) return false;
  bool has_names = lua_rawgeti(L, index, 1) == LUA_TSTRING;
  lua_pop(L, 1);
  if (!has_names) return false;
  int64_t count = st_check_list(call, index, "the names");
  lua_newtable(L);
  for (int64_t i = 1; i <= count; i++) {
    lua_rawgeti(L, index, i);
    check_text(call, lua_gettop(L), "a bar's name");
    lua_rawseti(L, -2, i);
  }
  lua_replace(L, index);
  return true;
}

static bool is_distribution(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TUSERDATA || luaL_getmetafield(L, index, "__name") != LUA_TSTRING)
    return false;
  return strcmp(lua_tostring(L, -1), "striate.distribution") == 0;
}

/* Settings in the place of `y` move on to their own. */
static void skip_absent_y(lua_State *L) {
  if (!lua_istable(L, 2) || lua_rawlen(L, 2) > 0 || !lua_isnil(L, 3)) return;
  lua_pushnil(L);
  bool has_keys = lua_next(L, 2);
  lua_settop(L, 3);
  if (has_keys) lua_insert(L, 2);
}

typedef enum { LINE, SCATTER, BARS, HISTOGRAM, HEATMAP } plot_kind;

static int new_plot(st_call *call) {
#define SHARED "label", "title", "xlabel", "ylabel", "xlog", "ylog"
  enum { TEXT_SETTINGS = 4 };
  static const char *const plain[] = {SHARED, NULL}, *const binned[] = {SHARED, "bins", NULL};
  static const char *const mapped[] = {SHARED, "x", "y", "low", "high", NULL};
#undef SHARED
  lua_State *L = call->L;
  plot_kind kind = (plot_kind)call->variant;
  const char *const *names = kind == HISTOGRAM ? binned : kind == HEATMAP ? mapped : plain;
  check_allowed(call);
  if (kind == LINE || kind == SCATTER) skip_absent_y(L);
  int first = st_read_settings(call, lua_gettop(L), names);
  const char *maker = call->name;
  if (kind == BARS && copy_names(call, 1)) maker = "named_bars";
  if (kind == HISTOGRAM && is_distribution(L, 1)) maker = "distribution";
  lua_pushstring(L, maker);
  lua_pushvalue(L, 1);
  lua_pushvalue(L, 2);
  lua_newtable(L);
  for (int i = 0; names[i]; i++) {
    if (i < TEXT_SETTINGS && !lua_isnil(L, first + i)) check_text(call, first + i, names[i]);
    lua_pushvalue(L, first + i);
    lua_setfield(L, -2, names[i]);
  }
  st_call_library(call, "plot_layer", 4);
  lua_createtable(L, 1, 0);
  lua_insert(L, -2);
  lua_rawseti(L, -2, 1);
  return return_figure(call);
}

static int overlay(st_call *call) {
  enum { UNDER = 3, OVER };
  lua_State *L = call->L;
  push_layers(call, 1, "each operand");
  push_layers(call, 2, "each operand");
  int under = (int)lua_rawlen(L, UNDER), count = under + (int)lua_rawlen(L, OVER);
  if (count > MOST_LAYERS) st_raise(call, "a figure holds at most %d plots", MOST_LAYERS);
  lua_createtable(L, count, 0);
  for (int i = 1; i <= count; i++) {
    lua_rawgeti(L, i <= under ? UNDER : OVER, i <= under ? i : i - under);
    lua_rawseti(L, -2, i);
  }
  return return_figure(call);
}

typedef struct {
  st_list script, picture;
} drawing;

static void release_drawing(void *object) {
  st_list_free(&((drawing *)object)->script);
  st_list_free(&((drawing *)object)->picture);
}

static const st_function no_functions[] = {{0}};
static const st_class drawing_class = {"striate.drawing", no_functions, release_drawing};

/* Adds the piece on top of the stack to a script. deferred/plot/gnuplot.lua describes pieces. */
static void add_piece(st_call *call, st_list *script, bool is_for_svg) {
  lua_State *L = call->L;
  int index = lua_gettop(L);
  if (lua_type(L, index) == LUA_TNUMBER) {
    ST_RUN(call, st_gnuplot_add_number(call->engine, script, lua_tonumber(L, index)));
  } else if (lua_isstring(L, index)) {
    st_span commands = st_span_of(lua_tostring(L, index));
    ST_RUN(call, st_list_append(call->engine, script, commands.data, commands.length));
  } else if (lua_istable(L, index)) {
    lua_rawgeti(L, index, 1);
    st_span text = st_span_of(st_check_string(call, -1, "the text"));
    st_require(call, st_gnuplot_add_text(call->engine, script, text, is_for_svg));
  } else {
    const st_tensor *rows = st_check_tensor(call, index, "the rows");
    st_require(call, st_gnuplot_add_rows(call->engine, script, rows));
    st_free_tensor(call, index);
  }
}

/* Only the library calls this. Its arguments are those of st_find_new_segments. */
static int find_new_segments(st_call *call) {
  const st_tensor *points = st_check_self(call), *flags = st_check_tensor(call, 4, "the flags");
  int64_t columns = st_check_count(call, 2, "columns"), rows = st_check_count(call, 3, "rows");
  ST_RUN(call, st_find_new_segments(call->engine, points, columns, rows, flags));
  return 0;
}

/* Pushes a drawing, which is released as the call ends, with the script for the first argument. */
static drawing *push_drawing(st_call *call, const char *format, int64_t width, int64_t height) {
  static const st_function finder = {"find_new_segments", find_new_segments, 4, ST_FUNCTION, 0};
  lua_State *L = call->L;
  drawing *made = st_push_object(call, &drawing_class, sizeof *made, 0);
  lua_toclose(L, -1);
  push_layers(call, 1, "the first argument");
  lua_pushstring(L, format);
  lua_pushinteger(L, width);
  lua_pushinteger(L, height);
  st_push_function(call, &finder, 0);
  st_call_library(call, "plot_script", 5);
  int pieces = lua_gettop(L);
  for (lua_Integer i = 1; lua_rawgeti(L, pieces, i) != LUA_TNIL; i++, lua_settop(L, pieces))
    add_piece(call, &made->script, strcmp(format, "svg") == 0);
  return made;
}

static const char *check_format(st_call *call, const char *path) {
  static const char *const formats[] = {"png", "svg", "pdf"};
  const char *dot = strrchr(path, '.');
  for (int i = 0; dot && i < ST_COUNT_OF(formats); i++)
    if (st_is_word(st_span_of(dot + 1), formats[i])) return formats[i];
  st_raise(call, "the path must end in .png, .svg or .pdf, got %s",
           st_span_text(st_span_of(path)).text);
}

static st_status save_drawing(st_engine *engine, const char *path, const st_list *script) {
  st_sink sink;
  ST_TRY(st_sink_open(engine, path, &sink));
  return st_sink_close(engine, &sink, st_gnuplot_run(engine, script, &sink));
}

static int save(st_call *call) {
  enum { LEAST_SIDE = 200, MOST_SIDE = 8192 };
  check_allowed(call);
  const char *path = st_check_string(call, 2, "the path");
  int given = ST_SETTINGS(call, 3, "size");
  const char *format = check_format(call, path);
  int64_t size[ST_MAX_NDIM] = {800, 500};
  if (!lua_isnil(call->L, given) &&
      (st_check_integers(call, given, "size", size) != 2 || st_min(size[0], size[1]) < LEAST_SIDE ||
       st_max(size[0], size[1]) > MOST_SIDE))
    st_raise(call, "size must be a width and a height, each from %d to %d", LEAST_SIDE, MOST_SIDE);
  const drawing *made = push_drawing(call, format, size[0], size[1]);
  ST_RUN(call, st_blame(call->engine, save_drawing(call->engine, path, &made->script), path));
  return 0;
}

/* Removes the blanks at the ends of lines, and the empty lines at either end of the text. */
static int64_t trim_lines(char *text, int64_t length) {
  int64_t kept = 0;
  for (int64_t i = 0; i < length; i++) {
    while (text[i] == '\n' && kept > 0 && text[kept - 1] == ' ') kept--;
    if (text[i] != '\n' || kept > 0) text[kept++] = text[i];
  }
  while (kept > 0 && (text[kept - 1] == '\n' || text[kept - 1] == ' ')) kept--;
  return kept;
}

static int to_string(st_call *call) {
  enum { COLUMNS = 79, LINES = 24 };
  check_allowed(call);
  drawing *made = push_drawing(call, "text", COLUMNS, LINES);
  st_list *picture = &made->picture;
  ST_RUN(call, st_gnuplot_run(call->engine, &made->script, &(st_sink){.memory = picture}));
  int64_t length = trim_lines(picture->buffer.data, picture->used);
  lua_pushlstring(call->L, picture->buffer.data, (size_t)length);
  return 1;
}

static const st_function methods[] = {
    {"save", save, 3, ST_METHOD, 0},
    {"__add", overlay, 2, ST_METAMETHOD, 0},
    {"__tostring", to_string, 1, ST_METAMETHOD, 0},
    {0},
};

static const st_class figure_class = {"striate.figure", methods, NULL};

const st_function st_plot_group[] = {
    {"line", new_plot, 3, ST_FUNCTION, LINE},
    {"scatter", new_plot, 3, ST_FUNCTION, SCATTER},
    {"bars", new_plot, 3, ST_FUNCTION, BARS},
    {"histogram", new_plot, 2, ST_FUNCTION, HISTOGRAM},
    {"heatmap", new_plot, 2, ST_FUNCTION, HEATMAP},
    {0},
};
