#include "io/pictures/tiff_file.h"

#ifdef ST_HAS_LIBTIFF
#include <errno.h>

st_libtiff st_tiff;
static st_library library = {.name = "libtiff",
                             .package = "libtiff-dev",
                             .files = (const char *const[]){"libtiff.so.6", NULL},
                             .symbols =
                                 (const char *const[]){ST_TIFF_FUNCTIONS(ST_LIBRARY_SYMBOL) NULL},
                             .functions = &st_tiff};

__attribute__((constructor)) static void enlist(void) {
  st_library_enlist(&library);
}

enum {
  MOST_PASSES = 4,       /* Finding a page reads some bytes again, but not this often. */
  TABLE_BYTES = 1 << 20, /* libtiff cannot do without its own tables, which are smaller. */
  READ_ONLY = 0,         /* This is O_RDONLY. */
};

static st_status read_bytes(st_tiff_file *file, void *to, int64_t bytes) {
  st_source *source = file->source;
  const char *what = file->is_at_pixels ? "a strip or tile" : "a tag or a list of tags";
  source->position = st_min(file->position, source->size);
  ST_TRY(st_source_read(file->engine, source, to, bytes, what));
  file->allowance -= bytes;
  if (file->allowance < 0) return st_reject(file->engine, "the TIFF is damaged: its parts overlap");
  if (file->is_at_pixels) return ST_OK;
  file->tag_bytes += bytes;
  return st_check_room(file->engine, file->tag_bytes);
}

/* libtiff skips a byte to reach an even offset, but a sink takes no gaps. */
static st_status write_bytes(st_tiff_file *file, const void *from, int64_t bytes) {
  st_sink *sink = file->sink;
  sink->position = st_min(file->position, sink->size);
  while (sink->position < file->position) ST_TRY(st_sink_write(file->engine, sink, "", 1));
  return st_sink_write(file->engine, sink, from, bytes);
}

static tmsize_t on_read(thandle_t context, void *to, tmsize_t bytes) {
  st_tiff_file *file = context;
  if (file->status != ST_OK || !file->source) return 0;
  file->status = read_bytes(file, to, bytes);
  if (file->status != ST_OK) return 0;
  file->position += bytes;
  return bytes;
}

static tmsize_t on_write(thandle_t context, void *from, tmsize_t bytes) {
  st_tiff_file *file = context;
  if (file->status != ST_OK || !file->sink) return 0;
  file->status = write_bytes(file, from, bytes);
  if (file->status != ST_OK) return 0;
  file->position += bytes;
  return bytes;
}

static toff_t on_size(thandle_t context) {
  const st_tiff_file *file = context;
  return (toff_t)(file->source ? file->source->size : file->sink->size);
}

/* A seek always succeeds, so that the read after it says what is missing. */
static toff_t on_seek(thandle_t context, toff_t offset, int origin) {
  st_tiff_file *file = context;
  if (origin != SEEK_SET) offset += origin == SEEK_END ? on_size(file) : (toff_t)file->position;
  file->position = offset < INT64_MAX ? (int64_t)offset : INT64_MAX;
  return offset;
}

static int on_close(thandle_t context) {
  (void)context;
  return 0;
}

/* After some failures of malloc, which only errno tells of, libtiff goes on to use the null
   pointer. So control does not return to it. */
static void note(st_tiff_file *file, TIFF *codec, bool is_fault, const char *format,
                 va_list arguments) {
  bool has_run_out = errno == ENOMEM;
  if (file->status == ST_OK && (has_run_out || strstr(format, "byte limit defined in")))
    file->status = st_no_memory_for(file->engine, "libtiff");
  if (has_run_out && codec) {
    file->codec = codec;
    longjmp(file->escape, 1);
  }
  if (!is_fault) return;
  vsnprintf(file->complaint, sizeof file->complaint, format, arguments);
  if (file->is_at_pixels) file->status = st_tiff_check(file, false);
}

/* Returning 1 keeps a message from the handlers of the process. */
static int on_error(TIFF *codec, void *file, const char *module, const char *format,
                    va_list arguments) {
  (void)module;
  note(file, codec, true, format, arguments);
  return 1;
}

/* Some decoders only warn of bad data, and make up the pixels that they lack. */
static int on_warning(TIFF *codec, void *context, const char *module, const char *format,
                      va_list arguments) {
  st_tiff_file *file = context;
  st_span name = st_span_of(module ? module : "");
  bool loses_pixels = st_span_starts(name, "JPEGLib") || st_span_starts(name, "Fax") ||
                      st_span_starts(name, "PackBits") || strstr(format, "Improper JPEG");
  note(file, codec, file->is_at_pixels && loses_pixels, format, arguments);
  return 1;
}

st_status st_tiff_check(st_tiff_file *file, bool has_succeeded) {
  if (file->status != ST_OK || has_succeeded) return file->status;
  return st_reject(file->engine, "%s: %s", file->source ? "the TIFF is damaged" : "cannot write it",
                   file->complaint[0] ? file->complaint : "libtiff gives no reason");
}

static st_status open_and_work(st_tiff_file *file, const char *mode, TIFFOpenOptions *options,
                               st_tiff_work *work, void *context) {
  if (setjmp(file->escape)) return file->status;
  errno = 0;
  file->codec = st_tiff.TIFFClientOpenExt("TIFF", mode, file, on_read, on_write, on_seek, on_close,
                                          on_size, NULL, NULL, options);
  ST_TRY(st_tiff_check(file, file->codec != NULL));
  return work(file, context);
}

st_status st_tiff_run(st_tiff_file *file, const char *mode, st_tiff_work *work, void *context) {
  ST_TRY(st_library_open(file->engine, &library));
  file->allowance = file->source ? MOST_PASSES * file->source->size : 0;
  TIFFOpenOptions *options = st_tiff.TIFFOpenOptionsAlloc();
  if (!options) return st_no_memory_for(file->engine, "libtiff");
  st_memory_usage usage = st_memory_report(file->engine->memory);
  st_tiff.TIFFOpenOptionsSetMaxSingleMemAlloc(options,
                                              st_max(usage.limit - usage.used, TABLE_BYTES));
  st_tiff.TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, file);
  st_tiff.TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, file);
  st_status status = open_and_work(file, mode, options, work, context);
  st_tiff.TIFFOpenOptionsFree(options);
  if (!file->codec) return status;
  /* In any mode but that of reading, libtiff would try to finish a file whose writing has failed.
   */
  st_tiff.TIFFSetMode(file->codec, READ_ONLY);
  errno = 0;
  st_tiff.TIFFCleanup(file->codec);
  return status;
}
#else
ST_FORMAT_NOT_BUILT(tiff, "libtiff 4.5 or later", "libtiff-dev")
#define st_tiff_read read_tiff
#define st_tiff_write write_tiff
#endif

const st_format st_tiff_format = {.name = "tif",
                                  .aliases = {"tiff"},
                                  .holds = ST_HOLDS_PICTURE,
                                  .read = st_tiff_read,
                                  .write = st_tiff_write,
                                  .load_settings = {"orient", "page"},
                                  .save_settings = {"compress", "range"}};
