/* The kernels that fold elements into totals, and how a job's folded result uses them. */
#ifndef ST_CPU_REDUCE_FOLD_H
#define ST_CPU_REDUCE_FOLD_H

#include "backend/cpu/runtime/kernels.h"
#include "backend/job.h"

/* No more than this many values are added one after another, which keeps a float sum accurate. */
enum { ST_LONGEST_RUNNING_SUM = 16 };

/* Each element of `rows` has a window, whose `count` elements lie `offsets` bytes from it. */
typedef struct {
  st_rows rows;
  const int64_t *offsets;
  int count;
} st_windows;

/* What is folded at each place. A float sum can compute these terms as it reads their operands,
   which saves storing them. Its kernels then take an st_rows for each operand. z has one value for
   each row. Without a z, y may be like that too, and then has no columns. */
typedef enum {
  ST_TERM_ELEMENT,            /* x */
  ST_TERM_SQUARE,             /* x * x */
  ST_TERM_PRODUCT,            /* x * y */
  ST_TERM_DISTANCE,           /* x - y */
  ST_TERM_SQUARED_DISTANCE,   /* (x - y) * (x - y) */
  ST_TERM_WEIGHTED_DISTANCE,  /* x * (y - z) */
  ST_TERM_WEIGHTED_SHORTFALL, /* x * (z - y) */
} st_fold_term;

typedef struct {
  /* Stores the fold of each row, pairwise, in totals[row]. */
  void (*across)(const st_rows *rows, void *totals, const void *identity);
  /* Folds each column into totals[column]. */
  void (*down)(const st_rows *rows, void *totals);
  /* Stores the fold of each window. The totals are dense, and overlap no window. */
  void (*windows)(const st_windows *windows, void *totals, const void *identity);
} st_fold_kernels;

typedef struct {
  const st_fold_kernels *of[ST_DTYPE_COUNT]; /* each by operation */
  /* These sum bools and integers of up to 32 bits exactly. The totals of `across` and `down` are
     int64, and those of `windows` are integers twice as wide as the elements. */
  const st_fold_kernels *widening_sums[ST_DTYPE_COUNT];
  const st_fold_kernels *term_sums[ST_DTYPE_COUNT]; /* each by term, with no `windows` */
} st_fold_table;

ST_DECLARE_PER_ARCH(st_fold_table, st_folds);
ST_DECLARE_PER_ARCH(st_fold_table, st_complex_folds);

/* Sums and products of signed integers have the bits of unsigned ones, and share their kernels. */
static inline const st_fold_kernels *st_fold_for(st_arch arch, st_operation fold, st_dtype dtype) {
  if (st_is_complex(dtype)) return &ST_FOR_ARCH(arch, st_complex_folds)->of[dtype][fold];
  if (st_is_integer(dtype) && (fold == ST_OP_ADD || fold == ST_OP_MUL))
    dtype = st_word_dtype(st_itemsize(dtype));
  return &ST_FOR_ARCH(arch, st_folds)->of[dtype][fold];
}

/* How one result of a job is folded. The totals have the result's dtype, except in a widening sum,
   where they are integers until st_finish_totals converts them. */
typedef struct {
  int result;
  int64_t size; /* of a total */
  st_element identity;
  const st_fold_kernels *of_elements, *of_totals;
  st_kernel combine; /* joins two lists of totals */
  st_kernel convert; /* NULL unless the totals have another dtype than the result */
  st_kernel divide;  /* NULL unless the result is a mean */
  _Alignas(ST_MAX_WORD_SIZE) char divisor[ST_MAX_PACKET_BYTES];
} st_fold;

/* `by_windows` says that the elements go to the `windows` kernel. */
st_fold st_fold_of(const st_job *job, int result, st_arch arch, bool by_windows);

/* Converts and divides `count` totals as the fold requires, and returns where the results are:
   still in `totals` if there was nothing to do, and otherwise in `room`. */
static inline char *st_finish_totals(const st_fold *fold, char *totals, int64_t count, char *room) {
  if (fold->convert) {
    fold->convert(count, room, (const void *[]){totals, NULL, NULL}, 0);
    totals = room;
  }
  if (!fold->divide) return totals;
  fold->divide(count, room, (const void *[]){totals, fold->divisor, NULL}, 1 << 1);
  return room;
}

#endif
