/* Netpbm's PBM, PGM and PPM. They are read in their binary and text forms, and written in binary.
 */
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

/* Skips a comment, and returns the line end that closes it, which counts as a space. */
static int next_character(cursor *in) {
  int byte = next_byte(in);
  if (byte == '#')
    while (byte != '\n' && byte != '\r' && byte != END) byte = next_byte(in);
  return byte;
}

static bool is_space(int byte) {
  return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* Reads a decimal number and the one space that follows it. */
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

/* The pixels of a text PBM are digits, which need no space between them. */
static st_status read_digit_row(cursor *in, uint8_t *row, int64_t width) {
  for (int64_t column = 0; column < width; column++) {
    int digit = next_character(in);
    while (is_space(digit)) digit = next_character(in);
    ST_TRY(in->status);
    if (digit == END) return st_reject(in->engine, "the file is truncated: a pixel is missing");
    if (digit != '0' && digit != '1') return st_reject(in->engine, "a pixel is neither 0 nor 1");
    row[column] = digit == '1' ? 0 : UINT8_MAX;
  }
  return ST_OK;
}

/* A binary PBM has eight pixels to a byte, from the highest bit down, and pads each row. */
static st_status read_packed_row(cursor *in, uint8_t *row, int64_t width) {
  for (int64_t column = 0, byte = 0; column < width; column++) {
    if (column % 8 == 0) byte = next_byte(in);
    if (byte == END) return in->status;
    row[column] = byte << column % 8 & 0x80 ? 0 : UINT8_MAX;
  }
  return ST_OK;
}

/* In a PBM, 1 is black. The tensor has 0 for black and 255 for white, as other pictures do. */
static st_status read_bitmap(cursor *in, const st_picture *picture, bool is_text,
                             st_tensor *tensor) {
  int64_t row_bytes = is_text ? picture->width : st_divide_up(picture->width, 8);
  int64_t header_bytes = in->source->position - (in->count - in->next);
  ST_TRY(st_picture_expect(in->engine, picture,
                           (double)(header_bytes + picture->height * row_bytes), in->source->size));
  st_shape shape = st_picture_shape(picture);
  ST_TRY(st_tensor_allocate(in->engine, ST_UINT8, &shape, tensor));
  uint8_t *row = (uint8_t *)st_tensor_data(tensor);
  for (int64_t i = 0; i < picture->height; i++, row += picture->width)
    ST_TRY((is_text ? read_digit_row : read_packed_row)(in, row, picture->width));
  return ST_OK;
}

static st_status read_pnm(st_engine *engine, st_source *source, const st_file_settings *settings,
                          st_contents *contents) {
  (void)settings;
  cursor in = {.engine = engine, .source = source};
  int kind = next_byte(&in) == 'P' ? next_byte(&in) : END;
  ST_TRY(in.status);
  if (kind == '7') return st_reject(engine, "it is a PAM file, which is not supported");
  if (kind < '1' || kind > '6')
    return st_reject_signature(engine, (st_span){(char *)in.bytes, in.count},
                               "a PBM, PGM or PPM image");
  st_picture picture = {.channels = kind == '3' || kind == '6' ? 3 : 1};
  ST_TRY(read_number(&in, "the width", 1, INT32_MAX, &picture.width));
  ST_TRY(read_number(&in, "the height", 1, INT32_MAX, &picture.height));
  if (kind == '1' || kind == '4') return read_bitmap(&in, &picture, kind == '1', &contents->tensor);
  int64_t white;
  ST_TRY(read_number(&in, "the maximum value", 1, UINT16_MAX, &white));
  picture.dtype = white > UINT8_MAX ? ST_UINT16 : ST_UINT8;
  ST_TRY(kind < '5' ? read_text_samples(&in, &picture, white, &contents->tensor)
                    : read_byte_samples(&in, &picture, &contents->tensor));
  return stretch(engine, &contents->tensor, white);
}

static st_status write_samples(st_engine *engine, st_sink *sink, const st_picture_limits *limits,
                               const st_file_settings *settings, const st_tensor *tensor) {
  st_picture picture;
  ST_TRY(st_picture_check(engine, tensor, settings, limits, &picture));
  char header[64];
  int length = snprintf(header, sizeof header, "P%d\n%" PRId64 " %" PRId64 "\n%" PRId64 "\n",
                        picture.channels == 1 ? 5 : 6, picture.width, picture.height,
                        st_highest(picture.dtype).integer);
  ST_TRY(st_sink_write(engine, sink, header, length));
  st_element_reader reader = st_picture_reader(tensor, settings, 1);
  reader.is_big_endian = true;
  return st_element_reader_drain(engine, &reader, sink);
}

static st_status write_pgm(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                           const st_contents *contents) {
  static const st_picture_limits grey = {"PGM", 1 << 1, "{H, W}", ST_UNSIGNED_SAMPLES, INT32_MAX};
  return write_samples(engine, sink, &grey, settings, &contents->tensor);
}

static st_status write_ppm(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                           const st_contents *contents) {
  static const st_picture_limits colour = {"PPM", 1 << 3, "{H, W, 3}", ST_UNSIGNED_SAMPLES,
                                           INT32_MAX};
  return write_samples(engine, sink, &colour, settings, &contents->tensor);
}

static st_status write_pnm(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                           const st_contents *contents) {
  static const st_picture_limits either = {"PNM", 1 << 1 | 1 << 3, "{H, W} or {H, W, 3}",
                                           ST_UNSIGNED_SAMPLES, INT32_MAX};
  return write_samples(engine, sink, &either, settings, &contents->tensor);
}

/* Writes the reader's rows as bits, through the scratch list `packed`. */
static st_status write_packed_rows(st_engine *engine, st_sink *sink, st_element_reader *reader,
                                   st_list *packed) {
  int64_t width = reader->unit, row_bytes = st_divide_up(width, 8);
  for (;;) {
    ST_TRY(st_element_reader_next(engine, reader));
    int64_t rows = reader->count / width;
    if (rows == 0) return ST_OK;
    ST_TRY(st_list_reserve(engine, packed, rows * row_bytes));
    uint8_t *bits = memset(packed->buffer.data, 0, (size_t)(rows * row_bytes));
    const uint8_t *pixel = (const uint8_t *)reader->data;
    for (int64_t row = 0; row < rows; row++, bits += row_bytes)
      for (int64_t column = 0; column < width; column++, pixel++) {
        if (*pixel != 0 && *pixel != UINT8_MAX)
          return st_refuse(engine, "PBM takes only bools, or 0 and 255, not %d", *pixel);
        bits[column / 8] |= (uint8_t)((*pixel == 0) << (7 - column % 8));
      }
    ST_TRY(st_sink_write(engine, sink, packed->buffer.data, rows * row_bytes));
  }
}

static st_status write_pbm(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                           const st_contents *contents) {
  static const st_picture_limits bitmap = {"PBM", 1 << 1, "{H, W}", ST_BYTE_SAMPLES, INT32_MAX};
  st_picture picture;
  ST_TRY(st_picture_check(engine, &contents->tensor, settings, &bitmap, &picture));
  char header[64];
  int length = snprintf(header, sizeof header, "P4\n%" PRId64 " %" PRId64 "\n", picture.width,
                        picture.height);
  ST_TRY(st_sink_write(engine, sink, header, length));
  st_element_reader reader = st_picture_reader(&contents->tensor, settings, picture.width);
  st_list packed = {0};
  st_status status = write_packed_rows(engine, sink, &reader, &packed);
  st_list_free(&packed);
  st_element_reader_close(&reader);
  return status;
}

/* These formats have no EXIF block. They take `orient` so that one call loads any picture. */
#define NETPBM_FORMAT(kind)                                          \
  const st_format st_##kind##_format = {.name = #kind,               \
                                        .holds = ST_HOLDS_PICTURE,   \
                                        .read = read_pnm,            \
                                        .write = write_##kind,       \
                                        .load_settings = {"orient"}, \
                                        .save_settings = {"range"}}

NETPBM_FORMAT(pbm);
NETPBM_FORMAT(pgm);
NETPBM_FORMAT(ppm);
NETPBM_FORMAT(pnm);
