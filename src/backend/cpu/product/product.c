/* Cuts matrix products into tiles for threads, and tiles into pieces that are short enough to
   interrupt. */
#include "backend/cpu/product/product.h"

enum {
  /* The plain kernel finishes this many multiplications before the BLAS would start. */
  TINY = 128,
  BLAS_PIECE = 1 << 30, /* multiplications between polls */
  /* the same for the plain kernel; this also keeps the piece of b in cache */
  PLAIN_PIECE = 1 << 21,
  READ_PER_PIECE = 1 << 24,
  READ_PER_VECTOR = 1 << 20,
  LONGEST_SIDE = 2048,
  LONGEST_VECTOR = 16 << 10, /* past this, OpenBLAS gives up its kernels for short rows */
  SHORTEST_SIDE = 16,
  LONG_SUM = 64 << 10,
  /* This many float multiplications take the time of one simple operation on an element. */
  PER_OPERATION = 16,
};

static st_matrix matrix_at(st_matrix matrix, int64_t row, int64_t column, st_dtype dtype) {
  matrix.data += (row * matrix.row_step + column * matrix.column_step) * st_itemsize(dtype);
  return matrix;
}

/* Returns the product that computes at most `rows` x `columns` of c, starting at `row` and
   `column`. */
static st_multiplication tile_of(const st_multiplication *job, int64_t row, int64_t rows,
                                 int64_t column, int64_t columns) {
  st_multiplication tile = *job;
  tile.c = matrix_at(job->c, row, column, job->dtype);
  tile.a = matrix_at(job->a, row, 0, job->dtype);
  tile.b = matrix_at(job->b, 0, column, job->dtype);
  tile.rows = st_min(rows, job->rows - row);
  tile.columns = st_min(columns, job->columns - column);
  return tile;
}

/* Runs `kernel` on pieces of the depth, of at most `budget` multiplications. Returns false if the
   worker was stopped. */
static bool multiply_in_pieces(const st_worker *worker, const st_multiplication *job,
                               void (*kernel)(const st_multiplication *), int64_t budget) {
  int64_t depth =
      st_min(budget / (job->rows * job->columns), READ_PER_PIECE / (job->rows + job->columns));
  for (int64_t k = 0; k < job->depth; k += depth) {
    if (k > 0 && st_worker_stopped(worker)) return false;
    st_multiplication piece = *job;
    piece.a = matrix_at(job->a, 0, k, job->dtype);
    piece.b = matrix_at(job->b, k, 0, job->dtype);
    piece.depth = st_min(depth, job->depth - k);
    piece.accumulates |= k > 0;
    kernel(&piece);
  }
  return true;
}

/* The BLAS would spend its time on padding these, however deep they are. */
static bool is_narrow(const st_multiplication *job) {
  enum { MOST = 4 };
  return st_is_float(job->dtype) && job->b.column_step == 1 &&
         st_min(job->rows, job->columns) > 1 && st_max(job->rows, job->columns) <= MOST;
}

void st_multiply(st_arch arch, const st_worker *worker, const st_multiplication *job) {
  void (*plain)(const st_multiplication *) = ST_FOR_ARCH(arch, st_products)->of[job->dtype];
  if (job->rows * job->columns <= TINY && job->rows * job->columns * job->depth <= TINY) {
    plain(job);
    return;
  }
  bool by_blas = st_is_inexact(job->dtype) && !is_narrow(job) &&
                 st_blas_takes(job->c, job->rows, job->columns) &&
                 st_blas_takes(job->a, job->rows, job->depth) &&
                 st_blas_takes(job->b, job->depth, job->columns);
  /* A call with a vector takes a lock in the BLAS, so threads must not make many short ones. */
  int64_t side = LONGEST_SIDE;
  if (job->rows == 1 || job->columns == 1)
    side = st_clamp(READ_PER_VECTOR / st_max(job->depth, 1), side, LONGEST_VECTOR);
  int64_t rows = by_blas ? side : 64, columns = by_blas ? side : 512;
  for (int64_t row = 0; row < job->rows; row += rows)
    for (int64_t column = 0; column < job->columns; column += columns) {
      st_multiplication tile = tile_of(job, row, rows, column, columns);
      if ((row > 0 || column > 0) && st_worker_stopped(worker)) return;
      if (!multiply_in_pieces(worker, &tile, by_blas ? st_blas_multiply : plain,
                              by_blas ? BLAS_PIECE : PLAIN_PIECE))
        return;
    }
}

typedef struct {
  st_arch arch;
  const st_tensor *a, *b;
  st_multiplication first;
  int64_t rows, columns; /* of a tile */
  int64_t across, tiles; /* the tiles in one row of tiles, and in one product */
} batch;

static st_multiplication product_number(const batch *self, int64_t number) {
  st_multiplication job = self->first;
  int64_t size = st_itemsize(job.dtype);
  job.c.data += number * job.rows * job.columns * size;
  for (int axis = self->a->shape.ndim - 3; axis >= 0; axis--) {
    int64_t length = self->a->shape.lengths[axis], index = axis > 0 ? number % length : number;
    job.a.data += index * self->a->strides[axis] * size;
    job.b.data += index * self->b->strides[axis] * size;
    if (axis > 0) number /= length;
  }
  return job;
}

static void multiply_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const batch *self = context;
  for (int64_t item = first; item < end; item++) {
    st_multiplication job = product_number(self, self->tiles > 1 ? item / self->tiles : item);
    if (self->tiles > 1)
      job = tile_of(&job, item % self->tiles / self->across * self->rows, self->rows,
                    item % self->across * self->columns, self->columns);
    st_multiply(self->arch, worker, &job);
  }
}

/* Each tile packs its own operands, so this makes the fewest and squarest tiles that still give the
   workers equal shares. */
static void cut_tiles(batch *self, int64_t products, int64_t workers) {
  int64_t rows = self->first.rows, columns = self->first.columns, down = 1, across = 1;
  int64_t wanted = products >= 4 * workers ? 1 : workers / st_gcd(products, workers);
  for (int64_t factor = wanted; wanted > 1; factor = wanted) {
    for (int64_t smaller = 2; smaller < factor; smaller++)
      if (wanted % smaller == 0) factor = smaller;
    *(rows / down >= columns / across ? &down : &across) *= factor;
    wanted /= factor;
  }
  self->rows = st_round_up(st_divide_up(rows, down), SHORTEST_SIDE);
  self->columns = st_round_up(st_divide_up(columns, across), SHORTEST_SIDE);
  self->across = st_divide_up(columns, self->columns);
  self->tiles = st_divide_up(rows, self->rows) * self->across;
}

static st_matrix last_matrix(const st_tensor *tensor) {
  const int64_t *steps = tensor->strides + tensor->shape.ndim - 2;
  return (st_matrix){st_tensor_data(tensor), steps[0], steps[1]};
}

static int64_t cost_of(const st_multiplication *job) {
  double rows = (double)job->rows, columns = (double)job->columns, depth = (double)job->depth;
  double cost = rows * columns * (1 + depth / (st_is_inexact(job->dtype) ? PER_OPERATION : 1)) +
                (rows + columns) * depth;
  if (st_is_complex(job->dtype)) cost *= 4;
  return cost < 0x1p62 ? (int64_t)cost : INT64_C(1) << 62;
}

/* Tiles cannot share one long sum among threads, but a reduction can. */
bool st_cpu_matmul_suits(const st_matmul_job *job) {
  return st_tensor_size(job->c) > 1 || job->a->shape.lengths[job->a->shape.ndim - 1] < LONG_SUM;
}

st_status st_cpu_matmul(st_engine *engine, const st_matmul_job *job) {
  const st_tensor *c = job->c, *a = job->a, *b = job->b;
  int last = c->shape.ndim - 1;
  batch self = {.arch = engine->arch,
                .a = a,
                .b = b,
                .first = {c->dtype, last_matrix(c), last_matrix(a), last_matrix(b),
                          c->shape.lengths[last - 1], c->shape.lengths[last],
                          a->shape.lengths[last], false}};
  int64_t products = st_tensor_size(c) / (self.first.rows * self.first.columns);
  st_work work = {.task = multiply_tiles,
                  .context = &self,
                  .items = products * ST_MOST_PRODUCT_WORKERS,
                  .item_cost = cost_of(&self.first) / ST_MOST_PRODUCT_WORKERS + 1,
                  .most_workers = ST_MOST_PRODUCT_WORKERS};
  cut_tiles(&self, products, st_work_workers(engine, &work));
  work.items = products * self.tiles;
  work.item_cost = cost_of(&self.first) / self.tiles;
  return st_run_products(engine, c->dtype, &work);
}
