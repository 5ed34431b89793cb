/* The sound formats: which reader a file gets, and what each format can hold. */
#include "core/view.h"
#include "io/sounds/containers.h"

enum { DEFAULT_BITS = 16 };

static const struct {
  const char *format, *title;
  int64_t most_channels, highest_rate;
  int most_bits;
  const char *depths;
} kinds[] = {
    [ST_WAV] = {"wav", "WAV", ST_MOST_SOUND_CHANNELS, 100000000, 64, "8, 16, 24, 32 or 64"},
    [ST_FLAC] = {"flac", "FLAC", 8, 655350, 24, "8, 16 or 24"},
    [ST_OGG] = {"ogg", "Ogg", 255, 200000, 0, NULL},
    [ST_MP3] = {"mp3", "MP3", 0, 0, 0, NULL},
};

/* The context is a whole source, of which `rest` is the end. */
static st_status fetch_rest(st_engine *engine, st_source *rest, char *to, int64_t bytes) {
  st_source *whole = rest->context;
  whole->position = whole->size - st_source_left(rest);
  return whole->fetch(engine, whole, to, bytes);
}

static st_status read_sound(st_engine *engine, st_source *source, const st_file_settings *settings,
                            st_contents *contents, st_sound_kind expected) {
  st_dtype dtype = settings->dtype == ST_NO_DTYPE ? ST_FLOAT32 : settings->dtype;
  ST_TRY(st_check_sample_dtype(engine, dtype));
  st_sound_kind kind;
  int64_t start;
  ST_TRY(st_identify_sound(engine, source, &kind, &start));
  bool holds_mp3 = kind == ST_MP3;
  if (kind == ST_NOT_SOUND && expected == ST_MP3) ST_TRY(st_mp3_probe(engine, source, &holds_mp3));
  if (holds_mp3) kind = ST_MP3;
  if (kind == ST_NOT_SOUND)
    return st_reject(engine, "it is not a sound in %s format", kinds[expected].title);
  if (kind != expected && !settings->may_change_format)
    return st_reject(engine, "it is not a sound in %s format, but may load with format = \"%s\"",
                     kinds[expected].title, kinds[kind].format);
  st_patch patch = {0};
  st_source sound = {
      .size = source->size - start, .fetch = fetch_rest, .context = source, .descriptor = -1};
  if (kind == ST_WAV) ST_TRY(st_check_wav(engine, &sound, &patch, &holds_mp3));
  if (kind == ST_OGG) ST_TRY(st_check_ogg(engine, &sound));
  return holds_mp3 ? st_mp3_read(engine, &sound, dtype, contents)
                   : st_sndfile_read(engine, &sound, patch, dtype, contents);
}

static st_status describe(st_engine *engine, const st_tensor *tensor,
                          const st_file_settings *settings, st_sound *sound) {
  const st_shape *shape = &tensor->shape;
  const char *title = kinds[sound->kind].title;
  int64_t most_channels = kinds[sound->kind].most_channels;
  ST_TRY(st_check_sample_dtype(engine, tensor->dtype));
  sound->channels = shape->ndim == 2 ? shape->lengths[0] : shape->ndim == 1;
  if (sound->channels < 1 || sound->channels > most_channels)
    return st_refuse(engine,
                     "%s takes a shape of {frames}, or {channels, frames} with 1 to %" PRId64
                     " channels, not %s",
                     title, most_channels, st_shape_text(shape).text);
  sound->frames = shape->lengths[shape->ndim - 1];
  sound->rate = settings->rate;
  if (sound->rate == 0) return st_refuse(engine, "give the setting rate, in samples a second");
  if (sound->rate > kinds[sound->kind].highest_rate)
    return st_refuse(engine, "%s takes a rate of at most %" PRId64 ", not %" PRId64, title,
                     kinds[sound->kind].highest_rate, sound->rate);
  if (sound->kind == ST_OGG) return ST_OK;
  int64_t bits = settings->bits ? settings->bits : DEFAULT_BITS;
  if (bits % 8 != 0 || bits > kinds[sound->kind].most_bits || (bits > 32 && bits < 64))
    return st_refuse(engine, "%s takes %s bits, not %" PRId64, title, kinds[sound->kind].depths,
                     bits);
  sound->bits = (int)bits;
  sound->is_float = bits == 64 || (bits == 32 && st_is_float(tensor->dtype));
  return ST_OK;
}

static st_status write_sound(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                             const st_contents *contents, st_sound_kind kind, const char *refusal) {
  if (refusal) return st_refuse(engine, "%s; use ogg, flac or wav", refusal);
  st_sound sound = {.kind = kind};
  st_tensor interleaved = contents->tensor;
  ST_TRY(describe(engine, &interleaved, settings, &sound));
  st_view_swap(&interleaved, 0, interleaved.shape.ndim - 1);
  st_element_reader frames = {
      .gather = settings->gather, .tensor = &interleaved, .unit = sound.channels};
  st_status status = st_sndfile_write(engine, sink, &sound, &frames);
  st_element_reader_close(&frames);
  return status;
}

#define SOUND_FORMAT(id, kind, refusal, ...)                                                      \
  static st_status read_##id(st_engine *engine, st_source *source,                                \
                             const st_file_settings *settings, st_contents *contents) {           \
    return read_sound(engine, source, settings, contents, kind);                                  \
  }                                                                                               \
  static st_status write_##id(st_engine *engine, st_sink *sink, const st_file_settings *settings, \
                              const st_contents *contents) {                                      \
    return write_sound(engine, sink, settings, contents, kind, refusal);                          \
  }                                                                                               \
  const st_format st_##id##_format = {.name = #id,                                                \
                                      .holds = ST_HOLDS_SOUND,                                    \
                                      .read = read_##id,                                          \
                                      .write = write_##id,                                        \
                                      .load_settings = {"dtype"},                                 \
                                      .save_settings = {__VA_ARGS__}}

SOUND_FORMAT(wav, ST_WAV, NULL, "rate", "bits");
SOUND_FORMAT(flac, ST_FLAC, NULL, "rate", "bits");
SOUND_FORMAT(ogg, ST_OGG, NULL, "rate");
SOUND_FORMAT(opus, ST_OGG, "Opus can only be read", "rate", "bits");
SOUND_FORMAT(mp3, ST_MP3, "MP3 can only be read", "rate", "bits");
