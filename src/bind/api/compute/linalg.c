/* The functions of st.linalg that factorise. The others are in lua/striate/library/deferred. */
#include "ops/linalg/linalg.h"

#include "bind/runtime/arguments.h"
#include "ops/copy/copy.h"

/* A peek does not outlast a Lua allocation, so the operands are read again after the results are
   made. */
static void read_operands(st_call *call, st_linalg_request *request, st_peek *rooms) {
  request->a = st_peek_self(call, &rooms[0]);
  if (request->task != ST_LINALG_SOLVE && request->task != ST_LINALG_LSTSQ) return;
  request->b = st_peek_tensor(call, 2, &rooms[1]);
  if (!request->b) st_raise_expected(call, 2, "the second argument", "a tensor");
}

/* `out_index` is the place of the setting `out` on the stack, or 0 if there is no such setting. */
static int push_results(st_call *call, st_linalg_request request, int out_index) {
  st_peek operands[2], rooms[ST_MOST_LINALG_RESULTS];
  const st_tensor *targets[ST_MOST_LINALG_RESULTS] = {0};
  const st_tensor *out = out_index ? st_opt_tensor(call, out_index, "out") : NULL;
  st_linalg_results results;
  request.task = (st_linalg_task)call->variant;
  read_operands(call, &request, operands);
  if (out) {
    ST_RUN(call, st_linalg(call->engine, &request, &out, false));
    lua_pushvalue(call->L, out_index);
    return 1;
  }
  st_require(call, st_linalg_describe(call->engine, &request, &results));
  for (int i = 0; i < results.count; i++)
    targets[i] =
        st_push_new(call, results.dtypes[i], &results.shapes[i], results.device, &rooms[i]);
  read_operands(call, &request, operands);
  ST_RUN(call, st_linalg(call->engine, &request, targets, true));
  for (int i = 0; i < results.count && results.shapes[0].ndim == 0; i++) {
    st_number value;
    st_require(call, st_read_element(call->engine, targets[i], 0, &value));
    st_push_number(call->L, value);
  }
  return results.count;
}

static int with_no_settings(st_call *call) {
  return push_results(call, (st_linalg_request){0}, 0);
}

static int with_out(st_call *call) {
  int settings = call->variant == ST_LINALG_SOLVE ? 3 : 2;
  return push_results(call, (st_linalg_request){0}, ST_SETTINGS(call, settings, "out"));
}

static int cholesky(st_call *call) {
  enum { UPPER, OUT };
  int first = ST_SETTINGS(call, 2, "upper", "out");
  bool is_upper = st_opt_boolean(call, first + UPPER, "upper", false);
  return push_results(call, (st_linalg_request){.is_upper = is_upper}, first + OUT);
}

static int qr(st_call *call) {
  static const char *const modes[] = {"reduced", "complete", NULL};
  int mode = ST_SETTINGS(call, 2, "mode");
  bool is_full = !lua_isnil(call->L, mode) && st_check_choice(call, mode, "mode", modes) == 1;
  return push_results(call, (st_linalg_request){.is_full = is_full}, 0);
}

static int svd(st_call *call) {
  bool is_full = st_opt_boolean(call, ST_SETTINGS(call, 2, "full_matrices"), "full_matrices", true);
  return push_results(call, (st_linalg_request){.is_full = is_full}, 0);
}

static int lstsq(st_call *call) {
  enum { RTOL, OUT };
  int first = ST_SETTINGS(call, 3, "rtol", "out");
  double rtol = st_opt_real(call, first + RTOL, "rtol", -1);
  if (!lua_isnil(call->L, first + RTOL) && !(rtol >= 0))
    st_raise_expected(call, first + RTOL, "rtol", "0 or more");
  return push_results(call, (st_linalg_request){.rtol = rtol}, first + OUT);
}

const st_function st_linalg_group[] = {
    {"solve", with_out, 3, ST_FUNCTION, ST_LINALG_SOLVE},
    {"inv", with_out, 2, ST_FUNCTION, ST_LINALG_INV},
    {"det", with_out, 2, ST_FUNCTION, ST_LINALG_DET},
    {"slogdet", with_no_settings, 1, ST_FUNCTION, ST_LINALG_SLOGDET},
    {"cholesky", cholesky, 2, ST_FUNCTION, ST_LINALG_CHOLESKY},
    {"qr", qr, 2, ST_FUNCTION, ST_LINALG_QR},
    {"svd", svd, 2, ST_FUNCTION, ST_LINALG_SVD},
    {"svdvals", with_out, 2, ST_FUNCTION, ST_LINALG_SVDVALS},
    {"eigh", with_no_settings, 1, ST_FUNCTION, ST_LINALG_EIGH},
    {"eigvalsh", with_out, 2, ST_FUNCTION, ST_LINALG_EIGVALSH},
    {"eig", with_no_settings, 1, ST_FUNCTION, ST_LINALG_EIG},
    {"eigvals", with_out, 2, ST_FUNCTION, ST_LINALG_EIGVALS},
    {"lstsq", lstsq, 3, ST_FUNCTION, ST_LINALG_LSTSQ},
    {0},
};
