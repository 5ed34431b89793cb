/* Looks over the framing of a sound file before a library decodes it. The libraries take a file
   that was cut short or has a hole for a shorter sound. Each function leaves the source at its
   start. */
#ifndef ST_IO_SOUNDS_CONTAINERS_H
#define ST_IO_SOUNDS_CONTAINERS_H

#include "io/sounds/sound.h"

/* Finds the kind from the first bytes after any ID3 tag, and where its reader is to start. */
st_status st_identify_sound(st_engine *engine, st_source *source, st_sound_kind *kind,
                            int64_t *start);

/* Refuses a WAV file whose samples are cut short. If its writer could not go back to fill in their
   length, `patch` does. */
st_status st_check_wav(st_engine *engine, st_source *source, st_patch *patch, bool *holds_mp3);

/* Refuses an Ogg file that ends early, has a damaged or a missing page, has another codec than
   Vorbis or Opus, or has several streams in a row. */
st_status st_check_ogg(st_engine *engine, st_source *source);

#endif
