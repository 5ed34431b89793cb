/* JPEG, through the TurboJPEG calls that versions 2 and 3 of libjpeg-turbo share. They work on
   whole pictures, and cannot be interrupted. */
#include "core/library.h"
#include "io/pictures/picture.h"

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
  X(tjDestroy)
ST_LIBRARY(turbo, TURBO_FUNCTIONS, "libturbojpeg", "libturbojpeg0-dev", "libturbojpeg.so.0");

enum {
  PIXELS_PER_BYTE = 2048, /* a block of 64 takes at least a bit, in a plane at a quarter size */
  FULL_COLOUR_QUALITY = 90,
};

/* Warnings stop the decoder, which would otherwise make up the pixels that it lacks. */
#ifdef TJFLAG_LIMITSCANS
enum { DECODING = TJFLAG_ACCURATEDCT | TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS };
#else
enum { DECODING = TJFLAG_ACCURATEDCT | TJFLAG_STOPONWARNING };
#endif

static int pixel_format(const st_picture *picture) {
  return picture->channels == 1 ? TJPF_GRAY : TJPF_RGB;
}

static st_status blame_decoder(st_engine *engine, tjhandle codec) {
  const char *reason = turbo.tjGetErrorStr2(codec);
  if (strstr(reason, "Premature end")) return st_reject(engine, "the file is truncated");
  if (strstr(reason, "Insufficient memory"))
    return st_fail(engine, ST_NO_MEMORY, "not enough memory for libturbojpeg");
  return st_reject(engine, "the JPEG is damaged or not supported: %s", reason);
}

/* Compressed data never holds these two bytes, though a thumbnail may. */
static bool may_be_progressive(st_span file) {
  return memmem(file.data, (size_t)file.length, "\xff\xc2", 2);
}

static st_status decode(st_engine *engine, tjhandle codec, st_span file, st_tensor *tensor) {
  const unsigned char *bytes = (const unsigned char *)file.data;
  unsigned long size = (unsigned long)file.length;
  int width = 0, height = 0, sampling = 0, colours = 0;
  /* This call also fails for a sampling that it has no name for, such as 4:1:0, which decodes. */
  if (turbo.tjDecompressHeader3(codec, bytes, size, &width, &height, &sampling, &colours) != 0 &&
      (sampling >= 0 || width < 1))
    return blame_decoder(engine, codec);
  if (width < 1 || height < 1) return st_reject(engine, "the file is truncated: it has no picture");
  if (colours == TJCS_CMYK || colours == TJCS_YCCK)
    return st_reject(engine, "CMYK pictures are not supported");
  st_picture picture = {height, width, colours == TJCS_GRAY ? 1 : 3, ST_UINT8};
  ST_TRY(
      st_picture_expect(engine, &picture, (double)height * width / PIXELS_PER_BYTE, file.length));
  st_shape shape = st_picture_shape(&picture);
  ST_TRY(st_tensor_allocate(engine, ST_UINT8, &shape, tensor));
  /* The library then keeps two bytes for each sample. */
  if (may_be_progressive(file)) ST_TRY(st_check_room(engine, 2 * st_tensor_bytes(tensor)));
  ST_TRY(st_poll(engine));
  if (turbo.tjDecompress2(codec, bytes, size, (unsigned char *)st_tensor_data(tensor), width, 0,
                          height, pixel_format(&picture), DECODING) != 0)
    return blame_decoder(engine, codec);
  return ST_OK;
}

static st_status read_jpeg(st_engine *engine, st_source *source, const st_file_settings *settings,
                           st_contents *contents) {
  (void)settings;
  ST_TRY(st_check_signature(engine, source, "\xff\xd8\xff", "a JPEG image"));
  ST_TRY(st_library_open(engine, &turbo_library));
  tjhandle codec = turbo.tjInitDecompress();
  if (!codec) return st_fail(engine, ST_NO_MEMORY, "not enough memory for libturbojpeg");
  st_buffer file;
  st_status status = st_source_take(engine, source, source->size, "the picture", &file);
  if (status == ST_OK)
    status = decode(engine, codec, (st_span){file.data, source->size}, &contents->tensor);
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
  static const st_picture_limits limits = {"JPEG", 1 << 1 | 1 << 3, "{H, W} or {H, W, 3}", false,
                                           65500};
  const st_tensor *tensor = &contents->tensor;
  st_picture picture;
  ST_TRY(st_picture_check(engine, tensor, &limits, &picture));
  ST_TRY(st_library_open(engine, &turbo_library));
  tjhandle codec = turbo.tjInitCompress();
  if (!codec) return st_fail(engine, ST_NO_MEMORY, "not enough memory for libturbojpeg");
  st_element_reader whole = {
      .gather = settings->gather, .tensor = tensor, .unit = st_tensor_size(tensor)};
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
                                  .alias = "jpeg",
                                  .read = read_jpeg,
                                  .write = write_jpeg,
                                  .save_settings = {"quality"}};
