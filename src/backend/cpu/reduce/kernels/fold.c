/* The reduction and scan kernels of every dtype. */
#include "backend/cpu/packet/packet.h"
#include "backend/cpu/runtime/kernels.h"

/* How many packets are added one after another before the pairwise tree takes over. */
enum { CHAIN = 16 };

enum { RUNS = 4, LONG_ROW_BYTES = 1024 };
#define EACH_RUN _Pragma("GCC unroll 4") for (int run = 0; run < RUNS; run++)

#define DEFINE_FOLD(name)                                                                    \
  static void NAME(name##_across)(const st_rows *rows, void *totals, const void *identity) { \
    NAME(across)(NAME(name), rows, totals, identity);                                        \
  }                                                                                          \
  static void NAME(name##_down)(const st_rows *rows, void *totals) {                         \
    NAME(down)(NAME(name), rows, totals);                                                    \
  }

#define TEMPLATE "backend/cpu/reduce/kernels/fold_kernels.h"
#include "backend/cpu/packet/each_dtype.h"

#define folds_float16 NULL
#define folds_bfloat16 NULL
#define LIST_DTYPE(constant, name, ...) [constant] = folds_##name,
const st_fold_table ST_ARCH_NAME(st_folds) = {{ST_DTYPES(LIST_DTYPE)}};
