/* OpenCL's table of primitives. */
#include "backend/opencl/primitives.h"
#include "backend/opencl/runtime/opencl.h"
#include "backend/opencl/runtime/plan.h"

static st_status prepare_region(st_engine *engine, st_job *job, st_job_plan **plan) {
  return st_program_folds(&job->program) ? st_opencl_prepare_reduction(engine, job, plan)
                                         : st_opencl_prepare_elementwise(engine, job, plan);
}

/* A GPU's kernel tells the interior of a padded view from its borders by itself. A copy on a CPU
   reads chained views fast enough that one launch beats a launch for each region. */
static st_status prepare(st_engine *engine, st_job *job, st_job_plan **plan) {
  if (st_job_is_copy(job)) return st_opencl_prepare_copy(engine, job, plan);
  if (job->loop.operands[0].storage->device->gpu_shape) return prepare_region(engine, job, plan);
  return st_prepare_by_regions(engine, job, prepare_region, plan);
}

/* A narrow dtype takes fewer passes of the radix sort, so every dtype is sorted as it is. */
static st_dtype sort_dtype(st_dtype dtype) {
  return dtype;
}

/* The kernel takes wide integers as they are, so that they need no fp64. */
static st_dtype resize_dtype(st_dtype dtype) {
  return dtype == ST_UINT8 || dtype == ST_UINT16 || st_itemsize(dtype) >= 4 ? dtype : ST_FLOAT32;
}

/* A device may lack fp64, so integers are compared as integers. */
static st_dtype threshold_dtype(st_dtype dtype, int64_t bins, bool are_edges_below_2_to_53) {
  (void)bins, (void)are_edges_below_2_to_53;
  if (st_is_float(dtype)) return st_working_dtype(dtype);
  return dtype == ST_UINT64 ? ST_UINT64 : ST_INT64;
}

const st_backend st_opencl_backend = {
    .name = "opencl",
    .device_at = st_opencl_device,
    .device_named = st_opencl_find,
    .synchronize = st_opencl_synchronize,
    .close = st_opencl_close,

    .allocate = st_opencl_allocate,
    .upload = st_opencl_upload,
    .download = st_opencl_download,
    .zero = st_opencl_zero,
    .map = st_opencl_map,
    .await_map = st_opencl_await_map,
    .unmap = st_opencl_unmap,

    .prepare = prepare,
    .copy = st_opencl_copy,
    .transpose_squares = st_opencl_transpose_squares,
    .transpose_segments = st_opencl_transpose_segments,
    .exchange_slots = st_opencl_exchange_slots,

    .scan = st_opencl_scan,
    .softmax = st_opencl_softmax,

    .take = st_opencl_take,
    .put_sorted = st_opencl_put_sorted,
    .count_true = st_opencl_count_true,
    .compress = st_opencl_compress,

    .sort = st_opencl_sort,
    .search = st_opencl_search,
    .unique = st_opencl_unique,
    .quantiles = st_opencl_quantiles,

    .histogram = st_opencl_histogram,
    .sum_sorted = st_opencl_sum_sorted,
    .equalize = st_opencl_equalize,

    .matmul = st_opencl_matmul,
    .convolve = st_opencl_convolve,
    .resize_linear = st_opencl_resize_linear,
    .resize_nearest = st_opencl_resize_nearest,
    .resample = st_opencl_resample,
    .sample = st_opencl_sample,
    .clahe = st_opencl_clahe,

    .fourier = st_opencl_fourier,
    .random = st_opencl_random,

    .sort_dtype = sort_dtype,
    .resize_dtype = resize_dtype,
    .threshold_dtype = threshold_dtype,
    .matmul_suits = st_opencl_matmul_suits,
    .softmax_suits = st_opencl_softmax_suits,
    .resize_reads_strides = true,
};
