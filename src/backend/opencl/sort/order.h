/* Ordering on a device. Tensors are contiguous and may have any dtype. Nothing is empty unless it
   says so, and positions count from 1. A "new" tensor starts its buffer. */
#ifndef ST_OPENCL_SORT_ORDER_H
#define ST_OPENCL_SORT_ORDER_H

#include "core/tensor.h"

enum { ST_LONGEST_DEVICE_SORT = INT32_MAX };

typedef struct {
  const st_tensor *source; /* lines of `length` elements each */
  int64_t length;
  int64_t kept; /* how many of each sorted line are stored */
  bool descending;
  uint64_t highest; /* a bound on unsigned elements that saves passes, or 0 */
  /* Either result may be NULL. Without positions, every NaN becomes the positive quiet one. */
  const st_tensor *values, *positions;
} st_sort_job;

/* A stable sort, with NaN last. Refuses lines longer than ST_LONGEST_DEVICE_SORT. */
st_status st_opencl_sort(st_engine *engine, const st_sort_job *job);

/* The part of that for lines that do not fit in local memory. */
st_status st_opencl_radix_sort(st_engine *engine, const st_sort_job *job);

/* As st_cpu_search. `sorted` may be empty, and `result` is int64 or uint32. */
st_status st_opencl_search(st_engine *engine, const st_tensor *sorted, const st_tensor *values,
                           bool after_equals, const st_tensor *result);

/* Numbers each element by its run of equal values. Both are new, and `numbers` is uint32. */
st_status st_opencl_number_runs(st_engine *engine, const st_tensor *sorted,
                                const st_tensor *numbers);

/* All of these are new. `starts` has one more element than there are runs. */
typedef struct {
  const st_tensor *sorted, *positions, *numbers;
  const st_tensor *values, *starts, *inverse;
} st_run_listing;

/* Stores each run's value and its start from 0, and at each position the number of its run. */
st_status st_opencl_list_runs(st_engine *engine, const st_run_listing *listing);

typedef struct {
  const st_tensor *sorted; /* a new matrix, in any dtype but a 16-bit float */
  const st_tensor *shares; /* float64 from 0 to 1, or NULL for the one `share` */
  double share;
  bool skipnan;
} st_sorted_quantiles;

/* Stores result[share][line]. The result is new, and float64 if the device has it, else float32. */
st_status st_opencl_quantiles(st_engine *engine, const st_sorted_quantiles *job,
                              const st_tensor *result);

#endif
