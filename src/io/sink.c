#include "io/sink.h"

#include <errno.h>

enum { WRITE_BYTES = 8 << 20, SYNC_BYTES = 16 << 20 };

st_status st_sink_open(st_engine *engine, const char *path, st_sink *sink) {
  *sink = (st_sink){0};
  st_file_info old;
  bool exists = st_path_info(path, &old);
  if (exists) ST_TRY(st_check_regular(engine, &old));
  if ((!exists && errno != ENOENT) ||
      !st_atomic_file_locate(&sink->file, path, exists ? &old : NULL))
    return st_fail_errno(engine, "cannot write it");
  if (!st_atomic_file_create(&sink->file))
    return st_fail_errno(engine, "cannot create a file in its folder");
  return ST_OK;
}

/* Waits only when replacing a file, since only then could a power cut lose old data. */
static st_status wait_for_disk(st_engine *engine, st_sink *sink) {
  sink->unsynced = 0;
  if (!sink->file.replaces) return ST_OK;
  if (!st_atomic_file_sync(&sink->file)) return st_fail_errno(engine, "cannot write it");
  return st_poll(engine);
}

st_status st_sink_reserve(st_engine *engine, st_sink *sink, int64_t bytes) {
  if (!sink->memory) return ST_OK;
  if (bytes > INT64_MAX / 2)
    return st_fail(engine, ST_NO_MEMORY, "not enough memory for %" PRId64 " bytes", bytes);
  return st_list_reserve(engine, sink->memory, st_max(sink->position + bytes - sink->size, 0));
}

static st_status write_memory(st_engine *engine, st_sink *sink, const void *data, int64_t bytes) {
  ST_TRY(st_poll(engine));
  ST_TRY(st_sink_reserve(engine, sink, bytes));
  if (bytes > 0) memcpy(sink->memory->buffer.data + sink->position, data, (size_t)bytes);
  sink->memory->used = st_max(sink->size, sink->position + bytes);
  return ST_OK;
}

static st_status write_file(st_engine *engine, st_sink *sink, const void *data, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    ST_TRY(st_poll(engine));
    int64_t written =
        st_atomic_file_write(&sink->file, (const char *)data + done,
                             st_min(bytes - done, WRITE_BYTES), sink->position + done);
    if (written < 0) return st_fail_errno(engine, "cannot write it");
    done += written;
    sink->unsynced += written;
    /* A wait cannot be stopped, so a host that interrupts gets many short ones. */
    if (engine->policy.interrupt && sink->unsynced >= SYNC_BYTES)
      ST_TRY(wait_for_disk(engine, sink));
  }
  return ST_OK;
}

st_status st_sink_write(st_engine *engine, st_sink *sink, const void *data, int64_t bytes) {
  ST_TRY((sink->memory ? write_memory : write_file)(engine, sink, data, bytes));
  sink->position += bytes;
  sink->size = st_max(sink->size, sink->position);
  return ST_OK;
}

st_status st_sink_close(st_engine *engine, st_sink *sink, st_status status) {
  if (status == ST_OK) status = wait_for_disk(engine, sink);
  if (status == ST_OK && !st_atomic_file_commit(&sink->file))
    status = st_fail_errno(engine, "cannot write it");
  if (status != ST_OK) st_atomic_file_discard(&sink->file);
  return status;
}
