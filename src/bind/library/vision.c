/* The loops under st.image's warps and measurements. The library's files check the arguments, and
   lua/striate/library/meta.lua describes them. */
#include "ops/image/vision.h"
#include "bind/library/library.h"
#include "bind/runtime/arguments.h"

/* Reads the table of settings that follows a picture and two more arguments. Gives the stack index
   of `out`. */
static int read_sample_settings(st_call *call, st_sample_settings *settings) {
  enum { MODE, BORDER, VALUE, OUT };
  static const char *const modes[] = {"nearest", "linear", "cubic", NULL};
  static const char *const borders[] = {[ST_PAD_CONSTANT] = "constant",
                                        [ST_PAD_EDGE] = "edge",
                                        [ST_PAD_REFLECT] = "reflect",
                                        [ST_PAD_WRAP] = "wrap",
                                        NULL};
  const int first = ST_SETTINGS(call, 4, "mode", "border", "value", "out");
  *settings = (st_sample_settings){ST_SAMPLE_LINEAR, ST_PAD_CONSTANT, st_boolean(false),
                                   st_opt_tensor(call, first + OUT, "out")};
  if (!lua_isnil(call->L, first + MODE))
    settings->mode = (st_sample_mode)(1 << st_check_choice(call, first + MODE, "mode", modes));
  if (!lua_isnil(call->L, first + BORDER))
    settings->border = (st_pad_mode)st_check_choice(call, first + BORDER, "border", borders);
  if (!lua_isnil(call->L, first + VALUE)) {
    if (settings->border != ST_PAD_CONSTANT)
      st_raise(call, "border '%s' takes no value", borders[settings->border]);
    settings->value = st_check_number(call, first + VALUE, "the value");
  }
  return first + OUT;
}

static int sample(st_call *call) {
  st_sample_settings settings;
  const int out = read_sample_settings(call, &settings);
  const st_tensor *picture = st_check_self(call), *rows = st_check_tensor(call, 2, "the rows");
  const st_tensor *columns = st_check_tensor(call, 3, "the columns");
  st_tensor spare, *result = st_push_result(call, out, &spare);
  ST_RUN(call, st_sample_picture(call->engine, picture, rows, columns, &settings, result));
  return 1;
}

static int warp(st_call *call) {
  st_sample_settings settings;
  const int out = read_sample_settings(call, &settings);
  const st_tensor *picture = st_check_self(call);
  double matrix[9];
  for (int i = 0; i < ST_COUNT_OF(matrix); i++) {
    lua_rawgeti(call->L, 2, i + 1);
    matrix[i] = st_check_real(call, lua_gettop(call->L), "each entry of the matrix");
    lua_pop(call->L, 1);
  }
  int64_t size[ST_MAX_NDIM];
  st_check_integers(call, 3, "the shape", size);
  st_tensor spare, *result = st_push_result(call, out, &spare);
  ST_RUN(call, st_warp(call->engine, picture, matrix, size, &settings, result));
  return 1;
}

static int convert(st_call *call) {
  enum { CONVERSION = 2, OUT };
  const st_tensor *picture = st_check_self(call), *out = st_opt_tensor(call, OUT, "out");
  const st_conversion conversion =
      (st_conversion)st_check_count(call, CONVERSION, "the conversion");
  st_tensor spare, *result = st_push_result(call, OUT, &spare);
  ST_RUN(call, st_convert_colours(call->engine, picture, conversion, out, result));
  return 1;
}

static int clahe(st_call *call) {
  enum { TILES = 2, CLIP, OUT };
  const st_tensor *picture = st_check_self(call), *out = st_opt_tensor(call, OUT, "out");
  int64_t tiles[ST_MAX_NDIM];
  st_check_integers(call, TILES, "tiles", tiles);
  const double clip = st_check_real(call, CLIP, "clip");
  st_tensor spare, *result = st_push_result(call, OUT, &spare);
  ST_RUN(call, st_clahe(call->engine, picture, tiles, clip, out, result));
  return 1;
}

static int best_split(st_call *call) {
  lua_pushinteger(call->L, st_best_split(st_check_self(call)));
  return 1;
}

static int label(st_call *call) {
  const st_tensor *mask = st_check_self(call);
  st_tensor *labels = st_push_handle(call);
  int64_t count = 0;
  ST_RUN(call, st_label(call->engine, mask, lua_toboolean(call->L, 2), labels, &count));
  lua_pushinteger(call->L, count);
  return 2;
}

static int regions(st_call *call) {
  const st_tensor *labels = st_check_self(call);
  const int64_t count = st_check_count(call, 2, "the count");
  st_tensor *results[3];
  for (int i = 0; i < ST_COUNT_OF(results); i++) results[i] = st_push_handle(call);
  ST_RUN(call, st_regions(call->engine, labels, count, results));
  return ST_COUNT_OF(results);
}

static int distance(st_call *call) {
  enum { DTYPE = 2, OUT };
  const st_tensor *mask = st_check_self(call), *out = st_opt_tensor(call, OUT, "out");
  const st_dtype dtype = st_check_dtype(call, DTYPE);
  st_tensor spare, *result = st_push_result(call, OUT, &spare);
  ST_RUN(call, st_distance(call->engine, mask, dtype, out, result));
  return 1;
}

const st_function st_library_vision[] = {
    {"sample", sample, 4, ST_FUNCTION, 0},
    {"warp", warp, 4, ST_FUNCTION, 0},
    {"convert", convert, 3, ST_FUNCTION, 0},
    {"clahe", clahe, 4, ST_FUNCTION, 0},
    {"label", label, 2, ST_FUNCTION, 0},
    {"regions", regions, 2, ST_FUNCTION, 0},
    {"distance", distance, 3, ST_FUNCTION, 0},
    {"best_split", best_split, 1, ST_FUNCTION, 0},
    {0},
};
