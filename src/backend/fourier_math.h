/* The factors and the roots of unity that each back end's Fourier transforms are made of. */
#ifndef ST_BACKEND_FOURIER_MATH_H
#define ST_BACKEND_FOURIER_MATH_H

#include "core/dtype.h"

enum { ST_MOST_RADICES = 40 };

/* Splits a length into 8, 4, 2 and odd primes, with the largest first, and returns their count. It
   returns -1 if a prime factor is above `largest_prime`. */
int st_fourier_radices(int64_t length, int largest_prime, int radices[ST_MOST_RADICES]);

/* A butterfly of a prime radix takes time in proportion to that radix for each element, so a length
   with a factor above `largest_prime` goes through Bluestein's convolution. This returns the length
   of that, which has only small factors, or else the length itself. */
int64_t st_fourier_working_length(int64_t length, int largest_prime);

/* Sets entry `place` of a table of a complex dtype to exp(-2 pi i turn / order), for any turn that
   is not negative. */
void st_set_root(void *table, st_dtype dtype, int64_t place, int64_t turn, int64_t order);

/* Sets entry k of a table to exp(-2 pi i (first + k step) / order), for k below `count`. */
st_status st_fill_roots(st_engine *engine, void *table, st_dtype dtype, int64_t count,
                        int64_t first, int64_t step, int64_t order);

/* Fills the two tables of Bluestein's convolution. Entry k of the chirp is exp(-pi i k^2 / length).
   The filter has the `working` length. It is the transform of a line with the conjugate of that
   entry at k and at -k, divided by the working length. */
st_status st_fill_convolution(st_engine *engine, st_dtype dtype, int64_t length, void *chirp,
                              int64_t working, void *filter);

#endif
