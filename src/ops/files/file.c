#include "ops/files/file.h"

#include "ops/copy/bytes.h"

static st_status blame_path(st_engine *engine, st_status status, const char *path) {
  return st_blame(engine, status, path[0] ? path : "the empty path");
}

st_status st_choose_format(st_engine *engine, const char *path, const char *name,
                           const st_format **format) {
  st_status status = engine->policy.no_files
                         ? st_refuse(engine, "the host does not allow access to files")
                         : st_format_find(engine, path, name, format);
  return blame_path(engine, status, path);
}

st_status st_load(st_engine *engine, const char *path, const st_format *format,
                  const st_file_settings *settings, st_contents *contents) {
  st_source source;
  st_status status = st_source_open(engine, path, &source);
  if (status == ST_OK) status = format->read(engine, &source, settings, contents);
  if (status != ST_OK) st_contents_free(contents);
  if (status == ST_OK && !settings->mmap) st_note_traffic(engine, NULL, source.size);
  st_source_close(&source);
  return blame_path(engine, status, path);
}

st_status st_save(st_engine *engine, const char *path, const st_format *format,
                  st_file_settings settings, const st_contents *contents) {
  settings.gather = st_to_bytes;
  st_sink sink;
  st_status status = st_sink_open(engine, path, &sink);
  if (status == ST_OK)
    status = st_sink_close(engine, &sink, format->write(engine, &sink, &settings, contents));
  if (status == ST_OK) st_note_traffic(engine, NULL, sink.size);
  return blame_path(engine, status, path);
}
