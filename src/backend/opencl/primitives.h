/* OpenCL's primitives. backend/backend.h has the contract of each, under the name that follows
   st_opencl_. Those for devices and storage are in runtime/opencl.h. */
#ifndef ST_OPENCL_PRIMITIVES_H
#define ST_OPENCL_PRIMITIVES_H

#include "backend/backend.h"

st_status st_opencl_zero(st_engine *engine, const st_tensor *tensor);
st_status st_opencl_map(st_engine *engine, st_device_mapping *mapping, int64_t bytes,
                        bool is_blocking);
st_status st_opencl_await_map(st_engine *engine, st_device_mapping *mapping);
st_status st_opencl_unmap(st_engine *engine, st_device_mapping *mapping);

st_status st_opencl_transpose_squares(st_engine *engine, const st_squares *squares);
st_status st_opencl_transpose_segments(st_engine *engine, const st_segments *segments);
st_status st_opencl_exchange_slots(st_engine *engine, const st_segments *segments, int64_t first,
                                   int64_t count, bool is_read);

st_status st_opencl_scan(st_engine *engine, const st_scan_job *job);
st_status st_opencl_softmax(st_engine *engine, const st_softmax_job *job);
bool st_opencl_softmax_suits(const st_device *device, int64_t length, int64_t width);

st_status st_opencl_take(st_engine *engine, const st_take_job *job, bool *is_bad);
st_status st_opencl_put_sorted(st_engine *engine, const st_sorted_put_job *job);
st_status st_opencl_count_true(st_engine *engine, st_counted_mask *job);
st_status st_opencl_compress(st_engine *engine, const st_counted_mask *job, const st_tensor *table,
                             const st_tensor *result);

/* Refuses lines of more than INT32_MAX elements. */
st_status st_opencl_sort(st_engine *engine, const st_sort_job *job);
st_status st_opencl_search(st_engine *engine, const st_search_job *job);
st_status st_opencl_unique(st_engine *engine, const st_unique_job *job);
st_status st_opencl_quantiles(st_engine *engine, const st_quantile_job *job);

st_status st_opencl_histogram(st_engine *engine, const st_histogram_job *job);
st_status st_opencl_sum_sorted(st_engine *engine, const st_sorted_sum_job *job);
st_status st_opencl_equalize(st_engine *engine, const st_equalize_job *job);

st_status st_opencl_matmul(st_engine *engine, const st_matmul_job *product);
bool st_opencl_matmul_suits(const st_matmul_job *product);
st_status st_opencl_convolve(st_engine *engine, const st_convolution_job *convolution,
                             bool *lacks_bias);
st_status st_opencl_resize_linear(st_engine *engine, const st_resize_job *job);
st_status st_opencl_resize_nearest(st_engine *engine, const st_resize_job *job);
st_status st_opencl_resample(st_engine *engine, const st_resample_job *job);
st_status st_opencl_sample(st_engine *engine, const st_sample_job *job);
st_status st_opencl_clahe(st_engine *engine, const st_clahe_job *job);

st_status st_opencl_fourier(st_engine *engine, const st_fourier_job *job);
st_status st_opencl_random(st_engine *engine, const st_random_job *job);

#endif
