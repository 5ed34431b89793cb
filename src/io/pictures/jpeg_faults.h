/* Decodes a JPEG that has faults, provided that they lose no pixel.

   TurboJPEG reports only the first warning of a file, so a harmless one would hide any damage that
   follows it. This second decoder uses libjpeg's own interface, which reports each of them. */
#ifndef ST_IO_PICTURES_JPEG_FAULTS_H
#define ST_IO_PICTURES_JPEG_FAULTS_H

#include "io/pictures/picture.h"

/* Fills `pixels` with the picture's grey, RGB or CMYK bytes, for 1, 3 or 4 channels. */
st_status st_jpeg_decode_with_faults(st_engine *engine, st_span file, const st_picture *picture,
                                     char *pixels);

/* Turns a message of either decoder into a failure. */
st_status st_jpeg_reject(st_engine *engine, const char *message);

#endif
