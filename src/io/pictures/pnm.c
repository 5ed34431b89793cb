/* Netpbm's PGM and PPM: read as bytes or as text, and written as bytes. */
#include <stdio.h>

#include "core/number.h"
#include "io/pictures/picture.h"

enum { END = -1, SAMPLES_PER_POLL = 1 << 18 };

/* Reads a source byte by byte. After a failure it gives END. */
typedef struct {
  st_engine *engine;
  st_source *source;
  st_status status;
  int64_t next, count;
  unsigned char bytes[4096];
} cursor;

static int next_byte(cursor *in) {
  if (in->next == in->count && in->status == ST_OK) {
    in->next = 0;
    in->count = st_min(st_source_left(in->source), sizeof in->bytes);
    in->status = st_source_read(in->engine, in->source, in->bytes, in->count, "the header");
  }
  return in->status == ST_OK && in->next < in->count ? in->bytes[in->next++] : END;
}

/* A comment stands for the line end that closes it. */
static int next_character(cursor *in) {
  int byte = next_byte(in);
  if (byte == '#')
    while (byte != '\n' && byte != '\r' && byte != END) byte = next_byte(in);
  return byte;
}

static bool is_space(int byte) {
  return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* Also takes the one space after the number. */
static st_status read_number(cursor *in, const char *what, int64_t lowest, int64_t highest,
                             int64_t *number) {
  int byte = next_character(in);
  while (is_space(byte)) byte = next_character(in);
  bool is_absent = byte == END;
  for (*number = 0; byte >= '0' && byte <= '9' && *number <= highest; byte = next_character(in))
    *number = *number * 10 + (byte - '0');
  ST_TRY(in->status);
  if (is_absent) return st_reject(in->engine, "the file is truncated: %s is missing", what);
  if (*number >= lowest && *number <= highest && (is_space(byte) || byte == END)) return ST_OK;
  return st_reject(in->engine, "%s is not a number from %" PRId64 " to %" PRId64, what, lowest,
                   highest);
}

static st_status read_text_samples(cursor *in, const st_picture *picture, int64_t white,
                                   st_tensor *tensor) {
  st_shape shape = st_picture_shape(picture);
  double samples = (double)picture->height * (double)(picture->width * picture->channels);
  ST_TRY(st_picture_expect(in->engine, picture, 2 * samples, in->source->size));
  ST_TRY(st_tensor_allocate(in->engine, picture->dtype, &shape, tensor));
  char *data = st_tensor_data(tensor);
  for (int64_t i = 0, count = st_tensor_size(tensor), sample; i < count; i++) {
    ST_TRY(read_number(in, "a sample", 0, white, &sample));
    st_element_store(picture->dtype, data + i * st_itemsize(picture->dtype), st_integer(sample));
  }
  return ST_OK;
}

static st_status read_byte_samples(cursor *in, const st_picture *picture, st_tensor *tensor) {
  st_shape shape = st_picture_shape(picture);
  in->source->position -= in->count - in->next;
  ST_TRY(st_source_tensor(in->engine, in->source, picture->dtype, &shape, false, tensor));
  if (picture->dtype == ST_UINT8) return ST_OK;
  return st_swap_bytes(in->engine, st_tensor_data(tensor), st_tensor_size(tensor), 2);
}

/* Makes `white` the dtype's highest value, since a tensor has no other way to say what white is. */
static st_status stretch(st_engine *engine, const st_tensor *tensor, int64_t white) {
  int64_t highest = st_highest(tensor->dtype).integer, count = st_tensor_size(tensor);
  for (int64_t i = 0; i < count && white != highest; i++) {
    if (i % SAMPLES_PER_POLL == 0) ST_TRY(st_poll(engine));
    char *element = st_tensor_data(tensor) + i * st_itemsize(tensor->dtype);
    int64_t sample = st_element_load(tensor->dtype, element).integer;
    if (sample > white)
      return st_reject(engine, "a sample of %" PRId64 " is above the maximum value of %" PRId64,
                       sample, white);
    st_element_store(tensor->dtype, element, st_integer((sample * highest + white / 2) / white));
  }
  return ST_OK;
}

static st_status read_pnm(st_engine *engine, st_source *source, const st_file_settings *settings,
                          st_contents *contents) {
  (void)settings;
  cursor in = {.engine = engine, .source = source};
  int kind = next_byte(&in) == 'P' ? next_byte(&in) : END;
  ST_TRY(in.status);
  if (kind == '1' || kind == '4' || kind == '7')
    return st_reject(engine, "it is a %s file, which is not supported",
                     kind == '7' ? "PAM" : "PBM");
  if (kind != '2' && kind != '3' && kind != '5' && kind != '6')
    return st_reject_signature(engine, (st_span){(char *)in.bytes, in.count}, "a PGM or PPM image");
  st_picture picture = {.channels = kind == '3' || kind == '6' ? 3 : 1};
  int64_t white;
  ST_TRY(read_number(&in, "the width", 1, INT32_MAX, &picture.width));
  ST_TRY(read_number(&in, "the height", 1, INT32_MAX, &picture.height));
  ST_TRY(read_number(&in, "the maximum value", 1, UINT16_MAX, &white));
  picture.dtype = white > UINT8_MAX ? ST_UINT16 : ST_UINT8;
  ST_TRY(kind < '5' ? read_text_samples(&in, &picture, white, &contents->tensor)
                    : read_byte_samples(&in, &picture, &contents->tensor));
  return stretch(engine, &contents->tensor, white);
}

static st_status write_pnm(st_engine *engine, st_sink *sink, const st_picture_limits *limits,
                           st_gather *gather, const st_tensor *tensor) {
  st_picture picture;
  ST_TRY(st_picture_check(engine, tensor, limits, &picture));
  char header[64];
  int length = snprintf(header, sizeof header, "P%d\n%" PRId64 " %" PRId64 "\n%" PRId64 "\n",
                        picture.channels == 1 ? 5 : 6, picture.width, picture.height,
                        st_highest(picture.dtype).integer);
  ST_TRY(st_sink_write(engine, sink, header, length));
  st_element_reader reader = {.gather = gather, .tensor = tensor, .is_big_endian = true};
  return st_element_reader_drain(engine, &reader, sink);
}

static st_status write_pgm(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                           const st_contents *contents) {
  static const st_picture_limits grey = {"PGM", 1 << 1, "{H, W}", true, INT32_MAX};
  return write_pnm(engine, sink, &grey, settings->gather, &contents->tensor);
}

static st_status write_ppm(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                           const st_contents *contents) {
  static const st_picture_limits colour = {"PPM", 1 << 3, "{H, W, 3}", true, INT32_MAX};
  return write_pnm(engine, sink, &colour, settings->gather, &contents->tensor);
}

const st_format st_pgm_format = {.name = "pgm", .read = read_pnm, .write = write_pgm};
const st_format st_ppm_format = {.name = "ppm", .read = read_pnm, .write = write_ppm};
