/* The factors and the roots of unity that each back end's Fourier transforms are made of. */
#ifndef ST_BACKEND_FOURIER_MATH_H
#define ST_BACKEND_FOURIER_MATH_H

#include "core/dtype.h"

/* A butterfly of a prime radix takes time in proportion to that radix for each element. A length
   with a larger prime factor than ST_LARGEST_RADIX goes through Bluestein's convolution. */
enum { ST_LARGEST_RADIX = 127, ST_MOST_RADICES = 40 };

/* Splits a length into 8, 4, 2 and odd primes, with the largest first, and returns their count. It
   returns -1 if a prime factor is too large. */
int st_fourier_radices(int64_t length, int radices[ST_MOST_RADICES]);

/* Returns the length in which a transform is computed: its own, or that of Bluestein's
   convolution, which has only small factors. */
int64_t st_fourier_working_length(int64_t length);

/* Sets entry `place` of a table of a complex dtype to exp(-2 pi i turn / order), for any turn that
   is not negative. */
void st_set_root(void *table, st_dtype dtype, int64_t place, int64_t turn, int64_t order);

/* Sets entry k of a table to exp(-2 pi i (first + k step) / order), for k below `count`. */
st_status st_fill_roots(st_engine *engine, void *table, st_dtype dtype, int64_t count,
                        int64_t first, int64_t step, int64_t order);

/* Fills the two tables of Bluestein's convolution. Entry k of the chirp is exp(-pi i k^2 / length).
   The filter has `working_length` entries, and holds the conjugate of that at k and at -k. */
st_status st_fill_chirp(st_engine *engine, st_dtype dtype, int64_t length, void *chirp,
                        int64_t working_length, void *filter);

#endif
