/* Reads a job tile by tile, and finds the slots of its values. */
#ifndef ST_CPU_HISTOGRAM_BIN_READER_H
#define ST_CPU_HISTOGRAM_BIN_READER_H

#include "backend/cpu/histogram/count_kernels.h"
#include "backend/cpu/math/gather.h"

enum {
  ST_BIN_READER_TILE_BYTES = 32 << 10, /* of each operand */
  ST_BIN_READER_BLOCK = 1024,          /* values that are located together */
};

typedef struct {
  const st_histogram_job *job;
  st_tiling tiling;
  const st_move_kernels *moves;
  st_kernel convert; /* NULL if the values can be located as they are */
  st_locator locate;
} st_bin_reader;

void st_bin_reader_begin(st_bin_reader *reader, const st_histogram_job *job, st_arch arch);

/* A tile of one operand, where it lies or gathered into the ST_BIN_READER_TILE_BYTES of `staging`.
   Every operand gives the same rows and columns. */
st_rows st_bin_reader_read(const st_bin_reader *reader, const st_tile *tile, int operand,
                           char *staging);

/* For at most ST_BIN_READER_BLOCK values. */
void st_bin_reader_locate(const st_bin_reader *reader, const void *values, int64_t count,
                          uint32_t *slots);

#endif
