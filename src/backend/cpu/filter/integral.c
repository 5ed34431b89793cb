/* Running sums across and then down, in one pass and in the order of two scans. */
#include "backend/cpu/filter/filter.h"
#include "backend/cpu/filter/strips.h"
#include "backend/cpu/runtime/kernels.h"

/* Each addition waits for the one before it in its row, so several rows go together. */
enum { GROUP = 4 };

typedef struct {
  char *sums;         /* dense rows */
  const char *above;  /* the sums of the row before them, or NULL */
  const char *values; /* may be `sums` */
  int64_t pitch;      /* of the values, in elements */
  int64_t count, channels;
} row_group;

typedef void group_summer(row_group group);

#define DEFINE_SUMMER(name, sum_type, value_type, rows)                                       \
  static void name(row_group group) {                                                         \
    for (int64_t channel = 0; channel < group.channels; channel++) {                          \
      sum_type across[rows] = {0};                                                            \
      for (int64_t i = channel; i < group.count; i += group.channels) {                       \
        sum_type sum = group.above ? ((const sum_type *)group.above)[i] : 0;                  \
        for (int64_t row = 0; row < (rows); row++) {                                          \
          sum += across[row] += ((const value_type *)group.values)[row * group.pitch + i];    \
          ((sum_type *)group.sums)[row * group.count + i] = sum;                              \
        }                                                                                     \
      }                                                                                       \
    }                                                                                         \
  }

/* Bytes are read as they are, since a pass to convert them would take as long as the sums. */
typedef struct {
  group_summer *row, *group, *group_of_bytes;
} summers;

#define DEFINE_SUMMERS(name, type)                  \
  DEFINE_SUMMER(name##_row, type, type, 1)          \
  DEFINE_SUMMER(name##_group, type, type, GROUP)    \
  DEFINE_SUMMER(name##_bytes, type, uint8_t, GROUP) \
  static const summers name = {name##_row, name##_group, name##_bytes};
DEFINE_SUMMERS(of_uint32, uint32_t)
DEFINE_SUMMERS(of_uint64, uint64_t)
DEFINE_SUMMERS(of_float32, float)
DEFINE_SUMMERS(of_float64, double)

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
    rows = row + GROUP <= size[0] ? GROUP : 1;
    if ((unpolled += rows * count) > ST_COST_PER_POLL) {
      unpolled = 0;
      ST_TRY(st_poll(engine));
    }
    char *sums = st_tensor_data(job->result) + row * pitch;
    row_group group = {.sums = sums,
                       .above = row > 0 ? sums - pitch : NULL,
                       .values = st_picture_row(job, row),
                       .pitch = job->picture->strides[0],
                       .count = count,
                       .channels = size[2]};
    const bool reads_bytes = given == ST_UINT8 && rows == GROUP;
    if (!reads_bytes && given != dtype) {
      for (int64_t i = 0; i < rows; i++)
        convert(count, sums + i * pitch, (const void *[]){st_picture_row(job, row + i)}, 0);
      group.values = sums, group.pitch = count;
    }
    (reads_bytes ? sum->group_of_bytes : rows == GROUP ? sum->group : sum->row)(group);
  }
  return ST_OK;
}
