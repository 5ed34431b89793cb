/* Saves a picture as one page of strips. */
#include "io/pictures/tiff_file.h"

#ifdef ST_HAS_LIBTIFF
enum { STRIP_BYTES = 64 << 10, TAG_BYTES = 1024, BYTES_PER_STRIP_ENTRY = 16 };

/* A classic TIFF ends at 2^32 bytes. The rest is left for tags, and for data that grows as it is
   deflated. */
static const int64_t most_classic_bytes = 4000000000;

typedef struct {
  st_picture picture;
  int64_t strip_rows;
  bool compresses;
  st_element_reader reader; /* Its unit is a strip. */
} saving;

static st_status write_tags(st_tiff_file *file, const saving *job) {
  const st_picture *picture = &job->picture;
  bool is_float = st_dtype_kind(picture->dtype) == ST_KIND_FLOAT;
  int integer_format = st_dtypes[picture->dtype].is_signed ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
  const int64_t tags[][2] = {
      {TIFFTAG_IMAGELENGTH, picture->height},
      {TIFFTAG_IMAGEWIDTH, picture->width},
      {TIFFTAG_SAMPLESPERPIXEL, picture->channels},
      {TIFFTAG_BITSPERSAMPLE, 8 * st_itemsize(picture->dtype)},
      {TIFFTAG_SAMPLEFORMAT, is_float ? SAMPLEFORMAT_IEEEFP : integer_format},
      {TIFFTAG_PHOTOMETRIC, picture->channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB},
      {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
      {TIFFTAG_ROWSPERSTRIP, job->strip_rows},
      {TIFFTAG_COMPRESSION, job->compresses ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE}};
  bool is_set = true;
  for (int i = 0; i < ST_COUNT_OF(tags); i++)
    is_set &= st_tiff.TIFFSetField(file->codec, (uint32_t)tags[i][0], (uint32_t)tags[i][1]);
  if (job->compresses)
    is_set &= st_tiff.TIFFSetField(file->codec, TIFFTAG_PREDICTOR,
                                   is_float ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL);
  if (picture->channels % 2 == 0)
    is_set &= st_tiff.TIFFSetField(file->codec, TIFFTAG_EXTRASAMPLES, 1,
                                   &(uint16_t){EXTRASAMPLE_UNASSALPHA});
  return st_tiff_check(file, is_set);
}

/* libtiff changes the strip that it is given only to swap bytes or bits, which is not asked for. */
static st_status write_page(st_tiff_file *file, void *context) {
  saving *job = context;
  st_element_reader *reader = &job->reader;
  int64_t itemsize = st_itemsize(job->picture.dtype);
  ST_TRY(write_tags(file, job));
  uint32_t strip = 0;
  do {
    ST_TRY(st_element_reader_next(file->engine, reader));
    for (int64_t done = 0; done < reader->count; done += reader->unit) {
      int64_t bytes = st_min(reader->unit, reader->count - done) * itemsize;
      char *data = (char *)reader->data + done * itemsize;
      tmsize_t written = st_tiff.TIFFWriteEncodedStrip(file->codec, strip++, data, bytes);
      ST_TRY(st_tiff_check(file, written == bytes));
    }
  } while (reader->count > 0);
  return st_tiff_check(file, st_tiff.TIFFWriteDirectory(file->codec));
}

st_status st_tiff_write(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                        const st_contents *contents) {
  static const st_picture_limits limits = {"TIFF", 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4,
                                           "{H, W} or {H, W, 1 to 4}", ST_SIGNED_AND_FLOAT_SAMPLES,
                                           INT32_MAX};
  st_picture picture;
  ST_TRY(st_picture_check(engine, &contents->tensor, settings, &limits, &picture));
  int64_t itemsize = st_itemsize(picture.dtype), row = picture.width * picture.channels;
  int64_t strip_rows = st_clamp(STRIP_BYTES / (row * itemsize), 1, picture.height);
  int64_t bytes = picture.height * row * itemsize;
  int64_t table_bytes = st_divide_up(picture.height, strip_rows) * BYTES_PER_STRIP_ENTRY;
  if (!settings->compress)
    ST_TRY(st_sink_reserve(engine, sink, st_min(bytes, INT64_MAX / 2) + table_bytes + TAG_BYTES));
  ST_TRY(st_check_room(engine, table_bytes + 3 * strip_rows * row * itemsize));

  st_tiff_file file = {.engine = engine, .sink = sink, .is_at_pixels = true};
  saving job = {picture, strip_rows, settings->compress,
                st_picture_reader(&contents->tensor, settings, strip_rows * row)};
  st_status status = st_tiff_run(&file, bytes > most_classic_bytes ? "w8" : "w", write_page, &job);
  st_element_reader_close(&job.reader);
  return status;
}
#endif
