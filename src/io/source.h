/* Bytes to read, of a size that is known beforehand: a file, memory, or a member of an archive.

   Nothing is mapped unless a caller asks for it, so a file that shrinks meanwhile gives an error
   and not a signal. */
#ifndef ST_IO_SOURCE_H
#define ST_IO_SOURCE_H

#include "core/tensor.h"
#include "platform/file.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "formats take memory for little-endian");

/* No deflate stream grows by more than this when it is unpacked. */
enum { ST_DEFLATE_RATIO = 1032 };

typedef struct st_source st_source;

struct st_source {
  int64_t size, position;
  /* Reads exactly `bytes` from `position`, which it leaves alone. */
  st_status (*fetch)(st_engine *engine, st_source *source, char *to, int64_t bytes);
  void *context;
  int descriptor;      /* -1 unless it is a file */
  st_storage *mapping; /* of the whole file, once it has been asked for */
};

/* Refuses anything but a regular file that holds something, and never waits for a writer. */
st_status st_source_open(st_engine *engine, const char *path, st_source *source);
st_source st_source_over(const void *data, int64_t size);
void st_source_close(st_source *source);

static inline int64_t st_source_left(const st_source *source) {
  return source->size - source->position;
}

/* Refuses a source that has fewer than `bytes` left, naming them as `what`. */
st_status st_source_expect(st_engine *engine, const st_source *source, int64_t bytes,
                           const char *what);

/* Also polls, so a reader that keeps reading need not. */
st_status st_source_read(st_engine *engine, st_source *source, void *to, int64_t bytes,
                         const char *what);

/* The next `bytes`, and a zero after them, in a buffer that the caller frees in any case. */
st_status st_source_take(st_engine *engine, st_source *source, int64_t bytes, const char *what,
                         st_buffer *buffer);

/* The next bytes as a dense tensor: a copy, or with `maps` a read-only view of the file. The shape
   need not have been checked. */
st_status st_source_tensor(st_engine *engine, st_source *source, st_dtype dtype,
                           const st_shape *shape, bool maps, st_tensor *tensor);

/* Reverses the bytes of each element. */
st_status st_swap_bytes(st_engine *engine, char *data, int64_t count, int64_t itemsize);

/* "`action`: " and the system's words for errno. */
void st_explain_errno(st_engine *engine, const char *action);
#define st_fail_errno(engine, action) (st_explain_errno(engine, action), ST_FILE_FAILED)
#define st_reject(engine, ...) st_fail(engine, ST_FILE_FAILED, __VA_ARGS__)

/* Refuses a directory, a pipe, a device or a socket. */
st_status st_check_regular(st_engine *engine, const st_file_info *info);

#endif
