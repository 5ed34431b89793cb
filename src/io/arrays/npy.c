/* The header is a Python dictionary. It is matched as text, and nothing in a file is ever run. */
#include "io/arrays/npy.h"

#include <stdio.h>

#include "core/view.h"

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = 6, PREFIX_BYTES = 10, DATA_ALIGNMENT = 64, LONGEST_HEADER = 1 << 20 };

typedef struct {
  st_dtype dtype;
  st_shape shape;
  bool is_big_endian, is_fortran;
} array_facts;

/* Returns NumPy's code for a dtype, such as "f4" for float32. */
static st_text type_code(st_dtype dtype) {
  const char *letter = "";
  switch (st_dtype_kind(dtype)) {
  case ST_KIND_BOOL: letter = "b"; break;
  case ST_KIND_INTEGER: letter = st_is_unsigned(dtype) ? "u" : "i"; break;
  case ST_KIND_FLOAT: letter = "f"; break;
  case ST_KIND_COMPLEX: letter = "c"; break;
  }
  st_text code;
  snprintf(code.text, sizeof code.text, "%s%d", letter, (int)st_itemsize(dtype));
  return code;
}

/* Skips spaces, and then `word` if that comes next. The text ends with a zero byte. */
static bool accept(const char **at, const char *word) {
  *at += strspn(*at, " \t\r\n");
  if (strncmp(*at, word, strlen(word)) != 0) return false;
  *at += strlen(word);
  return true;
}

static bool accept_string(const char **at, st_span *text) {
  if (!accept(at, "'") && !accept(at, "\"")) return false;
  const char *end = strchr(*at, (*at)[-1]);
  if (!end) return false;
  *text = (st_span){*at, end - *at};
  *at = end + 1;
  return true;
}

/* A length may end in L, as Python 2 wrote it. */
static bool accept_length(const char **at, int64_t *length) {
  accept(at, "");
  const char *start = *at;
  for (*length = 0; **at >= '0' && **at <= '9'; ++*at)
    if (__builtin_mul_overflow(*length, 10, length) ||
        __builtin_add_overflow(*length, **at - '0', length))
      return false;
  if (*at == start) return false;
  accept(at, "L");
  return true;
}

static st_status parse_shape(st_engine *engine, const char **at, st_shape *shape) {
  shape->ndim = 0;
  for (bool may_go_on = accept(at, "("); may_go_on;) {
    if (accept(at, ")")) return ST_OK;
    int64_t length;
    if (!accept_length(at, &length)) break;
    if (shape->ndim == ST_MAX_NDIM)
      return st_reject(engine, "the array has more than the limit of %d axes", ST_MAX_NDIM);
    shape->lengths[shape->ndim++] = length;
    may_go_on = accept(at, ",") || **at == ')';
  }
  return st_reject(engine, "the header's shape is not a list of lengths that fit in int64");
}

static const char *family_of(char letter) {
  switch (letter) {
  case 'c': return "long double complex";
  case 'O': return "object (ragged or pickled)";
  case 'S':
  case 'U': return "string";
  case 'M': return "datetime";
  case 'm': return "timedelta";
  case 'V': return "void";
  case 'f': return "long double";
  default: return "such";
  }
}

static st_status parse_dtype(st_engine *engine, const char **at, array_facts *facts) {
  st_span text;
  if (accept(at, "[") || accept(at, "("))
    return st_reject(engine, "structured arrays are not supported");
  if (!accept_string(at, &text) || text.length == 0)
    return st_reject(engine, "the header's dtype is malformed");
  bool has_order = strchr("<>|=", text.data[0]);
  st_span code = {text.data + has_order, text.length - has_order};
  for (st_dtype dtype = ST_BOOL; dtype < ST_NO_DTYPE; dtype++) {
    if (dtype == ST_BFLOAT16 || !st_span_equal(code, st_span_of(type_code(dtype).text))) continue;
    facts->dtype = dtype;
    facts->is_big_endian = text.data[0] == '>' && st_itemsize(dtype) > 1;
    return ST_OK;
  }
  return st_reject(engine, "%s arrays are not supported (dtype %s)", family_of(code.data[0]),
                   st_span_text(text).text);
}

static st_status parse_order(st_engine *engine, const char **at, array_facts *facts) {
  facts->is_fortran = accept(at, "True");
  if (facts->is_fortran || accept(at, "False")) return ST_OK;
  return st_reject(engine, "the header's fortran_order is neither True nor False");
}

static st_status parse_header(st_engine *engine, const char *at, array_facts *facts) {
  enum { DESCR = 1, ORDER = 2, SHAPE = 4, ALL = 7 };
  int seen = 0;
  st_span key;
  bool may_go_on = accept(&at, "{");
  while (may_go_on && accept_string(&at, &key) && accept(&at, ":")) {
    int entry = st_is_word(key, "descr")           ? DESCR
                : st_is_word(key, "fortran_order") ? ORDER
                : st_is_word(key, "shape")         ? SHAPE
                                                   : 0;
    if (!entry || (seen & entry))
      return st_reject(engine, "the header has an unexpected key %s", st_span_text(key).text);
    seen |= entry;
    ST_TRY(entry == DESCR   ? parse_dtype(engine, &at, facts)
           : entry == ORDER ? parse_order(engine, &at, facts)
                            : parse_shape(engine, &at, &facts->shape));
    may_go_on = accept(&at, ",");
  }
  if (seen == ALL && accept(&at, "}")) return ST_OK;
  return st_reject(engine, "the header is not a dictionary of descr, fortran_order and shape");
}

static st_status read_header_length(st_engine *engine, st_source *source, uint32_t *length) {
  char magic[MAGIC_BYTES];
  st_span start = {magic, st_min(source->size, MAGIC_BYTES)};
  ST_TRY(st_source_read(engine, source, magic, start.length, "the header"));
  if (st_span_starts(start, "\x80"))
    return st_reject(engine, "it seems to be a pickle, and those are never run");
  if (memcmp(magic, MAGIC, (size_t)start.length) != 0)
    return st_reject_signature(engine, start, "a NumPy array");
  unsigned char version[2];
  ST_TRY(st_source_read(engine, source, version, sizeof version, "the header"));
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    return st_reject(engine, "npy version %d.%d is not supported", version[0], version[1]);
  *length = 0;
  ST_TRY(st_source_read(engine, source, length, version[0] == 1 ? 2 : 4, "the header"));
  if (*length <= LONGEST_HEADER) return ST_OK;
  return st_reject(engine, "the header claims %" PRIu32 " bytes, above the limit of %d", *length,
                   LONGEST_HEADER);
}

static st_status read_facts(st_engine *engine, st_source *source, array_facts *facts) {
  uint32_t length;
  ST_TRY(read_header_length(engine, source, &length));
  st_buffer header;
  st_status status = st_source_take(engine, source, length, "the header", &header);
  if (status == ST_OK) status = parse_header(engine, header.data, facts);
  st_buffer_free(&header);
  return status;
}

st_status st_npy_read(st_engine *engine, st_source *source, bool maps, st_tensor *tensor) {
  array_facts facts = {0};
  ST_TRY(read_facts(engine, source, &facts));
  if (maps && facts.is_big_endian)
    return st_reject(engine, "the data is byte-swapped, so load it without mmap");
  st_shape stored = facts.shape;
  int order[ST_MAX_NDIM];
  for (int axis = 0; axis < stored.ndim; axis++) {
    order[axis] = facts.is_fortran ? stored.ndim - 1 - axis : axis;
    stored.lengths[axis] = facts.shape.lengths[order[axis]];
  }
  ST_TRY(st_source_tensor(engine, source, facts.dtype, &stored, maps, tensor));
  st_view_permute(tensor, order);
  if (!facts.is_big_endian) return ST_OK;
  int64_t size = st_itemsize(st_part_dtype(facts.dtype));
  return st_swap_bytes(engine, st_tensor_data(tensor), st_tensor_bytes(tensor) / size, size);
}

st_status st_npy_describe(st_engine *engine, const st_tensor *tensor, st_npy_header *header) {
  if (tensor->dtype == ST_BFLOAT16)
    return st_refuse(engine, "NumPy has no bfloat16; convert it with astype, or use safetensors");
  st_text lengths = st_shape_text(&tensor->shape);
  char *bytes = header->bytes;
  int length =
      snprintf(bytes + PREFIX_BYTES, sizeof header->bytes - PREFIX_BYTES,
               "{'descr': '%c%.3s', 'fortran_order': False, 'shape': (%.*s%s), }",
               st_itemsize(tensor->dtype) > 1 ? '<' : '|', type_code(tensor->dtype).text,
               (int)strlen(lengths.text) - 2, lengths.text + 1, tensor->shape.ndim == 1 ? "," : "");
  header->length = st_round_up(PREFIX_BYTES + length + 1, DATA_ALIGNMENT);
  uint16_t padded = (uint16_t)(header->length - PREFIX_BYTES);
  memcpy(bytes, MAGIC "\1", MAGIC_BYTES + 2); /* version 1.0 */
  memcpy(bytes + MAGIC_BYTES + 2, &padded, sizeof padded);
  memset(bytes + PREFIX_BYTES + length, ' ', (size_t)(padded - length));
  bytes[header->length - 1] = '\n';
  return ST_OK;
}

static st_status read_npy(st_engine *engine, st_source *source, const st_file_settings *settings,
                          st_contents *contents) {
  return st_npy_read(engine, source, settings->mmap, &contents->tensor);
}

static st_status write_npy(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                           const st_contents *contents) {
  st_npy_header header;
  ST_TRY(st_npy_describe(engine, &contents->tensor, &header));
  ST_TRY(st_sink_write(engine, sink, header.bytes, header.length));
  st_element_reader reader = {.gather = settings->gather, .tensor = &contents->tensor};
  return st_element_reader_drain(engine, &reader, sink);
}

const st_format st_npy_format = {
    .name = "npy", .read = read_npy, .write = write_npy, .load_settings = {"mmap"}};
