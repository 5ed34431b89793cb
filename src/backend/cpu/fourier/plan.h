/* The two ways in which the CPU transforms lines, and the plans that they follow.

   Lines that are short or lie side by side go *in bundles*. Any others go *line by line*: a line is
   then taken as a matrix, whose columns are transformed in bundles, multiplied by twiddles and
   stored as rows, and whose new columns are transformed in turn. That is the six-step form, with
   its transposes done as the bundles are loaded and stored. */
#ifndef ST_CPU_FOURIER_PLAN_H
#define ST_CPU_FOURIER_PLAN_H

#include "backend/backend.h"
#include "backend/cpu/fourier/kernels.h"
#include "backend/cpu/fourier/lines.h"
#include "backend/fourier_plan.h"

/* A key's form is its architecture, and these. Its length is that of the complex line. */
enum { ST_FORM_IN_BUNDLES = 1 << 8, ST_FORM_PAIRED = 1 << 9 };

typedef struct {
  st_fourier_plan base;
  const st_fourier_kernels *kernels;
  int64_t itemsize;       /* of a complex element */
  st_fourier_unzip unzip; /* its `half` is 0 unless real numbers are paired */
  st_fourier_passes first;

  /* The rest is for going line by line. The matrix has first.length rows, and second.length
     columns. The twiddle of row k and column j is split in two: one for j's place within its
     bundle, and one for the bundle. */
  int64_t working_length;
  st_fourier_passes second;
  void *lane_twiddles, *bundle_twiddles;
  void *chirp,
      *filter; /* NULL unless it takes Bluestein's convolution; the filter is transformed */
} st_cpu_fourier_plan;

const st_fourier_kernels *st_fourier_kernels_for(st_arch arch, st_dtype dtype);

st_fourier_planner st_cpu_plan_fourier;

st_status st_fourier_in_bundles(st_engine *engine, const st_fourier_job *job,
                                const st_fourier_lines *lines, const st_cpu_fourier_plan *plan);
st_status st_fourier_line_by_line(st_engine *engine, const st_fourier_job *job,
                                  const st_fourier_lines *lines, const st_cpu_fourier_plan *plan);

#endif
