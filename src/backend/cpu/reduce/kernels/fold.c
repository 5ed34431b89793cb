/* The reduction kernels of every real dtype. */
#include "backend/cpu/reduce/fold.h"

#include "backend/cpu/packet/packet.h"

enum { RUNS = 4, LONG_ROW_BYTES = 1024 };
#define EACH_RUN _Pragma("GCC unroll 4") for (int run = 0; run < RUNS; run++)

#define DEFINE_FOLD(name, across)                                                                \
  static void NAME(name##_across)(const st_rows *rows, void *totals, const void *identity) {     \
    NAME(across)(NAME(name), rows, totals, identity);                                            \
  }                                                                                              \
  static void NAME(name##_down)(const st_rows *rows, void *totals) {                             \
    NAME(down)(NAME(name), rows, totals);                                                        \
  }                                                                                              \
  static void NAME(name##_windows)(const st_windows *each, void *totals, const void *identity) { \
    NAME(windows)(NAME(name), *each, totals, identity);                                          \
  }
#define LIST_FOLD(name) \
  { NAME(name##_across), NAME(name##_down), NAME(name##_windows) }

#define TEMPLATE "backend/cpu/reduce/kernels/fold_kernels.h"
#include "backend/cpu/packet/each_dtype.h"

#define folds_float16 NULL
#define folds_bfloat16 NULL
#define LIST_DTYPE(constant, name, ...) [constant] = folds_##name,
const st_fold_table ST_ARCH_NAME(st_folds) = {{ST_REAL_DTYPES(LIST_DTYPE)},
                                              {[ST_BOOL] = &widening_sums_boolean,
                                               [ST_INT8] = &widening_sums_int8,
                                               [ST_INT16] = &widening_sums_int16,
                                               [ST_INT32] = &widening_sums_int32,
                                               [ST_UINT8] = &widening_sums_uint8,
                                               [ST_UINT16] = &widening_sums_uint16,
                                               [ST_UINT32] = &widening_sums_uint32}};
