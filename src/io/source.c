#include "io/source.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/parallel.h"
#include "platform/clock.h"

enum { BLOCK_BYTES = 2 << 20, ENDED_EARLY = -1 };

/* Linux gives the holder of a lease 45 seconds, unless it is told otherwise. */
enum { LEASE_SECONDS = 60, LEASE_NAP_MICROSECONDS = 5000 };

st_status st_blame(st_engine *engine, st_status status, const char *subject) {
  if (status == ST_OK) return status;
  char reason[sizeof engine->error];
  memcpy(reason, engine->error, sizeof reason);
  st_explain(engine, "%.1000s: %s", subject, reason);
  for (char *at = engine->error; *at; at++)
    if ((unsigned char)*at < ' ') *at = '?';
  return status;
}

void st_explain_errno(st_engine *engine, const char *action) {
  st_explain(engine, "%s: %s", action, strerror(errno));
}

st_status st_check_regular(st_engine *engine, const st_file_info *info) {
  return info->is_regular ? ST_OK : st_reject(engine, "it is a %s, not a regular file", info->kind);
}

typedef struct {
  const st_source *source;
  char *to;
  int64_t bytes;
  atomic_int error; /* an errno, or ENDED_EARLY */
} reading;

static void read_blocks(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  reading *job = context;
  int64_t done = first * BLOCK_BYTES, last = st_min(end * BLOCK_BYTES, job->bytes);
  while (done < last && !job->error) {
    int64_t got = st_descriptor_read(job->source->descriptor, job->to + done, last - done,
                                     job->source->position + done);
    if (got > 0)
      done += got;
    else
      job->error = got == 0 ? ENDED_EARLY : errno;
  }
}

static st_status fetch_file(st_engine *engine, st_source *source, char *to, int64_t bytes) {
  reading job = {source, to, bytes, 0};
  ST_TRY(st_parallel(engine, &(st_work){.task = read_blocks,
                                        .context = &job,
                                        .items = st_divide_up(bytes, BLOCK_BYTES),
                                        .item_cost = BLOCK_BYTES / 4}));
  if (job.error == ENDED_EARLY) return st_reject(engine, "the file shrank while it was being read");
  errno = job.error;
  return job.error ? st_fail_errno(engine, "cannot read it") : ST_OK;
}

static st_status measure(st_engine *engine, st_source *source) {
  st_file_info info;
  if (!st_descriptor_info(source->descriptor, &info))
    return st_fail_errno(engine, "cannot open it");
  ST_TRY(st_check_regular(engine, &info));
  source->size = info.size;
  return source->size > 0 ? ST_OK : st_reject(engine, "the file is empty");
}

/* A file server may hold a lease on the file. The first try asks it to let go, and fails. */
static st_status open_file(st_engine *engine, const char *path, int *descriptor) {
  for (double until = st_clock() + LEASE_SECONDS;; st_sleep(LEASE_NAP_MICROSECONDS)) {
    *descriptor = st_descriptor_open(path);
    if (*descriptor >= 0) return ST_OK;
    if ((errno != EWOULDBLOCK && errno != EINTR) || st_clock() > until)
      return st_fail_errno(engine, "cannot open it");
    ST_TRY(st_poll(engine));
  }
}

/* It looks before it opens, because merely opening a pipe or a device has effects. */
st_status st_source_open(st_engine *engine, const char *path, st_source *source) {
  *source = (st_source){.fetch = fetch_file, .descriptor = -1};
  st_file_info info;
  if (st_path_info(path, &info)) ST_TRY(st_check_regular(engine, &info));
  ST_TRY(open_file(engine, path, &source->descriptor));
  st_status status = measure(engine, source);
  if (status != ST_OK) st_source_close(source);
  return status;
}

static st_status fetch_memory(st_engine *engine, st_source *source, char *to, int64_t bytes) {
  (void)engine;
  memcpy(to, (const char *)source->context + source->position, (size_t)bytes);
  return ST_OK;
}

st_source st_source_over(const void *data, int64_t size) {
  return (st_source){
      .size = size, .fetch = fetch_memory, .context = (void *)data, .descriptor = -1};
}

void st_source_close(st_source *source) {
  if (source->descriptor >= 0) st_descriptor_close(source->descriptor);
  st_storage_release(source->mapping);
  *source = (st_source){.descriptor = -1};
}

st_status st_source_expect(st_engine *engine, const st_source *source, int64_t bytes,
                           const char *what) {
  if (bytes <= st_source_left(source)) return ST_OK;
  return st_reject(
      engine, "the file is truncated: %s needs %" PRId64 " bytes, but only %" PRId64 " are left",
      what, bytes, st_source_left(source));
}

st_status st_source_read(st_engine *engine, st_source *source, void *to, int64_t bytes,
                         const char *what) {
  ST_TRY(st_source_expect(engine, source, bytes, what));
  ST_TRY(st_poll(engine));
  if (bytes > 0) ST_TRY(source->fetch(engine, source, to, bytes));
  source->position += bytes;
  return ST_OK;
}

st_status st_source_take(st_engine *engine, st_source *source, int64_t bytes, const char *what,
                         st_buffer *buffer) {
  *buffer = (st_buffer){0};
  ST_TRY(st_source_expect(engine, source, bytes, what));
  ST_TRY(st_buffer_allocate(engine, bytes + 1, buffer));
  buffer->data[bytes] = '\0';
  return st_source_read(engine, source, buffer->data, bytes, what);
}

typedef struct {
  void *start;
  size_t size;
} region;

static void unmap(void *owner) {
  region *mapped = owner;
  st_mapping_close(mapped->start, mapped->size);
  free(mapped);
}

static st_status map_file(st_engine *engine, st_source *source) {
  region *mapped = st_allocate(engine, sizeof *mapped);
  if (!mapped) return ST_NO_MEMORY;
  mapped->size = (size_t)source->size;
  mapped->start = st_mapping_open(source->descriptor, mapped->size);
  if (mapped->start)
    return st_storage_adopt(engine, mapped->start, unmap, mapped, &source->mapping);
  st_status status = st_fail_errno(engine, "cannot map it");
  free(mapped);
  return status;
}

static st_status map_tensor(st_engine *engine, st_source *source, st_dtype dtype,
                            const st_shape *shape, st_tensor *tensor) {
  if (!source->mapping) ST_TRY(map_file(engine, source));
  st_tensor_describe(tensor, dtype, shape);
  tensor->storage = st_storage_retain(source->mapping);
  tensor->offset = source->position / st_itemsize(dtype);
  tensor->readonly = true;
  source->position += st_tensor_bytes(tensor);
  return ST_OK;
}

st_status st_source_tensor(st_engine *engine, st_source *source, st_dtype dtype,
                           const st_shape *shape, bool maps, st_tensor *tensor) {
  ST_TRY(st_shape_check(engine, shape, st_itemsize(dtype)));
  int64_t bytes = st_shape_size(shape) * st_itemsize(dtype);
  st_text what;
  snprintf(what.text, sizeof what.text, "%s data of shape %.300s", st_dtype_name(dtype),
           st_shape_text(shape).text);
  ST_TRY(st_source_expect(engine, source, bytes, what.text));
  bool is_aligned = source->position % st_alignment(dtype) == 0 || bytes == 0;
  if (maps && is_aligned) return map_tensor(engine, source, dtype, shape, tensor);
  st_status status = st_tensor_allocate(engine, dtype, shape, tensor);
  ST_TRY(maps ? st_blame(engine, status, "the data is misaligned, so it must be read") : status);
  /* A script should not find a tensor writable just because of where it lies in the file. */
  tensor->readonly = maps;
  return st_source_read(engine, source, st_tensor_data(tensor), bytes, what.text);
}

typedef struct {
  void *data;
  int64_t itemsize;
} swapping;

static void swap_elements(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const swapping *job = context;
  uint16_t *shorts = job->data;
  uint32_t *words = job->data;
  uint64_t *longs = job->data;
  if (job->itemsize == 2)
    for (int64_t i = first; i < end; i++) shorts[i] = __builtin_bswap16(shorts[i]);
  if (job->itemsize == 4)
    for (int64_t i = first; i < end; i++) words[i] = __builtin_bswap32(words[i]);
  if (job->itemsize == 8)
    for (int64_t i = first; i < end; i++) longs[i] = __builtin_bswap64(longs[i]);
}

st_status st_swap_bytes(st_engine *engine, char *data, int64_t count, int64_t itemsize) {
  swapping job = {data, itemsize};
  return st_parallel(
      engine, &(st_work){.task = swap_elements, .context = &job, .items = count, .item_cost = 1});
}
