/* The kernels of resizing. The linear kind blends across each source row that is needed, and then
   between two such rows. */
#ifndef ST_CPU_IMAGE_RESIZE_H
#define ST_CPU_IMAGE_RESIZE_H

#include "backend/cpu/runtime/arch.h"
#include "backend/image_job.h"

/* A pixel of 2 to ST_PIXEL_LANES channels is blended as one vector. A strip's length is a multiple
   of ST_STRIP_UNIT, so it holds whole pixels. */
enum { ST_PIXEL_LANES = 4, ST_STRIP_UNIT = 192, ST_RESIZE_STRIP = 12 * ST_STRIP_UNIT };

/* A shuffle picks from this many bytes, and fills as many with blends. */
enum { ST_WINDOW_BYTES = 16 };

/* Weights that are whole sixteenths blend bytes exactly in 16-bit lanes, as they would in float32.
 */
enum { ST_WEIGHT_UNITS = 16 };

/* The bytes of the shortest row that the kernel `halve` makes. */
enum { ST_LEAST_HALVED = 32 };

/* Says what the two windows of a group of blends hold. */
typedef enum {
  ST_ONE_WINDOW,      /* The first holds all the neighbours. */
  ST_WINDOW_PER_SIDE, /* One holds the first neighbours, and the other the second ones. */
  ST_WINDOW_PER_HALF, /* Each holds both neighbours for half of the group's lanes. */
} st_window_use;

/* Says how shuffles find the neighbours of two groups of consecutive blends, which make a packet.
   The first index of `windows` and `places` is for a group's two shuffles. */
typedef struct {
  _Alignas(ST_CACHE_LINE) int8_t places[2][2 * ST_WINDOW_BYTES];
  char weights[2 * ST_WINDOW_BYTES];
  int64_t windows[2][2]; /* where each group's window starts in the row, in bytes */
} st_picks;

/* Holds, for each element in a strip of a row, the offsets of its two neighbours and the weight of
   the second. Weights have the dtype of the blend. */
typedef struct {
  int64_t count, channels;
  int64_t row_length; /* of the source, in elements */
  bool prefetches;    /* whether the source outgrows the caches */
  int64_t first[ST_RESIZE_STRIP], second[ST_RESIZE_STRIP];
  union {
    uint16_t units[ST_RESIZE_STRIP];
    float narrow[ST_RESIZE_STRIP];
    double wide[ST_RESIZE_STRIP];
  } weights;

  /* The kernels' `prepare` sets the rest. */

  /* The first `whole` elements can be blended a pixel at a time, since the unused lanes of their
     vectors stay within both rows. */
  int64_t whole;
  int64_t group; /* how many blends one window serves, or 0 if no shuffles are used */
  st_window_use use;
  st_picks picks[ST_RESIZE_STRIP / 4];
} st_taps;

typedef struct {
  void (*prepare)(st_taps *taps);
  /* May write up to a packet past the strip's blends. */
  void (*across)(void *blends, const void *row, const st_taps *taps);
  void (*between)(void *row, const void *upper, const void *lower, double weight, int64_t count);
  /* Does the work of both in one pass over two source rows. The taps must have a `group`. */
  void (*both_ways)(void *row, const char *upper, const char *lower, double weight,
                    const st_taps *taps);
  /* Does the same with no taps, for `count` results that each lie midway between two elements. */
  void (*halve)(void *row, const void *upper, const void *lower, double weight, int64_t count);
} st_resize_kernels;

/* Says how shuffles copy the nearest pixels of a strip, a group of whole pixels from each window.
 */
typedef struct {
  int64_t count;  /* of groups, which is even, and 0 if no shuffles are used */
  int64_t pixels; /* that they copy; the stores of any more would pass the strip's end */
  struct {
    int64_t from, to; /* where the window starts in the old row, and its pixels in the new strip */
  } groups[ST_RESIZE_STRIP / 2];
  int8_t places[ST_RESIZE_STRIP / 2][ST_WINDOW_BYTES];
} st_byte_picks;

typedef struct {
  /* Blends are float64 for a float64 image, and float32 for any other. */
  st_resize_kernels of[ST_DTYPE_COUNT];
  st_resize_kernels in_units; /* for uint8, with blends of uint16 */

  /* These two are NULL where there are no byte shuffles. `columns` never decrease, and `picks`
     starts with no groups. The second returns how many pixels it has copied. */
  void (*plan_nearest)(st_byte_picks *picks, const int64_t *columns, int64_t count,
                       int64_t pixel_bytes, int64_t row_bytes);
  int64_t (*nearest)(char *to, const char *row, const st_byte_picks *picks);
} st_resize_table;

ST_DECLARE_PER_ARCH(st_resize_table, st_resizes);

st_dtype st_cpu_resize_dtype(st_dtype dtype);
st_status st_cpu_resize(st_engine *engine, const st_resize_job *job);
st_status st_cpu_resize_nearest(st_engine *engine, const st_resize_job *job);

#endif
