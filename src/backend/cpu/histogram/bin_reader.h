/* Reads a histogram's values tile by tile, and finds their slots. A value's slot is its bin, or the
   number of bins if the value is not counted. */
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

/* Returns a tile of one operand as dense rows. If it cannot be read in place, it is gathered into
   `staging`, which has ST_BIN_READER_TILE_BYTES. Every operand gives the same rows and columns. */
st_rows st_bin_reader_read(const st_bin_reader *reader, const st_tile *tile, int operand,
                           char *staging);

/* Stores the slot of each of `count` values, which are at most ST_BIN_READER_BLOCK. */
void st_bin_reader_locate(const st_bin_reader *reader, const void *values, int64_t count,
                          uint32_t *slots);

#endif
