/* Discrete Fourier transforms along any axes. */
#ifndef ST_OPS_FOURIER_FOURIER_H
#define ST_OPS_FOURIER_FOURIER_H

#include "core/axes.h"
#include "ops/common/result.h"

/* The last two go between real lines and the first halves of Hermitian ones, along the last of the
   axes that are transformed. Any others have complex lines. */
typedef enum { ST_FOURIER_COMPLEX, ST_FOURIER_FROM_REAL, ST_FOURIER_TO_REAL } st_fourier_kind;

/* Says which direction is divided by the number of points. ST_NORM_ORTHO divides each by its square
   root. */
typedef enum { ST_NORM_BACKWARD, ST_NORM_ORTHO, ST_NORM_FORWARD } st_fourier_norm;

typedef struct {
  st_fourier_kind kind;
  bool is_inverse; /* With several axes, this is set for ST_FOURIER_TO_REAL, and not for the other.
                    */
  st_fourier_norm norm;
  st_axis_list axes; /* If none are given, they are the last ones, one for each length, or all. */
  bool has_lengths;
  st_shape lengths; /* what each axis is cut or padded to, or -1 for the length that it has */
} st_fourier_request;

st_status st_fourier(st_engine *engine, const st_tensor *source, const st_fourier_request *request,
                     const st_tensor *out, st_tensor *result);

#endif
