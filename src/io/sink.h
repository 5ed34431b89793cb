/* Where a writer puts its bytes: a file that appears at its path only once it is complete, or a
   list in memory. A sink for a list is zeroed but for `memory`, and is neither opened nor closed.
 */
#ifndef ST_IO_SINK_H
#define ST_IO_SINK_H

#include "io/list.h"
#include "io/source.h"
#include "platform/atomic_file.h"

typedef struct {
  int64_t position, size;
  st_list *memory;  /* This is NULL for a file. */
  int64_t unsynced; /* This many bytes were written since the last wait for the disk. */
  st_atomic_file file;
} st_sink;

/* The new file gets the permissions of the one that it will replace. Holds nothing on failure. */
st_status st_sink_open(st_engine *engine, const char *path, st_sink *sink);

/* Announces that `bytes` more will be written, so that a list grows once, or is refused at once. */
st_status st_sink_reserve(st_engine *engine, st_sink *sink, int64_t bytes);

/* Writes at `position`, which is at most `size`, and moves that on. Nothing is buffered. */
st_status st_sink_write(st_engine *engine, st_sink *sink, const void *data, int64_t bytes);

/* Puts the file in place if the writing ended with ST_OK, and else drops it. */
st_status st_sink_close(st_engine *engine, st_sink *sink, st_status status);

#endif
