/* Running sums across and then down, in one pass and in the order of two scans. */
#include "backend/cpu/filter/filter.h"
#include "backend/cpu/filter/lines.h"
#include "backend/cpu/filter/strips.h"
#include "backend/cpu/runtime/kernels.h"

/* Sums a group from element `first` on. `ends` is NULL, or is as st_byte_sum_kernels leaves it. */
typedef void group_summer(st_row_group group, int64_t first, const int32_t *ends);

#define DEFINE_SUMMER(name, sum_type, value_type, rows)                                    \
  static void name(st_row_group group, int64_t first, const int32_t *ends) {               \
    for (int64_t channel = 0; channel < group.channels; channel++) {                       \
      sum_type across[rows];                                                               \
      for (int64_t row = 0; row < (rows); row++)                                           \
        across[row] = ends ? (sum_type)ends[row * ST_MOST_SUMMED_CHANNELS + channel] : 0;  \
      for (int64_t i = first + channel; i < group.count; i += group.channels) {            \
        sum_type sum = group.above ? ((const sum_type *)group.above)[i] : 0;               \
        for (int64_t row = 0; row < (rows); row++) {                                       \
          sum += across[row] += ((const value_type *)group.values)[row * group.pitch + i]; \
          ((sum_type *)group.sums)[row * group.count + i] = sum;                           \
        }                                                                                  \
      }                                                                                    \
    }                                                                                      \
  }

typedef struct {
  group_summer *row, *group, *group_of_bytes;
} summers;

#define DEFINE_SUMMERS(name, type)                          \
  DEFINE_SUMMER(name##_row, type, type, 1)                  \
  DEFINE_SUMMER(name##_group, type, type, ST_GROUP_ROWS)    \
  DEFINE_SUMMER(name##_bytes, type, uint8_t, ST_GROUP_ROWS) \
  static const summers name = {name##_row, name##_group, name##_bytes};
DEFINE_SUMMERS(of_uint32, uint32_t)
DEFINE_SUMMERS(of_uint64, uint64_t)
DEFINE_SUMMERS(of_float32, float)
DEFINE_SUMMERS(of_float64, double)

/* Bytes are read as they are, since a pass to convert them would take as long as the sums. */
static void sum_bytes(st_arch arch, st_dtype dtype, const summers *sum, st_row_group group) {
  const st_byte_sum_kernels *kernels = ST_FOR_ARCH(arch, st_byte_sums);
  if (!kernels->sum || group.channels > ST_MOST_SUMMED_CHANNELS ||
      group.count > UINT16_MAX * group.channels) {
    sum->group_of_bytes(group, 0, NULL);
    return;
  }
  int32_t ends[ST_GROUP_ROWS * ST_MOST_SUMMED_CHANNELS];
  const int64_t done = kernels->sum(dtype, group, ends);
  sum->group_of_bytes(group, done, ends);
}

st_status st_cpu_integral(st_engine *engine, const st_filter_job *job) {
  const st_dtype given = job->picture->dtype, dtype = job->result->dtype;
  const int64_t *size = job->result->shape.lengths, count = size[1] * size[2];
  const int64_t pitch = count * st_itemsize(dtype);
  const summers *sum = dtype == ST_FLOAT32       ? &of_float32
                       : dtype == ST_FLOAT64     ? &of_float64
                       : st_itemsize(dtype) == 4 ? &of_uint32
                                                 : &of_uint64;
  const st_kernel convert = st_cast_for(engine->arch, given, dtype);
  for (int64_t row = 0, rows, unpolled = 0; row < size[0]; row += rows) {
    rows = row + ST_GROUP_ROWS <= size[0] ? ST_GROUP_ROWS : 1;
    if ((unpolled += rows * count) > ST_COST_PER_POLL) {
      unpolled = 0;
      ST_TRY(st_poll(engine));
    }
    char *sums = st_tensor_data(job->result) + row * pitch;
    st_row_group group = {.sums = sums,
                          .above = row > 0 ? sums - pitch : NULL,
                          .values = st_picture_row(job, row),
                          .pitch = job->picture->strides[0],
                          .count = count,
                          .channels = size[2]};
    if (given == ST_UINT8 && rows > 1) {
      sum_bytes(engine->arch, dtype, sum, group);
      continue;
    }
    if (given != dtype) {
      for (int64_t i = 0; i < rows; i++)
        convert(count, sums + i * pitch, (const void *[]){st_picture_row(job, row + i)}, 0);
      group.values = sums, group.pitch = count;
    }
    (rows > 1 ? sum->group : sum->row)(group, 0, NULL);
  }
  return ST_OK;
}
