#include "backend/dry_run.h"

#include <string.h>

static st_status allocate(st_engine *engine, st_device *device, int64_t bytes,
                          st_storage **storage) {
  /* Operations rely on a real allocation to fail before their sizes could overflow. */
  if (bytes > INT64_C(1) << 56)
    return st_refuse(engine, "a tensor of %" PRId64 " bytes is too large for any device", bytes);
  ST_TRY(st_storage_adopt(engine, NULL, NULL, NULL, storage));
  (*storage)->device = device;
  return ST_OK;
}

static st_status upload(st_engine *engine, st_storage *storage, int64_t offset, const void *data,
                        int64_t bytes) {
  (void)engine, (void)storage, (void)offset, (void)data, (void)bytes;
  return ST_OK;
}

static st_status download(st_engine *engine, st_storage *storage, int64_t offset, void *data,
                          int64_t bytes) {
  (void)engine, (void)storage, (void)offset;
  memset(data, 0, (size_t)bytes);
  return ST_OK;
}

#define DO_NOTHING(name, job_type)                         \
  static st_status name(st_engine *engine, job_type job) { \
    (void)engine, (void)job;                               \
    return ST_OK;                                          \
  }

DO_NOTHING(run, st_job_plan *)
DO_NOTHING(zero, const st_tensor *)
DO_NOTHING(copy, st_loop *)
DO_NOTHING(scan, const st_scan_job *)
DO_NOTHING(iir_filter, const st_iir_job *)
DO_NOTHING(put, const st_put_job *)
DO_NOTHING(sort, const st_sort_job *)
DO_NOTHING(search, const st_search_job *)
DO_NOTHING(quantiles, const st_quantile_job *)
DO_NOTHING(histogram, const st_histogram_job *)
DO_NOTHING(equalize, const st_equalize_job *)
DO_NOTHING(matmul, const st_matmul_job *)
DO_NOTHING(filter, const st_filter_job *)
DO_NOTHING(fourier, const st_fourier_job *)
DO_NOTHING(linalg, st_linalg_job *)
DO_NOTHING(resize, const st_resize_job *)
DO_NOTHING(sample, const st_sample_job *)
DO_NOTHING(clahe, const st_clahe_job *)
DO_NOTHING(label, st_label_job *)
DO_NOTHING(distance, const st_distance_job *)

static st_status prepare(st_engine *engine, st_job *job, st_job_plan **plan) {
  (void)job;
  if (!(*plan = st_allocate(engine, sizeof **plan))) return ST_NO_MEMORY;
  (*plan)->run = run;
  return ST_OK;
}

static st_status check_indices(st_engine *engine, const st_tensor *indices, st_numbering numbering,
                               bool *is_bad) {
  (void)engine, (void)indices, (void)numbering;
  *is_bad = false;
  return ST_OK;
}

static st_status take(st_engine *engine, const st_take_job *job, bool *is_bad) {
  return check_indices(engine, job->indices, job->numbering, is_bad);
}

static st_status convolve(st_engine *engine, const st_convolution_job *job, bool *lacks_bias) {
  (void)engine, (void)job;
  *lacks_bias = false;
  return ST_OK;
}

static st_dtype same_dtype(st_dtype dtype) {
  return dtype;
}

static st_dtype threshold_dtype(st_dtype dtype, int64_t bins, bool are_edges_below_2_to_53) {
  return st_host_backend.threshold_dtype(dtype, bins, are_edges_below_2_to_53);
}

static const st_backend backend = {
    .name = "dry",
    .allocate = allocate,
    .upload = upload,
    .download = download,
    .zero = zero,
    .prepare = prepare,
    .copy = copy,
    .scan = scan,
    .iir_filter = iir_filter,
    .check_indices = check_indices,
    .take = take,
    .put = put,
    .sort = sort,
    .search = search,
    .quantiles = quantiles,
    .histogram = histogram,
    .weighted_histogram = histogram,
    .equalize = equalize,
    .matmul = matmul,
    .convolve = convolve,
    .correlate = filter,
    .fold_windows = filter,
    .integral = filter,
    .median_filter = filter,
    .canny = filter,
    .fourier = fourier,
    .linalg = linalg,
    .resize_linear = resize,
    .resize_nearest = resize,
    .sample = sample,
    .clahe = clahe,
    .label = label,
    .distance = distance,
    .sort_dtype = same_dtype,
    .resize_dtype = same_dtype,
    .threshold_dtype = threshold_dtype,
    .most_unsorted_quantiles = INT64_MAX,
    .take_checks_indices = true,
};

st_device *st_dry_device(void) {
  static const st_device_facts facts = {
      .backend = &backend, .id = "traced", .name = "traced", .type = "other", .fp64 = true};
  return (st_device *)&facts;
}
