#include "io/pictures/jpeg_faults.h"

#include <setjmp.h>
#include <stdio.h>

#include "core/library.h"

st_status st_jpeg_reject(st_engine *engine, const char *message) {
  if (strstr(message, "Premature end")) return st_reject(engine, "the file is truncated");
  if (strstr(message, "Insufficient memory") || strstr(message, "Memory allocation failure"))
    return st_no_memory_for(engine, "libjpeg-turbo");
  return st_reject(engine, "the JPEG is damaged or not supported: %s", message);
}

#if __has_include(<jpeglib.h>) && __has_include(<jconfig.h>)
#include <jpeglib.h>

/* This header needs the one above it. */
#include <jerror.h>

/* The structs differ between versions, so only the version of the header will do. */
#if JPEG_LIB_VERSION >= 90
#define LIBRARY_FILE "libjpeg.so.9"
#elif JPEG_LIB_VERSION >= 80
#define LIBRARY_FILE "libjpeg.so.8"
#else
#define LIBRARY_FILE "libjpeg.so.62"
#endif

#define JPEG_FUNCTIONS(X)   \
  X(jpeg_std_error)         \
  X(jpeg_CreateDecompress)  \
  X(jpeg_mem_src)           \
  X(jpeg_read_header)       \
  X(jpeg_start_decompress)  \
  X(jpeg_read_scanlines)    \
  X(jpeg_finish_decompress) \
  X(jpeg_destroy_decompress)
ST_LIBRARY(jpeg, JPEG_FUNCTIONS, "libjpeg", "libjpeg-dev", LIBRARY_FILE);

enum {
  MOST_SCANS = 500, /* TurboJPEG has the same limit, since each scan visits the whole picture. */
  SHORTEST_RUN = 4, /* Fewer equal bytes than this are padding only if they are zeros. */
  READ_AHEAD = 16,  /* This covers libjpeg's bit buffer, and data that happens to end in zeros. */
};

typedef struct {
  st_engine *engine;
  st_span file;
  const JOCTET *examined; /* The padding before this byte has been accounted for. */
  st_status status;
  jmp_buf escape;
  struct jpeg_decompress_struct codec;
  struct jpeg_error_mgr errors;
  struct jpeg_progress_mgr progress;
} decoder;

static _Noreturn void give_up(decoder *state, st_status status) {
  state->status = status;
  longjmp(state->escape, 1);
}

static void on_error(j_common_ptr codec) {
  decoder *state = codec->client_data;
  char message[JMSG_LENGTH_MAX];
  codec->err->format_message(codec, message);
  give_up(state, st_jpeg_reject(state->engine, message));
}

/* The length of the run of equal bytes that ends at `end`, if that looks like padding. */
static int64_t padding_before(const JOCTET *start, const JOCTET *end) {
  const JOCTET *first = end;
  while (first > start && first[-1] == end[-1]) first--;
  return first < end && (end[-1] == 0 || end - first >= SHORTEST_RUN) ? end - first : 0;
}

/* Whether long runs of zeros are ordinary data in this scan, where they stand for flat blocks. */
static bool zeros_are_flat(const struct jpeg_decompress_struct *codec) {
  if (codec->arith_code) return true;
  if (codec->progressive_mode) return codec->Se == 0;
  int table = codec->cur_comp_info[0]->ac_tbl_no;
  return table < NUM_HUFF_TBLS && codec->ac_huff_tbl_ptrs[table] &&
         codec->ac_huff_tbl_ptrs[table]->huffval[0] == 0;
}

/* Whether the `skipped` bytes that libjpeg found no use for are harmless. Before the first scan
   any are. After it they must be padding, since damaged data also tends to end early. The count may
   include the padding of earlier restart markers. */
static bool skipped_only_padding(decoder *state, int64_t skipped) {
  if (state->codec.input_scan_number == 0) return true;
  const JOCTET *end = state->codec.src->next_input_byte, *start = state->examined;
  int64_t last = padding_before(start, end), padding = last;
  /* A long run of which much was decoded has overwritten the data, rather than followed it. */
  if (last - skipped > READ_AHEAD && !zeros_are_flat(&state->codec)) return false;
  for (const JOCTET *at = start; at + 1 < end; at++) {
    if (at[0] != 0xff) continue;
    if (at[1] != 0) padding += padding_before(start, at);
    start = at + 1;
  }
  state->examined = end;
  return skipped <= padding;
}

static void on_message(j_common_ptr codec, int level) {
  decoder *state = codec->client_data;
  if (level >= 0) return; /* It is a trace, not a warning. */
  switch (codec->err->msg_code) {
  case JWRN_NOT_SEQUENTIAL: /* A sequential scan has no use for the fields that are wrong. */
  case JWRN_JFIF_MAJOR:
  case JWRN_ADOBE_XFORM: return;
  case JWRN_EXTRANEOUS_DATA:
    if (skipped_only_padding(state, (unsigned)codec->err->msg_parm.i[0])) return;
    break;
  default: break;
  }
  on_error(codec);
}

static void on_progress(j_common_ptr codec) {
  decoder *state = codec->client_data;
  if (state->codec.input_scan_number > MOST_SCANS)
    give_up(state, st_reject(state->engine, "the JPEG has more than %d scans", MOST_SCANS));
  st_status status = st_poll(state->engine);
  if (status != ST_OK) give_up(state, status);
}

/* Whether every scan has arrived. libjpeg does not warn of any that are missing, such as those that
   zeros or stray bytes have taken the place of. */
static bool is_complete(const struct jpeg_decompress_struct *codec) {
  for (int component = 0; component < codec->num_components; component++) {
    if (!codec->comp_info[component].quant_table) return false;
    for (int k = 0; codec->progressive_mode && k < DCTSIZE2; k++)
      if (codec->coef_bits[component][k] != 0) return false;
  }
  return true;
}

static st_status decode(decoder *state, const st_picture *picture, char *pixels) {
  struct jpeg_decompress_struct *codec = &state->codec;
  if (setjmp(state->escape)) return state->status;
  jpeg.jpeg_CreateDecompress(codec, JPEG_LIB_VERSION, sizeof *codec);
  codec->progress = &state->progress;
  jpeg.jpeg_mem_src(codec, (const JOCTET *)state->file.data, (unsigned long)state->file.length);
  jpeg.jpeg_read_header(codec, TRUE);
  state->examined = codec->src->next_input_byte;
  jpeg.jpeg_start_decompress(codec);
  if (codec->output_height != picture->height || codec->output_width != picture->width ||
      codec->output_components != picture->channels)
    return st_jpeg_reject(state->engine, "its size or colours are ambiguous");
  if (!is_complete(codec)) return st_jpeg_reject(state->engine, "a scan is missing");
  while (codec->output_scanline < codec->output_height) {
    char *row = pixels + codec->output_scanline * picture->width * picture->channels;
    jpeg.jpeg_read_scanlines(codec, &(JSAMPROW){(JSAMPROW)row}, 1);
  }
  jpeg.jpeg_finish_decompress(codec);
  return ST_OK;
}

st_status st_jpeg_decode_with_faults(st_engine *engine, st_span file, const st_picture *picture,
                                     char *pixels) {
  ST_TRY(st_blame(engine, st_library_open(engine, &jpeg_library), "the JPEG has a fault"));
  decoder state = {.engine = engine, .file = file, .progress = {.progress_monitor = on_progress}};
  state.codec.client_data = &state;
  state.codec.err = jpeg.jpeg_std_error(&state.errors);
  state.errors.error_exit = on_error;
  state.errors.emit_message = on_message;
  st_status status = decode(&state, picture, pixels);
  jpeg.jpeg_destroy_decompress(&state.codec);
  return status;
}
#else
st_status st_jpeg_decode_with_faults(st_engine *engine, st_span file, const st_picture *picture,
                                     char *pixels) {
  (void)file, (void)picture, (void)pixels;
  return st_blame(engine, st_library_not_built(engine, "libjpeg", "libjpeg-dev"),
                  "the JPEG has a fault");
}
#endif
