#include "io/list.h"

#include <stdio.h>

enum { QUOTED_BYTES = 60 };

/* Returns the length of the character at the start of `bytes`, or 0 if that is not well-formed
   UTF-8. */
static int character_length(const unsigned char *bytes, int64_t available) {
  static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
  if (bytes[0] < 0x80) return 1;
  int length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
  if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > available) return 0;
  uint32_t code = bytes[0] & 0x7fU >> length;
  for (int i = 1; i < length; i++) {
    if ((bytes[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (bytes[i] & 0x3f);
  }
  bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code >= lowest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

bool st_is_utf8(st_span span) {
  for (int64_t i = 0, length; i < span.length; i += length)
    if (!(length = character_length((const unsigned char *)span.data + i, span.length - i)))
      return false;
  return true;
}

int st_span_compare(const void *left, const void *right) {
  const st_span *a = left, *b = right;
  int order = memcmp(a->data, b->data, (size_t)st_min(a->length, b->length));
  return order != 0 ? order : (a->length > b->length) - (a->length < b->length);
}

st_text st_span_text(st_span span) {
  int64_t shown = st_min(span.length, QUOTED_BYTES);
  while (shown > 0 && shown < span.length && (span.data[shown] & 0xc0) == 0x80) shown--;
  st_text result = {"'"};
  for (int64_t i = 0; i < shown; i++) {
    unsigned char byte = (unsigned char)span.data[i];
    result.text[i + 1] = (char)(byte < ' ' || byte == 0x7f ? '?' : byte);
  }
  snprintf(result.text + shown + 1, sizeof "...'", "%s'", shown < span.length ? "..." : "");
  return result;
}

st_status st_list_reserve(st_engine *engine, st_list *list, int64_t bytes) {
  if (list->buffer.data && bytes <= list->buffer.bytes - list->used) return ST_OK;
  st_buffer larger;
  ST_TRY(st_buffer_allocate(engine, list->used + st_max(bytes, list->used / 2), &larger));
  if (list->buffer.data) memcpy(larger.data, list->buffer.data, (size_t)list->used);
  st_buffer_free(&list->buffer);
  list->buffer = larger;
  return ST_OK;
}

st_status st_list_append(st_engine *engine, st_list *list, const void *data, int64_t bytes) {
  ST_TRY(st_list_reserve(engine, list, bytes));
  memcpy(list->buffer.data + list->used, data, (size_t)bytes);
  list->used += bytes;
  return ST_OK;
}

void st_list_free(st_list *list) {
  st_buffer_free(&list->buffer);
  list->used = 0;
}

st_span st_strings_get(const st_strings *strings, int64_t index) {
  const int64_t *ends = ST_LIST_ITEMS(&strings->ends, int64_t);
  int64_t start = index > 0 ? ends[index - 1] : 0;
  return (st_span){strings->bytes.buffer.data + start, ends[index] - start - 1};
}

st_status st_strings_add(st_engine *engine, st_strings *strings, st_span text) {
  ST_TRY(st_list_append(engine, &strings->bytes, text.data, text.length));
  ST_TRY(st_list_append(engine, &strings->bytes, "", 1));
  return st_list_append(engine, &strings->ends, &strings->bytes.used, sizeof(int64_t));
}

void st_strings_free(st_strings *strings) {
  st_list_free(&strings->bytes);
  st_list_free(&strings->ends);
}
