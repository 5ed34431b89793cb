/* The elements of any tensor in row-major order, a piece at a time, so that saving a view or a
   device's tensor needs no second copy of it. */
#ifndef ST_IO_ELEMENT_READER_H
#define ST_IO_ELEMENT_READER_H

#include "io/sink.h"

/* Copies the first `bytes` of a tensor to CPU memory. The layer above supplies it. */
typedef st_status st_gather(st_engine *engine, const st_tensor *source, char *to, int64_t bytes);

typedef struct {
  st_gather *gather;
  const st_tensor *tensor;
  int64_t unit;       /* a piece holds a multiple of this many elements; 0 stands for 1 */
  bool is_big_endian; /* pieces are wanted that way round */

  const char *data; /* the latest piece, with bools as 0 and 1 */
  int64_t count;    /* its elements; 0 after the last */

  int64_t position;
  char *room;
  st_buffer counted; /* holds `room` if one unit is larger than the usual piece */
} st_element_reader;

st_status st_element_reader_next(st_engine *engine, st_element_reader *reader);
void st_element_reader_close(st_element_reader *reader);

/* Writes every piece, and closes the reader. */
st_status st_element_reader_drain(st_engine *engine, st_element_reader *reader, st_sink *sink);

#endif
