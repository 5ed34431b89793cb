/* Chooses how to transform the lines of a job. */
#include "backend/cpu/fourier/fourier.h"

#include "backend/cpu/fourier/plan.h"
#include "backend/fourier_math.h"

/* Going line by line fills the lanes from one line, and keeps a long row's work in the nearest
   cache, but would have to gather lines that are not contiguous. */
static bool suits_bundles(const st_fourier_lines *lines, int64_t length, int lanes) {
  enum { LONGEST_ROW = 256, LONGEST_COLUMN = 64 << 10 };
  bool are_rows =
      lines->source.step == lines->source.itemsize && lines->target.step == lines->target.itemsize;
  int64_t longest = 4 * lines->count < lanes ? 2 * lanes : are_rows ? LONGEST_ROW : LONGEST_COLUMN;
  if (lines->count == 1) longest = 2 * lanes;
  if (length > st_max(longest, ST_LARGEST_RADIX)) return false;
  int radices[ST_MOST_RADICES], count = st_fourier_radices(length, ST_LARGEST_RADIX, radices);
  return count >= 0 && (length <= longest || count == 1);
}

st_status st_cpu_fourier(st_engine *engine, const st_fourier_job *job) {
  st_fourier_lines lines;
  st_describe_lines(job, &lines);
  bool is_paired = (lines.source.is_real || lines.target.is_real) && job->length % 2 == 0;
  st_fourier_key key = {.dtype = st_complex_dtype(job->target->dtype),
                        .length = is_paired ? job->length / 2 : job->length};
  bool is_bundled =
      suits_bundles(&lines, key.length, st_fourier_kernels_for(engine->arch, key.dtype)->lanes);
  key.form = (int)engine->arch | is_bundled * ST_FORM_IN_BUNDLES | is_paired * ST_FORM_PAIRED;
  st_fourier_plan *plan;
  ST_TRY(
      st_take_fourier_plan(engine, &key, sizeof(st_cpu_fourier_plan), st_cpu_plan_fourier, &plan));
  st_status status = (is_bundled ? st_fourier_in_bundles : st_fourier_line_by_line)(
      engine, job, &lines, (st_cpu_fourier_plan *)plan);
  st_return_fourier_plan(engine, plan);
  return status;
}
