/* The CPU's table of primitives. */
#include "backend/backend.h"
#include "backend/cpu/copy/inplace.h"
#include "backend/cpu/filter/filter.h"
#include "backend/cpu/fourier/fourier.h"
#include "backend/cpu/histogram/count.h"
#include "backend/cpu/image/resize.h"
#include "backend/cpu/image/vision.h"
#include "backend/cpu/index/select.h"
#include "backend/cpu/linalg/linalg.h"
#include "backend/cpu/math/replay.h"
#include "backend/cpu/product/product.h"
#include "backend/cpu/random/random.h"
#include "backend/cpu/runtime/cpu.h"
#include "backend/cpu/runtime/storage.h"
#include "backend/cpu/signal/signal.h"
#include "backend/cpu/sort/order.h"

static st_status copy(st_engine *engine, st_loop *loop) {
  if (engine) return st_cpu_copy(engine, loop);
  st_cpu_copy_alone(loop);
  return ST_OK;
}

static st_status prepare_region(st_engine *engine, st_job *job, st_job_plan **plan) {
  return st_program_folds(&job->program) ? st_cpu_prepare_reduction(engine, job, plan)
                                         : st_cpu_prepare_elementwise(engine, job, plan);
}

static st_status prepare(st_engine *engine, st_job *job, st_job_plan **plan) {
  if (st_job_is_copy(job)) return st_cpu_prepare_copy(engine, job, plan);
  /* A small chained view is copied whole, which is quicker than taking it region by region. */
  ST_TRY(st_cpu_prepare_windows(engine, job, plan));
  return *plan ? ST_OK : st_prepare_by_regions(engine, job, prepare_region, plan);
}

const st_backend st_host_backend = {
    .name = "cpu",

    .allocate = st_cpu_allocate,
    .upload = st_cpu_upload,
    .download = st_cpu_download,
    .zero = st_cpu_zero,

    .prepare = prepare,
    .has_flexible_plans = true,
    .add_to_replay = st_cpu_add_to_replay,
    .run_replay = st_cpu_run_replay,
    .free_replay = st_cpu_free_replay,
    .copy = copy,
    .interleave = st_cpu_interleave,
    .transpose_squares = st_cpu_transpose_squares,
    .transpose_segments = st_cpu_transpose_segments,

    .scan = st_cpu_scan,
    .find_extremes = st_cpu_find_extremes,
    .softmax = st_cpu_softmax,
    .log_softmax = st_cpu_log_softmax,

    .check_indices = st_cpu_check_indices,
    .take = st_cpu_take,
    .put = st_cpu_put,
    .count_true = st_cpu_count_true,
    .compress = st_cpu_compress,

    .sort = st_cpu_sort,
    .search = st_cpu_search,
    .unique = st_cpu_unique,
    .quantiles = st_cpu_quantiles,

    .histogram = st_cpu_count,
    .weighted_histogram = st_cpu_weighted_histogram,
    .equalize = st_cpu_equalize,

    .fourier = st_cpu_fourier,
    .linalg = st_cpu_linalg,
    .matmul = st_cpu_matmul,
    .convolve = st_cpu_convolve,
    .resize_linear = st_cpu_resize,
    .resize_nearest = st_cpu_resize_nearest,
    .convert_colours = st_cpu_convert_colours,
    .resample = st_cpu_resample,
    .sample = st_cpu_sample,
    .clahe = st_cpu_clahe,
    .label = st_cpu_label,
    .regions = st_cpu_regions,
    .distance = st_cpu_distance,

    .correlate = st_cpu_correlate,
    .fold_windows = st_cpu_fold_windows,
    .integral = st_cpu_integral,
    .median_filter = st_cpu_median_filter,
    .canny = st_cpu_canny,

    .iir_filter = st_cpu_iir_filter,
    .find_peaks = st_cpu_find_peaks,

    .random = st_cpu_random,

    .sort_dtype = st_key_dtype,
    .resize_dtype = st_cpu_resize_dtype,
    .threshold_dtype = st_cpu_threshold_dtype,
    .matmul_suits = st_cpu_matmul_suits,
    .softmax_suits = st_cpu_softmax_suits,
    .most_unsorted_quantiles = 5, /* for more, one sort is quicker than a selection for each */
    .stages_in_cache = true,
    .transposes_layers = true,
    .search_converts = true,
    .take_checks_indices = true,
    .follows_lines = true,
    .multiplies_complex = true,
    .take_reads_chains = true,
    .histogram_reads_chains = true,
    .convolve_reads_strides = true,
    .draws_half_normals = true,
};
