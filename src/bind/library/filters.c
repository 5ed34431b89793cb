/* The filters that st.image calls, as `library.filters`. lua/striate/library/meta.lua describes
   their arguments, which the library has checked. */
#include "bind/api/tensor/view.h"
#include "bind/library/library.h"
#include "bind/runtime/arguments.h"
#include "ops/filter/filter.h"

/* Every function takes these first. */
enum { PICTURE = 1, OUT, FIRST_OWN };

static int run(st_call *call, st_filter filter, st_filter_job *job, st_dtype dtype) {
  job->picture = st_check_self(call);
  const st_tensor *out = st_opt_tensor(call, OUT, "out");
  st_tensor spare, *result = st_push_result(call, OUT, &spare);
  if (dtype == ST_NO_DTYPE) dtype = job->picture->dtype;
  ST_RUN(call, st_filter_picture(call->engine, filter, job, dtype, out, result));
  return 1;
}

/* Reads a window: its rows and columns, and how many of each lie before its pixel. */
static st_filter_job job_with_window(st_call *call, int index) {
  int64_t values[ST_MAX_NDIM] = {0};
  st_check_integers(call, index, "the window", values);
  return (st_filter_job){
      .window = {values[0], values[1]}, .before = {values[2], values[3]}, .border = ST_PAD_EDGE};
}

/* A linear filter's own arguments start with these. */
enum { WINDOW = FIRST_OWN, BORDER, WORKING, DTYPE, WEIGHTS };

static st_filter_job linear_job(st_call *call) {
  st_filter_job job = job_with_window(call, WINDOW);
  job.border = st_check_pad_mode(call, BORDER, "border");
  job.working = st_check_dtype(call, WORKING);
  return job;
}

static int correlate(st_call *call) {
  st_filter_job job = linear_job(call);
  job.across = st_opt_tensor(call, WEIGHTS + 1, "the weights");
  *(job.across ? &job.down : &job.kernel) = st_check_tensor(call, WEIGHTS, "the weights");
  return run(call, ST_FILTER_CORRELATE, &job, st_check_dtype(call, DTYPE));
}

static int average(st_call *call) {
  st_filter_job job = linear_job(call);
  job.fold = ST_OP_ADD;
  return run(call, ST_FILTER_FOLD, &job, st_check_dtype(call, DTYPE));
}

static int find_extremes(st_call *call) {
  st_filter_job job = job_with_window(call, WINDOW);
  job.fold = (st_operation)call->variant;
  job.footprint = st_opt_tensor(call, WINDOW + 1, "the footprint");
  return run(call, ST_FILTER_FOLD, &job, ST_NO_DTYPE);
}

static int median(st_call *call) {
  st_filter_job job = job_with_window(call, WINDOW);
  return run(call, ST_FILTER_MEDIAN, &job, ST_NO_DTYPE);
}

static int integral(st_call *call) {
  return run(call, ST_FILTER_INTEGRAL, &(st_filter_job){0}, st_check_dtype(call, FIRST_OWN));
}

static int canny(st_call *call) {
  st_filter_job job = {.low = st_check_real(call, FIRST_OWN, "low"),
                       .high = st_check_real(call, FIRST_OWN + 1, "high")};
  return run(call, ST_FILTER_CANNY, &job, ST_BOOL);
}

const st_function st_library_filters[] = {
    {"correlate", correlate, WEIGHTS + 1, ST_FUNCTION, 0},
    {"average", average, DTYPE, ST_FUNCTION, 0},
    {"erode", find_extremes, WINDOW + 1, ST_FUNCTION, ST_OP_MINIMUM},
    {"dilate", find_extremes, WINDOW + 1, ST_FUNCTION, ST_OP_MAXIMUM},
    {"median", median, WINDOW, ST_FUNCTION, 0},
    {"integral", integral, FIRST_OWN, ST_FUNCTION, 0},
    {"canny", canny, FIRST_OWN + 1, ST_FUNCTION, 0},
    {0},
};
