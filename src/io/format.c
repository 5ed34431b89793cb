#include "io/format.h"

#include <stdio.h>
#include <stdlib.h>

extern const st_format st_npy_format, st_npz_format, st_safetensors_format, st_csv_format,
    st_tsv_format, st_pbm_format, st_pgm_format, st_ppm_format, st_pnm_format, st_png_format,
    st_jpeg_format, st_tiff_format, st_wav_format, st_flac_format, st_ogg_format, st_opus_format,
    st_mp3_format;

static const st_format *const formats[] = {
    &st_npy_format,  &st_npz_format,  &st_safetensors_format, &st_csv_format,  &st_tsv_format,
    &st_pbm_format,  &st_pgm_format,  &st_ppm_format,         &st_pnm_format,  &st_png_format,
    &st_jpeg_format, &st_tiff_format, &st_wav_format,         &st_flac_format, &st_ogg_format,
    &st_opus_format, &st_mp3_format};

st_status st_contents_add(st_engine *engine, st_contents *contents, st_span name,
                          st_tensor **tensor) {
  ST_TRY(st_strings_add(engine, &contents->names, name));
  st_list *tensors = &contents->tensors;
  ST_TRY(st_list_append(engine, tensors, &(st_tensor){0}, sizeof(st_tensor)));
  *tensor = ST_LIST_ITEMS(tensors, st_tensor) + ST_LIST_COUNT(tensors, st_tensor) - 1;
  return ST_OK;
}

void st_contents_free(st_contents *contents) {
  st_strings_free(&contents->metadata);
  st_tensor_release(&contents->tensor);
  for (int64_t i = 0; i < ST_LIST_COUNT(&contents->tensors, st_tensor); i++)
    st_tensor_release(ST_LIST_ITEMS(&contents->tensors, st_tensor) + i);
  st_list_free(&contents->tensors);
  st_strings_free(&contents->names);
  st_list_free(&contents->columns);
  st_strings_free(&contents->text_cells);
  *contents = (st_contents){0};
}

bool st_is_wanted(const st_file_settings *settings, st_span name) {
  st_spans names = settings->names;
  return !names.items ||
         bsearch(&name, names.items, (size_t)names.count, sizeof name, st_span_compare);
}

st_status st_suggest_names(st_engine *engine, st_status status) {
  if (status != ST_FILE_FAILED && status != ST_INVALID) return status;
  size_t length = strlen(engine->error);
  snprintf(engine->error + length, sizeof engine->error - length,
           "; to load only the others, list them in the setting names");
  return status;
}

bool st_is_word(st_span text, const char *word) {
  if (text.length != (int64_t)strlen(word)) return false;
  for (int64_t i = 0; i < text.length; i++) {
    char letter = text.data[i];
    if ((letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != word[i]) return false;
  }
  return true;
}

static st_text list_formats(void) {
  st_text list = {""};
  for (int i = 0, used = 0; i < ST_COUNT_OF(formats); i++)
    used += snprintf(list.text + used, sizeof list.text - (size_t)used, "%s%s", i ? ", " : "",
                     formats[i]->name);
  return list;
}

st_status st_format_find(st_engine *engine, const char *path, const char *name,
                         const st_format **format) {
  const char *dot = strrchr(path, '.');
  st_span wanted = st_span_of(name ? name : dot && !strchr(dot, '/') ? dot + 1 : "");
  for (int i = 0; i < ST_COUNT_OF(formats); i++) {
    *format = formats[i];
    if (st_is_word(wanted, formats[i]->name)) return ST_OK;
    for (int k = 0; k < ST_COUNT_OF(formats[i]->aliases) && formats[i]->aliases[k]; k++)
      if (st_is_word(wanted, formats[i]->aliases[k])) return ST_OK;
  }
  if (name)
    return st_refuse(engine, "unknown format %s (known: %s)", st_span_text(wanted).text,
                     list_formats().text);
  return st_refuse(engine, "%s, so give a format (known: %s)",
                   wanted.length ? "its extension is unknown" : "it has no extension",
                   list_formats().text);
}

bool st_is_tiff(st_span start) {
  static const char signatures[][5] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
  for (int i = 0; i < ST_COUNT_OF(signatures) && start.length >= 4; i++)
    if (memcmp(start.data, signatures[i], 4) == 0) return true;
  return false;
}

const char *st_format_of_signature(st_span start) {
  static const char *const signatures[][2] = {
      {"\x93NUMPY", "npy"},    {"PK\3\4", "npz"}, {"PK\5\6", "npz"}, {"\x89PNG", "png"},
      {"\xff\xd8\xff", "jpg"}, {"P5\n", "pgm"},   {"P6\n", "ppm"}};
  for (int i = 0; i < ST_COUNT_OF(signatures); i++)
    if (st_span_starts(start, signatures[i][0])) return signatures[i][1];
  return st_is_tiff(start) ? "tif" : NULL;
}

void st_explain_signature(st_engine *engine, st_span start, const char *expected) {
  const char *seeming = st_format_of_signature(start);
  if (seeming)
    st_explain(engine, "it is not %s, but may load with format = \"%s\"", expected, seeming);
  else
    st_explain(engine, "it is not %s", expected);
}

enum { SIGNATURE_BYTES = 8 };

/* Reads a source's first bytes into `bytes`, and leaves the source at its start. */
static st_status peek(st_engine *engine, st_source *source, char *bytes, st_span *start) {
  *start = (st_span){bytes, st_min(source->size, SIGNATURE_BYTES)};
  ST_TRY(st_source_read(engine, source, bytes, start->length, "the signature"));
  source->position = 0;
  return ST_OK;
}

st_status st_check_signature(st_engine *engine, st_source *source, const char *signature,
                             const char *expected) {
  char bytes[SIGNATURE_BYTES];
  st_span start;
  ST_TRY(peek(engine, source, bytes, &start));
  size_t compared = (size_t)st_min(start.length, (int64_t)strlen(signature));
  if (memcmp(bytes, signature, compared) == 0) return ST_OK;
  return st_reject_signature(engine, start, expected);
}

st_status st_format_read(st_engine *engine, const st_format *format, st_source *source,
                         const st_file_settings *settings, st_contents *contents) {
  if (format->holds == ST_HOLDS_PICTURE && settings->may_change_format) {
    char bytes[SIGNATURE_BYTES] = {0};
    st_span start;
    ST_TRY(peek(engine, source, bytes, &start));
    if (st_span_starts(start, "\x89PNG")) format = &st_png_format;
    if (st_span_starts(start, "\xff\xd8")) format = &st_jpeg_format;
    if (bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '7') format = &st_pnm_format;
    if (st_is_tiff(start)) format = &st_tiff_format;
    if (settings->page > 1 && format != &st_tiff_format)
      return st_refuse(engine, "it is a %s file, so there is no page %" PRId64, format->name,
                       settings->page);
  }
  return format->read(engine, source, settings, contents);
}

st_status st_check_room(st_engine *engine, int64_t bytes) {
  st_memory_usage usage = st_memory_report(engine->memory);
  if (bytes <= st_max(usage.limit - usage.used, 0)) return ST_OK;
  return st_fail(engine, ST_NO_MEMORY,
                 "not enough memory: %" PRId64
                 " more bytes would pass the memory limit of %" PRId64,
                 bytes, usage.limit);
}
