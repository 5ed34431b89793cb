/* The kernels of Fourier transforms.

   They work on a *bundle*: as many lines as a packet has lanes, with one line in each lane. An
   element of a bundle is a packet of real parts and then a packet of imaginary parts, so a
   butterfly of any radix is plain arithmetic on packets. A bundle is transformed in place, by
   decimation in time, and loading it puts the elements in the digit-reversed order that this needs.

   Bundles are only transformed forward. Exchanging the parts of each element before and after gives
   the inverse. */
#ifndef ST_CPU_FOURIER_KERNELS_H
#define ST_CPU_FOURIER_KERNELS_H

#include "backend/cpu/runtime/arch.h"
#include "core/dtype.h"

enum { ST_MOST_BUNDLED = ST_MAX_PACKET_BYTES / sizeof(float), ST_LARGEST_RADIX = 127 };

/* A pass joins `radix` neighbouring transforms of `span` elements into one. */
typedef struct {
  int radix;
  int64_t span;
  void *twiddles; /* radix - 1 for each element of a span */
  void *roots;    /* of the order `radix` */
} st_fourier_pass;

typedef struct {
  int64_t length;
  int count;
  st_fourier_pass *passes;
  int32_t *places; /* where each element goes in the bundle; entry `length` is `length` */
} st_fourier_passes;

/* Describes the lines in memory that a bundle is loaded from or stored to. */
typedef struct {
  char *starts[ST_MOST_BUNDLED];
  int count;
  bool are_adjacent; /* whether each starts one element after the one before */
  bool is_real;
  bool is_paired;       /* whether two of the lines' numbers make one element of the bundle */
  bool is_swapped;      /* whether the bundle has the parts exchanged */
  int64_t length, step; /* in elements and in bytes */
} st_bundled_lines;

/* A real line of even length is transformed as a complex line of `half` that length. Unzipping
   turns that transform into twice the first half + 1 elements of the real line's. Its inverse turns
   such elements into a line whose forward transform is the real line, times its length. */
typedef struct {
  int64_t half;
  void *twiddles; /* -i exp(-pi i k / half), for k up to half / 2 */
} st_fourier_unzip;

typedef struct {
  int lanes;

  /* Fills `length` elements of a bundle. Whatever the lines lack is zero. */
  void (*load)(void *bundle, const st_bundled_lines *lines, const int32_t *places, int64_t length);
  void (*store)(const void *bundle, const st_bundled_lines *lines, double scale);
  void (*transform)(void *bundle, const st_fourier_passes *passes);
  /* Multiplies element k by element k of another bundle, and by entry k of `numbers`. */
  void (*twiddle)(void *bundle, int64_t length, const void *others, const void *numbers);
  /* With `places`, this does the inverse, on a bundle that has just been loaded. */
  void (*unzip_bundle)(void *bundle, const st_fourier_unzip *unzip, const int32_t *places);
  /* Makes a bundle Hermitian from its first half. With `places`, it has just been loaded, and has
     its parts exchanged. */
  void (*mirror_bundle)(void *bundle, int64_t length, const int32_t *places);

  /* These work on the elements from `first` to `end` - 1 of one contiguous complex line, and `to`
     may be `from`. The first two also handle the mirror images of those elements. */
  void (*unzip)(char *to, const char *from, const st_fourier_unzip *unzip, bool is_inverse,
                int64_t first, int64_t end);
  void (*mirror)(char *line, int64_t length, int64_t first, int64_t end);
  void (*multiply)(char *to, const char *from, const char *factors, bool conjugates_factors,
                   int64_t first, int64_t end);
} st_fourier_kernels;

typedef struct {
  const st_fourier_kernels *complex64, *complex128;
} st_fourier_kernel_table;

ST_DECLARE_PER_ARCH(st_fourier_kernel_table, st_fourier);

#endif
