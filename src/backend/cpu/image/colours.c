/* Shares the pixels of a colour conversion among threads. */
#include "backend/cpu/image/vision.h"
#include "backend/cpu/runtime/kernels.h"
#include "core/parallel.h"

enum { PIECE = 4096 };

typedef struct {
  const st_colour_job *job;
  const st_colour_kernels *kernels;
  const st_move_kernels *moves;
  int64_t pixels;
} converting;

static void convert_pieces(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const converting *self = context;
  self->kernels->convert(self->job, first * PIECE, st_min(end * PIECE, self->pixels));
}

static void repeat_pieces(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const converting *self = context;
  const int64_t size = st_itemsize(self->job->picture->dtype), start = first * PIECE;
  const char *greys = st_tensor_data(self->job->picture) + start * size;
  self->moves->join(st_tensor_data(self->job->result) + 3 * start * size,
                    (const char *[]){greys, greys, greys}, 3,
                    st_min(end * PIECE, self->pixels) - start, size);
}

st_status st_cpu_convert_colours(st_engine *engine, const st_colour_job *job) {
  const int64_t *size = job->picture->shape.lengths;
  converting self = {job, ST_FOR_ARCH(engine->arch, st_colours), st_moves_for(engine->arch),
                     size[0] * size[1]};
  const bool repeats = job->conversion == ST_GREY_TO_RGB;
  const int64_t pieces = st_divide_up(self.pixels, PIECE);
  const int64_t pixel_cost = repeats ? st_divide_up(st_itemsize(job->picture->dtype), 2)
                             : job->conversion == ST_RGB_TO_GREY ? 2
                                                                 : 8;
  return st_parallel(engine, &(st_work){.task = repeats ? repeat_pieces : convert_pieces,
                                        .context = &self,
                                        .items = pieces,
                                        .item_cost = pixel_cost * self.pixels / pieces});
}
