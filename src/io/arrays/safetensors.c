/* safetensors: the length of a JSON header, the header, which jansson handles, and raw elements. */
#include "core/library.h"
#include "io/format.h"

#if __has_include(<jansson.h>)
#include <jansson.h>
#include <stdlib.h>

#define JSON_FUNCTIONS(X)   \
  X(json_load_callback)     \
  X(json_dump_callback)     \
  X(json_delete)            \
  X(json_pack)              \
  X(json_unpack)            \
  X(json_object)            \
  X(json_object_set_new)    \
  X(json_object_iter)       \
  X(json_object_iter_next)  \
  X(json_object_iter_key)   \
  X(json_object_iter_value) \
  X(json_array)             \
  X(json_array_size)        \
  X(json_array_get)         \
  X(json_array_append_new)  \
  X(json_integer)           \
  X(json_integer_value)
ST_LIBRARY(json, JSON_FUNCTIONS, "jansson", "libjansson-dev", "libjansson.so.4");

#define METADATA "__metadata__"

enum {
  LENGTH_BYTES = 8,
  LONGEST_HEADER = 100000000, /* the format's own limit */
  DATA_ALIGNMENT = 64,
  BYTES_PER_POLL = 64 << 10,
  BYTES_PER_MARK = 128, /* of jansson's tree, for each bracket, comma or colon */
};

static const char *code_of(st_dtype dtype) {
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
  case ST_NO_DTYPE: break;
  }
  __builtin_unreachable();
}

typedef struct {
  const char *name;
  st_dtype dtype;
  st_shape shape;
  json_int_t start, end; /* within the data */
} entry;

static st_status parse_shape(st_engine *engine, const json_t *list, st_shape *shape) {
  if (!json_is_array(list)) return st_reject(engine, "its shape is not a list");
  ST_TRY(st_check_ndim(engine, (int64_t)json.json_array_size(list)));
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
  while (found->dtype < ST_NO_DTYPE && strcmp(code_of(found->dtype), code) != 0) found->dtype++;
  if (found->dtype == ST_NO_DTYPE)
    return st_reject(engine, "the %sdtype %s is not supported", code[0] == 'C' ? "complex " : "",
                     st_span_text(st_span_of(code)).text);
  ST_TRY(parse_shape(engine, shape, &found->shape));
  ST_TRY(st_shape_check(engine, &found->shape, st_itemsize(found->dtype)));
  int64_t bytes = st_shape_size(&found->shape) * st_itemsize(found->dtype);
  if (found->start >= 0 && found->end >= found->start && found->end - found->start == bytes)
    return ST_OK;
  return st_reject(engine,
                   "%s of shape %s takes %" PRId64 " bytes, but its offsets are %lld and %lld",
                   st_dtype_name(found->dtype), st_shape_text(&found->shape).text, bytes,
                   found->start, found->end);
}

static st_status list_entries(st_engine *engine, json_t *root, st_list *entries) {
  for (void *at = json.json_object_iter(root); at; at = json.json_object_iter_next(root, at)) {
    entry found = {.name = json.json_object_iter_key(at)};
    if (strcmp(found.name, METADATA) == 0) continue;
    ST_TRY(st_poll(engine));
    ST_TRY(st_blame(engine, parse_entry(engine, json.json_object_iter_value(at), &found),
                    st_span_text(st_span_of(found.name)).text));
    ST_TRY(st_list_append(engine, entries, &found, sizeof found));
  }
  return ST_OK;
}

static int compare_places(const void *left, const void *right) {
  const entry *a = left, *b = right;
  if (a->start != b->start) return a->start < b->start ? -1 : 1;
  return (a->end > b->end) - (a->end < b->end);
}

/* The format demands that the tensors fill the data exactly, so none is read twice. */
static st_status check_places(st_engine *engine, const st_source *source, entry *entries,
                              int64_t count) {
  if (count > 0) qsort(entries, (size_t)count, sizeof *entries, compare_places);
  int64_t filled = 0;
  for (int64_t i = 0; i < count; filled = entries[i++].end)
    if (entries[i].start != filled)
      return st_reject(engine, "%s %s", st_span_text(st_span_of(entries[i].name)).text,
                       entries[i].start < filled ? "overlaps another tensor" : "follows a gap");
  ST_TRY(st_source_expect(engine, source, filled, "the data"));
  if (filled == st_source_left(source)) return ST_OK;
  return st_reject(engine, "%" PRId64 " bytes follow the last tensor",
                   st_source_left(source) - filled);
}

static st_status read_entries(st_engine *engine, st_source *source, const st_list *list, bool maps,
                              st_contents *contents) {
  entry *entries = ST_LIST_ITEMS(list, entry);
  int64_t count = ST_LIST_COUNT(list, entry);
  ST_TRY(check_places(engine, source, entries, count));
  if (!maps) ST_TRY(st_check_room(engine, st_source_left(source)));
  for (int64_t i = 0; i < count; i++) {
    st_span name = st_span_of(entries[i].name);
    st_tensor *tensor;
    ST_TRY(st_poll(engine));
    ST_TRY(st_contents_add(engine, contents, name, &tensor));
    st_status status =
        st_source_tensor(engine, source, entries[i].dtype, &entries[i].shape, maps, tensor);
    ST_TRY(st_blame(engine, status, st_span_text(name).text));
  }
  return ST_OK;
}

/* The header as jansson takes or gives it, a piece at a time, so that the host can stop it. */
typedef struct {
  st_engine *engine;
  st_status status; /* the first failure, which jansson may pass over */
  st_source unread;
  st_list written;
} header_stream;

static size_t give_text(void *to, size_t most, void *context) {
  header_stream *text = context;
  int64_t bytes = st_min((int64_t)most, st_source_left(&text->unread));
  if (text->status == ST_OK)
    text->status = st_source_read(text->engine, &text->unread, to, bytes, "the header");
  return text->status == ST_OK ? (size_t)bytes : (size_t)-1;
}

static st_status parse_header(st_engine *engine, st_span header, json_t **root) {
  header_stream text = {.engine = engine, .unread = st_source_over(header.data, header.length)};
  json_error_t error;
  *root = json.json_load_callback(give_text, &text, JSON_REJECT_DUPLICATES, &error);
  ST_TRY(text.status);
  if (!*root) return st_reject(engine, "the header is not valid JSON: %s", error.text);
  return json_is_object(*root) ? ST_OK : st_reject(engine, "the header is not a JSON object");
}

static st_status read_described(st_engine *engine, st_source *source, st_span header, bool maps,
                                st_contents *contents) {
  json_t *root;
  st_list entries = {0};
  st_status status = parse_header(engine, header, &root);
  if (status == ST_OK) status = list_entries(engine, root, &entries);
  if (status == ST_OK) status = read_entries(engine, source, &entries, maps, contents);
  st_list_free(&entries);
  json.json_delete(root);
  return status;
}

/* jansson's allocator belongs to the whole process, so its tree is counted by an estimate. */
static int64_t tree_bytes(st_span header) {
  int64_t bytes = 2 * header.length + 1;
  for (const char *at = header.data; at < header.data + header.length; at++)
    if (*at == '{' || *at == '[' || *at == ',' || *at == ':') bytes += BYTES_PER_MARK;
  return bytes;
}

static st_status read_safetensors(st_engine *engine, st_source *source,
                                  const st_file_settings *settings, st_contents *contents) {
  ST_TRY(st_library_open(engine, &json_library));
  uint64_t length;
  ST_TRY(st_source_read(engine, source, &length, LENGTH_BYTES, "the header's length"));
  if (length > LONGEST_HEADER)
    return st_reject_signature(engine, (st_span){(char *)&length, LENGTH_BYTES},
                               "a safetensors file with a header of at most 100 MB");
  st_buffer header;
  st_status status = st_source_take(engine, source, (int64_t)length, "the header", &header);
  st_span text = {header.data, (int64_t)length};
  if (status == ST_OK) status = st_check_room(engine, tree_bytes(text));
  if (status == ST_OK) status = read_described(engine, source, text, settings->mmap, contents);
  st_buffer_free(&header);
  return status;
}

/* The tensors with the widest elements go first, so that each is aligned and can be mapped. Gives
   the one after `index` in that order, or -1. */
static int64_t next_tensor(const st_contents *contents, int64_t index) {
  const st_tensor *tensors = ST_LIST_ITEMS(&contents->tensors, st_tensor);
  int64_t size = index < 0 ? ST_MAX_ITEMSIZE : st_itemsize(tensors[index].dtype);
  for (; size > 0; size /= 2, index = -1)
    while (++index < ST_LIST_COUNT(&contents->tensors, st_tensor))
      if (st_itemsize(tensors[index].dtype) == size) return index;
  return -1;
}

/* NULL if memory runs out. */
static json_t *describe(const st_tensor *tensor, int64_t start, int64_t end) {
  json_t *shape = json.json_array();
  for (int axis = 0; shape && axis < tensor->shape.ndim; axis++)
    if (json.json_array_append_new(shape, json.json_integer(tensor->shape.lengths[axis])) != 0) {
      json.json_delete(shape);
      return NULL;
    }
  return json.json_pack("{s:s, s:o, s:[II]}", "dtype", code_of(tensor->dtype), "shape", shape,
                        "data_offsets", (json_int_t)start, (json_int_t)end);
}

static st_status describe_all(st_engine *engine, const st_contents *contents, json_t *root) {
  for (int64_t i = next_tensor(contents, -1), start = 0, end; i >= 0;
       i = next_tensor(contents, i), start = end) {
    const st_tensor *tensor = ST_LIST_ITEMS(&contents->tensors, st_tensor) + i;
    st_span name = st_strings_get(&contents->names, i);
    ST_TRY(st_poll(engine));
    if (!st_is_utf8(name) || strcmp(name.data, METADATA) == 0)
      return st_refuse(engine, "%s: a name must be UTF-8, and not " METADATA,
                       st_span_text(name).text);
    if (__builtin_add_overflow(start, st_tensor_bytes(tensor), &end))
      return st_refuse(engine, "the tensors' bytes together do not fit in int64");
    if (json.json_object_set_new(root, name.data, describe(tensor, start, end)) != 0)
      return st_fail(engine, ST_NO_MEMORY, "not enough memory for the header");
  }
  return ST_OK;
}

static int take_text(const char *from, size_t bytes, void *context) {
  header_stream *text = context;
  int64_t polls = text->written.used / BYTES_PER_POLL;
  if (text->status == ST_OK)
    text->status = st_list_append(text->engine, &text->written, from, (int64_t)bytes);
  if (text->status == ST_OK && text->written.used / BYTES_PER_POLL > polls)
    text->status = st_poll(text->engine);
  return text->status == ST_OK ? 0 : -1;
}

/* Leaves room for the length in front, and pads the text so that the data is aligned. */
static st_status print_header(header_stream *text, const json_t *root) {
  take_text((char[LENGTH_BYTES]){0}, LENGTH_BYTES, text);
  if (json.json_dump_callback(root, take_text, text, JSON_COMPACT) != 0 && text->status == ST_OK)
    return st_fail(text->engine, ST_NO_MEMORY, "not enough memory for the header");
  while (text->status == ST_OK && text->written.used % DATA_ALIGNMENT != 0) take_text(" ", 1, text);
  return text->status;
}

static st_status write_header(st_engine *engine, st_sink *sink, const json_t *root) {
  header_stream text = {.engine = engine};
  st_status status = print_header(&text, root);
  int64_t length = text.written.used - LENGTH_BYTES;
  if (status == ST_OK && length > LONGEST_HEADER)
    status = st_refuse(engine, "a header of %" PRId64 " bytes is above the format's limit", length);
  if (status == ST_OK) {
    memcpy(text.written.buffer.data, &length, LENGTH_BYTES);
    status = st_sink_write(engine, sink, text.written.buffer.data, text.written.used);
  }
  st_list_free(&text.written);
  return status;
}

static st_status write_safetensors(st_engine *engine, st_sink *sink,
                                   const st_file_settings *settings, const st_contents *contents) {
  ST_TRY(st_library_open(engine, &json_library));
  json_t *root = json.json_object();
  st_status status = root ? describe_all(engine, contents, root)
                          : st_fail(engine, ST_NO_MEMORY, "not enough memory for the header");
  if (status == ST_OK) status = write_header(engine, sink, root);
  json.json_delete(root);
  for (int64_t i = next_tensor(contents, -1); status == ST_OK && i >= 0;
       i = next_tensor(contents, i)) {
    st_element_reader reader = {.gather = settings->gather,
                                .tensor = ST_LIST_ITEMS(&contents->tensors, st_tensor) + i};
    status = st_element_reader_drain(engine, &reader, sink);
  }
  return status;
}
#else
ST_FORMAT_NOT_BUILT(safetensors, "jansson", "libjansson-dev")
#endif

const st_format st_safetensors_format = {.name = "safetensors",
                                         .holds = ST_HOLDS_NAMED_TENSORS,
                                         .read = read_safetensors,
                                         .write = write_safetensors,
                                         .load_settings = {"mmap"}};
