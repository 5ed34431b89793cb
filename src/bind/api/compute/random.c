/* st.random, and the methods of the generator that it returns. */
#include "ops/create/random.h"

#include "bind/runtime/arguments.h"
#include "platform/entropy.h"

static const st_class generator_class;

static st_draw *check_generator(st_call *call) {
  return st_check_object(call, 1, &generator_class, "the first argument");
}

/* Reads the settings that every method shares, and draws the values. The `device` setting is at
   `out_index + 1`, and `dtype_index` is 0 for a method with no `dtype` setting. The default device
   is that of `out`. So is the default dtype, if it is of the same kind as the values. */
static int sample(st_call *call, st_draw *next, st_sampling *sampling, int dtype_index,
                  int out_index) {
  const st_tensor *out = sampling->out = st_opt_tensor(call, out_index, "out");
  st_device *out_device = out && out->storage ? st_tensor_device(out) : NULL;
  sampling->device = st_opt_device(call, out_index + 1, out_device);
  if (dtype_index) {
    bool follows_out = out && st_dtype_kind(out->dtype) == st_dtype_kind(sampling->dtype);
    sampling->dtype = st_opt_dtype(call, dtype_index, follows_out ? out->dtype : sampling->dtype);
  }
  st_tensor spare, *result = st_push_result(call, out_index, &spare);
  ST_RUN(call, st_sample(call->engine, next, sampling, result));
  return 1;
}

static int draw_floats(st_call *call) {
  enum { DTYPE = 2, OUT };
  st_sampling sampling = {.law = (st_law)call->variant, .dtype = ST_FLOAT64};
  bool is_uniform = sampling.law == ST_UNIFORM;
  const char *names[] = {is_uniform ? "low" : "mean", is_uniform ? "high" : "std"};
  st_draw *next = check_generator(call);
  st_check_shape(call, 2, &sampling.shape);
  int first = ST_SETTINGS(call, 3, names[0], names[1], "dtype", "out", "device");
  for (int i = 0; i < 2; i++)
    sampling.parameters[i] = st_real(st_opt_real(call, first + i, names[i], i));
  return sample(call, next, &sampling, first + DTYPE, first + OUT);
}

static int draw_integers(st_call *call) {
  enum { DTYPE, OUT };
  st_sampling sampling = {.law = ST_INTEGERS, .dtype = ST_INT64};
  st_draw *next = check_generator(call);
  sampling.parameters[0] = st_integer(st_check_integer(call, 2, "low"));
  sampling.parameters[1] = st_integer(st_check_integer(call, 3, "high"));
  st_check_shape(call, 4, &sampling.shape);
  int first = ST_SETTINGS(call, 5, "dtype", "out", "device");
  return sample(call, next, &sampling, first + DTYPE, first + OUT);
}

static int permutation(st_call *call) {
  st_draw *next = check_generator(call);
  st_sampling sampling = {
      .law = ST_PERMUTATION, .dtype = ST_INT64, .shape = {1, {st_check_count(call, 2, "n")}}};
  return sample(call, next, &sampling, 0, ST_SETTINGS(call, 3, "out", "device"));
}

static const st_function generator_functions[] = {
    {"uniform", draw_floats, 3, ST_METHOD, ST_UNIFORM},
    {"normal", draw_floats, 3, ST_METHOD, ST_NORMAL},
    {"integers", draw_integers, 5, ST_METHOD, 0},
    {"permutation", permutation, 3, ST_METHOD, 0},
    {0},
};

static const st_class generator_class = {"striate.random", generator_functions, NULL};

static int make_generator(st_call *call) {
  uint64_t seed =
      lua_isnil(call->L, 1) ? st_fresh_seed() : (uint64_t)st_check_integer(call, 1, "the seed");
  st_draw *next = st_push_object(call, &generator_class, sizeof *next, 0);
  next->seed = seed;
  return 1;
}

const st_function st_random_functions[] = {
    {"random", make_generator, 1, ST_FUNCTION, 0},
    {0},
};
