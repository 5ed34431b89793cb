/* Reads the elements of any tensor in row-major order, a piece at a time, so that saving a view or
   a device's tensor needs no second copy of it. */
#ifndef ST_IO_ELEMENT_READER_H
#define ST_IO_ELEMENT_READER_H

#include "io/sink.h"

/* Copies the first `bytes` of a tensor to CPU memory. The layer above supplies it. */
typedef st_status st_gather(st_engine *engine, const st_tensor *source, char *to, int64_t bytes);

/* The values that become black and white in a picture. Both are finite, and low < high. */
typedef struct {
  double low, high;
} st_value_range;

typedef struct {
  /* The caller sets these. */
  st_gather *gather;
  const st_tensor *tensor;
  int64_t unit;                /* A piece holds a multiple of this many elements. 0 stands for 1. */
  bool is_big_endian;          /* Pieces have their highest bytes first. */
  const st_value_range *range; /* If set, pieces are uint8, scaled so that this spans 0 to 255. */

  /* These describe the latest piece. Its bools are 0 and 1, and its count is 0 at the end. */
  const char *data;
  int64_t count;

  /* The rest is private. */
  int64_t position;
  char *scratch;
  st_buffer counted; /* This owns `scratch` if one unit is larger than the usual piece. */
} st_element_reader;

/* Moves on to the next piece, which lasts until the next call. */
st_status st_element_reader_next(st_engine *engine, st_element_reader *reader);
void st_element_reader_close(st_element_reader *reader);

/* Writes every piece, and closes the reader. */
st_status st_element_reader_drain(st_engine *engine, st_element_reader *reader, st_sink *sink);

#endif
