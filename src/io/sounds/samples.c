/* Moves samples between a library's interleaved blocks and a tensor. */
#include <stdlib.h>

#include "core/number.h"
#include "io/sounds/sound.h"
#include "platform/pages.h"

st_status st_check_sample_dtype(st_engine *engine, st_dtype dtype) {
  if (st_is_float(dtype) || dtype == ST_UINT8 || dtype == ST_INT8 || dtype == ST_INT16 ||
      dtype == ST_INT32)
    return ST_OK;
  return st_refuse(engine, "samples must be floats, int8, uint8, int16 or int32, not %s",
                   st_dtype_name(dtype));
}

static double full_scale_of(st_dtype dtype) {
  return st_is_float(dtype) ? 1 : (double)(INT64_C(1) << (8 * st_itemsize(dtype) - 1));
}

static int silence_of(st_dtype dtype) {
  return dtype == ST_UINT8 ? 128 : 0;
}

void st_samples_to_reals(st_dtype dtype, const char *samples, int64_t count, double *reals) {
  const double unit = 1 / full_scale_of(dtype);
  if (dtype == ST_FLOAT64)
    memcpy(reals, samples, (size_t)count * sizeof *reals);
  else if (dtype == ST_FLOAT32)
    for (int64_t i = 0; i < count; i++) reals[i] = ((const float *)samples)[i];
  else if (dtype == ST_INT16)
    for (int64_t i = 0; i < count; i++) reals[i] = ((const int16_t *)samples)[i] * unit;
  else
    for (int64_t i = 0; i < count; i++, samples += st_itemsize(dtype))
      reals[i] = (st_number_to_real(st_element_load(dtype, samples)) - silence_of(dtype)) * unit;
}

st_status st_check_codec_room(st_engine *engine) {
  return st_can_map(32 << 20) ? ST_OK : st_no_memory_for(engine, "the sound's codec");
}

int64_t st_sound_input_read(st_sound_input *input, void *to, int64_t bytes) {
  bytes = st_min(bytes, st_source_left(input->source));
  if (input->status != ST_OK || bytes <= 0) return 0;
  input->status = st_source_read(input->engine, input->source, to, bytes, "the sound");
  return input->status == ST_OK ? bytes : 0;
}

int64_t st_seek(int64_t *position, int64_t size, int64_t offset, int whence) {
  int64_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? *position : size, target;
  if (__builtin_add_overflow(origin, offset, &target) || target < 0) return -1;
  return *position = st_min(target, size);
}

st_status st_reject_missing_frames(st_engine *engine, int64_t found, int64_t claimed) {
  return st_reject(engine,
                   "the file is truncated or damaged: it has %" PRId64 " of its %" PRId64 " frames",
                   found, claimed);
}

ST_INLINE double sample_of(const void *block, bool is_single, int64_t index) {
  return is_single ? ((const float *)block)[index] : ((const double *)block)[index];
}

/* Stores one channel of a block, at `to`. */
static void store_channel(const st_sound_decoder *decoder, const void *block, int64_t channel,
                          int64_t frames, st_dtype dtype, char *to) {
  const bool is_single = decoder->gives_float32;
  const int64_t step = decoder->channels;
  const double full_scale = full_scale_of(dtype);
  /* With a constant step, the compiler moves whole packets. */
  if (is_single && dtype == ST_FLOAT32 && step <= 2) {
    const float *from = (const float *)block + channel;
    if (step == 1) memcpy(to, from, (size_t)frames * sizeof *from);
    for (int64_t i = 0; step == 2 && i < frames; i++) ((float *)to)[i] = from[2 * i];
    return;
  }
  for (int64_t i = 0; i < frames; i++) {
    double real = sample_of(block, is_single, channel + i * step);
    if (dtype == ST_FLOAT32)
      ((float *)to)[i] = (float)real;
    else if (dtype == ST_FLOAT64)
      ((double *)to)[i] = real;
    else if (dtype == ST_INT16)
      ((int16_t *)to)[i] = (int16_t)st_quantise(real, full_scale);
    else
      st_element_store(dtype, to + i * st_itemsize(dtype),
                       st_is_float(dtype)
                           ? st_real(real)
                           : st_integer(st_quantise(real, full_scale) + silence_of(dtype)));
  }
}

/* Decodes up to `most` frames, into `tensor` unless that is NULL. */
static st_status decode_blocks(st_sound_decoder *decoder, int64_t most, const st_tensor *tensor,
                               int64_t *done) {
  st_engine *engine = decoder->input.engine;
  ST_TRY(st_check_codec_room(engine));
  void *block = st_allocate(engine, ST_SOUND_BLOCK_SAMPLES * sizeof(double));
  st_status status = block ? ST_OK : ST_NO_MEMORY;
  *done = 0;
  for (int64_t wanted = 0, given = 0; status == ST_OK && given == wanted && *done < most;) {
    wanted = st_min(ST_SOUND_BLOCK_SAMPLES / decoder->channels, most - *done);
    status = decoder->decode(decoder, block, wanted, &given);
    if (status != ST_OK) break;
    for (int64_t channel = 0; tensor && channel < decoder->channels; channel++)
      store_channel(decoder, block, channel, given, tensor->dtype,
                    st_tensor_data(tensor) + (channel * most + *done) * st_itemsize(tensor->dtype));
    *done += given;
    status = st_poll(engine);
  }
  free(block);
  return status;
}

st_status st_count_frames(st_sound_decoder *decoder, st_dtype dtype, int64_t *frames) {
  st_engine *engine = decoder->input.engine;
  int64_t frame_bytes = decoder->channels * st_itemsize(dtype);
  int64_t room = st_clamp(st_memory_left(engine->memory, false), 0, INT64_MAX / 2);
  ST_TRY(decode_blocks(decoder, room / frame_bytes + 1, NULL, frames));
  return st_check_room(engine, *frames * frame_bytes);
}

st_status st_decode_frames(st_sound_decoder *decoder, st_dtype dtype, int64_t frames,
                           st_tensor *tensor) {
  st_engine *engine = decoder->input.engine;
  ST_TRY(st_tensor_allocate(engine, dtype, &(st_shape){2, {decoder->channels, frames}}, tensor));
  int64_t found;
  ST_TRY(decode_blocks(decoder, frames, tensor, &found));
  return found == frames ? ST_OK : st_reject_missing_frames(engine, found, frames);
}
