/* st.matmul, st.dot, st.softmax, st.conv2d, st.nn.attention and st.resize. */
#include "ops/product/network.h"

#include "bind/runtime/arguments.h"

enum { MATMUL, DOT };

static int multiply(st_call *call) {
  enum { OUT, COMBINE };
  int first = ST_SETTINGS(call, 3, "out", "combine");
  const st_tensor *a = st_check_self(call), *b = st_check_tensor(call, 2, "the second argument");
  const st_tensor *out = st_opt_tensor(call, first + OUT, "out");
  st_operation combine = st_opt_combine(call, first + COMBINE);
  st_product *product = call->variant == MATMUL ? st_matmul : st_dot;
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, combine ? st_combine_product(call->engine, product, a, b, out, combine)
                       : product(call->engine, a, b, out, result));
  if (!out && result->shape.ndim == 0) st_unwrap_scalar(call, result);
  return 1;
}

static int softmax(st_call *call) {
  enum { AXIS, OUT };
  int first = ST_SETTINGS(call, 2, "axis", "out");
  const st_tensor *source = st_check_self(call), *out = st_opt_tensor(call, first + OUT, "out");
  int axis = st_opt_axis(call, first + AXIS, source->shape.ndim, -1);
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, st_softmax(call->engine, source, axis, out, result));
  return 1;
}

static void check_pair(st_call *call, int index, const char *what, int64_t *pair) {
  int64_t values[ST_MAX_NDIM];
  int count = st_check_integers(call, index, what, values);
  if (count != 2)
    st_raise(call, "%s must be {height, width}, got %s", what, st_list_text(values, count).text);
  pair[0] = values[0], pair[1] = values[1];
}

/* Reads {height, width}, or one number that stands for both. */
static void opt_pair(st_call *call, int index, const char *what, int64_t otherwise, int64_t *pair) {
  if (lua_istable(call->L, index))
    check_pair(call, index, what, pair);
  else
    pair[0] = pair[1] = st_opt_integer(call, index, what, otherwise);
}

static int conv2d(st_call *call) {
  enum { STRIDE, PADDING, DILATION, GROUPS, BIAS, OUT };
  int first = ST_SETTINGS(call, 3, "stride", "padding", "dilation", "groups", "bias", "out");
  const st_tensor *images = st_check_self(call), *weights = st_check_tensor(call, 2, "the weights");
  st_convolution_settings settings = {.bias = st_opt_tensor(call, first + BIAS, "bias")};
  settings.out = st_opt_tensor(call, first + OUT, "out");
  opt_pair(call, first + STRIDE, "stride", 1, settings.windowing.stride);
  static const char *const named_paddings[] = {"same", NULL};
  settings.keeps_size = lua_type(call->L, first + PADDING) == LUA_TSTRING;
  if (settings.keeps_size)
    st_check_choice(call, first + PADDING, "padding", named_paddings);
  else
    opt_pair(call, first + PADDING, "padding", 0, settings.windowing.padding);
  opt_pair(call, first + DILATION, "dilation", 1, settings.windowing.dilation);
  settings.groups = st_opt_integer(call, first + GROUPS, "groups", 1);
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, st_conv2d(call->engine, images, weights, &settings, result));
  return 1;
}

static int resize(st_call *call) {
  enum { MODE, OUT };
  static const char *const modes[] = {"linear",  "nearest", "nearest_centre", "area", "cubic",
                                      "lanczos", NULL};
  int first = ST_SETTINGS(call, 3, "mode", "out");
  const st_tensor *image = st_check_self(call), *out = st_opt_tensor(call, first + OUT, "out");
  int64_t size[2];
  check_pair(call, 2, "the size", size);
  st_resize_mode mode = lua_isnil(call->L, first + MODE)
                            ? ST_RESIZE_LINEAR
                            : (st_resize_mode)st_check_choice(call, first + MODE, "mode", modes);
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, st_resize(call->engine, image, size, mode, out, result));
  return 1;
}

static int attention(st_call *call) {
  enum { MASK, CAUSAL, OUT };
  int first = ST_SETTINGS(call, 4, "mask", "causal", "out");
  const st_tensor *q = st_check_tensor(call, 1, "the queries");
  const st_tensor *k = st_check_tensor(call, 2, "the keys");
  const st_tensor *v = st_check_tensor(call, 3, "the values");
  st_attention_settings settings = {.mask = st_opt_tensor(call, first + MASK, "mask")};
  settings.is_causal = st_opt_boolean(call, first + CAUSAL, "causal", false);
  settings.out = st_opt_tensor(call, first + OUT, "out");
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, st_attention(call->engine, q, k, v, &settings, result));
  return 1;
}

const st_function st_nn_group[] = {{"attention", attention, 4, ST_FUNCTION, 0}, {0}};

const st_function st_network_functions[] = {
    {"matmul", multiply, 3, ST_BOTH, MATMUL}, {"dot", multiply, 3, ST_BOTH, DOT},
    {"softmax", softmax, 2, ST_BOTH, 0},      {"conv2d", conv2d, 3, ST_BOTH, 0},
    {"resize", resize, 3, ST_BOTH, 0},        {0},
};
