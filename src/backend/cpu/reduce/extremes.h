/* The kernels that find where the first minimum or maximum stands. Places count from 1. A NaN beats
   every number, unless `skips_nan` is set, in which case every number beats a NaN. */
#ifndef ST_CPU_REDUCE_EXTREMES_H
#define ST_CPU_REDUCE_EXTREMES_H

#include "backend/cpu/runtime/kernels.h"

/* These limit what `down` takes at once. It counts a band's rows in lanes as narrow as a byte. */
enum { ST_MOST_BAND_ROWS = 252, ST_MOST_BAND_BYTES = 4096 };

typedef struct {
  /* Stores the place of each row's extreme. A row has ST_COMMON_PACKET_BYTES or more. */
  void (*across)(const st_rows *rows, bool skips_nan, int64_t *places);
  /* Takes the next band of some columns, which `rows_before` rows have preceded. It updates each
     column's extreme so far and its place, and needs no values in them for the first band. */
  void (*down)(const st_rows *band, int64_t rows_before, bool skips_nan, void *extremes,
               int64_t *places);
} st_extreme_kernels;

typedef struct {
  const st_extreme_kernels *of[ST_DTYPE_COUNT]; /* each for the minimum, and then the maximum */
} st_extreme_table;

ST_DECLARE_PER_ARCH(st_extreme_table, st_extremes);

#endif
