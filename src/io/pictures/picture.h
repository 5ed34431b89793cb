/* What the picture formats share: tensors of H x W, or H x W x C. */
#ifndef ST_IO_PICTURES_PICTURE_H
#define ST_IO_PICTURES_PICTURE_H

#include "io/format.h"

typedef struct {
  int64_t height, width, channels;
  st_dtype dtype;
} st_picture;

typedef enum { ST_BYTE_SAMPLES, ST_UNSIGNED_SAMPLES, ST_SIGNED_AND_FLOAT_SAMPLES } st_sample_set;

/* The pictures that a format can hold. `name` and `shapes` are for messages. */
typedef struct {
  const char *name;
  unsigned channels; /* Bit n is set if the format takes n channels. */
  const char *shapes;
  st_sample_set samples;
  int64_t longest_side;
} st_picture_limits;

/* Describes the picture that `tensor` will be saved as, or refuses one that the format cannot
   hold. Bools, and any dtype with the setting `range`, become uint8. */
st_status st_picture_check(st_engine *engine, const st_tensor *tensor,
                           const st_file_settings *settings, const st_picture_limits *limits,
                           st_picture *picture);

/* A reader of that picture's samples, in multiples of `unit`. It points into `settings`. */
st_element_reader st_picture_reader(const st_tensor *tensor, const st_file_settings *settings,
                                    int64_t unit);

static inline st_shape st_picture_shape(const st_picture *picture) {
  return (st_shape){picture->channels > 1 ? 3 : 2,
                    {picture->height, picture->width, picture->channels}};
}

/* Refuses a picture that needs more bytes than the `size` of its file, however well it packs. */
st_status st_picture_expect(st_engine *engine, const st_picture *picture, double least_bytes,
                            int64_t size);

/* Makes `picture` an upright view of itself, by the orientation tag of TIFF and EXIF. An invalid
   value leaves it as it is. */
void st_turn_upright(st_tensor *picture, uint32_t orientation);

#endif
