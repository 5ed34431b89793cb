/* NumPy's .npz: a ZIP archive of .npy files, through libzip. */
#include "core/library.h"
#include "io/arrays/npy.h"

#if __has_include(<zip.h>)
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <zip.h>

#define ZIP_FUNCTIONS(X)            \
  X(zip_open_from_source)           \
  X(zip_close)                      \
  X(zip_discard)                    \
  X(zip_get_error)                  \
  X(zip_get_num_entries)            \
  X(zip_stat_index)                 \
  X(zip_fopen_index)                \
  X(zip_fread)                      \
  X(zip_fclose)                     \
  X(zip_file_get_error)             \
  X(zip_file_add)                   \
  X(zip_set_file_compression)       \
  X(zip_source_free)                \
  X(zip_source_function_create)     \
  X(zip_source_seek_compute_offset) \
  X(zip_error_strerror)             \
  X(zip_error_fini)
ST_LIBRARY(zip, ZIP_FUNCTIONS, "libzip", "libzip-dev", "libzip.so.5", "libzip.so.4");

enum { READ_BYTES = 1 << 20, DEFLATE_LEVEL = 6, LONGEST_NAME = UINT16_MAX - 4 };

/* Members are dated noon on 1 January 2000, so that equal tensors give equal files. libzip writes
   local time. */
static time_t member_time(void) {
  return mktime(&(struct tm){.tm_year = 100, .tm_mday = 1, .tm_hour = 12, .tm_isdst = -1});
}

/* What libzip's callbacks work on: an archive that is read from `source`, or written to `sink`. */
typedef struct {
  st_engine *engine;
  st_source *source;
  st_sink *sink;
  time_t time;      /* Each member that is written gets this date. */
  st_status status; /* The first failure in a callback says more than libzip can. */
} archive;

/* libzip passes over some failures and carries on, so after the first, no step is taken. */
#define STEP(file, step) ((file)->status == ST_OK && ((file)->status = (step)) == ST_OK)

static zip_int64_t seek(int64_t *position, int64_t size, void *data, zip_uint64_t length) {
  zip_int64_t offset = zip.zip_source_seek_compute_offset((zip_uint64_t)*position,
                                                          (zip_uint64_t)size, data, length, NULL);
  if (offset >= 0) *position = offset;
  return offset >= 0 ? 0 : -1;
}

/* Answers the commands that are the same for an archive and for a member. */
static zip_int64_t serve_basics(const archive *file, int64_t size, void *data,
                                zip_source_cmd_t command) {
  if (command == ZIP_SOURCE_ERROR) {
    memcpy(data, (int[]){ZIP_ER_INCONS, 0}, 2 * sizeof(int));
    return 2 * sizeof(int);
  }
  if (command != ZIP_SOURCE_STAT) return 0;
  zip_stat_t *facts = data;
  facts->valid |= ZIP_STAT_SIZE | ZIP_STAT_MTIME;
  facts->size = (zip_uint64_t)size;
  facts->mtime = file->time;
  return sizeof *facts;
}

static zip_int64_t serve_archive(void *context, void *data, zip_uint64_t length,
                                 zip_source_cmd_t command) {
  archive *file = context;
  st_source *source = file->source;
  int64_t bytes = (int64_t)length;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
  case ZIP_SOURCE_OPEN: return source->position = 0;
  case ZIP_SOURCE_TELL: return source->position;
  case ZIP_SOURCE_SEEK: return seek(&source->position, source->size, data, length);
  case ZIP_SOURCE_READ:
    bytes = st_min(bytes, st_source_left(source));
    if (!STEP(file, st_source_read(file->engine, source, data, bytes, "the archive"))) return -1;
    return bytes;
  case ZIP_SOURCE_TELL_WRITE: return file->sink->position;
  case ZIP_SOURCE_SEEK_WRITE: return seek(&file->sink->position, file->sink->size, data, length);
  case ZIP_SOURCE_WRITE:
    return STEP(file, st_sink_write(file->engine, file->sink, data, bytes)) ? bytes : -1;
  default: return serve_basics(file, source->size, data, command);
  }
}

static st_status reject_damage(const archive *file, const char *reason) {
  if (file->status != ST_OK) return file->status;
  return st_reject(file->engine, "%s: %s",
                   file->sink ? "cannot write it" : "the archive is damaged or truncated", reason);
}

static st_status blame_library(const archive *file, zip_error_t *error) {
  if (file->status != ST_OK) return file->status;
  /* libzip has no text to give when it cannot allocate one. */
  const char *reason = error->zip_err == ZIP_ER_MEMORY ? NULL : zip.zip_error_strerror(error);
  return reason ? reject_damage(file, reason) : st_no_memory_for(file->engine, "libzip");
}

static st_status open_archive(archive *file, int flags, zip_t **opened) {
  ST_TRY(st_library_open(file->engine, &zip_library));
  zip_error_t error = {0};
  zip_source_t *source = zip.zip_source_function_create(serve_archive, file, &error);
  *opened = source ? zip.zip_open_from_source(source, flags, &error) : NULL;
  st_status status = ST_OK;
  if (!*opened) {
    zip.zip_source_free(source);
    status = error.zip_err == ZIP_ER_NOZIP && file->status == ST_OK
                 ? st_reject(file->engine, "it is not a ZIP archive, or it is truncated")
                 : blame_library(file, &error);
  }
  zip.zip_error_fini(&error);
  return status;
}

typedef struct {
  archive *file;
  zip_file_t *handle;
} member_reader;

static st_status fetch_member(st_engine *engine, st_source *source, char *to, int64_t bytes) {
  const member_reader *member = source->context;
  for (int64_t done = 0, got; done < bytes; done += got) {
    ST_TRY(st_poll(engine));
    got = zip.zip_fread(member->handle, to + done, (zip_uint64_t)st_min(bytes - done, READ_BYTES));
    if (got < 0)
      member->file->status = blame_library(member->file, zip.zip_file_get_error(member->handle));
    if (got == 0) member->file->status = reject_damage(member->file, "it ends early");
    ST_TRY(member->file->status);
  }
  return ST_OK;
}

/* libzip compares the checksum when it meets the end. */
static st_status check_end(const member_reader *member) {
  char beyond;
  zip_int64_t got = zip.zip_fread(member->handle, &beyond, 1);
  if (got == 0) return ST_OK;
  if (got < 0) return blame_library(member->file, zip.zip_file_get_error(member->handle));
  return reject_damage(member->file, "there is more data than the shape takes");
}

static st_status read_member(archive *file, zip_t *opened, const zip_stat_t *facts,
                             st_tensor *tensor) {
  st_engine *engine = file->engine;
  if (facts->comp_method != ZIP_CM_STORE && facts->comp_method != ZIP_CM_DEFLATE)
    return st_reject(engine, "compression method %d is not supported", facts->comp_method);
  if (facts->encryption_method != ZIP_EM_NONE) return st_reject(engine, "it is encrypted");
  uint64_t ratio = facts->comp_method == ZIP_CM_STORE ? 1 : ST_DEFLATE_RATIO;
  if (facts->comp_size > (uint64_t)file->source->size || facts->size / ratio > facts->comp_size)
    return st_reject(engine, "it claims %" PRIu64 " bytes, more than the archive can hold",
                     facts->size);
  member_reader member = {file, zip.zip_fopen_index(opened, facts->index, 0)};
  if (!member.handle) return blame_library(file, zip.zip_get_error(opened));
  st_source source = {
      .size = (int64_t)facts->size, .fetch = fetch_member, .context = &member, .descriptor = -1};
  st_status status = file->status;
  if (status == ST_OK) status = st_npy_read(engine, &source, false, tensor);
  if (file->status == ST_OK) status = st_suggest_names(engine, status);
  if (status == ST_OK) status = check_end(&member);
  /* A failure must reach the callbacks, or newer versions read the rest as they close it. */
  file->status = status;
  zip.zip_fclose(member.handle);
  return status;
}

static st_status read_members(archive *file, zip_t *opened, const st_file_settings *settings,
                              st_contents *contents) {
  for (zip_int64_t i = 0, count = zip.zip_get_num_entries(opened, 0); i < count; i++) {
    zip_stat_t facts;
    if (zip.zip_stat_index(opened, (zip_uint64_t)i, 0, &facts) != 0)
      return blame_library(file, zip.zip_get_error(opened));
    st_span name = st_span_of(facts.name);
    if (name.length > 0 && name.data[name.length - 1] == '/' && facts.size == 0) continue;
    if (name.length >= 4 && strcmp(name.data + name.length - 4, ".npy") == 0) name.length -= 4;
    if (!st_is_wanted(settings, name)) continue;
    st_tensor *tensor;
    ST_TRY(st_contents_add(file->engine, contents, name, &tensor));
    ST_TRY(
        st_blame(file->engine, read_member(file, opened, &facts, tensor), st_span_text(name).text));
  }
  return ST_OK;
}

static st_status read_npz(st_engine *engine, st_source *source, const st_file_settings *settings,
                          st_contents *contents) {
  archive file = {.engine = engine, .source = source};
  zip_t *opened;
  ST_TRY(open_archive(&file, ZIP_RDONLY, &opened));
  st_status status = read_members(&file, opened, settings, contents);
  zip.zip_discard(opened);
  return status == ST_OK ? file.status : status;
}

/* libzip pulls the members' bytes, one after another, as it closes the archive. */
typedef struct {
  archive *file;
  st_npy_header header;
  st_element_reader reader;
  st_span unread;
} member_writer;

static zip_int64_t pull(member_writer *member, void *to, int64_t most) {
  st_element_reader *reader = &member->reader;
  if (member->unread.length == 0) {
    if (!STEP(member->file, st_element_reader_next(member->file->engine, reader))) return -1;
    member->unread = (st_span){reader->data, reader->count * st_itemsize(reader->tensor->dtype)};
  }
  int64_t bytes = st_min(most, member->unread.length);
  if (bytes == 0) return 0;
  memcpy(to, member->unread.data, (size_t)bytes);
  member->unread = (st_span){member->unread.data + bytes, member->unread.length - bytes};
  return bytes;
}

static zip_int64_t serve_member(void *context, void *data, zip_uint64_t length,
                                zip_source_cmd_t command) {
  member_writer *member = context;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
  case ZIP_SOURCE_READ: return pull(member, data, (int64_t)length);
  case ZIP_SOURCE_OPEN:
    member->reader =
        (st_element_reader){.gather = member->reader.gather, .tensor = member->reader.tensor};
    member->unread = (st_span){member->header.bytes, member->header.length};
    return 0;
  case ZIP_SOURCE_CLOSE:
  case ZIP_SOURCE_FREE: st_element_reader_close(&member->reader); return 0;
  default:
    return serve_basics(member->file,
                        member->header.length + st_tensor_bytes(member->reader.tensor), data,
                        command);
  }
}

static st_status add_member(zip_t *opened, member_writer *member, st_span name, bool compresses) {
  archive *file = member->file;
  ST_TRY(st_poll(file->engine));
  ST_TRY(st_npy_describe(file->engine, member->reader.tensor, &member->header));
  if (name.length > LONGEST_NAME || !st_is_utf8(name) || memchr(name.data, 0, (size_t)name.length))
    return st_refuse(file->engine, "a name must be UTF-8, of at most %d bytes, with no zero byte",
                     LONGEST_NAME);
  char *path = st_allocate(file->engine, (size_t)name.length + sizeof ".npy");
  if (!path) return ST_NO_MEMORY;
  snprintf(path, (size_t)name.length + sizeof ".npy", "%s.npy", name.data);
  zip_source_t *source = zip.zip_source_function_create(serve_member, member, NULL);
  zip_int64_t index = source ? zip.zip_file_add(opened, path, source, ZIP_FL_ENC_UTF_8) : -1;
  free(path);
  if (!source) return st_no_memory_for(file->engine, "libzip");
  if (index < 0) zip.zip_source_free(source);
  if (index < 0 || zip.zip_set_file_compression(opened, (zip_uint64_t)index,
                                                compresses ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                                compresses ? DEFLATE_LEVEL : 0) != 0)
    return blame_library(file, zip.zip_get_error(opened));
  return ST_OK;
}

static st_status write_members(archive *file, member_writer *members,
                               const st_file_settings *settings, const st_contents *contents) {
  zip_t *opened;
  ST_TRY(open_archive(file, ZIP_CREATE | ZIP_TRUNCATE, &opened));
  st_status status = ST_OK;
  for (int64_t i = 0; status == ST_OK && i < st_strings_count(&contents->names); i++) {
    st_span name = st_strings_get(&contents->names, i);
    const st_tensor *tensor = ST_LIST_ITEMS(&contents->tensors, st_tensor) + i;
    members[i] =
        (member_writer){.file = file, .reader = {.gather = settings->gather, .tensor = tensor}};
    status = st_blame(file->engine, add_member(opened, &members[i], name, settings->compress),
                      st_span_text(name).text);
  }
  if (status == ST_OK && zip.zip_close(opened) == 0) return file->status;
  if (status == ST_OK) status = blame_library(file, zip.zip_get_error(opened));
  zip.zip_discard(opened);
  return status;
}

static st_status write_npz(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                           const st_contents *contents) {
  /* libzip writes no archive without members, which is just an end record. */
  static const char end_record[22] = "PK\5\6";
  int64_t count = st_strings_count(&contents->names);
  if (count == 0) return st_sink_write(engine, sink, end_record, sizeof end_record);
  st_buffer members;
  ST_TRY(st_buffer_allocate(engine, count * (int64_t)sizeof(member_writer), &members));
  st_source nothing = st_source_over("", 0);
  archive file = {.engine = engine, .source = &nothing, .sink = sink, .time = member_time()};
  st_status status = write_members(&file, (void *)members.data, settings, contents);
  st_buffer_free(&members);
  return status;
}
#else
ST_FORMAT_NOT_BUILT(npz, "libzip", "libzip-dev")
#endif

const st_format st_npz_format = {.name = "npz",
                                 .holds = ST_HOLDS_NAMED_TENSORS,
                                 .read = read_npz,
                                 .write = write_npz,
                                 .load_settings = {"names"},
                                 .save_settings = {"compress"}};
