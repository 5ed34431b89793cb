/* Running sums across and then down, in one pass and in the order of two scans. */
#include "backend/cpu/filter/filter.h"
#include "backend/cpu/filter/strips.h"
#include "backend/cpu/runtime/kernels.h"

/* Each addition waits for the one before it in its row, so several rows go together. */
enum { GROUP = 4 };

/* Replaces `rows` dense rows, which are 1 or GROUP, by their sums. `above` is NULL at the top. */
typedef void row_summer(void *values, const void *above, int64_t rows, int64_t count,
                        int64_t channels);

#define DEFINE_SUMMER(name, type)                                                              \
  typedef type name##_element;                                                                 \
  ST_INLINE void name##_rows(name##_element *values, const name##_element *above, int64_t rows, \
                             int64_t count, int64_t channels) {                                \
    for (int64_t channel = 0; channel < channels; channel++) {                                 \
      name##_element across[GROUP] = {0};                                                      \
      for (int64_t i = channel; i < count; i += channels) {                                    \
        name##_element sum = above ? above[i] : 0;                                             \
        for (int64_t row = 0; row < rows; row++)                                               \
          values[row * count + i] = sum += across[row] += values[row * count + i];             \
      }                                                                                        \
    }                                                                                          \
  }                                                                                            \
  static void name(void *values, const void *above, int64_t rows, int64_t count,               \
                   int64_t channels) {                                                         \
    if (rows == GROUP)                                                                         \
      name##_rows(values, above, GROUP, count, channels);                                      \
    else                                                                                       \
      name##_rows(values, above, 1, count, channels);                                          \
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
  for (int64_t row = 0, unpolled = 0; row < size[0];) {
    const int64_t rows = row + GROUP <= size[0] ? GROUP : 1;
    if ((unpolled += rows * count) > ST_COST_PER_POLL) {
      unpolled = 0;
      ST_TRY(st_poll(engine));
    }
    for (int64_t i = 0; i < rows; i++)
      read(count, sums + i * pitch, (const void *[]){st_picture_row(job, row + i)}, 0);
    sum(sums, row > 0 ? sums - pitch : NULL, rows, count, size[2]);
    row += rows, sums += rows * pitch;
  }
  return ST_OK;
}
