#include "backend/opencl/product/gemm.h"

#include <stdio.h>

#include "backend/opencl/runtime/work_groups.h"

extern const char st_kernel_text_gemm[], st_kernel_text_product[];

enum {
  GPU_SIDE = 16,  /* work-items along each side of a group */
  GPU_STEP = 16,  /* terms of a sum in local memory at once */
  LARGE_STEP = 8, /* the same for the largest tiles, whose sums leave fewer registers */
  CPU_QUADS = 4,  /* On a CPU, a group of one work-item makes a tile of 16 x 16. */
  CPU_STEP = 16,
  TILES_PER_FOUR_UNITS = 5, /* Tiles shrink until every four compute units have this many. */
  /* A launch adds at most this many terms of each sum, which bounds the time that a group takes. */
  MOST_TERMS = 1 << 15,
  GPU_RUN = 2,
  CPU_RUN = 1024,
};

/* These become the constants of the same names in kernels/product/gemm.cl. */
typedef struct {
  int64_t side, row_quads, column_quads, step;
} tile_shape;

/* This must match `tiling` in kernels/product/gemm.cl. */
typedef struct {
  cl_long rows, columns, first_term, end_term;
  st_divisor across, down;
} tiling;

/* Integers are multiplied as unsigned words, which wrap. */
static st_status find_kernel(st_engine *engine, const st_gemm *job, const char *constants,
                             const char *tiles, const char *name, const st_device_kernel **kernel) {
  st_dtype dtype = job->c->dtype;
  char options[256];
  snprintf(options, sizeof options, "-D IS_FLOAT=%d -D ELEMENT=%s -D WIDE=%d %s",
           st_is_float(dtype),
           st_opencl_type(st_is_integer(dtype) ? st_word_dtype(st_itemsize(dtype)) : dtype),
           st_is_wide(job->largest_position), constants);
  st_kernel_source source = {
      .options = options,
      .files = {st_kernel_text_positions, st_kernel_text_product, job->file, tiles}};
  return st_opencl_kernel(engine, st_tensor_device(job->c), &source, name, kernel);
}

static st_status launch(st_engine *engine, const st_device_kernel *kernel,
                        const st_launch_grid *grid, const st_gemm *job, st_kernel_argument last) {
  const st_tensor *bias = job->bias;
  return ST_LAUNCH(engine, kernel, grid, ST_BUFFER(job->c->storage), ST_BUFFER(job->a->storage),
                   ST_BUFFER(job->b->storage), ST_BUFFER((bias ? bias : job->a)->storage),
                   ST_LONG(bias ? bias->offset : -1), job->operands, last);
}

static tiling cut_tiles(const st_gemm *job, const tile_shape *tile) {
  return (tiling){
      .rows = job->rows,
      .columns = job->columns,
      .across = st_divisor_of(st_divide_up(job->columns, 4 * tile->column_quads * tile->side)),
      .down = st_divisor_of(st_divide_up(job->rows, 4 * tile->row_quads * tile->side))};
}

static int64_t count_tiles(const st_gemm *job, const tile_shape *tile) {
  tiling tiles = cut_tiles(job, tile);
  return job->products * tiles.across.length * tiles.down.length;
}

/* Larger tiles read less memory for each sum, but must not leave compute units idle. */
static tile_shape choose_tile(const st_gemm *job, int64_t side) {
  const st_device *device = st_tensor_device(job->c);
  int64_t size = st_itemsize(job->c->dtype),
          enough = TILES_PER_FOUR_UNITS * device->compute_units / 4;
  tile_shape tile = {1, CPU_QUADS, CPU_QUADS, CPU_STEP};
  if (device->gpu_shape) {
    tile = (tile_shape){side, 1, 1, GPU_STEP};
    if (size == 4 && job->rows > 4 * side) tile.row_quads = 2;
    if (job->columns > 4 * side) tile.column_quads = 2;
    if (count_tiles(job, &tile) < enough) tile.row_quads = 1;
    if (count_tiles(job, &tile) < enough) tile.column_quads = 1;
    if (tile.row_quads * tile.column_quads * size >= 16) tile.step = LARGE_STEP;
  }
  int64_t term_bytes = 4 * size * ((tile.row_quads + tile.column_quads) * tile.side + 2);
  while (tile.step > 4 && tile.step * term_bytes > device->local_bytes / 2) tile.step /= 2;
  return tile;
}

typedef struct {
  st_engine *engine;
  const st_gemm *job;
  tile_shape tile;
  const st_device_kernel *kernel;
} tile_build;

/* Builds the kernel for the largest square work-group of at most `items` work-items. */
static st_status build_for_tile(void *context, int64_t items, st_group_fit *fit) {
  tile_build *self = context;
  const st_gemm *job = self->job;
  int64_t side = GPU_SIDE;
  while (side * side > items) side /= 2;
  tile_shape tile = self->tile = choose_tile(job, side);
  bool is_gpu = st_tensor_device(job->c)->gpu_shape;
  char constants[160];
  snprintf(constants, sizeof constants,
           "-D SIDE=%d -D ROW_QUADS=%d -D COLUMN_QUADS=%d -D STEP=%d -D LEFT_ALONG_DEPTH=%d "
           "-D RIGHT_ALONG_DEPTH=%d",
           (int)tile.side, (int)tile.row_quads, (int)tile.column_quads, (int)tile.step,
           is_gpu && job->a_along_depth, is_gpu && job->b_along_depth);
  ST_TRY(find_kernel(self->engine, job, constants, st_kernel_text_gemm, "multiply_tiles",
                     &self->kernel));
  *fit = (st_group_fit){.needed = tile.side * tile.side, .allowed = self->kernel->group_size};
  return ST_OK;
}

st_status st_gemm_in_tiles(st_engine *engine, const st_gemm *job) {
  const st_device *device = st_tensor_device(job->c);
  tile_build built = {.engine = engine, .job = job};
  ST_TRY(st_fit_group(device, st_min(GPU_SIDE * GPU_SIDE, device->local_bytes / 32), build_for_tile,
                      &built));
  tile_shape tile = built.tile;
  tiling tiles = cut_tiles(job, &tile);
  int64_t items = tile.side * tile.side, sums = 16 * tile.row_quads * tile.column_quads * items;
  for (; tiles.first_term < job->depth; tiles.first_term = tiles.end_term) {
    int64_t terms = st_min(job->depth - tiles.first_term, MOST_TERMS);
    tiles.end_term = tiles.first_term + terms;
    int64_t work = sums * (ST_MOVE_WORK + terms / st_multiplications_per_work(device));
    st_launch_grid grid = {count_tiles(job, &tile), {items}, work};
    ST_TRY(launch(engine, built.kernel, &grid, job, ST_BYTES(&tiles, sizeof tiles)));
  }
  return ST_OK;
}

st_status st_gemm_directly(st_engine *engine, const st_gemm *job, const char *name, int64_t total,
                           int64_t work) {
  const st_device_kernel *kernel;
  ST_TRY(find_kernel(engine, job, "", NULL, name, &kernel));
  bool is_gpu = kernel->device->gpu_shape;
  int64_t size = is_gpu ? st_kernel_group_size(kernel, ST_GROUP_ITEMS) : 1;
  int64_t run = st_clamp(ST_GROUP_WORK / (size * work), 1, is_gpu ? GPU_RUN : CPU_RUN);
  st_launch_grid grid = {st_divide_up(total, size * run), {size}, size * run * work};
  cl_long shares[] = {total, run};
  return launch(engine, kernel, &grid, job, ST_BYTES(shares, sizeof shares));
}
