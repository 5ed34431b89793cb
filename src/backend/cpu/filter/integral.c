/* Running sums across and then down, in one pass and in the order of two scans. */
#include "backend/cpu/filter/filter.h"
#include "backend/cpu/filter/strips.h"
#include "backend/cpu/runtime/kernels.h"

/* Sums each channel of a row in place, and adds the row above if there is one. */
typedef void row_summer(void *row, const void *above, int64_t count, int64_t channels);

#define DEFINE_SUMMER(name, type)                                                          \
  static void name(void *row, const void *above, int64_t count, int64_t channels) {        \
    typedef type element;                                                                  \
    element *restrict values = row;                                                        \
    for (int64_t channel = 0; channel < channels; channel++) {                             \
      element sum = 0;                                                                     \
      for (int64_t i = channel; i < count; i += channels) values[i] = sum += values[i];    \
    }                                                                                      \
    for (int64_t i = 0; above && i < count; i++) values[i] += ((const element *)above)[i]; \
  }
DEFINE_SUMMER(sum_uint32, uint32_t)
DEFINE_SUMMER(sum_uint64, uint64_t)
DEFINE_SUMMER(sum_float32, float)
DEFINE_SUMMER(sum_float64, double)

st_status st_cpu_integral(st_engine *engine, const st_filter_job *job) {
  const st_dtype dtype = job->result->dtype;
  const int64_t *size = job->result->shape.lengths, count = size[1] * size[2];
  const int64_t pitch = count * st_itemsize(dtype);
  row_summer *sum = dtype == ST_FLOAT32       ? sum_float32
                    : dtype == ST_FLOAT64     ? sum_float64
                    : st_itemsize(dtype) == 4 ? sum_uint32
                                              : sum_uint64;
  const st_kernel read = st_cast_for(engine->arch, job->picture->dtype, dtype);
  char *sums = st_tensor_data(job->result);
  for (int64_t row = 0; row < size[0]; row++, sums += pitch) {
    if ((row + 1) % st_divide_up(ST_COST_PER_POLL, count) == 0) ST_TRY(st_poll(engine));
    read(count, sums, (const void *[]){st_picture_row(job, row)}, 0);
    sum(sums, row > 0 ? sums - pitch : NULL, count, size[2]);
  }
  return ST_OK;
}
