/* The sums and products of the complex dtypes. */
#include "backend/cpu/reduce/fold.h"

enum { RUNS = 4 };
#define EACH_RUN _Pragma("GCC unroll 4") for (int run = 0; run < RUNS; run++)

/* The function that ends in _packets folds whole packets lane by lane, and halves a long row so
   that the order is pairwise. */
#define DEFINE_FOLD(name)                                                                        \
  static PACKET NAME(name##_packets)(const char *data, int64_t count, PACKET identity) {         \
    if (count <= (int64_t)RUNS * ST_LONGEST_RUNNING_SUM)                                         \
      return NAME(fold_packets)(NAME(name), data, count, identity);                              \
    const int64_t half = count / 2 & -RUNS;                                                      \
    return NAME(name)(NAME(name##_packets)(data, half, identity),                                \
                      NAME(name##_packets)(data + half * BYTES, count - half, identity));        \
  }                                                                                              \
  static void NAME(name##_across)(const st_rows *rows, void *totals, const void *identity) {     \
    NAME(across)(NAME(name), NAME(name##_packets), rows, totals, identity);                      \
  }                                                                                              \
  static void NAME(name##_down)(const st_rows *rows, void *totals) {                             \
    for (int64_t row = 0; row < rows->rows; row++)                                               \
      NAME(fold_into)(NAME(name), totals, rows->data + row * rows->pitch, rows->columns);        \
  }                                                                                              \
  static void NAME(name##_windows)(const st_windows *each, void *totals, const void *identity) { \
    (void)identity;                                                                              \
    NAME(windows)(NAME(name), each, totals);                                                     \
  }
#define LIST_FOLD(name) \
  { NAME(name##_across), NAME(name##_down), NAME(name##_windows) }

#define TEMPLATE "backend/cpu/reduce/kernels/complex_fold_kernels.h"
#include "backend/cpu/packet/each_complex.h"

const st_fold_table ST_ARCH_NAME(st_complex_folds) = {
    .of = {[ST_COMPLEX64] = folds_complex64, [ST_COMPLEX128] = folds_complex128}};
