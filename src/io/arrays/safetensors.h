/* A safetensors file is the length of a JSON header, the header, and raw elements. This is what its
   reader and its writer share. */
#ifndef ST_IO_ARRAYS_SAFETENSORS_H
#define ST_IO_ARRAYS_SAFETENSORS_H

#include "io/format.h"

#define ST_SAFETENSORS_METADATA "__metadata__"

enum { ST_SAFETENSORS_LONGEST_HEADER = 100000000 }; /* The format sets this limit. */

/* The name that a header gives each dtype. */
extern const char *const st_safetensors_dtypes[ST_DTYPE_COUNT];

st_writer st_safetensors_write;

#endif
