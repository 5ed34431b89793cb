/* JPEG, through the TurboJPEG calls that versions 2 and 3 of libjpeg-turbo share. They work on
   whole pictures, and cannot be interrupted. */
#include "core/library.h"
#include "io/pictures/exif.h"
#include "io/pictures/jpeg_faults.h"

#if __has_include(<turbojpeg.h>)
#include <turbojpeg.h>

#define TURBO_FUNCTIONS(X) \
  X(tjInitDecompress)      \
  X(tjDecompressHeader3)   \
  X(tjDecompress2)         \
  X(tjInitCompress)        \
  X(tjBufSize)             \
  X(tjCompress2)           \
  X(tjGetErrorStr2)        \
  X(tjGetErrorCode)        \
  X(tjDestroy)
ST_LIBRARY(turbo, TURBO_FUNCTIONS, "libturbojpeg", "libturbojpeg0-dev", "libturbojpeg.so.0");

enum {
  /* With Huffman coding, a block of 64 samples takes at least a bit, and may cover 256 pixels. */
  PIXELS_PER_BYTE = 2048,
  /* Arithmetic coding fits a flat picture of any size in a few bytes. A file that small is
     trusted with this many pixels. */
  MOST_FLAT_PIXELS = 1 << 28,
  FULL_COLOUR_QUALITY = 90,
};

/* A warning stops the decoder, which would otherwise make up the pixels that it lacks. */
#ifdef TJFLAG_LIMITSCANS
enum { DECODING = TJFLAG_ACCURATEDCT | TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS };
#else
enum { DECODING = TJFLAG_ACCURATEDCT | TJFLAG_STOPONWARNING };
#endif

static int pixel_format(const st_picture *picture) {
  return picture->channels == 1 ? TJPF_GRAY : picture->channels == 3 ? TJPF_RGB : TJPF_CMYK;
}

/* What a file's markers say that TurboJPEG does not report. */
typedef struct {
  bool is_arithmetic;
  bool has_several_scans; /* The decoder then keeps two bytes for each sample. */
  st_span exif;           /* `data` is NULL if there is no EXIF block. */
} marker_facts;

static marker_facts read_markers(st_span file) {
  enum { SOF0 = 0xc0, DHT = 0xc4, DAC = 0xcc, RST0 = 0xd0, EOI = 0xd9, SOS = 0xda, APP1 = 0xe1 };
  enum { PROGRESSIVE_BIT = 2, ARITHMETIC_BIT = 8, PREFIX_BYTES = sizeof ST_EXIF_PREFIX };
  marker_facts facts = {0};
  int scans = 0;
  const unsigned char *at = (const unsigned char *)file.data, *end = at + file.length;
  while (scans < 2 && (at = memchr(at, 0xff, (size_t)(end - at))) && end - ++at >= 3) {
    int marker = at[0], length = at[1] << 8 | at[2];
    if (marker == EOI) break;
    if (marker < SOF0 || marker == 0xff || (marker >= RST0 && marker < EOI)) continue;
    st_span body = {(const char *)at + 3, st_clamp(length - 2, 0, end - at - 3)};
    if (marker < RST0 && marker != DHT && marker != DAC) {
      facts.is_arithmetic |= (marker & ARITHMETIC_BIT) != 0;
      facts.has_several_scans |= (marker & PROGRESSIVE_BIT) != 0;
    }
    if (marker == APP1 && !facts.exif.data && body.length >= PREFIX_BYTES &&
        memcmp(body.data, ST_EXIF_PREFIX, PREFIX_BYTES) == 0)
      facts.exif = (st_span){body.data + PREFIX_BYTES, body.length - PREFIX_BYTES};
    scans += marker == SOS;
    at += 3 + body.length;
  }
  facts.has_several_scans |= scans > 1;
  return facts;
}

/* Describes the picture as it is stored, so CMYK has four channels. */
static st_status read_header(st_engine *engine, tjhandle codec, st_span file, bool is_arithmetic,
                             st_picture *picture) {
  int width = 0, height = 0, sampling = 0, colours = 0;
  /* This call also fails after a mere warning, and for a sampling that it has no name for, such as
     4:1:0. It gives the size in those cases, and decoding judges the rest. */
  int error =
      turbo.tjDecompressHeader3(codec, (const unsigned char *)file.data, (unsigned long)file.length,
                                &width, &height, &sampling, &colours);
  if (width < 1 || height < 1)
    return error ? st_jpeg_reject(engine, turbo.tjGetErrorStr2(codec))
                 : st_reject(engine, "the file is truncated: it has no picture");
  bool is_cmyk = colours == TJCS_CMYK || colours == TJCS_YCCK;
  *picture = (st_picture){height, width, colours == TJCS_GRAY ? 1 : is_cmyk ? 4 : 3, ST_UINT8};
  int64_t pixels = picture->height * picture->width;
  if (!is_arithmetic)
    return st_picture_expect(engine, picture, (double)pixels / PIXELS_PER_BYTE, file.length);
  if (pixels <= MOST_FLAT_PIXELS || pixels / PIXELS_PER_BYTE <= file.length) return ST_OK;
  return st_reject(engine,
                   "it claims %d rows of %d pixels, but a file of %" PRId64
                   " bytes may have at most %d pixels",
                   height, width, file.length, MOST_FLAT_PIXELS);
}

static st_status decode_pixels(st_engine *engine, tjhandle codec, st_span file,
                               const st_picture *picture, char *pixels) {
  ST_TRY(st_poll(engine));
  if (turbo.tjDecompress2(codec, (const unsigned char *)file.data, (unsigned long)file.length,
                          (unsigned char *)pixels, (int)picture->width, 0, (int)picture->height,
                          pixel_format(picture), DECODING) == 0)
    return ST_OK;
  const char *message = turbo.tjGetErrorStr2(codec);
  if (turbo.tjGetErrorCode(codec) != TJERR_WARNING || strstr(message, "Premature end"))
    return st_jpeg_reject(engine, message);
  return st_jpeg_decode_with_faults(engine, file, picture, pixels);
}

/* Replaces CMYK by RGB as Pillow does, with no colour profile. Files follow Adobe in storing 255
   for no ink, so a colour is its own sample scaled by the black one. */
static st_status convert_cmyk(st_engine *engine, st_tensor *tensor) {
  st_shape shape = tensor->shape;
  shape.lengths[2] = 3;
  st_tensor converted;
  ST_TRY(st_tensor_allocate(engine, ST_UINT8, &shape, &converted));
  const uint8_t *cmyk = (const uint8_t *)st_tensor_data(tensor);
  uint8_t *rgb = (uint8_t *)st_tensor_data(&converted);
  for (int64_t left = shape.lengths[0] * shape.lengths[1]; left > 0; left--, cmyk += 4, rgb += 3)
    for (int channel = 0; channel < 3; channel++)
      rgb[channel] = (uint8_t)((cmyk[channel] * cmyk[3] + 127) / 255);
  st_tensor_release(tensor);
  *tensor = converted;
  return ST_OK;
}

static st_status decode(st_engine *engine, tjhandle codec, st_span file, bool orients,
                        st_tensor *tensor) {
  marker_facts facts = read_markers(file);
  st_picture picture = {0};
  ST_TRY(read_header(engine, codec, file, facts.is_arithmetic, &picture));
  st_shape shape = st_picture_shape(&picture);
  ST_TRY(st_tensor_allocate(engine, ST_UINT8, &shape, tensor));
  if (facts.has_several_scans) ST_TRY(st_check_room(engine, 2 * st_tensor_bytes(tensor)));
  ST_TRY(decode_pixels(engine, codec, file, &picture, st_tensor_data(tensor)));
  if (picture.channels == 4) ST_TRY(convert_cmyk(engine, tensor));
  return orients && facts.exif.data ? st_exif_orient(engine, facts.exif, tensor) : ST_OK;
}

static st_status read_jpeg(st_engine *engine, st_source *source, const st_file_settings *settings,
                           st_contents *contents) {
  ST_TRY(st_check_signature(engine, source, "\xff\xd8", "a JPEG image"));
  ST_TRY(st_library_open(engine, &turbo_library));
  tjhandle codec = turbo.tjInitDecompress();
  if (!codec) return st_no_memory_for(engine, "libjpeg-turbo");
  st_buffer file;
  st_status status = st_source_take(engine, source, source->size, "the picture", &file);
  if (status == ST_OK)
    status = decode(engine, codec, (st_span){file.data, source->size}, settings->orient,
                    &contents->tensor);
  st_buffer_free(&file);
  turbo.tjDestroy(codec);
  return status;
}

static st_status encode(st_engine *engine, tjhandle codec, const st_picture *picture,
                        const char *pixels, int quality, st_sink *sink) {
  int width = (int)picture->width, height = (int)picture->height;
  int sampling = picture->channels == 1           ? TJSAMP_GRAY
                 : quality >= FULL_COLOUR_QUALITY ? TJSAMP_444
                                                  : TJSAMP_420;
  unsigned long size = turbo.tjBufSize(width, height, sampling);
  st_buffer packed;
  ST_TRY(st_buffer_allocate(engine, (int64_t)size, &packed));
  unsigned char *bytes = (unsigned char *)packed.data;
  int error = turbo.tjCompress2(codec, (const unsigned char *)pixels, width, 0, height,
                                pixel_format(picture), &bytes, &size, sampling, quality,
                                TJFLAG_ACCURATEDCT | TJFLAG_NOREALLOC);
  st_status status = error ? st_reject(engine, "cannot write it: %s", turbo.tjGetErrorStr2(codec))
                           : st_sink_write(engine, sink, bytes, (int64_t)size);
  st_buffer_free(&packed);
  return status;
}

static st_status write_jpeg(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                            const st_contents *contents) {
  static const st_picture_limits limits = {"JPEG", 1 << 1 | 1 << 3, "{H, W} or {H, W, 3}",
                                           ST_BYTE_SAMPLES, 65500};
  const st_tensor *tensor = &contents->tensor;
  st_picture picture;
  ST_TRY(st_picture_check(engine, tensor, settings, &limits, &picture));
  ST_TRY(st_library_open(engine, &turbo_library));
  tjhandle codec = turbo.tjInitCompress();
  if (!codec) return st_no_memory_for(engine, "libjpeg-turbo");
  st_element_reader whole = st_picture_reader(tensor, settings, st_tensor_size(tensor));
  st_status status = st_element_reader_next(engine, &whole);
  if (status == ST_OK)
    status = encode(engine, codec, &picture, whole.data, settings->quality, sink);
  st_element_reader_close(&whole);
  turbo.tjDestroy(codec);
  return status;
}
#else
ST_FORMAT_NOT_BUILT(jpeg, "libturbojpeg", "libturbojpeg0-dev")
#endif

const st_format st_jpeg_format = {.name = "jpg",
                                  .aliases = {"jpeg", "jfif"},
                                  .holds = ST_HOLDS_PICTURE,
                                  .read = read_jpeg,
                                  .write = write_jpeg,
                                  .load_settings = {"orient"},
                                  .save_settings = {"quality", "range"}};
