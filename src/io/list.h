/* Lists that grow in counted memory. All zeros is an empty list. */
#ifndef ST_IO_LIST_H
#define ST_IO_LIST_H

#include <string.h>

#include "core/memory.h"

/* A span points to bytes that something else owns. */
typedef struct {
  const char *data;
  int64_t length;
} st_span;

static inline st_span st_span_of(const char *text) {
  return (st_span){text, (int64_t)strlen(text)};
}

static inline bool st_span_equal(st_span a, st_span b) {
  return a.length == b.length && memcmp(a.data, b.data, (size_t)a.length) == 0;
}

static inline bool st_span_starts(st_span span, const char *prefix) {
  st_span start = st_span_of(prefix);
  return st_span_equal((st_span){span.data, st_min(span.length, start.length)}, start);
}

/* Orders two st_spans byte by byte, for qsort and bsearch. */
int st_span_compare(const void *left, const void *right);

bool st_is_utf8(st_span span);

/* Quotes a span for a message of one line: it is cut short, and loses its control characters. */
st_text st_span_text(st_span span);

typedef struct {
  st_buffer buffer;
  int64_t used; /* in bytes */
} st_list;

#define ST_LIST_COUNT(list, type) ((list)->used / (int64_t)sizeof(type))
#define ST_LIST_ITEMS(list, type) ((type *)(void *)(list)->buffer.data)

/* Makes room for `bytes` more than are used. The contents may move. */
st_status st_list_reserve(st_engine *engine, st_list *list, int64_t bytes);
st_status st_list_append(st_engine *engine, st_list *list, const void *data, int64_t bytes);
void st_list_free(st_list *list);

typedef struct {
  st_list bytes, ends;
} st_strings;

static inline int64_t st_strings_count(const st_strings *strings) {
  return ST_LIST_COUNT(&strings->ends, int64_t);
}

/* A zero byte follows the span, which may also hold some. */
st_span st_strings_get(const st_strings *strings, int64_t index);
st_status st_strings_add(st_engine *engine, st_strings *strings, st_span text);
void st_strings_free(st_strings *strings);

#endif
