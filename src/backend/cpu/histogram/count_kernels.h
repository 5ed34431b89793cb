/* The innermost loops of histograms, as each architecture provides them. */
#ifndef ST_CPU_HISTOGRAM_COUNT_KERNELS_H
#define ST_CPU_HISTOGRAM_COUNT_KERNELS_H

#include "backend/cpu/runtime/arch.h"
#include "backend/histogram_job.h"

/* Stores the slot of each of `count` dense values: its bin, or `bins` if it is not counted. */
typedef void (*st_locator)(const st_binning *binning, const void *values, int64_t count,
                           uint32_t *slots);

/* Consecutive keys are counted in different tables, so that equal keys do not wait for each
   other. */
enum { ST_TALLY_WAYS = 4 };

/* Counts dense unsigned keys into ST_TALLY_WAYS tables that are `pitch` counters apart. With a
   pitch of 0, there is one table. */
typedef void (*st_tally)(uint32_t *tables, int64_t pitch, const void *keys, int64_t count);

/* Finds the slots of values and tallies them, in one pass. `slots` is scratch for `count` slots. */
typedef void (*st_locating_tally)(const st_binning *binning, const void *values, int64_t count,
                                  uint32_t *slots, uint32_t *tables, int64_t pitch);

typedef struct {
  /* These four are indexed by the dtype of the binning. */
  st_locator by_ratio[ST_DTYPE_COUNT], by_position[ST_DTYPE_COUNT], by_search[ST_DTYPE_COUNT];
  st_locating_tally tally_by_position[ST_DTYPE_COUNT];
  st_tally tally_bytes, tally_pairs, tally_slots; /* keys of 8, 16 and 32 bits */
} st_count_kernels;

ST_DECLARE_PER_ARCH(st_count_kernels, st_counts);

#endif
