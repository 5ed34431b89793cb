/* Reads safetensors files. jansson parses the header. */
#include "io/arrays/safetensors.h"

#include "core/library.h"

const char *st_safetensors_dtype(st_dtype dtype) {
  switch (dtype) {
  case ST_BOOL: return "BOOL";
  case ST_INT8: return "I8";
  case ST_INT16: return "I16";
  case ST_INT32: return "I32";
  case ST_INT64: return "I64";
  case ST_UINT8: return "U8";
  case ST_UINT16: return "U16";
  case ST_UINT32: return "U32";
  case ST_UINT64: return "U64";
  case ST_FLOAT16: return "F16";
  case ST_BFLOAT16: return "BF16";
  case ST_FLOAT32: return "F32";
  case ST_FLOAT64: return "F64";
  case ST_COMPLEX64: return "C64";
  case ST_COMPLEX128: return NULL;
  case ST_NO_DTYPE: break;
  }
  __builtin_unreachable();
}

#if __has_include(<jansson.h>)
#include <errno.h>
#include <jansson.h>
#include <stdlib.h>

#define JSON_FUNCTIONS(X)   \
  X(json_load_callback)     \
  X(json_delete)            \
  X(json_unpack)            \
  X(json_object_get)        \
  X(json_object_iter)       \
  X(json_object_iter_next)  \
  X(json_object_iter_key)   \
  X(json_object_iter_value) \
  X(json_array_size)        \
  X(json_array_get)         \
  X(json_string_value)      \
  X(json_integer_value)
ST_LIBRARY(json, JSON_FUNCTIONS, "jansson", "libjansson-dev", "libjansson.so.4");

enum { BYTES_PER_MARK = 128 }; /* jansson takes about this for each bracket, comma or colon. */

/* The header's text, which jansson takes a piece at a time, so that the host can stop it. */
typedef struct {
  st_engine *engine;
  st_status status;
  const char *next, *end;
  int64_t most_bytes; /* Parsing takes no more memory than this. */
} header_text;

/* jansson carries on when it has no memory to store a character, and may then read past its buffer.
   So all that it will need is allocated on trial, before it starts and after any sign of a
   shortage. errno alone proves nothing, since malloc may set it and still succeed. */
static st_status try_memory(const header_text *text) {
  void *trial = st_allocate(text->engine, (size_t)text->most_bytes);
  if (!trial) return st_no_memory_for(text->engine, "jansson");
  free(trial);
  return ST_OK;
}

/* jansson refuses a zero byte in a key. So it is given \u0001 and "0" in place of \u0000, and
   \u0001 and "1" in place of \u0001. JSON has no other way to write those two characters. */
static size_t give_text(void *buffer, size_t room, void *context) {
  enum { ESCAPE_BYTES = sizeof "\\u0000" - 1 };
  header_text *text = context;
  text->status = errno == ENOMEM ? try_memory(text) : ST_OK;
  if (text->status == ST_OK) text->status = st_poll(text->engine);
  if (text->status != ST_OK) return (size_t)-1;
  char *to = buffer;
  size_t used = 0;
  while (text->next < text->end && used + ESCAPE_BYTES < room) {
    st_span rest = {text->next, text->end - text->next};
    if (rest.data[0] != '\\' || rest.length < 2) {
      to[used++] = *text->next++;
    } else if (st_span_starts(rest, "\\u0000") || st_span_starts(rest, "\\u0001")) {
      memcpy(to + used, "\\u0001", ESCAPE_BYTES); // NOLINT(bugprone-not-null-terminated-result)
      to[used + ESCAPE_BYTES] = rest.data[ESCAPE_BYTES - 1];
      used += ESCAPE_BYTES + 1;
      text->next += ESCAPE_BYTES;
    } else {
      to[used++] = *text->next++;
      to[used++] = *text->next++;
    }
  }
  return used;
}

/* Adds one of jansson's strings to `strings`, with the replacements of give_text undone. */
static st_status add_restored(st_engine *engine, st_strings *strings, const char *parsed) {
  st_buffer restored;
  ST_TRY(st_buffer_allocate(engine, (int64_t)strlen(parsed) + 1, &restored));
  int64_t length = 0;
  for (const char *at = parsed; *at; at++)
    restored.data[length++] = (char)(*at == '\1' ? *++at - '0' : *at);
  st_status status = st_strings_add(engine, strings, (st_span){restored.data, length});
  st_buffer_free(&restored);
  return status;
}

/* jansson's allocator belongs to the whole process, so its tree is counted by an estimate. */
static int64_t tree_bytes(st_span header) {
  int64_t bytes = 2 * header.length + 1;
  for (const char *at = header.data; at < header.data + header.length; at++)
    if (*at == '{' || *at == '[' || *at == ',' || *at == ':') bytes += BYTES_PER_MARK;
  return bytes;
}

static st_status parse_header(st_engine *engine, st_span header, json_t **root) {
  /* While a long string is read, its buffer takes up to twice its length besides the tree. */
  int64_t tree = tree_bytes(header);
  header_text text = {engine, ST_OK, header.data, header.data + header.length,
                      tree + 2 * header.length};
  ST_TRY(st_check_room(engine, tree));
  ST_TRY(try_memory(&text));
  json_error_t error;
  *root = json.json_load_callback(give_text, &text, JSON_REJECT_DUPLICATES, &error);
  ST_TRY(text.status);
  if (errno == ENOMEM) ST_TRY(try_memory(&text));
  if (!*root) return st_reject(engine, "the header is not valid JSON: %s", error.text);
  return json_is_object(*root) ? ST_OK : st_reject(engine, "the header is not a JSON object");
}

/* Leaves the source at the start of the data. The caller deletes `root` in any case. */
static st_status read_header(st_engine *engine, st_source *source, json_t **root) {
  uint64_t length;
  *root = NULL;
  ST_TRY(st_source_read(engine, source, &length, sizeof length, "the header's length"));
  if (length > ST_SAFETENSORS_LONGEST_HEADER)
    return st_reject_signature(engine, (st_span){(char *)&length, sizeof length},
                               "a safetensors file with a header of at most 100 MB");
  st_buffer header;
  st_status status = st_source_take(engine, source, (int64_t)length, "the header", &header);
  if (status == ST_OK) status = parse_header(engine, (st_span){header.data, (int64_t)length}, root);
  st_buffer_free(&header);
  return status;
}

/* What the header says of one tensor. The dtype and shape are known only if it is wanted. */
typedef struct {
  int64_t name; /* This is its place in the list of names. */
  bool is_wanted;
  st_dtype dtype;
  st_shape shape;
  json_int_t start, end; /* These count from the start of the data. */
} entry;

typedef struct {
  st_list entries;
  st_strings names;
} directory;

static st_status parse_shape(st_engine *engine, const json_t *list, st_shape *shape) {
  if (!json_is_array(list)) return st_reject(engine, "its shape is not a list");
  ST_TRY(st_suggest_names(engine, st_check_ndim(engine, (int64_t)json.json_array_size(list))));
  shape->ndim = (int)json.json_array_size(list);
  for (int axis = 0; axis < shape->ndim; axis++) {
    const json_t *length = json.json_array_get(list, (size_t)axis);
    if (!json_is_integer(length)) return st_reject(engine, "its shape is not of integers");
    shape->lengths[axis] = json.json_integer_value(length);
  }
  return ST_OK;
}

static st_status parse_entry(st_engine *engine, json_t *value, entry *found) {
  const char *code;
  json_t *shape;
  if (json.json_unpack(value, "{s:s, s:o, s:[II!]}", "dtype", &code, "shape", &shape,
                       "data_offsets", &found->start, &found->end) != 0)
    return st_reject(engine, "it needs a dtype, a shape and two data_offsets");
  if (found->start < 0 || found->end < found->start)
    return st_reject(engine, "its offsets are %lld and %lld", found->start, found->end);
  if (!found->is_wanted) return ST_OK;
  while (found->dtype < ST_COMPLEX128 && strcmp(st_safetensors_dtype(found->dtype), code) != 0)
    found->dtype++;
  if (found->dtype == ST_COMPLEX128)
    return st_suggest_names(engine, st_reject(engine, "the %sdtype %s is not supported",
                                              code[0] == 'C' ? "complex " : "",
                                              st_span_text(st_span_of(code)).text));
  ST_TRY(parse_shape(engine, shape, &found->shape));
  ST_TRY(st_shape_check(engine, &found->shape, st_itemsize(found->dtype)));
  int64_t bytes = st_shape_size(&found->shape) * st_itemsize(found->dtype);
  if (found->end - found->start == bytes) return ST_OK;
  return st_reject(engine,
                   "%s of shape %s takes %" PRId64 " bytes, but its offsets are %lld and %lld",
                   st_dtype_name(found->dtype), st_shape_text(&found->shape).text, bytes,
                   found->start, found->end);
}

static st_status list_entries(st_engine *engine, json_t *root, const st_file_settings *settings,
                              directory *list) {
  for (void *at = json.json_object_iter(root); at; at = json.json_object_iter_next(root, at)) {
    if (strcmp(json.json_object_iter_key(at), ST_SAFETENSORS_METADATA) == 0) continue;
    ST_TRY(st_poll(engine));
    entry found = {.name = st_strings_count(&list->names)};
    ST_TRY(add_restored(engine, &list->names, json.json_object_iter_key(at)));
    st_span name = st_strings_get(&list->names, found.name);
    found.is_wanted = st_is_wanted(settings, name);
    ST_TRY(st_blame(engine, parse_entry(engine, json.json_object_iter_value(at), &found),
                    st_span_text(name).text));
    ST_TRY(st_list_append(engine, &list->entries, &found, sizeof found));
  }
  return ST_OK;
}

static int compare_offsets(const void *left, const void *right) {
  const entry *a = left, *b = right;
  if (a->start != b->start) return a->start < b->start ? -1 : 1;
  return (a->end > b->end) - (a->end < b->end);
}

/* Sorts the entries by offset. The format demands that the tensors fill the data exactly, so no
   byte is read twice. */
static st_status check_offsets(st_engine *engine, const st_source *source, directory *list) {
  entry *entries = ST_LIST_ITEMS(&list->entries, entry);
  int64_t count = ST_LIST_COUNT(&list->entries, entry), filled = 0;
  if (count > 0) qsort(entries, (size_t)count, sizeof *entries, compare_offsets);
  for (int64_t i = 0; i < count; filled = entries[i++].end)
    if (entries[i].start != filled)
      return st_reject(engine, "%s %s",
                       st_span_text(st_strings_get(&list->names, entries[i].name)).text,
                       entries[i].start < filled ? "overlaps another tensor" : "follows a gap");
  ST_TRY(st_source_expect(engine, source, filled, "the data"));
  if (filled == st_source_left(source)) return ST_OK;
  return st_reject(engine, "%" PRId64 " bytes follow the last tensor",
                   st_source_left(source) - filled);
}

static st_status read_tensors(st_engine *engine, st_source *source, const directory *list,
                              bool maps, st_contents *contents) {
  const entry *entries = ST_LIST_ITEMS(&list->entries, entry);
  int64_t count = ST_LIST_COUNT(&list->entries, entry), data = source->position, bytes = 0;
  for (int64_t i = 0; i < count; i++)
    if (entries[i].is_wanted) bytes += entries[i].end - entries[i].start;
  if (!maps) ST_TRY(st_check_room(engine, bytes));
  for (int64_t i = 0; i < count; i++) {
    if (!entries[i].is_wanted) continue;
    st_span name = st_strings_get(&list->names, entries[i].name);
    st_tensor *tensor;
    ST_TRY(st_poll(engine));
    ST_TRY(st_contents_add(engine, contents, name, &tensor));
    source->position = data + entries[i].start;
    st_status status =
        st_source_tensor(engine, source, entries[i].dtype, &entries[i].shape, maps, tensor);
    ST_TRY(st_blame(engine, status, st_span_text(name).text));
  }
  return ST_OK;
}

static st_status read_contents(st_engine *engine, st_source *source, json_t *root,
                               const st_file_settings *settings, st_contents *contents) {
  directory list = {0};
  st_status status = list_entries(engine, root, settings, &list);
  if (status == ST_OK) status = check_offsets(engine, source, &list);
  if (status == ST_OK) status = read_tensors(engine, source, &list, settings->mmap, contents);
  st_list_free(&list.entries);
  st_strings_free(&list.names);
  return status;
}

static st_status list_metadata(st_engine *engine, json_t *object, st_strings *metadata) {
  if (!object || json_is_null(object)) return ST_OK;
  if (!json_is_object(object)) return st_reject(engine, "the metadata is not a JSON object");
  for (void *at = json.json_object_iter(object); at; at = json.json_object_iter_next(object, at)) {
    const char *key = json.json_object_iter_key(at);
    const char *value = json.json_string_value(json.json_object_iter_value(at));
    if (!value)
      return st_reject(engine, "the metadata %s is not a string",
                       st_span_text(st_span_of(key)).text);
    ST_TRY(st_poll(engine));
    ST_TRY(add_restored(engine, metadata, key));
    ST_TRY(add_restored(engine, metadata, value));
  }
  return ST_OK;
}

static st_status read_safetensors(st_engine *engine, st_source *source,
                                  const st_file_settings *settings, st_contents *contents) {
  ST_TRY(st_library_open(engine, &json_library));
  json_t *root;
  st_status status = read_header(engine, source, &root);
  if (status == ST_OK) status = read_contents(engine, source, root, settings, contents);
  if (status == ST_OK && settings->wants_metadata)
    status = list_metadata(engine, json.json_object_get(root, ST_SAFETENSORS_METADATA),
                           &contents->metadata);
  json.json_delete(root);
  return status;
}
#else
static st_status read_safetensors(st_engine *engine, st_source *source,
                                  const st_file_settings *settings, st_contents *contents) {
  (void)source, (void)settings, (void)contents;
  return st_library_not_built(engine, "jansson", "libjansson-dev");
}
#endif

const st_format st_safetensors_format = {.name = "safetensors",
                                         .holds = ST_HOLDS_NAMED_TENSORS,
                                         .read = read_safetensors,
                                         .has_metadata = true,
                                         .write = st_safetensors_write,
                                         .load_settings = {"mmap", "names"},
                                         .save_settings = {"metadata"}};
