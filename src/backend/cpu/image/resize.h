/* Linear resizing: across each source row that is needed, then between two such rows. */
#ifndef ST_CPU_IMAGE_RESIZE_H
#define ST_CPU_IMAGE_RESIZE_H

#include "backend/cpu/runtime/arch.h"
#include "backend/image_job.h"

/* Pixels of 2 to ST_PIXEL_LANES channels are blended whole, and a strip holds whole ones. */
enum { ST_PIXEL_LANES = 4, ST_RESIZE_STRIP = 4092 };

/* For each element of a strip of a row: where its two neighbours are, and the second one's weight,
   in the dtype of the blend. */
typedef struct {
  int64_t count, channels;
  int64_t whole; /* elements that go by pixels, whose spare lanes stay within both rows */
  int64_t first[ST_RESIZE_STRIP], second[ST_RESIZE_STRIP];
  union {
    float narrow[ST_RESIZE_STRIP];
    double wide[ST_RESIZE_STRIP];
  } weights;
} st_taps;

typedef struct {
  /* Blends are float64 for that dtype, and float32 for the others. */
  void (*across)(void *blends, const void *row, const st_taps *taps);
  void (*between)(void *row, const void *upper, const void *lower, double weight, int64_t count);
} st_resize_kernels;

typedef struct {
  st_resize_kernels of[ST_DTYPE_COUNT];
} st_resize_table;

ST_DECLARE_PER_ARCH(st_resize_table, st_resizes);

/* The dtype with kernels that holds the values of `dtype`. */
static inline st_dtype st_resize_dtype(st_dtype dtype) {
  if (dtype == ST_UINT8 || dtype == ST_UINT16 || dtype == ST_FLOAT32) return dtype;
  return st_itemsize(dtype) < 4 ? ST_FLOAT32 : ST_FLOAT64;
}

st_status st_cpu_resize(st_engine *engine, const st_resize_job *job);

#endif
