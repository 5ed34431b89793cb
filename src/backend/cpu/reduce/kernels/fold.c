/* The reduction kernels of every real dtype. */
#include "backend/cpu/reduce/fold.h"

#include "backend/cpu/packet/packet.h"

enum { RUNS = 4, LONG_ROW_BYTES = 1024 };
#define EACH_OF(count) _Pragma("GCC unroll 4") for (int run = 0; run < (count); run++)
#define EACH_RUN EACH_OF(RUNS)

/* Says where one operand of some runs starts. */
typedef struct {
  const char *data;
  int64_t run;  /* the bytes from one run to the next */
  int64_t mask; /* for distances along it: all ones, or 0 if it is one repeated packet */
} operand;

/* The term is a constant in each use, x is never repeated, and z always is. */
typedef struct {
  st_fold_term term;
  operand x, y, z;
} place;

ST_INLINE bool has_y(st_fold_term term) {
  return term != ST_TERM_ELEMENT && term != ST_TERM_SQUARE;
}

ST_INLINE bool has_z(st_fold_term term) {
  return term >= ST_TERM_WEIGHTED_DISTANCE;
}

ST_INLINE const char *address_in(operand each, int64_t bytes) {
  return each.data + (bytes & each.mask);
}

ST_INLINE place run_of(place runs, int64_t run) {
  runs.x.data += run * runs.x.run;
  if (has_y(runs.term)) runs.y.data += run * runs.y.run;
  if (has_z(runs.term)) runs.z.data += run * runs.z.run;
  return runs;
}

ST_INLINE place moved_on(place runs, int64_t bytes) {
  runs.x.data += bytes;
  if (has_y(runs.term)) runs.y.data = address_in(runs.y, bytes);
  return runs;
}

#define DEFINE_LOOPS(name, across, body, term)                                               \
  static void NAME(name##_across)(const st_rows *rows, void *totals, const void *identity) { \
    NAME(across)(NAME(body), term, rows, totals, identity);                                  \
  }                                                                                          \
  static void NAME(name##_down)(const st_rows *rows, void *totals) {                         \
    NAME(down)(NAME(body), term, rows, totals);                                              \
  }
#define DEFINE_SUM(term) DEFINE_LOOPS(term, across, add, ST_TERM_##term)
#define LIST_SUM(term) [ST_TERM_##term] = {NAME(term##_across), NAME(term##_down), NULL}
#define DEFINE_FOLD(name, across)                                                                \
  DEFINE_LOOPS(name, across, name, ST_TERM_ELEMENT)                                              \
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
const st_fold_table ST_ARCH_NAME(st_folds) = {
    {ST_REAL_DTYPES(LIST_DTYPE)},
    {[ST_BOOL] = &widening_sums_boolean,
     [ST_INT8] = &widening_sums_int8,
     [ST_INT16] = &widening_sums_int16,
     [ST_INT32] = &widening_sums_int32,
     [ST_UINT8] = &widening_sums_uint8,
     [ST_UINT16] = &widening_sums_uint16,
     [ST_UINT32] = &widening_sums_uint32},
    {[ST_FLOAT32] = term_sums_float32, [ST_FLOAT64] = term_sums_float64}};
