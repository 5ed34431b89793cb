/* The argmin and argmax kernels of every dtype. */
#include "backend/cpu/reduce/extremes.h"

#include "backend/cpu/packet/packet.h"

enum { RUNS = 4, ROWS_AT_ONCE = 16, CHUNK_PACKETS = 32 };
#define EACH_RUN _Pragma("GCC unroll 4") for (int run = 0; run < RUNS; run++)

#define DEFINE_SEARCH(name, is_max)                                                        \
  static void NAME(name##_across)(const st_rows *rows, bool skips_nan, int64_t *places) {  \
    const st_rows each = *rows;                                                            \
    for (int64_t row = 0; row < each.rows; row++)                                          \
      places[row] =                                                                        \
          NAME(search_row)(is_max, each.data + row * each.pitch, each.columns, skips_nan); \
  }                                                                                        \
  static void NAME(name##_down)(const st_rows *band, int64_t rows_before, bool skips_nan,  \
                                void *extremes, int64_t *places) {                         \
    NAME(search_band)(is_max, *band, rows_before, skips_nan, extremes, places);            \
  }

#define TEMPLATE "backend/cpu/reduce/kernels/extreme_kernels.h"
#include "backend/cpu/packet/each_dtype.h"

#define searches_float16 NULL
#define searches_bfloat16 NULL
#define LIST_DTYPE(constant, name, ...) [constant] = searches_##name,
const st_extreme_table ST_ARCH_NAME(st_extremes) = {{ST_REAL_DTYPES(LIST_DTYPE)}};
