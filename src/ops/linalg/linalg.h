/* Factorisations of the matrices in a tensor's last two axes, and what follows from them. */
#ifndef ST_OPS_LINALG_LINALG_H
#define ST_OPS_LINALG_LINALG_H

#include "backend/linalg_job.h"
#include "ops/common/result.h"

/* The settings are those of st_linalg_job. */
typedef struct {
  st_linalg_task task;
  const st_tensor *a;
  const st_tensor *b; /* for solve and lstsq: one vector, or matrices whose columns are vectors */
  bool is_upper, is_full;
  double rtol; /* negative for the default */
} st_linalg_request;

typedef struct {
  st_device *device;
  st_dtype operand_dtype; /* what the operands are converted to */
  st_shape batch;
  int count;
  st_dtype dtypes[ST_MOST_LINALG_RESULTS];
  st_shape shapes[ST_MOST_LINALG_RESULTS];
} st_linalg_results;

/* Checks the operands, and describes the results. */
st_status st_linalg_describe(st_engine *engine, const st_linalg_request *request,
                             st_linalg_results *results);

/* Fills a target for each result. `are_new` says that the targets are dense and have just been
   made. Any others are taken as an `out` is, and keep their values if a matrix has no answer. */
st_status st_linalg(st_engine *engine, const st_linalg_request *request,
                    const st_tensor *const *targets, bool are_new);

#endif
