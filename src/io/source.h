/* Bytes to read, of a size that is known beforehand: a file, memory, or a member of an archive.

   Nothing is mapped unless a caller asks for it, so a file that shrinks meanwhile gives an error
   and not a signal. */
#ifndef ST_IO_SOURCE_H
#define ST_IO_SOURCE_H

#include "core/tensor.h"
#include "platform/file.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "formats take memory for little-endian");

/* Deflated data grows by at most this factor when it is unpacked. */
enum { ST_DEFLATE_RATIO = 1032 };

typedef struct st_source st_source;

struct st_source {
  int64_t size, position;
  /* Reads exactly `bytes` from `position`, which it leaves alone. */
  st_status (*fetch)(st_engine *engine, st_source *source, char *to, int64_t bytes);
  void *context;
  int descriptor;      /* This is -1 unless the source is a file. */
  st_storage *mapping; /* The first tensor to be mapped maps the whole file. */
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

/* Reads exactly `bytes`. It also polls the host's interrupt, so a loop that reads need not. */
st_status st_source_read(st_engine *engine, st_source *source, void *to, int64_t bytes,
                         const char *what);

/* Reads `bytes` into a new buffer, with a zero after them. The caller frees it in any case. */
st_status st_source_take(st_engine *engine, st_source *source, int64_t bytes, const char *what,
                         st_buffer *buffer);

/* Makes a dense tensor of the next bytes. With `maps` it is read-only, and a view of the file
   unless the bytes are misaligned for the dtype. The shape need not have been checked. */
st_status st_source_tensor(st_engine *engine, st_source *source, st_dtype dtype,
                           const st_shape *shape, bool maps, st_tensor *tensor);

/* Reverses the bytes of each element. */
st_status st_swap_bytes(st_engine *engine, char *data, int64_t count, int64_t itemsize);

/* Puts "`subject`: " in front of the reason for a failure, and returns `status`. */
st_status st_blame(st_engine *engine, st_status status, const char *subject);

/* Gives as the reason for a failure "`action`: " and the system's words for errno. */
void st_explain_errno(st_engine *engine, const char *action);
#define st_fail_errno(engine, action) (st_explain_errno(engine, action), ST_FILE_FAILED)
#define st_reject(engine, ...) st_fail(engine, ST_FILE_FAILED, __VA_ARGS__)

/* Refuses a directory, a pipe, a device or a socket. */
st_status st_check_regular(st_engine *engine, const st_file_info *info);

#endif
