/* A libFuzzer target for the reader of the format that FUZZ_FORMAT names. */
#include <stdlib.h>

#include "core/startup.h"
#include "io/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The size picks the settings, so that any file of the format serves as a seed. */
static st_file_settings settings_for(size_t size) {
  static const st_label labels[] = {{.number = -1}, {.text = {"a", 1}}};
  static const int64_t headers[] = {ST_HAS_HEADER, ST_NO_HEADER, 1, 2};
  static const char *const encodings[] = {"UTF-8", "UTF-16", "SHIFT_JIS", "ISO-2022-JP"};
  static const st_span names[] = {{"reals", 5}};
  st_file_settings settings = {
      .dtype = ST_NO_DTYPE, .orient = true, .wants_metadata = size % 3 != 0};
  switch (size % 8) {
  case 0: settings.dtype = (st_dtype)(size / 8 % ST_DTYPE_COUNT); break;
  case 1: settings.header = headers[size / 8 % 4]; break;
  case 2: settings.decimal = ".,"[size / 8 % 2]; break;
  case 3: settings.separator = ",;\t "[size / 8 % 4]; break;
  case 4:
    settings.missing = settings.columns = (st_labels){labels, 1 + (int64_t)size / 8 % 2};
    break;
  case 5:
    settings.names = (st_spans){names, 1};
    settings.encoding = encodings[size / 8 % 4];
    break;
  case 6: settings.comment = size / 8 % 2 ? '#' : 0; break;
  default: settings.page = 2;
  }
  settings.named = size % 3 == 0;
  return settings;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  st_engine engine;
  const st_format *format;
  if (st_engine_open(&engine, &(st_policy){.memory_cap = 64 << 20, .thread_cap = 1}) != ST_OK ||
      st_format_find(&engine, "", getenv("FUZZ_FORMAT"), &format) != ST_OK)
    abort();
  st_source source = st_source_over(data, (int64_t)size);
  st_file_settings settings = settings_for(size);
  st_contents contents = {0};
  st_status status = st_format_read(&engine, format, &source, &settings, &contents);
  if (status == ST_OK && format->holds == ST_HOLDS_TABLE &&
      st_strings_count(&contents.text_cells) != contents.rows * contents.text_step)
    abort();
  st_contents_free(&contents);
  if (st_memory_report(engine.memory).used != 0) abort();
  st_engine_close(&engine);
  return 0;
}
