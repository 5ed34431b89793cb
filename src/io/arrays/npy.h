/* NumPy's .npy, which is also what an .npz archive is made of. */
#ifndef ST_IO_ARRAYS_NPY_H
#define ST_IO_ARRAYS_NPY_H

#include "io/format.h"

/* An array in Fortran order becomes a transposed view. A failure may leave `tensor` allocated. */
st_status st_npy_read(st_engine *engine, st_source *source, bool maps, st_tensor *tensor);

/* A header is all of the bytes that come before the elements. */
typedef struct {
  int64_t length;
  char bytes[512];
} st_npy_header;

st_status st_npy_describe(st_engine *engine, const st_tensor *tensor, st_npy_header *header);

#endif
