/* The orientation that a camera notes in a picture's EXIF block. */
#ifndef ST_IO_PICTURES_EXIF_H
#define ST_IO_PICTURES_EXIF_H

#include "io/format.h"

/* In a JPEG these bytes precede the block. sizeof counts the second zero. */
#define ST_EXIF_PREFIX "Exif\0"

/* Makes `picture` an upright view of itself. `block` starts with its TIFF header. A block that is
   damaged, or has no valid orientation, leaves the picture as it is, as viewers do. */
st_status st_exif_orient(st_engine *engine, st_span block, st_tensor *picture);

#endif
