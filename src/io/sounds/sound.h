/* What the sound formats share: tensors of channels × frames, whose full scale is 1 for floats and
   the whole range for integers. */
#ifndef ST_IO_SOUNDS_SOUND_H
#define ST_IO_SOUNDS_SOUND_H

#include <stdio.h>

#include "io/format.h"

enum { ST_MOST_SOUND_CHANNELS = 1024, ST_SOUND_BLOCK_SAMPLES = 8192 };

/* Refuses a dtype that has no full scale. */
st_status st_check_sample_dtype(st_engine *engine, st_dtype dtype);

/* Converts dense samples of such a dtype to a full scale of 1. */
void st_samples_to_reals(st_dtype dtype, const char *samples, int64_t count, double *reals);

/* Returns the nearest of the integers from -full_scale to full_scale - 1. NaN gives 0. */
static inline int32_t st_quantise(double real, double full_scale) {
  double level = real == real ? real * full_scale : 0;
  level = level > -full_scale ? level : -full_scale;
  level = level < full_scale - 1 ? level : full_scale - 1;
  /* Adding this leaves no bits for a fraction, and unlike lrint it can be vectorised. */
  return (int32_t)(level + 0x1.8p52 - 0x1.8p52);
}

/* The codecs crash or print if malloc fails. This refuses to go on with so little address space
   that it might. */
st_status st_check_codec_room(st_engine *engine);

/* A source behind a library's callbacks. They cannot return a status, so the first failure is kept
   here, and every later read fails too. */
typedef struct {
  st_engine *engine;
  st_source *source;
  st_status status;
} st_sound_input;

/* Returns the number of bytes read, which is 0 at the end and after a failure. */
int64_t st_sound_input_read(st_sound_input *input, void *to, int64_t bytes);

/* Moves a position in a file of `size` bytes as fseek does, and returns it, or else -1. */
int64_t st_seek(int64_t *position, int64_t size, int64_t offset, int whence);

typedef struct st_sound_decoder st_sound_decoder;

struct st_sound_decoder {
  st_sound_input input;
  int64_t channels;
  bool gives_float32; /* Otherwise `decode` gives float64. */
  /* Decodes up to `frames` interleaved frames. It gives fewer only at the end. */
  st_status (*decode)(st_sound_decoder *decoder, void *block, int64_t frames, int64_t *given);
};

/* Decodes all that is left, to count it. It stops once that could not fit in memory as `dtype`. */
st_status st_count_frames(st_sound_decoder *decoder, st_dtype dtype, int64_t *frames);

/* Makes a tensor of the next `frames`, and refuses a file that has fewer. */
st_status st_decode_frames(st_sound_decoder *decoder, st_dtype dtype, int64_t frames,
                           st_tensor *tensor);

st_status st_reject_missing_frames(st_engine *engine, int64_t found, int64_t claimed);

/* The bytes, if any, that a decoder is to see in place of a file's own. */
typedef struct {
  int64_t place;
  int count;
  uint8_t bytes[8];
} st_patch;

/* These run a library on a source whose container has been checked. */
st_status st_sndfile_read(st_engine *engine, st_source *source, st_patch patch, st_dtype dtype,
                          st_contents *contents);
st_status st_mp3_read(st_engine *engine, st_source *source, st_dtype dtype, st_contents *contents);

/* Finds whether a source with no signature has MP3 frames soon after its start, as a recording of a
   broadcast does. */
st_status st_mp3_probe(st_engine *engine, st_source *source, bool *has_frames);

typedef enum { ST_WAV, ST_FLAC, ST_OGG, ST_MP3, ST_NOT_SOUND } st_sound_kind;

/* What to write, checked against the format's limits. */
typedef struct {
  st_sound_kind kind;
  int64_t channels, frames, rate;
  int bits;      /* This is 0 for Ogg. */
  bool is_float; /* whether the file stores floats */
} st_sound;

/* `frames` gives the samples in whole frames. */
st_status st_sndfile_write(st_engine *engine, st_sink *sink, const st_sound *sound,
                           st_element_reader *frames);

#endif
