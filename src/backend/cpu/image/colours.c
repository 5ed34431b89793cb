/* Shares the pixels of a colour conversion among threads. */
#include "backend/cpu/image/vision.h"
#include "core/parallel.h"

enum { PIECE = 4096 };

typedef struct {
  const st_colour_job *job;
  const st_colour_kernels *kernels;
  int64_t pixels;
} converting;

static void convert_pieces(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const converting *self = context;
  self->kernels->convert(self->job, first * PIECE, st_min(end * PIECE, self->pixels));
}

st_status st_cpu_convert_colours(st_engine *engine, const st_colour_job *job) {
  const int64_t *size = job->picture->shape.lengths;
  converting self = {job, ST_FOR_ARCH(engine->arch, st_colours), size[0] * size[1]};
  return st_parallel(engine, &(st_work){.task = convert_pieces,
                                        .context = &self,
                                        .items = st_divide_up(self.pixels, PIECE),
                                        .item_cost = INT64_C(8) * PIECE});
}
