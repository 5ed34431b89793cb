/* The transforms of st.fft. Its other functions are in
 * lua/striate/library/deferred/frequencies.lua. */
#include "ops/fourier/fourier.h"

#include "bind/runtime/arguments.h"

/* A function's variant is its kind, and these. */
enum { KIND = 3, INVERSE = 4, TWO_AXES = 8 };

/* Both lists of settings have this order. */
enum { LENGTHS, AXES, NORM, OUT };

static int push_transform(st_call *call, st_fourier_request *request, int first) {
  static const char *const norms[] = {"backward", "ortho", "forward", NULL};
  request->kind = (st_fourier_kind)(call->variant & KIND);
  request->is_inverse = call->variant & INVERSE;
  if (!lua_isnil(call->L, first + NORM))
    request->norm = (st_fourier_norm)st_check_choice(call, first + NORM, "norm", norms);
  const st_tensor *source = st_check_self(call), *out = st_opt_tensor(call, first + OUT, "out");
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, st_fourier(call->engine, source, request, out, result));
  return 1;
}

static int along_axis(st_call *call) {
  st_check_self(call);
  int first = ST_SETTINGS(call, 2, "n", "axis", "norm", "out");
  st_fourier_request request = {
      .axes = {true, 1, {st_opt_integer(call, first + AXES, "the axis", -1)}},
      .has_lengths = !lua_isnil(call->L, first + LENGTHS),
      .lengths = {1, {st_opt_integer(call, first + LENGTHS, "n", 1)}}};
  if (request.lengths.lengths[0] < 1) st_raise_expected(call, first + LENGTHS, "n", "1 or more");
  return push_transform(call, &request, first);
}

static int along_axes(st_call *call) {
  st_check_self(call);
  int first = ST_SETTINGS(call, 2, "shape", "axes", "norm", "out");
  st_fourier_request request = {.axes = st_opt_axes(call, first + AXES),
                                .has_lengths = !lua_isnil(call->L, first + LENGTHS)};
  if (request.has_lengths) st_check_shape(call, first + LENGTHS, &request.lengths);
  if (!request.axes.is_given && call->variant & TWO_AXES)
    request.axes = (st_axis_list){true, 2, {-2, -1}};
  return push_transform(call, &request, first);
}

const st_function st_fft_group[] = {
    {"fft", along_axis, 2, ST_FUNCTION, ST_FOURIER_COMPLEX},
    {"ifft", along_axis, 2, ST_FUNCTION, ST_FOURIER_COMPLEX | INVERSE},
    {"rfft", along_axis, 2, ST_FUNCTION, ST_FOURIER_FROM_REAL},
    {"irfft", along_axis, 2, ST_FUNCTION, ST_FOURIER_TO_REAL | INVERSE},
    {"hfft", along_axis, 2, ST_FUNCTION, ST_FOURIER_TO_REAL},
    {"ihfft", along_axis, 2, ST_FUNCTION, ST_FOURIER_FROM_REAL | INVERSE},
    {"fftn", along_axes, 2, ST_FUNCTION, ST_FOURIER_COMPLEX},
    {"ifftn", along_axes, 2, ST_FUNCTION, ST_FOURIER_COMPLEX | INVERSE},
    {"rfftn", along_axes, 2, ST_FUNCTION, ST_FOURIER_FROM_REAL},
    {"irfftn", along_axes, 2, ST_FUNCTION, ST_FOURIER_TO_REAL | INVERSE},
    {"fft2", along_axes, 2, ST_FUNCTION, ST_FOURIER_COMPLEX | TWO_AXES},
    {"ifft2", along_axes, 2, ST_FUNCTION, ST_FOURIER_COMPLEX | INVERSE | TWO_AXES},
    {"rfft2", along_axes, 2, ST_FUNCTION, ST_FOURIER_FROM_REAL | TWO_AXES},
    {"irfft2", along_axes, 2, ST_FUNCTION, ST_FOURIER_TO_REAL | INVERSE | TWO_AXES},
    {0},
};
