/* A safetensors file is the length of a JSON header, the header, and raw elements. This is what its
   reader and its writer share. */
#ifndef ST_IO_ARRAYS_SAFETENSORS_H
#define ST_IO_ARRAYS_SAFETENSORS_H

#include "io/format.h"

#define ST_SAFETENSORS_METADATA "__metadata__"

enum { ST_SAFETENSORS_LONGEST_HEADER = 100000000 }; /* The format sets this limit. */

/* Returns the name that a header gives a dtype, or NULL for complex128, which the format lacks. */
const char *st_safetensors_dtype(st_dtype dtype);

st_writer st_safetensors_write;

#endif
