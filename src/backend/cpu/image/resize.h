/* Linear resizing blends across each source row that is needed, and then between two such rows. */
#ifndef ST_CPU_IMAGE_RESIZE_H
#define ST_CPU_IMAGE_RESIZE_H

#include "backend/cpu/runtime/arch.h"
#include "backend/image_job.h"

/* A pixel of 2 to ST_PIXEL_LANES channels is blended as one vector. The length of a strip is a
   multiple of 2, 3 and 4, so it holds whole pixels. */
enum { ST_PIXEL_LANES = 4, ST_RESIZE_STRIP = 4092 };

/* Holds, for each element in a strip of a row, the offsets of its two neighbours and the weight of
   the second. Weights have the dtype of the blend. */
typedef struct {
  int64_t count, channels;
  /* The first `whole` elements are blended a pixel at a time, since the unused lanes of their
     vectors stay within both rows. */
  int64_t whole;
  int64_t first[ST_RESIZE_STRIP], second[ST_RESIZE_STRIP];
  union {
    float narrow[ST_RESIZE_STRIP];
    double wide[ST_RESIZE_STRIP];
  } weights;
} st_taps;

typedef struct {
  /* `blends` is float64 for a float64 image, and float32 for any other. */
  void (*across)(void *blends, const void *row, const st_taps *taps);
  void (*between)(void *row, const void *upper, const void *lower, double weight, int64_t count);
} st_resize_kernels;

typedef struct {
  st_resize_kernels of[ST_DTYPE_COUNT];
} st_resize_table;

ST_DECLARE_PER_ARCH(st_resize_table, st_resizes);

/* Returns a dtype that has kernels, and that holds the values of `dtype`. */
static inline st_dtype st_resize_dtype(st_dtype dtype) {
  if (dtype == ST_UINT8 || dtype == ST_UINT16 || dtype == ST_FLOAT32) return dtype;
  return st_itemsize(dtype) < 4 ? ST_FLOAT32 : ST_FLOAT64;
}

st_status st_cpu_resize(st_engine *engine, const st_resize_job *job);

#endif
