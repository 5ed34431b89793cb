/* Turns numbers into a picture. */
#ifndef ST_OPS_IMAGE_COLORMAP_H
#define ST_OPS_IMAGE_COLORMAP_H

#include "ops/common/result.h"

/* H x W of any dtype to H x W x 3 of uint8, on the source's device. `low` and `high` are the values
   at the ends of the scale, or NaN for the lowest and highest finite ones. NaN elements are black.
 */
st_status st_colormap(st_engine *engine, const st_tensor *source, double low, double high,
                      const st_tensor *out, st_tensor *result);

#endif
