/* MP3, through libmpg123. libsndfile decodes with the same library, but lets it print about every
   fault in a file, and only estimates the length of a file that has no Xing header. */
#include "core/library.h"
#include "io/sounds/sound.h"

#if __has_include(<mpg123.h>)
#include <mpg123.h>

/* The header renames some of these, so each passes through one more macro. */
#define RENAMED(X, function) X(function)
#define MPG123_FUNCTIONS(X)                \
  RENAMED(X, mpg123_init)                  \
  RENAMED(X, mpg123_new)                   \
  RENAMED(X, mpg123_param)                 \
  RENAMED(X, mpg123_replace_reader_handle) \
  RENAMED(X, mpg123_open_handle)           \
  RENAMED(X, mpg123_getformat)             \
  RENAMED(X, mpg123_set_filesize)          \
  RENAMED(X, mpg123_length)                \
  RENAMED(X, mpg123_scan)                  \
  RENAMED(X, mpg123_read)                  \
  RENAMED(X, mpg123_errcode)               \
  RENAMED(X, mpg123_delete)
ST_LIBRARY(mpg, MPG123_FUNCTIONS, "libmpg123", "libmpg123-dev", "libmpg123.so.0");

enum {
  QUIET_FLOATS = MPG123_QUIET | MPG123_FORCE_FLOAT | MPG123_SKIP_ID3V2,
  /* Stray bytes at the end may look like this many frames by chance. */
  MOST_CHANCE_FRAMES = 8 * 1152,
  /* The first frame must start within this. */
  MOST_LEADING_BYTES = 1 << 20,
};

typedef struct {
  st_sound_decoder decoder;
  mpg123_handle *handle;
} reading;

static ssize_t read_source(void *context, void *to, size_t bytes) {
  st_sound_input *input = context;
  int64_t count = st_sound_input_read(input, to, (int64_t)bytes);
  return input->status == ST_OK ? (ssize_t)count : -1;
}

static off_t seek_source(void *context, off_t offset, int whence) {
  st_source *source = ((st_sound_input *)context)->source;
  return (off_t)st_seek(&source->position, source->size, offset, whence);
}

/* Turns the result of a call into a status. */
static st_status judge(const reading *self, int result) {
  st_engine *engine = self->decoder.input.engine;
  ST_TRY(self->decoder.input.status);
  if (result == MPG123_OK) return ST_OK;
  if (result == MPG123_NEW_FORMAT)
    return st_reject(engine, "its rate or its number of channels changes partway");
  if (mpg.mpg123_errcode(self->handle) == MPG123_OUT_OF_MEM)
    return st_no_memory_for(engine, "libmpg123");
  return st_reject(engine, "the file is truncated or damaged: a frame cannot be decoded");
}

static st_status decode(st_sound_decoder *decoder, void *block, int64_t frames, int64_t *given) {
  const reading *self = (reading *)decoder;
  size_t frame_bytes = (size_t)decoder->channels * sizeof(float), bytes = 0;
  int result = mpg.mpg123_read(self->handle, block, (size_t)frames * frame_bytes, &bytes);
  *given = (int64_t)(bytes / frame_bytes);
  return judge(self, result == MPG123_DONE || *given == frames ? MPG123_OK : result);
}

/* Opens the source at its start. `claimed` is the length in its Xing header, or negative. `found`
   counts the frames up to the end, or under MPG123_NO_RESYNC up to the first stray byte. */
static st_status open_and_scan(reading *self, long flags, st_contents *contents, int64_t *claimed,
                               int64_t *found) {
  mpg123_handle *handle = self->handle;
  st_sound_input *input = &self->decoder.input;
  long rate = 0;
  int channels = 0, encoding = 0;
  input->source->position = 0;
  ST_TRY(judge(self, mpg.mpg123_param(handle, MPG123_FLAGS, QUIET_FLOATS | flags, 0)));
  long search_limit = flags & MPG123_NO_RESYNC ? MOST_LEADING_BYTES : -1;
  ST_TRY(judge(self, mpg.mpg123_param(handle, MPG123_RESYNC_LIMIT, search_limit, 0)));
  ST_TRY(judge(self, mpg.mpg123_replace_reader_handle(handle, read_source, seek_source, NULL)));
  ST_TRY(judge(self, mpg.mpg123_open_handle(handle, input)));
  ST_TRY(judge(self, mpg.mpg123_getformat(handle, &rate, &channels, &encoding)));
  if (encoding != MPG123_ENC_FLOAT_32)
    return st_refuse(input->engine, "this build of libmpg123 cannot give float32");
  contents->rate = rate;
  self->decoder.channels = channels;
  /* Without the file's size, the library cannot pass off an estimate as the length. */
  mpg.mpg123_set_filesize(handle, -1);
  *claimed = mpg.mpg123_length(handle);
  ST_TRY(judge(self, mpg.mpg123_scan(handle)));
  *found = st_max(mpg.mpg123_length(handle), 0);
  return ST_OK;
}

static st_status read_frames(reading *self, st_dtype dtype, st_contents *contents) {
  st_engine *engine = self->decoder.input.engine;
  int64_t claimed, in_all, unbroken;
  ST_TRY(open_and_scan(self, 0, contents, &claimed, &in_all));
  ST_TRY(open_and_scan(self, MPG123_NO_RESYNC, contents, &claimed, &unbroken));
  if (unbroken < claimed) return st_reject_missing_frames(engine, unbroken, claimed);
  if (claimed < 0 && in_all - unbroken > MOST_CHANCE_FRAMES)
    return st_reject_missing_frames(engine, unbroken, in_all);
  /* Only now is the encoder's padding left out, since a small loss could hide in it. */
  ST_TRY(open_and_scan(self, MPG123_NO_RESYNC | MPG123_GAPLESS, contents, &claimed, &unbroken));
  return st_decode_frames(&self->decoder, dtype, unbroken, &contents->tensor);
}

static st_status start_reading(st_engine *engine, st_source *source, reading *self) {
  ST_TRY(st_library_open(engine, &mpg_library));
  ST_TRY(st_check_codec_room(engine));
  mpg.mpg123_init();
  *self = (reading){{.input = {engine, source, ST_OK}, .gives_float32 = true, .decode = decode},
                    mpg.mpg123_new(NULL, NULL)};
  return self->handle ? ST_OK : st_no_memory_for(engine, "libmpg123");
}

st_status st_mp3_read(st_engine *engine, st_source *source, st_dtype dtype, st_contents *contents) {
  reading self;
  ST_TRY(start_reading(engine, source, &self));
  st_status status = read_frames(&self, dtype, contents);
  mpg.mpg123_delete(self.handle);
  return status;
}

st_status st_mp3_probe(st_engine *engine, st_source *source, bool *has_frames) {
  reading self;
  ST_TRY(start_reading(engine, source, &self));
  int64_t claimed, found = 0;
  st_status status = open_and_scan(&self, MPG123_NO_RESYNC, &(st_contents){0}, &claimed, &found);
  mpg.mpg123_delete(self.handle);
  *has_frames = found > MOST_CHANCE_FRAMES;
  return status == ST_FILE_FAILED ? self.decoder.input.status : status;
}
#else
st_status st_mp3_read(st_engine *engine, st_source *source, st_dtype dtype, st_contents *contents) {
  (void)source, (void)dtype, (void)contents;
  return st_library_not_built(engine, "libmpg123", "libmpg123-dev");
}

st_status st_mp3_probe(st_engine *engine, st_source *source, bool *has_frames) {
  (void)source, (void)has_frames;
  return st_library_not_built(engine, "libmpg123", "libmpg123-dev");
}
#endif
