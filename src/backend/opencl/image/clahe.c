/* Launches kernels/image/clahe.cl. */
#include "backend/measure_job.h"
#include "backend/opencl/image/runs.h"
#include "backend/opencl/primitives.h"
#include "backend/opencl/runtime/work_groups.h"

extern const char st_kernel_text_clahe[];

enum { PIXEL_WORK = 64, LEVEL_WORK = 16 };

/* This must match `layout` in kernels/image/clahe.cl. */
typedef struct {
  cl_long picture_offset, result_offset, height, width;
  cl_long tiles_down, tiles_across, tile_height, tile_width, limit, run;
  float inverse_height, inverse_width, scale, unused;
} layout;

static st_status equalise(st_engine *engine, const st_clahe_job *given, const st_storage *counts) {
  const st_storage *picture = given->picture->storage, *tables = given->tables->storage;
  const int64_t *size = given->picture->shape.lengths, *tile = given->tile_size;
  const int64_t *shape = given->tables->shape.lengths, tiles = shape[0] * shape[1];
  layout job = {.picture_offset = given->picture->offset,
                .result_offset = given->result->offset,
                .height = size[0],
                .width = size[1],
                .tiles_down = shape[0],
                .tiles_across = shape[1],
                .tile_height = tile[0],
                .tile_width = tile[1],
                .limit = given->limit,
                .inverse_height = 1 / (float)tile[0],
                .inverse_width = 1 / (float)tile[1],
                .scale = (float)(shape[2] - 1) / (float)(tile[0] * tile[1])};
  st_kernel_source source = {.options = given->picture->dtype == ST_UINT8 ? "-D ELEMENT=uchar"
                                                                          : "-D ELEMENT=ushort",
                             .files = {st_kernel_text_clahe}};
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_kernel(engine, picture->device, &source, "count_tiles", &kernel));
  st_launch_grid grid = st_grid_of_runs(kernel, tiles * tile[0] * tile[1], PIXEL_WORK, &job.run);
  ST_TRY(ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(counts), ST_BUFFER(picture),
                   ST_BYTES(&job, sizeof job)));
  ST_TRY(st_opencl_kernel(engine, picture->device, &source, "make_tables", &kernel));
  grid = (st_launch_grid){tiles, {1}, shape[2] * LEVEL_WORK};
  ST_TRY(ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(tables), ST_BUFFER(counts),
                   ST_BYTES(&job, sizeof job)));
  ST_TRY(st_opencl_kernel(engine, picture->device, &source, "blend_tiles", &kernel));
  grid = st_grid_of_runs(kernel, size[0] * size[1], PIXEL_WORK, &job.run);
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(given->result->storage), ST_BUFFER(picture),
                   ST_BUFFER(tables), ST_BYTES(&job, sizeof job));
}

st_status st_opencl_clahe(st_engine *engine, const st_clahe_job *job) {
  st_tensor counts;
  ST_TRY(st_opencl_scratch(engine, st_tensor_device(job->picture), ST_UINT32,
                           st_tensor_size(job->tables), &counts));
  st_status status = st_opencl_zero(engine, &counts);
  if (status == ST_OK) status = equalise(engine, job, counts.storage);
  st_tensor_release(&counts);
  return status;
}
