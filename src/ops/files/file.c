#include "ops/files/file.h"

#include <errno.h>

#include "ops/copy/bytes.h"
#include "ops/copy/copy.h"

static st_status blame_path(st_engine *engine, st_status status, const char *path) {
  return st_blame(engine, status, path[0] ? path : "the empty path");
}

/* Libraries report many a failed allocation as damaged data, and errno is then the only sign of
   the true cause. The caller clears errno before the work that gave `status`. */
static st_status blame_memory(st_engine *engine, st_status status) {
  if (status != ST_FILE_FAILED || errno != ENOMEM) return status;
  return st_fail(engine, ST_NO_MEMORY, "not enough memory");
}

st_status st_choose_format(st_engine *engine, const char *path, const char *name,
                           const st_format **format) {
  st_status status = engine->policy.no_files
                         ? st_refuse(engine, "the host does not allow access to files")
                         : st_format_find(engine, path, name, format);
  return blame_path(engine, status, path);
}

/* A reader turns a picture by making a view, but a loaded picture is always dense. */
static st_status make_dense(st_engine *engine, st_tensor *picture) {
  st_tensor dense;
  ST_TRY(st_dense(engine, picture, picture->dtype, NULL, &dense));
  st_tensor_release(picture);
  *picture = dense;
  return ST_OK;
}

static int64_t bytes_read(const st_source *source, const st_file_settings *settings,
                          const st_contents *contents) {
  if (settings->mmap) return 0;
  if (!settings->names.items) return source->size;
  int64_t bytes = 0;
  for (int64_t i = 0; i < ST_LIST_COUNT(&contents->tensors, st_tensor); i++)
    bytes += st_tensor_bytes(ST_LIST_ITEMS(&contents->tensors, st_tensor) + i);
  return bytes;
}

static st_status read_source(st_engine *engine, st_source *source, const st_format *format,
                             const st_file_settings *settings, st_contents *contents) {
  errno = 0;
  st_status status =
      blame_memory(engine, st_format_read(engine, format, source, settings, contents));
  if (status == ST_OK && settings->orient) status = make_dense(engine, &contents->tensor);
  if (status == ST_OK)
    st_note_traffic(engine, NULL, bytes_read(source, settings, contents));
  else
    st_contents_free(contents);
  return status;
}

st_status st_load(st_engine *engine, const char *path, const st_format *format,
                  const st_file_settings *settings, st_contents *contents) {
  st_source source;
  errno = 0;
  st_status status = blame_memory(engine, st_source_open(engine, path, &source));
  if (status == ST_OK) status = read_source(engine, &source, format, settings, contents);
  st_source_close(&source);
  return blame_path(engine, status, path);
}

st_status st_decode(st_engine *engine, st_span bytes, const st_format *format,
                    const st_file_settings *settings, st_contents *contents) {
  st_source source = st_source_over(bytes.data, bytes.length);
  st_status status = bytes.length > 0 ? read_source(engine, &source, format, settings, contents)
                                      : st_reject(engine, "the string is empty");
  return st_blame(engine, status, format->name);
}

st_status st_load_metadata(st_engine *engine, const char *path, const st_format *format,
                           st_contents *contents) {
  if (!format->has_metadata)
    return blame_path(
        engine, st_refuse(engine, "only safetensors has metadata, not %s", format->name), path);
  st_file_settings no_tensors = {.wants_metadata = true, .names = {&(st_span){"", 0}, 0}};
  return st_load(engine, path, format, &no_tensors, contents);
}

st_status st_save(st_engine *engine, const char *path, const st_format *format,
                  st_file_settings settings, const st_contents *contents) {
  settings.gather = st_to_bytes;
  st_sink sink;
  errno = 0;
  st_status status = blame_memory(engine, st_sink_open(engine, path, &sink));
  if (status != ST_OK) return blame_path(engine, status, path);
  status = blame_memory(engine, format->write(engine, &sink, &settings, contents));
  status = st_sink_close(engine, &sink, status);
  if (status == ST_OK) st_note_traffic(engine, NULL, sink.size);
  return blame_path(engine, status, path);
}

st_status st_encode(st_engine *engine, const st_format *format, st_file_settings settings,
                    const st_contents *contents, st_list *bytes) {
  settings.gather = st_to_bytes;
  st_sink sink = {.memory = bytes};
  errno = 0;
  st_status status = blame_memory(engine, format->write(engine, &sink, &settings, contents));
  if (status == ST_OK)
    st_note_traffic(engine, NULL, sink.size);
  else
    st_list_free(bytes);
  return st_blame(engine, status, format->name);
}
