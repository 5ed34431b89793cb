/* The job of Fourier transforming each line of a tensor along one axis. */
#ifndef ST_BACKEND_FOURIER_JOB_H
#define ST_BACKEND_FOURIER_JOB_H

#include "core/tensor.h"

/* The tensors have parts of one dtype, float32 or float64, and differ in shape only along `axis`.
   At least one is complex. The source has any strides and no chain, and the target is dense. They
   are either the same complex tensor or apart.

   - A real target has `length` elements in a line. Its source holds the first length / 2 + 1
     elements of a Hermitian line, and the imaginary parts that such a line lacks are ignored.
   - The target of a real source has either those first elements or all `length`.
   - A source may have fewer elements than it should, but not none. The others are zeros. */
struct st_fourier_job {
  const st_tensor *source, *target;
  int axis;
  int64_t length;
  bool is_inverse; /* whether the exponent is positive */
  double scale;    /* what the sums are multiplied by */
};

#endif
