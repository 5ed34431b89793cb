/* Writes safetensors files. jansson quotes the strings of the header. */
#include "core/library.h"
#include "io/arrays/safetensors.h"

#if __has_include(<jansson.h>)
#include <jansson.h>
#include <stdio.h>

#define JSON_FUNCTIONS(X) X(json_stringn) X(json_dump_callback) X(json_delete)
ST_LIBRARY(json, JSON_FUNCTIONS, "jansson", "libjansson-dev", "libjansson.so.4");

enum { LENGTH_BYTES = sizeof(uint64_t), DATA_ALIGNMENT = 64 };

/* The tensors with the widest elements go first, so that each is aligned and can be mapped. Returns
   the one after `index` in that order, or -1. */
static int64_t next_tensor(const st_contents *contents, int64_t index) {
  const st_tensor *tensors = ST_LIST_ITEMS(&contents->tensors, st_tensor);
  int64_t size = index < 0 ? ST_MAX_ITEMSIZE : st_itemsize(tensors[index].dtype);
  for (; size > 0; size /= 2, index = -1)
    while (++index < ST_LIST_COUNT(&contents->tensors, st_tensor))
      if (st_itemsize(tensors[index].dtype) == size) return index;
  return -1;
}

/* A header that is being written. After its first failure, nothing more is added. */
typedef struct {
  st_engine *engine;
  st_status status;
  st_list text;
} header_writer;

static int put_bytes(const char *from, size_t bytes, void *context) {
  header_writer *header = context;
  if (header->status == ST_OK &&
      header->text.used - LENGTH_BYTES + (int64_t)bytes > ST_SAFETENSORS_LONGEST_HEADER)
    header->status = st_refuse(header->engine, "the header is above the format's limit of 100 MB");
  if (header->status == ST_OK)
    header->status = st_list_append(header->engine, &header->text, from, (int64_t)bytes);
  return header->status == ST_OK ? 0 : -1;
}

static void put(header_writer *header, const char *text) {
  put_bytes(text, strlen(text), header);
}

static void put_integer(header_writer *header, const char *before, int64_t number) {
  char text[64];
  snprintf(text, sizeof text, "%s%" PRId64, before, number);
  put(header, text);
}

/* jansson quotes each string alone, since its objects take no key with a zero byte. */
static void put_string(header_writer *header, st_span text, const char *what) {
  if (header->status == ST_OK) header->status = st_poll(header->engine);
  if (header->status == ST_OK && !st_is_utf8(text))
    header->status =
        st_refuse(header->engine, "%s: %s must be UTF-8", st_span_text(text).text, what);
  if (header->status != ST_OK) return;
  json_t *string = json.json_stringn(text.data, (size_t)text.length);
  bool failed = !string || json.json_dump_callback(string, put_bytes, header, JSON_ENCODE_ANY) != 0;
  if (failed && header->status == ST_OK)
    header->status = st_no_memory_for(header->engine, "jansson");
  json.json_delete(string);
}

static void put_metadata(header_writer *header, st_spans metadata) {
  put(header, "\"" ST_SAFETENSORS_METADATA "\":{");
  for (int64_t i = 0; i < metadata.count; i++) {
    if (i > 0) put(header, i % 2 ? ":" : ",");
    put_string(header, metadata.items[i], "metadata");
  }
  put(header, "}");
}

static void put_entry(header_writer *header, st_span name, const st_tensor *tensor, int64_t start,
                      int64_t end) {
  put_string(header, name, "a name");
  put(header, ":{\"dtype\":\"");
  put(header, st_safetensors_dtype(tensor->dtype));
  put(header, "\",\"shape\":[");
  for (int axis = 0; axis < tensor->shape.ndim; axis++)
    put_integer(header, axis > 0 ? "," : "", tensor->shape.lengths[axis]);
  put_integer(header, "],\"data_offsets\":[", start);
  put_integer(header, ",", end);
  put(header, "]}");
}

/* Puts the length in front of the JSON, which is padded so that the data is aligned. */
static st_status put_header(header_writer *header, st_spans metadata, const st_contents *contents,
                            int64_t *data_bytes) {
  put_bytes((char[LENGTH_BYTES]){0}, LENGTH_BYTES, header);
  put(header, "{");
  bool needs_comma = metadata.count > 0;
  if (needs_comma) put_metadata(header, metadata);
  for (int64_t i = next_tensor(contents, -1); i >= 0; i = next_tensor(contents, i)) {
    const st_tensor *tensor = ST_LIST_ITEMS(&contents->tensors, st_tensor) + i;
    st_span name = st_strings_get(&contents->names, i);
    int64_t start = *data_bytes;
    ST_TRY(header->status);
    if (st_span_equal(name, st_span_of(ST_SAFETENSORS_METADATA)))
      return st_refuse(header->engine, "a tensor cannot be named " ST_SAFETENSORS_METADATA);
    if (!st_safetensors_dtype(tensor->dtype))
      return st_refuse(header->engine, "safetensors has no %s; convert it with astype, or use npz",
                       st_dtype_name(tensor->dtype));
    if (__builtin_add_overflow(start, st_tensor_bytes(tensor), data_bytes))
      return st_refuse(header->engine, "the tensors' bytes together do not fit in int64");
    if (needs_comma) put(header, ",");
    put_entry(header, name, tensor, start, *data_bytes);
    needs_comma = true;
  }
  put(header, "}");
  while (header->status == ST_OK && header->text.used % DATA_ALIGNMENT != 0) put(header, " ");
  ST_TRY(header->status);
  memcpy(header->text.buffer.data, &(int64_t){header->text.used - LENGTH_BYTES}, LENGTH_BYTES);
  return ST_OK;
}

st_status st_safetensors_write(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                               const st_contents *contents) {
  ST_TRY(st_library_open(engine, &json_library));
  header_writer header = {.engine = engine};
  int64_t data_bytes = 0;
  st_status status = put_header(&header, settings->metadata, contents, &data_bytes);
  if (status == ST_OK)
    status = st_sink_write(engine, sink, header.text.buffer.data, header.text.used);
  st_list_free(&header.text);
  if (status == ST_OK) status = st_sink_reserve(engine, sink, data_bytes);
  for (int64_t i = next_tensor(contents, -1); status == ST_OK && i >= 0;
       i = next_tensor(contents, i)) {
    st_element_reader reader = {.gather = settings->gather,
                                .tensor = ST_LIST_ITEMS(&contents->tensors, st_tensor) + i};
    status = st_element_reader_drain(engine, &reader, sink);
  }
  return status;
}
#else
st_status st_safetensors_write(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                               const st_contents *contents) {
  (void)sink, (void)settings, (void)contents;
  return st_library_not_built(engine, "jansson", "libjansson-dev");
}
#endif
