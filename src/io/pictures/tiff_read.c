/* Loads one page of a TIFF, a strip or a tile at a time. */
#include "io/pictures/tiff_file.h"
#include "io/pictures/tiff_pixels.h"

#ifdef ST_HAS_LIBTIFF
/* A small block may pack to this many bytes more than it holds. */
enum { BLOCK_OVERHEAD = 1024 };

/* The compression schemes that are read, each with the most that a byte can unpack to, or with 0
   if that has no useful bound. WebP is left out, as libtiff makes pixels of uninitialised memory
   when it is damaged. */
static const int schemes[][2] = {{COMPRESSION_NONE, 1},
                                 {COMPRESSION_PACKBITS, 64},
                                 {COMPRESSION_LZW, 4096},
                                 {COMPRESSION_ADOBE_DEFLATE, ST_DEFLATE_RATIO},
                                 {COMPRESSION_DEFLATE, ST_DEFLATE_RATIO},
                                 {COMPRESSION_JPEG, 8192},
                                 {COMPRESSION_CCITTRLE, 0},
                                 {COMPRESSION_CCITTFAX3, 0},
                                 {COMPRESSION_CCITTFAX4, 0},
                                 {COMPRESSION_LZMA, 0},
                                 {COMPRESSION_ZSTD, 0},
                                 {COMPRESSION_LERC, 0}};

/* How a page is cut into blocks, which are its strips or its tiles. */
typedef struct {
  st_tiff_pixels pixels;
  int scheme, most_growth;
  bool is_tiled;
  st_tiff_block first;
  int64_t across, down, count;
} page;

/* These two give a tag's default if it is absent, or else 0. */
static int short_tag(const st_tiff_file *file, uint32_t tag) {
  uint16_t value = 0;
  st_tiff.TIFFGetFieldDefaulted(file->codec, tag, &value);
  return value;
}

static int64_t long_tag(const st_tiff_file *file, uint32_t tag) {
  uint32_t value = 0;
  st_tiff.TIFFGetFieldDefaulted(file->codec, tag, &value);
  return value;
}

static st_status find_page(st_tiff_file *file, int64_t number) {
  if (number <= 1) return ST_OK;
  if (number <= INT32_MAX && st_tiff.TIFFSetDirectory(file->codec, (tdir_t)(number - 1)))
    return file->status;
  int64_t count = st_tiff.TIFFNumberOfDirectories(file->codec);
  ST_TRY(st_tiff_check(file, count < number));
  return st_refuse(file->engine, "it has %" PRId64 " page%s, so there is no page %" PRId64, count,
                   count == 1 ? "" : "s", number);
}

static st_status read_scheme(const st_tiff_file *file, page *layout) {
  layout->scheme = short_tag(file, TIFFTAG_COMPRESSION);
  for (int i = 0; i < ST_COUNT_OF(schemes); i++) {
    layout->most_growth = schemes[i][1];
    if (schemes[i][0] == layout->scheme) return ST_OK;
  }
  const TIFFCodec *known = st_tiff.TIFFFindCODEC((uint16_t)layout->scheme);
  return st_reject(file->engine, "its compression scheme %d (%s) is not supported", layout->scheme,
                   known ? known->name : "unknown to libtiff");
}

static st_status read_dtype(const st_tiff_file *file, st_tiff_pixels *pixels) {
  int bits = pixels->bits = short_tag(file, TIFFTAG_BITSPERSAMPLE);
  int format = short_tag(file, TIFFTAG_SAMPLEFORMAT);
  if (format > SAMPLEFORMAT_VOID)
    return st_reject(file->engine, "complex samples are not supported");
  bool is_float = format == SAMPLEFORMAT_IEEEFP, is_signed = is_float || format == SAMPLEFORMAT_INT;
  int64_t held_bits = is_signed || bits > 16 ? bits : st_divide_up(bits, 8) * 8;
  for (st_dtype dtype = 0; dtype < ST_NO_DTYPE; dtype++) {
    pixels->stored.dtype = dtype;
    if (st_dtype_kind(dtype) == (is_float ? ST_KIND_FLOAT : ST_KIND_INTEGER) &&
        st_dtypes[dtype].is_signed == is_signed && 8 * st_itemsize(dtype) == held_bits &&
        dtype != ST_BFLOAT16)
      return ST_OK;
  }
  const char *integers = is_signed ? "signed integers" : "unsigned integers";
  return st_reject(file->engine, "samples that are %s of %d bits are not supported",
                   is_float ? "floats" : integers, bits);
}

static const char *unsupported_colours(int photometric) {
  switch (photometric) {
  case PHOTOMETRIC_MASK: return "a transparency mask";
  case PHOTOMETRIC_SEPARATED: return "inks other than CMYK";
  case PHOTOMETRIC_YCBCR: return "YCbCr, other than in interleaved JPEG";
  case PHOTOMETRIC_CIELAB:
  case PHOTOMETRIC_ICCLAB:
  case PHOTOMETRIC_ITULAB: return "Lab";
  case PHOTOMETRIC_CFA: return "a camera's raw mosaic";
  case PHOTOMETRIC_LOGL:
  case PHOTOMETRIC_LOGLUV: return "LogLuv";
  default: return "unknown";
  }
}

static st_status read_colours(st_tiff_file *file, page *layout) {
  TIFF *codec = file->codec;
  st_tiff_pixels *pixels = &layout->pixels;
  uint16_t photometric = PHOTOMETRIC_RGB, inks = INKSET_CMYK;
  if (!st_tiff.TIFFGetField(codec, TIFFTAG_PHOTOMETRIC, &photometric) &&
      pixels->stored.channels < 3)
    return st_reject(file->engine, "it has no photometric tag to say whether 0 is black or white");
  switch (photometric) {
  case PHOTOMETRIC_MINISBLACK: pixels->colours = ST_TIFF_GREY; return ST_OK;
  case PHOTOMETRIC_MINISWHITE: pixels->colours = ST_TIFF_NEGATIVE; return ST_OK;
  case PHOTOMETRIC_RGB: pixels->colours = ST_TIFF_RGB; return ST_OK;
  case PHOTOMETRIC_PALETTE:
    pixels->colours = ST_TIFF_PALETTE;
    if (st_tiff.TIFFGetField(codec, TIFFTAG_COLORMAP, &pixels->palette[0], &pixels->palette[1],
                             &pixels->palette[2]))
      return ST_OK;
    return st_reject(file->engine, "the TIFF is damaged: its palette is missing");
  case PHOTOMETRIC_SEPARATED:
    pixels->colours = ST_TIFF_CMYK;
    st_tiff.TIFFGetField(codec, TIFFTAG_INKSET, &inks);
    if (inks == INKSET_CMYK) return ST_OK;
    break;
  case PHOTOMETRIC_YCBCR:
    pixels->colours = ST_TIFF_RGB;
    if (layout->scheme != COMPRESSION_JPEG || layout->first.channels != 3) break;
    return st_tiff_check(file,
                         st_tiff.TIFFSetField(codec, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB));
  default: break;
  }
  return st_reject(file->engine, "its colours (photometric %d: %s) are not supported", photometric,
                   unsupported_colours(photometric));
}

static st_status read_blocks(const st_tiff_file *file, page *layout) {
  st_picture *stored = &layout->pixels.stored;
  st_tiff_block *block = &layout->first;
  if (long_tag(file, TIFFTAG_IMAGEDEPTH) > 1)
    return st_reject(file->engine, "a page that holds a volume is not supported");
  stored->height = long_tag(file, TIFFTAG_IMAGELENGTH);
  stored->width = long_tag(file, TIFFTAG_IMAGEWIDTH);
  stored->channels = short_tag(file, TIFFTAG_SAMPLESPERPIXEL);
  bool is_planar = short_tag(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  layout->is_tiled = st_tiff.TIFFIsTiled(file->codec);
  block->rows = layout->is_tiled ? long_tag(file, TIFFTAG_TILELENGTH)
                                 : st_min(long_tag(file, TIFFTAG_ROWSPERSTRIP), stored->height);
  block->columns = layout->is_tiled ? long_tag(file, TIFFTAG_TILEWIDTH) : stored->width;
  block->channels = is_planar ? 1 : stored->channels;
  block->row_bytes = st_divide_up(block->columns * block->channels * layout->pixels.bits, 8);

  st_shape whole = st_picture_shape(stored), part = {2, {block->rows, block->row_bytes}};
  ST_TRY(st_shape_check(file->engine, &whole, st_itemsize(stored->dtype)));
  ST_TRY(st_shape_check(file->engine, &part, 1));
  if (st_shape_size(&whole) == 0 || st_shape_size(&part) == 0)
    return st_reject(file->engine, "the TIFF is damaged: it has no pixels");
  layout->across = st_divide_up(stored->width, block->columns);
  layout->down = st_divide_up(stored->height, block->rows);
  layout->count = layout->across * layout->down * (stored->channels / block->channels);
  return ST_OK;
}

static st_status read_layout(st_tiff_file *file, page *layout) {
  st_tiff_pixels *pixels = &layout->pixels;
  ST_TRY(read_scheme(file, layout));
  ST_TRY(read_dtype(file, pixels));
  ST_TRY(read_blocks(file, layout));
  ST_TRY(read_colours(file, layout));
  uint16_t count = 0, *extras = NULL;
  st_tiff.TIFFGetField(file->codec, TIFFTAG_EXTRASAMPLES, &count, &extras);
  pixels->is_premultiplied =
      count > 0 && extras[0] == EXTRASAMPLE_ASSOCALPHA && pixels->colours != ST_TIFF_PALETTE;
  return st_tiff_check_pixels(file->engine, pixels);
}

/* Blocks go across, then down, then through the planes. Only strips are cut to the picture. */
static st_tiff_block block_at(const page *layout, int64_t index) {
  st_tiff_block block = layout->first;
  block.left = index % layout->across * block.columns;
  block.top = index / layout->across % layout->down * block.rows;
  block.first_channel = index / layout->across / layout->down;
  if (!layout->is_tiled) block.rows = st_min(block.rows, layout->pixels.stored.height - block.top);
  return block;
}

/* Refuses a page whose file cannot hold its pixels, and finds the size of its largest block. */
static st_status check_blocks(const st_tiff_file *file, const page *layout, int64_t *largest) {
  const uint64_t size = (uint64_t)file->source->size;
  const char *noun = layout->is_tiled ? "tile" : "strip";
  *largest = 0;
  for (int64_t i = 0; i < layout->count; i++) {
    st_tiff_block block = block_at(layout, i);
    uint64_t unpacked = (uint64_t)(block.rows * block.row_bytes);
    uint64_t offset = st_tiff.TIFFGetStrileOffset(file->codec, (uint32_t)i);
    uint64_t bytes = st_tiff.TIFFGetStrileByteCount(file->codec, (uint32_t)i);
    /* Some writers count a short last strip as a whole one. */
    if (layout->scheme == COMPRESSION_NONE && bytes > unpacked) bytes = unpacked;
    if (offset == 0 || bytes == 0)
      return st_reject(file->engine,
                       "the TIFF is damaged, truncated or sparse: %s %" PRId64 " has no data", noun,
                       i + 1);
    if (offset > size || bytes > size - offset)
      return st_reject(file->engine, "the file is truncated: %s %" PRId64 " passes its end", noun,
                       i + 1);
    if (layout->most_growth && unpacked / (uint64_t)layout->most_growth > bytes)
      return st_reject(file->engine,
                       "the file is truncated: the %" PRIu64 " bytes of %s %" PRId64
                       " cannot hold %" PRId64 " rows of %" PRId64 " pixels",
                       bytes, noun, i + 1, block.rows, block.columns);
    *largest = st_max(*largest, (int64_t)bytes);
  }
  return ST_OK;
}

/* libtiff passes a deflated block that is too long, though libdeflate then leaves the end of `to`
   unwritten. zlib is slower but fills it, so it takes the last strip, which some writers pad. */
static void prepare_to_inflate(const st_tiff_file *file, const page *layout,
                               const st_tiff_block *block, char *to) {
  memset(to, 0, (size_t)(block->rows * block->row_bytes));
  if (!layout->is_tiled && block->rows < long_tag(file, TIFFTAG_ROWSPERSTRIP))
    st_tiff.TIFFSetField(file->codec, TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_ZLIB);
}

/* Without a `scratch`, each block is decoded straight into the picture. */
static st_status decode_blocks(st_tiff_file *file, const page *layout, char *scratch,
                               char *picture) {
  file->is_at_pixels = true;
  for (int64_t i = 0; i < layout->count; i++) {
    st_tiff_block block = block_at(layout, i);
    int64_t bytes = block.rows * block.row_bytes;
    char *to = scratch ? scratch : picture + block.top * block.row_bytes;
    file->allowance += 2 * bytes + BLOCK_OVERHEAD;
    if (layout->scheme == COMPRESSION_ADOBE_DEFLATE || layout->scheme == COMPRESSION_DEFLATE)
      prepare_to_inflate(file, layout, &block, to);
    tmsize_t decoded = layout->is_tiled
                           ? st_tiff.TIFFReadEncodedTile(file->codec, (uint32_t)i, to, bytes)
                           : st_tiff.TIFFReadEncodedStrip(file->codec, (uint32_t)i, to, bytes);
    ST_TRY(st_tiff_check(file, decoded == bytes));
    if (scratch) st_tiff_place(&layout->pixels, &block, scratch, picture);
  }
  return ST_OK;
}

static st_status decode(st_tiff_file *file, const page *layout, st_buffer *scratch,
                        st_tensor *tensor) {
  st_engine *engine = file->engine;
  const st_picture *stored = &layout->pixels.stored;
  int64_t packed_bytes;
  ST_TRY(check_blocks(file, layout, &packed_bytes));
  st_shape shape = st_picture_shape(stored);
  ST_TRY(st_tensor_allocate(engine, stored->dtype, &shape, tensor));
  if (layout->is_tiled || layout->first.channels != stored->channels ||
      layout->pixels.bits != 8 * st_itemsize(stored->dtype))
    ST_TRY(st_buffer_allocate(engine, layout->first.rows * layout->first.row_bytes, scratch));
  if (layout->scheme == COMPRESSION_NONE) packed_bytes = 0; /* libtiff then needs no copy. */
  ST_TRY(st_check_room(engine, file->tag_bytes + packed_bytes));
  return decode_blocks(file, layout, scratch->data, st_tensor_data(tensor));
}

typedef struct {
  const st_file_settings *settings;
  st_tensor *tensor;
  st_buffer scratch;
} loading;

static st_status read_page(st_tiff_file *file, void *context) {
  loading *job = context;
  page layout = {0};
  ST_TRY(find_page(file, job->settings->page));
  ST_TRY(read_layout(file, &layout));
  ST_TRY(decode(file, &layout, &job->scratch, job->tensor));
  st_buffer_free(&job->scratch);
  ST_TRY(st_tiff_convert(file->engine, &layout.pixels, job->tensor));
  if (job->settings->orient)
    st_turn_upright(job->tensor, (uint32_t)short_tag(file, TIFFTAG_ORIENTATION));
  return ST_OK;
}

st_status st_tiff_read(st_engine *engine, st_source *source, const st_file_settings *settings,
                       st_contents *contents) {
  char start[8];
  int64_t length = st_min(source->size, sizeof start);
  ST_TRY(st_source_read(engine, source, start, length, "the signature"));
  if (length >= 4 && !st_is_tiff((st_span){start, length}))
    return st_reject_signature(engine, (st_span){start, length}, "a TIFF image");
  st_tiff_file file = {.engine = engine, .source = source};
  loading job = {.settings = settings, .tensor = &contents->tensor};
  /* The mode asks for no mapping, and for a large strip to be read whole and not in small parts. */
  st_status status = st_tiff_run(&file, "rmc", read_page, &job);
  st_buffer_free(&job.scratch);
  return status;
}
#endif
