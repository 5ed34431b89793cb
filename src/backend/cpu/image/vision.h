/* The primitives that resample, convert and measure pictures, and their kernels. */
#ifndef ST_CPU_IMAGE_VISION_H
#define ST_CPU_IMAGE_VISION_H

#include "backend/colour_job.h"
#include "backend/cpu/runtime/arch.h"
#include "backend/measure_job.h"
#include "backend/resample_job.h"

st_status st_cpu_convert_colours(st_engine *engine, const st_colour_job *job);
st_status st_cpu_resample(st_engine *engine, const st_resample_job *job);
st_status st_cpu_sample(st_engine *engine, const st_sample_job *job);
st_status st_cpu_clahe(st_engine *engine, const st_clahe_job *job);
st_status st_cpu_label(st_engine *engine, st_label_job *job);
st_status st_cpu_regions(st_engine *engine, const st_regions_job *job);
st_status st_cpu_distance(st_engine *engine, const st_distance_job *job);

/* Names some columns, of which `end` is the first not included. */
typedef struct {
  int64_t first, end;
} st_line_span;

/* ---- Colours. */

typedef struct {
  void (*convert)(const st_colour_job *job, int64_t first, int64_t end); /* a range of pixels */
} st_colour_kernels;

ST_DECLARE_PER_ARCH(st_colour_kernels, st_colours);

/* ---- Resampling. */

/* Makes `count` new lines, each a weighted sum of old ones. Lines are dense, and pitches are in
   bytes. */
typedef struct {
  char *to;         /* has the dtype of the weights */
  const char *from; /* is the old line `origin` */
  int64_t to_pitch, from_pitch, origin;
  const st_axis_weights *axis;
  int64_t first, count; /* the rows of `axis` */
  int64_t length;       /* of a line, in elements */
  double bias;          /* is added to each sum */
} st_weighing;

typedef struct {
  void (*of[ST_DTYPE_COUNT])(const st_weighing *lines); /* by the dtype of the old lines */
} st_resample_kernels;

ST_DECLARE_PER_ARCH(st_resample_kernels, st_resamples);

/* ---- Sampling. */

enum {
  ST_SAMPLE_BLOCK = 256, /* pixels */
  ST_SAMPLE_CHANNELS = 4,
  /* The spare line keeps the planes of a block from sharing sets of the cache. */
  ST_PLANE_BYTES = ST_SAMPLE_BLOCK * sizeof(double) + ST_CACHE_LINE,
};

/* Holds a block of the result's pixels on their way. The kernels work on whole packets of them. */
typedef struct {
  _Alignas(ST_CACHE_LINE) double places[2][ST_SAMPLE_BLOCK];
  /* These say where each window starts, in bytes. One that is not well inside has 0. */
  int64_t offsets[ST_SAMPLE_BLOCK];
  /* These say how far each place is past a pixel's centre, in the dtype of the weights. */
  char fractions[2][ST_PLANE_BYTES];
  /* Each row of the windows is cut into words of that dtype's size, and each word has a plane. */
  char words[ST_SAMPLE_CUBIC][ST_SAMPLE_CUBIC * ST_SAMPLE_CHANNELS][ST_PLANE_BYTES];
  char blends[ST_SAMPLE_CHANNELS][ST_PLANE_BYTES];
} st_sample_block;

/* Says which windows are well inside a picture. Index 0 is for rows, and 1 for columns. */
typedef struct {
  const char *pixels;
  double shift;              /* added to a place before it is rounded down */
  double lowest, highest[2]; /* of that rounded place */
  double steps[2];           /* in bytes */
  int64_t fraction_size;     /* or 0 if no fractions are wanted */
  bool is_affine;
} st_interior;

/* Fills `blends` from `words`, in whose rows the pixels are `pixel_bytes` apart. Blends of integers
   get a half added, so that truncation rounds them. */
typedef void (*st_sample_blender)(st_sample_block *block, int64_t count, int64_t channels,
                                  int64_t pixel_bytes);

typedef struct {
  /* Fills `places` from the matrix, for pixels from (row, column) on, which count from 1. */
  void (*project)(st_sample_block *block, int64_t count, const st_sample_job *job, int64_t row,
                  int64_t column);
  /* Fills `offsets` and `fractions`, and returns how many of the offsets may be 0. It
     prefetches what lies `ahead` bytes past the windows, unless that is 0. */
  int64_t (*locate)(st_sample_block *block, int64_t count, const st_interior *interior,
                    int64_t ahead);
} st_place_kernels;

ST_DECLARE_PER_ARCH(st_place_kernels, st_places);

typedef struct {
  /* Copies two or more words of 32 bits from each offset to as many planes. It may be NULL. */
  void (*gather)(char (*planes)[ST_PLANE_BYTES], const char *from, const int64_t *offsets,
                 int64_t count, int64_t words);
  st_sample_blender linear[ST_DTYPE_COUNT], cubic[ST_DTYPE_COUNT];
} st_sample_kernels;

ST_DECLARE_PER_ARCH(st_sample_kernels, st_samples);

/* ---- Labelling. A row is packed into bits, with its first pixel in the lowest. Its runs of set
   bits are numbered, and a forest over those numbers says which are connected. */

/* Gives a row's bits, and the number of its first run. */
typedef struct {
  const uint64_t *bits;
  int32_t first_run;
} st_run_row;

typedef struct {
  /* Returns the number of runs. */
  int64_t (*pack)(uint64_t *bits, const char *mask, int64_t width);
  /* Joins the trees of the runs that touch. A run's parent is never a later run. */
  void (*link)(int32_t *parents, st_run_row upper, st_run_row lower, int64_t words,
               bool joins_corners);
  /* Gives each pixel the label of its run, or 0. It may read the label before the first run's, and
     a packet past the last. */
  void (*paint)(int32_t *to, st_run_row row, const int32_t *labels, int64_t width);
} st_label_kernels;

ST_DECLARE_PER_ARCH(st_label_kernels, st_labels);

#endif
