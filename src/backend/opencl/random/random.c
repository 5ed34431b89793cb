/* Launches kernels/random/random.cl and kernels/random/permutation.cl. */
#include "backend/opencl/primitives.h"
#include "backend/opencl/runtime/launch.h"

extern const char st_kernel_text_binary64[], st_kernel_text_philox[], st_kernel_text_random[],
    st_kernel_text_permutation[];

enum {
  /* A work-item takes up to this many places, once every compute unit has GROUPS_PER_UNIT
     groups. */
  GPU_RUN = 8,
  GROUPS_PER_UNIT = 8,
  CPU_RUN = 4096,
  BLOCK_WORK = 32, /* the work of making a block of Philox, and the values from it */
};

typedef struct {
  const st_device_kernel *kernel;
  st_launch_grid grid;
  int64_t run;
} launch;

static st_status prepare(st_engine *engine, st_device *device, const st_kernel_source *source,
                         const char *name, int64_t places, launch *self) {
  ST_TRY(st_opencl_kernel(engine, device, source, name, &self->kernel));
  int64_t size = device->gpu_shape ? st_kernel_group_size(self->kernel, ST_GROUP_ITEMS) : 1;
  self->run = st_clamp(places / (size * GROUPS_PER_UNIT * device->compute_units), 1,
                       device->gpu_shape ? GPU_RUN : CPU_RUN);
  int64_t share = size * self->run;
  self->grid = (st_launch_grid){st_divide_up(places, share), {size}, share * BLOCK_WORK};
  return ST_OK;
}

/* One program serves all dtypes of a size. */
static const char *options_for(const st_tensor *result) {
  switch (st_itemsize(result->dtype)) {
  case 1: return "-D WORD=uchar";
  case 2: return "-D WORD=ushort";
  case 4: return "-D WORD=uint -D REAL=float -D BITS_OF=as_uint";
  default:
    return st_tensor_device(result)->facts.fp64 ? "-D WORD=ulong -D REAL=double -D BITS_OF=as_ulong"
                                                : "-D WORD=ulong";
  }
}

/* Launches a kernel that takes FILL_PARAMETERS, then `first`, and then `second` unless that is
   empty. */
static st_status fill(st_engine *engine, const char *name, st_draw draw, const st_tensor *result,
                      st_kernel_argument first, st_kernel_argument second) {
  st_kernel_source source = {
      .options = options_for(result),
      .files = {st_kernel_text_binary64, st_kernel_text_philox, st_kernel_text_random}};
  int64_t count = st_tensor_size(result);
  launch self;
  ST_TRY(prepare(engine, st_tensor_device(result), &source, name, st_divide_up(count, 2), &self));
  st_kernel_argument arguments[] = {ST_BUFFER(result->storage),
                                    ST_LONG(result->offset),
                                    ST_LONG(count),
                                    ST_LONG(self.run),
                                    ST_BYTES(&draw, sizeof draw),
                                    first,
                                    second};
  return st_opencl_launch(engine, self.kernel, &self.grid, arguments,
                          ST_COUNT_OF(arguments) - !second.value);
}

static st_status permute(st_engine *engine, st_draw draw, const st_storage *lists,
                         const st_tensor *result) {
  static const struct {
    const char *name;
    int argument_count;
  } passes[] = {{"clear_picks", 3}, {"list_picks", 4}, {"follow_picks", 6}};
  st_kernel_source source = {.files = {st_kernel_text_philox, st_kernel_text_permutation}};
  int64_t count = st_tensor_size(result);
  for (int pass = 0; pass < ST_COUNT_OF(passes); pass++) {
    launch self;
    ST_TRY(prepare(engine, lists->device, &source, passes[pass].name, count, &self));
    st_kernel_argument arguments[] = {ST_BUFFER(lists),           ST_LONG(count),
                                      ST_LONG(self.run),          ST_BYTES(&draw, sizeof draw),
                                      ST_BUFFER(result->storage), ST_LONG(result->offset)};
    ST_TRY(
        st_opencl_launch(engine, self.kernel, &self.grid, arguments, passes[pass].argument_count));
  }
  return ST_OK;
}

/* The lists are built with atomics, which OpenCL 1.2 has only for 32 bits. */
static st_status draw_permutation(st_engine *engine, st_draw draw, const st_tensor *result) {
  int64_t count = st_tensor_size(result);
  if (count > UINT32_MAX)
    return st_refuse(engine, "a device can permute at most %" PRIu32 " numbers, not %" PRId64,
                     UINT32_MAX, count);
  st_storage *lists;
  ST_TRY(st_opencl_allocate(engine, st_tensor_device(result), 2 * count * (int64_t)sizeof(cl_uint),
                            &lists));
  st_status status = permute(engine, draw, lists, result);
  st_storage_release(lists);
  return status;
}

st_status st_opencl_random(st_engine *engine, const st_random_job *job) {
  const st_tensor *result = job->result;
  switch (job->law) {
  case ST_UNIFORM:
    return fill(engine, "draw_uniform", job->draw, result,
                ST_BYTES(&job->uniform, sizeof job->uniform), ST_BYTES(NULL, 0));
  case ST_NORMAL:
    if (result->dtype == ST_FLOAT64)
      return fill(engine, "draw_normal", job->draw, result, ST_VALUE(double, job->normal.mean),
                  ST_VALUE(double, job->normal.std));
    return fill(engine, "draw_normal", job->draw, result, ST_VALUE(float, job->normal.mean),
                ST_VALUE(float, job->normal.std));
  case ST_INTEGERS:
    return fill(engine, "draw_integers", job->draw, result, ST_VALUE(uint64_t, job->integers.low),
                ST_VALUE(uint64_t, job->integers.span + 1));
  case ST_PERMUTATION: break;
  }
  return draw_permutation(engine, job->draw, result);
}
