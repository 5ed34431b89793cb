/* Reads a census tile by tile, and finds the slots of its values. */
#ifndef ST_CPU_HISTOGRAM_BIN_READER_H
#define ST_CPU_HISTOGRAM_BIN_READER_H

#include "backend/cpu/histogram/count_kernels.h"
#include "backend/cpu/math/gather.h"

enum {
  ST_SURVEY_TILE_BYTES = 32 << 10, /* of each stream */
  ST_SURVEY_BLOCK = 1024,          /* values that are located together */
};

typedef struct {
  const st_census *census;
  st_tiling tiling;
  const st_move_kernels *moves;
  st_kernel convert; /* NULL if the values can be located as they are */
  st_locator locate;
} st_survey;

void st_survey_begin(st_survey *survey, const st_census *census, st_arch arch);

/* A tile of one stream, where it lies or gathered into the ST_SURVEY_TILE_BYTES of `staging`. Every
   stream gives the same rows and columns. */
st_rows st_survey_read(const st_survey *survey, const st_tile *tile, int stream, char *staging);

/* For at most ST_SURVEY_BLOCK values. */
void st_survey_locate(const st_survey *survey, const void *values, int64_t count, uint32_t *slots);

#endif
