/* The counting that distributions, histograms and equalisation share. */
#ifndef ST_OPS_HISTOGRAM_COUNT_H
#define ST_OPS_HISTOGRAM_COUNT_H

#include "ops/common/result.h"
#include "ops/histogram/binning.h"

/* Gives a borrowed view of the same elements with no axis that only repeats them, and none that
   runs backwards. The source is not empty, and has each element of the view `*repeats` times. */
st_tensor st_without_repeats(const st_tensor *source, int64_t *repeats);

/* Returns true if the values are a chained view that their back end cannot count in place. st_count
   copies those a part at a time, so it may run out of memory after it has changed the counts. */
bool st_counts_from_copy(const st_tensor *values);

/* Fills in all of a job but its counts, for `values` that are not empty and need no copy. */
void st_plan_count(st_engine *engine, const st_binning *binning, const st_tensor *values,
                   const st_tensor *weights, st_histogram_job *job);

/* Adds to `counts` as st_histogram_job describes, on the device of the checked `values`. `weights`
   is NULL, or has the shape of `values`, and the binning then has thresholds. */
st_status st_count(st_engine *engine, const st_binning *binning, const st_tensor *values,
                   const st_tensor *weights, const st_tensor *counts);

/* Zeroes a dense tensor. */
st_status st_clear_counts(st_engine *engine, const st_tensor *counts);

#endif
