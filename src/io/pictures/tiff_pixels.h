/* Turns the samples that a TIFF stores into the channels of a picture. */
#ifndef ST_IO_PICTURES_TIFF_PIXELS_H
#define ST_IO_PICTURES_TIFF_PIXELS_H

#include "io/pictures/picture.h"

typedef enum {
  ST_TIFF_GREY,
  ST_TIFF_NEGATIVE, /* This is grey in which 0 is white. */
  ST_TIFF_PALETTE,
  ST_TIFF_RGB,
  ST_TIFF_CMYK
} st_tiff_colours;

typedef struct {
  st_picture stored; /* Its dtype is the narrowest that holds `bits`. */
  int bits;
  st_tiff_colours colours;
  bool is_premultiplied;      /* The channel after the colours is alpha, and has scaled them. */
  const uint16_t *palette[3]; /* Each has an entry for every value of `bits`. */
} st_tiff_pixels;

/* A strip or a tile, with all of the channels or one. A tile may overhang the picture. */
typedef struct {
  int64_t top, left, first_channel;
  int64_t rows, columns, channels;
  int64_t row_bytes;
} st_tiff_block;

/* Refuses colours that do not go with the channels or the dtype. */
st_status st_tiff_check_pixels(st_engine *engine, const st_tiff_pixels *pixels);

/* Puts a decoded block into the `picture` of stored samples. Levels of fewer bits than the dtype
   has are stretched to its range. */
void st_tiff_place(const st_tiff_pixels *pixels, const st_tiff_block *block, const char *decoded,
                   char *picture);

/* Makes the stored samples grey or RGB, followed by the other channels. It may replace `picture`.
 */
st_status st_tiff_convert(st_engine *engine, const st_tiff_pixels *pixels, st_tensor *picture);

#endif
