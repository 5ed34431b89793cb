/* WAV, FLAC and Ogg, through libsndfile. It sees files only through callbacks. */
#include <math.h>
#include <stdlib.h>

#include "core/library.h"
#include "io/sounds/sound.h"

#if __has_include(<sndfile.h>)
#include <sndfile.h>

#define SNDFILE_FUNCTIONS(X) \
  X(sf_open_virtual)         \
  X(sf_command)              \
  X(sf_readf_float)          \
  X(sf_readf_double)         \
  X(sf_writef_int)           \
  X(sf_writef_double)        \
  X(sf_error)                \
  X(sf_strerror)             \
  X(sf_close)
ST_LIBRARY(sndfile, SNDFILE_FUNCTIONS, "libsndfile", "libsndfile1-dev", "libsndfile.so.1");

/* Gives the library's reason, less its prefix and its full stop. `file` is NULL if it would not
   open. */
static st_status reject(st_engine *engine, const char *verdict, SNDFILE *file) {
  const char *reason = sndfile.sf_strerror(file), *prefix = "Error : ";
  if (st_span_starts(st_span_of(reason), prefix)) reason += strlen(prefix);
  int length = (int)strlen(reason);
  length -= length > 0 && reason[length - 1] == '.';
  return st_reject(engine, "%s: %.*s", verdict, length, reason);
}

/* ---- Reading. */

typedef struct {
  st_sound_decoder decoder;
  st_patch patch;
  SNDFILE *file;
  SF_INFO info;
} reading;

static st_source *source_of(void *context) {
  return ((reading *)context)->decoder.input.source;
}

static sf_count_t source_size(void *context) {
  return source_of(context)->size;
}

static sf_count_t source_position(void *context) {
  return source_of(context)->position;
}

static sf_count_t seek_source(sf_count_t offset, int whence, void *context) {
  return st_seek(&source_of(context)->position, source_size(context), offset, whence);
}

static sf_count_t read_source(void *to, sf_count_t bytes, void *context) {
  reading *self = context;
  int64_t patched = self->patch.place - source_position(context);
  bytes = st_sound_input_read(&self->decoder.input, to, bytes);
  for (int i = 0; i < self->patch.count; i++)
    if (patched + i >= 0 && patched + i < bytes)
      ((uint8_t *)to)[patched + i] = self->patch.bytes[i];
  return bytes;
}

static st_status decode(st_sound_decoder *decoder, void *block, int64_t frames, int64_t *given) {
  SNDFILE *file = ((reading *)decoder)->file;
  *given = decoder->gives_float32 ? sndfile.sf_readf_float(file, block, frames)
                                  : sndfile.sf_readf_double(file, block, frames);
  ST_TRY(decoder->input.status);
  if (sndfile.sf_error(file) == SF_ERR_NO_ERROR && *given >= 0) return ST_OK;
  return reject(decoder->input.engine, "the file is truncated or damaged", file);
}

/* Opens the source at its start, or opens it there again. */
static st_status open_source(reading *self) {
  SF_VIRTUAL_IO callbacks = {source_size, seek_source, read_source, NULL, source_position};
  st_sound_input *input = &self->decoder.input;
  if (self->file) sndfile.sf_close(self->file);
  input->source->position = 0;
  self->info = (SF_INFO){0};
  self->file = sndfile.sf_open_virtual(&callbacks, SFM_READ, &self->info, self);
  ST_TRY(input->status);
  if (!self->file) return reject(input->engine, "cannot decode it", NULL);
  self->decoder.channels = self->info.channels;
  if (self->info.channels >= 1 && self->info.channels <= ST_MOST_SOUND_CHANNELS) return ST_OK;
  return st_reject(input->engine, "it claims %d channels", self->info.channels);
}

static st_status read_frames(reading *self, st_dtype dtype, st_contents *contents) {
  ST_TRY(open_source(self));
  int64_t frames = self->info.frames;
  /* A FLAC file that was written to a pipe does not know its length. */
  if (frames == SF_COUNT_MAX) {
    ST_TRY(st_count_frames(&self->decoder, dtype, &frames));
    ST_TRY(open_source(self));
  }
  contents->rate = self->info.samplerate;
  return st_decode_frames(&self->decoder, dtype, frames, &contents->tensor);
}

st_status st_sndfile_read(st_engine *engine, st_source *source, st_patch patch, st_dtype dtype,
                          st_contents *contents) {
  ST_TRY(st_library_open(engine, &sndfile_library));
  ST_TRY(st_check_codec_room(engine));
  reading self = {.decoder = {.input = {engine, source, ST_OK},
                              .gives_float32 = dtype == ST_FLOAT32,
                              .decode = decode},
                  .patch = patch};
  st_status status = read_frames(&self, dtype, contents);
  if (self.file) sndfile.sf_close(self.file);
  return status;
}

/* ---- Writing. */

typedef struct {
  st_engine *engine;
  st_sink *sink;
  st_status status; /* After a failure, writes only pretend, so that the library ends in order. */
  SNDFILE *file;
  double reals[ST_SOUND_BLOCK_SAMPLES];
  int levels[ST_SOUND_BLOCK_SAMPLES];
} writing;

static sf_count_t sink_size(void *context) {
  return ((writing *)context)->sink->size;
}

static sf_count_t sink_position(void *context) {
  return ((writing *)context)->sink->position;
}

static sf_count_t seek_sink(sf_count_t offset, int whence, void *context) {
  return st_seek(&((writing *)context)->sink->position, sink_size(context), offset, whence);
}

static sf_count_t write_sink(const void *data, sf_count_t bytes, void *context) {
  writing *self = context;
  if (self->status == ST_OK) self->status = st_sink_write(self->engine, self->sink, data, bytes);
  return bytes;
}

static double wav_bytes(const st_sound *sound) {
  enum { MOST_HEADER_BYTES = 16 << 10 };
  return (double)sound->frames * (double)sound->channels * sound->bits / 8 + MOST_HEADER_BYTES;
}

static int format_of(const st_sound *sound) {
  if (sound->kind == ST_OGG) return SF_FORMAT_OGG | SF_FORMAT_VORBIS;
  int container = sound->kind == ST_FLAC          ? SF_FORMAT_FLAC
                  : wav_bytes(sound) > UINT32_MAX ? SF_FORMAT_RF64
                  : sound->channels > 2           ? SF_FORMAT_WAVEX
                                                  : SF_FORMAT_WAV;
  switch (sound->bits) {
  case 8: return container | (sound->kind == ST_FLAC ? SF_FORMAT_PCM_S8 : SF_FORMAT_PCM_U8);
  case 16: return container | SF_FORMAT_PCM_16;
  case 24: return container | SF_FORMAT_PCM_24;
  case 32: return container | (sound->is_float ? SF_FORMAT_FLOAT : SF_FORMAT_PCM_32);
  default: return container | SF_FORMAT_DOUBLE;
  }
}

/* The library would scale by one level less than it does in reading, and wrap what is too loud, so
   it gets integers. Those also keep infinity and NaN from the Vorbis encoder. */
static st_status write_block(writing *self, const st_sound *sound, int64_t frames) {
  const int bits = sound->kind == ST_OGG ? 32 : sound->bits;
  sf_count_t written;
  if (sound->is_float) {
    written = sndfile.sf_writef_double(self->file, self->reals, frames);
  } else {
    const double full_scale = (double)(INT64_C(1) << (bits - 1));
    for (int64_t i = 0; i < frames * sound->channels; i++)
      self->levels[i] = (int)((uint32_t)st_quantise(self->reals[i], full_scale) << (32 - bits));
    written = sndfile.sf_writef_int(self->file, self->levels, frames);
  }
  ST_TRY(self->status);
  return written == frames ? st_poll(self->engine)
                           : reject(self->engine, "cannot encode it", self->file);
}

static st_status write_frames(writing *self, const st_sound *sound, st_element_reader *reader) {
  const st_dtype dtype = reader->tensor->dtype;
  const int64_t most = ST_SOUND_BLOCK_SAMPLES / sound->channels * sound->channels;
  /* That chunk holds the time of day. */
  if (sound->is_float) sndfile.sf_command(self->file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);
  /* This is FLAC's level 4. The default tries both ways of coding stereo on every block, which
     takes a third longer and saves two percent at best. */
  if (sound->kind == ST_FLAC)
    sndfile.sf_command(self->file, SFC_SET_COMPRESSION_LEVEL, &(double){0.5}, sizeof(double));
  /* A FLAC header is otherwise written with the first frame. */
  if (sound->kind == ST_FLAC && sound->frames == 0)
    sndfile.sf_command(self->file, SFC_UPDATE_HEADER_NOW, NULL, 0);
  do {
    ST_TRY(st_element_reader_next(self->engine, reader));
    ST_TRY(st_check_codec_room(self->engine));
    for (int64_t done = 0; done < reader->count; done += most) {
      int64_t count = st_min(most, reader->count - done);
      st_samples_to_reals(dtype, reader->data + done * st_itemsize(dtype), count, self->reals);
      ST_TRY(write_block(self, sound, count / sound->channels));
    }
  } while (reader->count > 0);
  return ST_OK;
}

st_status st_sndfile_write(st_engine *engine, st_sink *sink, const st_sound *sound,
                           st_element_reader *frames) {
  ST_TRY(st_library_open(engine, &sndfile_library));
  if (sound->kind == ST_WAV)
    ST_TRY(st_sink_reserve(engine, sink, (int64_t)fmin(wav_bytes(sound), 0x1p62)));
  ST_TRY(st_check_codec_room(engine));
  writing *self = st_allocate(engine, sizeof *self);
  if (!self) return ST_NO_MEMORY;
  self->engine = engine;
  self->sink = sink;
  self->status = ST_OK;
  SF_VIRTUAL_IO callbacks = {sink_size, seek_sink, NULL, write_sink, sink_position};
  SF_INFO info = {
      .samplerate = (int)sound->rate, .channels = (int)sound->channels, .format = format_of(sound)};
  self->file = sndfile.sf_open_virtual(&callbacks, SFM_WRITE, &info, self);
  if (self->status == ST_OK)
    self->status =
        self->file ? write_frames(self, sound, frames) : reject(engine, "cannot encode it", NULL);
  bool is_closed = !self->file || sndfile.sf_close(self->file) == SF_ERR_NO_ERROR;
  st_status status = self->status;
  free(self);
  return status == ST_OK && !is_closed ? st_reject(engine, "cannot finish encoding it") : status;
}
#else
st_status st_sndfile_read(st_engine *engine, st_source *source, st_patch patch, st_dtype dtype,
                          st_contents *contents) {
  (void)source, (void)patch, (void)dtype, (void)contents;
  return st_library_not_built(engine, "libsndfile", "libsndfile1-dev");
}

st_status st_sndfile_write(st_engine *engine, st_sink *sink, const st_sound *sound,
                           st_element_reader *frames) {
  (void)sink, (void)sound, (void)frames;
  return st_library_not_built(engine, "libsndfile", "libsndfile1-dev");
}
#endif
