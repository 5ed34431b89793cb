/* Where a writer puts its bytes: a file that appears at its path only once it is complete. */
#ifndef ST_IO_SINK_H
#define ST_IO_SINK_H

#include "io/source.h"
#include "platform/atomic_file.h"

typedef struct {
  int64_t position, size;
  int64_t unsynced; /* bytes written since the last wait for the disk */
  st_atomic_file file;
} st_sink;

/* The new file gets the permissions of the one that it will replace. Holds nothing on failure. */
st_status st_sink_open(st_engine *engine, const char *path, st_sink *sink);

/* Writes at `position`, and moves that on. Nothing is buffered. */
st_status st_sink_write(st_engine *engine, st_sink *sink, const void *data, int64_t bytes);

/* Puts the file in place if the writing ended with ST_OK, and else drops it. */
st_status st_sink_close(st_engine *engine, st_sink *sink, st_status status);

#endif
