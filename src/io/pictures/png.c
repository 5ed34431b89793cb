/* PNG, through libspng, a row at a time. */
#include "core/library.h"
#include "core/view.h"
#include "io/pictures/exif.h"
#include "io/pictures/picture.h"

#if __has_include(<spng.h>)
#include <spng.h>

#define SPNG_FUNCTIONS(X)  \
  X(spng_ctx_new)          \
  X(spng_ctx_free)         \
  X(spng_strerror)         \
  X(spng_set_png_stream)   \
  X(spng_set_chunk_limits) \
  X(spng_get_ihdr)         \
  X(spng_get_trns)         \
  X(spng_get_exif)         \
  X(spng_get_row_info)     \
  X(spng_decode_image)     \
  X(spng_decode_row)       \
  X(spng_decode_chunks)    \
  X(spng_set_option)       \
  X(spng_set_ihdr)         \
  X(spng_encode_image)     \
  X(spng_encode_row)
ST_LIBRARY(png, SPNG_FUNCTIONS, "libspng", "libspng-dev", "libspng.so.0");

#define SIGNATURE "\x89PNG\r\n\x1a\n"

/* libspng unpacks text, profiles and the like, though nothing here uses them. This bounds them. */
enum { METADATA_BYTES = 64 << 20 };

/* A PNG that is being read from `source`, or else written to `sink`. With neither, it is only
   measured. */
typedef struct {
  st_engine *engine;
  st_source *source;
  st_sink *sink;
  int64_t measured;
  st_status status; /* This is the result of the latest read or write. */
  spng_ctx *codec;
} png_file;

static int transfer(spng_ctx *codec, void *context, void *data, size_t length) {
  (void)codec;
  png_file *file = context;
  if (file->status != ST_OK) return SPNG_IO_ERROR;
  file->measured += (int64_t)length;
  if (!file->sink && !file->source) return 0;
  file->status = file->sink
                     ? st_sink_write(file->engine, file->sink, data, (int64_t)length)
                     : st_source_read(file->engine, file->source, data, (int64_t)length, "a chunk");
  return file->status == ST_OK ? 0 : SPNG_IO_ERROR;
}

/* Turns a result of libspng into a status. A failed read or write says more, so it comes first. */
static st_status check(const png_file *file, int error) {
  if (file->status != ST_OK || error == 0 || error == SPNG_EOI) return file->status;
  if (error == SPNG_EMEM) return st_no_memory_for(file->engine, "libspng");
  if (error == SPNG_ECHUNK_LIMITS)
    return st_reject(file->engine,
                     "its text and profiles are above the limit of 1000 chunks or %d MB",
                     METADATA_BYTES >> 20);
  return st_reject(file->engine, "%s: %s", file->source ? "the PNG is damaged" : "cannot write it",
                   png.spng_strerror(error));
}

static st_status open_codec(png_file *file) {
  ST_TRY(st_library_open(file->engine, &png_library));
  file->codec = png.spng_ctx_new(file->source ? 0 : SPNG_CTX_ENCODER);
  return check(file,
               file->codec ? png.spng_set_png_stream(file->codec, transfer, file) : SPNG_EMEM);
}

/* This table gives PNG's colour type for each number of channels. */
static const uint8_t colour_types[] = {[1] = SPNG_COLOR_TYPE_GRAYSCALE,
                                       [2] = SPNG_COLOR_TYPE_GRAYSCALE_ALPHA,
                                       [3] = SPNG_COLOR_TYPE_TRUECOLOR,
                                       [4] = SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};

static int stored_channels(const struct spng_ihdr *header) {
  int channels = ST_COUNT_OF(colour_types) - 1;
  while (channels > 1 && colour_types[channels] != header->color_type) channels--;
  return channels;
}

/* Returns the output format that makes libspng give the picture's channels and dtype. */
static int layout_of(const st_picture *picture, const struct spng_ihdr *header) {
  if (picture->channels == stored_channels(header) && header->bit_depth >= 8) return SPNG_FMT_PNG;
  bool is_narrow = picture->dtype == ST_UINT8;
  switch (picture->channels) {
  case 1: return SPNG_FMT_G8;
  case 2: return is_narrow ? SPNG_FMT_GA8 : SPNG_FMT_GA16;
  case 3: return SPNG_FMT_RGB8;
  default: return is_narrow ? SPNG_FMT_RGBA8 : SPNG_FMT_RGBA16;
  }
}

/* A palette is looked up, and a transparent colour becomes an alpha channel. */
static st_status describe(const png_file *file, struct spng_ihdr *header, st_picture *picture) {
  ST_TRY(check(file, png.spng_set_chunk_limits(file->codec, METADATA_BYTES, METADATA_BYTES)));
  ST_TRY(check(file, png.spng_get_ihdr(file->codec, header)));
  int channels = stored_channels(header);
  *picture = (st_picture){header->height, header->width,
                          header->color_type == SPNG_COLOR_TYPE_INDEXED ? 3 : channels,
                          header->bit_depth == 16 ? ST_UINT16 : ST_UINT8};
  double bits = (double)header->height * header->width * channels * header->bit_depth;
  ST_TRY(st_picture_expect(file->engine, picture, bits / 8 / ST_DEFLATE_RATIO, file->source->size));
  struct spng_trns transparency;
  int error = png.spng_get_trns(file->codec, &transparency);
  picture->channels += error == 0;
  return check(file, error == SPNG_ECHUNKAVAIL ? 0 : error);
}

static st_status decode_rows(const png_file *file, char *pixels, int64_t row_bytes) {
  for (int error = 0; error != SPNG_EOI;) {
    struct spng_row_info row = {0};
    ST_TRY(st_poll(file->engine));
    error = png.spng_get_row_info(file->codec, &row);
    if (error == 0)
      error = png.spng_decode_row(file->codec, pixels + row.row_num * row_bytes, (size_t)row_bytes);
    ST_TRY(check(file, error));
  }
  return check(file, png.spng_decode_chunks(file->codec));
}

static st_status orient(const png_file *file, st_tensor *tensor) {
  struct spng_exif block;
  int error = png.spng_get_exif(file->codec, &block);
  if (error == SPNG_ECHUNKAVAIL) return ST_OK;
  ST_TRY(check(file, error));
  return st_exif_orient(file->engine, (st_span){block.data, (int64_t)block.length}, tensor);
}

static st_status decode(png_file *file, st_tensor *tensor) {
  ST_TRY(open_codec(file));
  struct spng_ihdr header;
  st_picture picture;
  ST_TRY(describe(file, &header, &picture));
  st_shape shape = st_picture_shape(&picture);
  ST_TRY(st_tensor_allocate(file->engine, picture.dtype, &shape, tensor));
  int64_t row_bytes = st_tensor_bytes(tensor) / picture.height;
  ST_TRY(st_check_room(file->engine, 3 * row_bytes));
  ST_TRY(check(file, png.spng_decode_image(file->codec, NULL, 0, layout_of(&picture, &header),
                                           SPNG_DECODE_PROGRESSIVE | SPNG_DECODE_TRNS)));
  return decode_rows(file, st_tensor_data(tensor), row_bytes);
}

static st_status read_png(st_engine *engine, st_source *source, const st_file_settings *settings,
                          st_contents *contents) {
  ST_TRY(st_check_signature(engine, source, SIGNATURE, "a PNG image"));
  png_file file = {.engine = engine, .source = source};
  st_status status = decode(&file, &contents->tensor);
  if (status == ST_OK && settings->orient) status = orient(&file, &contents->tensor);
  if (file.codec) png.spng_ctx_free(file.codec);
  return status;
}

/* How rows are filtered and deflated. */
typedef struct {
  int filters, level, strategy;
} packing;

enum { ZLIB_FILTERED = 1, ZLIB_RUNS_ONLY = 3 };

/* The thorough way picks a filter for each row, and searches for repeated strings. That search
   takes most of its time, and gains little on a photograph and nothing on noise. */
static const packing thorough = {SPNG_FILTER_CHOICE_ALL, 6, ZLIB_FILTERED};
/* The other filters cost a small picture more time than deflating it, and save next to nothing. */
static const packing small = {SPNG_FILTER_CHOICE_SUB | SPNG_FILTER_CHOICE_UP, 6, ZLIB_FILTERED};
static const packing stored = {SPNG_FILTER_CHOICE_NONE, 0, 0};
static const packing quick[] = {{SPNG_FILTER_CHOICE_SUB, 1, ZLIB_RUNS_ONLY},
                                {SPNG_FILTER_CHOICE_PAETH, 1, ZLIB_RUNS_ONLY},
                                {SPNG_FILTER_CHOICE_ALL, 1, ZLIB_RUNS_ONLY}};

/* zlib clears tables whose size follows its window, so a small picture gets a small one. */
static st_status set_packing(const png_file *file, packing way, int64_t bytes) {
  enum { LEAST_BITS = 9, MOST_BITS = 15, LOOKAHEAD = 262, BITS_ABOVE_MEMORY_LEVEL = 7 };
  int bits = LEAST_BITS;
  while (bits < MOST_BITS && bytes + LOOKAHEAD > 1 << bits) bits++;
  const int options[][2] = {
      {SPNG_FILTER_CHOICE, way.filters},
      {SPNG_IMG_COMPRESSION_LEVEL, way.level},
      {SPNG_IMG_COMPRESSION_STRATEGY, way.strategy},
      {SPNG_IMG_WINDOW_BITS, bits},
      {SPNG_IMG_MEM_LEVEL, (int)st_min(bits - BITS_ABOVE_MEMORY_LEVEL + 1, 8)}};
  for (int i = 0; i < ST_COUNT_OF(options); i++)
    ST_TRY(check(file, png.spng_set_option(file->codec, options[i][0], options[i][1])));
  return ST_OK;
}

/* Sums the magnitudes of the differences that a filter would store. */
static uint32_t sum_differences(const uint8_t *bytes, const uint8_t *predictions, int64_t count) {
  uint32_t sum = 0;
  for (int64_t i = 0; i < count; i++) {
    const uint8_t up = (uint8_t)(bytes[i] - predictions[i]), down = (uint8_t)-up;
    sum += up < down ? up : down;
  }
  return sum;
}

/* Chooses between the two filters of a small picture as libspng does, in a fraction of its time. */
static int choose_small_filter(const uint8_t *row, int64_t row_bytes, int64_t pixel_bytes) {
  static const uint8_t black[4 * sizeof(uint16_t)];
  const uint32_t from_left = sum_differences(row, black, pixel_bytes) +
                             sum_differences(row + pixel_bytes, row, row_bytes - pixel_bytes);
  return sum_differences(row, row - row_bytes, row_bytes) < from_left ? SPNG_FILTER_CHOICE_UP
                                                                      : SPNG_FILTER_CHOICE_SUB;
}

static st_status encode_rows(png_file *file, const st_picture *picture, packing way,
                             st_element_reader *reader) {
  int64_t itemsize = st_itemsize(picture->dtype), row_bytes = reader->unit * itemsize;
  struct spng_ihdr header = {.width = (uint32_t)picture->width,
                             .height = (uint32_t)picture->height,
                             .bit_depth = (uint8_t)(8 * itemsize),
                             .color_type = colour_types[picture->channels]};
  ST_TRY(st_check_room(file->engine, 3 * row_bytes));
  ST_TRY(open_codec(file));
  ST_TRY(check(file, png.spng_set_ihdr(file->codec, &header)));
  ST_TRY(set_packing(file, way, picture->height * (row_bytes + 1)));
  ST_TRY(check(file, png.spng_encode_image(file->codec, NULL, 0, SPNG_FMT_PNG,
                                           SPNG_ENCODE_PROGRESSIVE | SPNG_ENCODE_FINALIZE)));
  do {
    ST_TRY(st_element_reader_next(file->engine, reader));
    for (int64_t done = 0; done < reader->count * itemsize; done += row_bytes) {
      const uint8_t *row = (const uint8_t *)reader->data + done;
      if (way.filters == small.filters) {
        const int filter = done > 0
                               ? choose_small_filter(row, row_bytes, picture->channels * itemsize)
                               : way.filters;
        ST_TRY(check(file, png.spng_set_option(file->codec, SPNG_FILTER_CHOICE, filter)));
      }
      ST_TRY(check(file, png.spng_encode_row(file->codec, row, (size_t)row_bytes)));
    }
  } while (reader->count > 0);
  return ST_OK;
}

/* The rows of the picture are the elements of `tensor`, in order. */
static st_status encode(png_file *file, const st_picture *picture, packing way,
                        const st_tensor *tensor, const st_file_settings *settings) {
  st_element_reader reader =
      st_picture_reader(tensor, settings, picture->width * picture->channels);
  st_status status = encode_rows(file, picture, way, &reader);
  st_element_reader_close(&reader);
  if (file->codec) png.spng_ctx_free(file->codec);
  return status;
}

/* Finds the quickest way that packs a sample nearly as well as the thorough one. The sample is
   evenly spread bands of rows. A picture too small for two bands is always searched for repeats. */
static st_status choose_packing(st_engine *engine, const st_picture *picture,
                                const st_tensor *tensor, const st_file_settings *settings,
                                packing *chosen) {
  enum {
    LEAST_BAND_ROWS = 4,
    LEAST_BAND_BYTES = 2 << 10,
    SPACING = 24,
    SLACK_PERCENT = 4,
    SMALL_BYTES = 32 << 10
  };
  const int64_t row_bytes = picture->width * picture->channels * st_itemsize(picture->dtype);
  const int64_t rows = st_max(LEAST_BAND_ROWS, st_divide_up(LEAST_BAND_BYTES, row_bytes));
  const int64_t bands = picture->height / (SPACING * rows);
  *chosen = picture->height <= SMALL_BYTES / row_bytes ? small : thorough;
  if (bands < 2) return ST_OK;
  const int64_t period = picture->height / bands;
  st_tensor sample = *tensor;
  ST_TRY(st_view_unsqueeze(engine, &sample, 0));
  st_view_slice(&sample, 1, period / 2, rows, 1);
  sample.shape.lengths[0] = bands;
  sample.strides[0] = period * tensor->strides[0];
  const st_picture part = {bands * rows, picture->width, picture->channels, picture->dtype};

  png_file trial = {.engine = engine};
  ST_TRY(encode(&trial, &part, thorough, &sample, settings));
  const int64_t allowed = trial.measured + trial.measured / 100 * SLACK_PERCENT;
  if (part.height * (row_bytes + 1) <= allowed) {
    *chosen = stored;
    return ST_OK;
  }
  for (int i = 0; i < ST_COUNT_OF(quick); i++) {
    trial = (png_file){.engine = engine};
    ST_TRY(encode(&trial, &part, quick[i], &sample, settings));
    if (trial.measured > allowed) continue;
    *chosen = quick[i];
    break;
  }
  return ST_OK;
}

static st_status write_png(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                           const st_contents *contents) {
  static const st_picture_limits limits = {"PNG", 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4,
                                           "{H, W} or {H, W, 1 to 4}", ST_UNSIGNED_SAMPLES,
                                           INT32_MAX};
  st_picture picture;
  ST_TRY(st_picture_check(engine, &contents->tensor, settings, &limits, &picture));
  packing way;
  ST_TRY(choose_packing(engine, &picture, &contents->tensor, settings, &way));
  return encode(&(png_file){.engine = engine, .sink = sink}, &picture, way, &contents->tensor,
                settings);
}
#else
ST_FORMAT_NOT_BUILT(png, "libspng", "libspng-dev")
#endif

const st_format st_png_format = {.name = "png",
                                 .holds = ST_HOLDS_PICTURE,
                                 .read = read_png,
                                 .write = write_png,
                                 .load_settings = {"orient"},
                                 .save_settings = {"range"}};
