/* Finds the devices, and proves that each works before it is given a number. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/opencl/product/clblast.h"
#include "backend/opencl/runtime/launch.h"

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64, NO_PLATFORM = -1001 };

/* Probing a device starts a compiler, which is slow, so a candidate is tried only when a script
   asks for its number or a later one. */
typedef struct st_opencl {
  cl_device_id candidates[MOST_DEVICES]; /* GPUs first */
  st_device *devices[MOST_DEVICES];
  int candidate_count, tried, count;
  st_text obstacle; /* the latest reason why a device is missing */
} device_list;

/* The kernels need at least these. Only devices of OpenCL's embedded profile may offer less. */
enum { LEAST_PARAMETER_BYTES = 1024, LEAST_LOCAL_BYTES = 4096 };

typedef struct {
  st_engine *engine;
  st_device *device;
} trial;

static void note_obstacle(device_list *list, const char *reason) {
  snprintf(list->obstacle.text, sizeof list->obstacle.text, "%.*s",
           (int)sizeof list->obstacle.text - 1, reason);
}

static void note_failure(device_list *list, const char *call, cl_int code) {
  snprintf(list->obstacle.text, sizeof list->obstacle.text, "%s failed with status %d", call, code);
}

static void add_candidates(device_list *list, cl_platform_id platform, bool gpus) {
  cl_device_id found[MOST_DEVICES];
  cl_uint count = 0;
  cl_int code = st_cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, found, &count);
  if (code != CL_SUCCESS) count = 0;
  if (code != CL_SUCCESS && code != CL_DEVICE_NOT_FOUND) note_failure(list, "clGetDeviceIDs", code);
  for (cl_uint i = 0; i < count && i < MOST_DEVICES && list->candidate_count < MOST_DEVICES; i++) {
    cl_device_type type = 0;
    st_cl.GetDeviceInfo(found[i], CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (((type & CL_DEVICE_TYPE_GPU) != 0) == gpus)
      list->candidates[list->candidate_count++] = found[i];
  }
}

static st_status find_candidates(void *context) {
  device_list *list = context;
  cl_platform_id platforms[MOST_PLATFORMS];
  cl_uint count = 0;
  cl_int code = st_cl.GetPlatformIDs(MOST_PLATFORMS, platforms, &count);
  if (code != CL_SUCCESS) count = 0;
  note_obstacle(list, count > 0 ? "the OpenCL drivers list no device" : st_opencl_driver_advice());
  if (code != CL_SUCCESS && code != NO_PLATFORM) note_failure(list, "clGetPlatformIDs", code);
  for (int gpus = 1; gpus >= 0; gpus--)
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
      add_candidates(list, platforms[i], gpus);
  return ST_OK;
}

static st_status open_list(st_engine *engine) {
  if (engine->opencl)
    return engine->opencl->candidate_count > 0 ? st_opencl_check_process(engine) : ST_OK;
  st_status loaded = engine->policy.no_opencl ? st_refuse(engine, "the host has turned OpenCL off")
                                              : st_opencl_load(engine);
  if (loaded == ST_NO_MEMORY) return loaded;
  if (loaded == ST_OK) ST_TRY(st_opencl_check_process(engine));
  device_list *list = engine->opencl = st_allocate(engine, sizeof *list);
  if (!list) return ST_NO_MEMORY;
  memset(list, 0, sizeof *list);
  if (loaded == ST_OK) return st_opencl_keeping_signals(find_candidates, list);
  note_obstacle(list, engine->error);
  return ST_OK;
}

static st_status query_limits(st_engine *engine, st_device *device) {
  cl_ulong memory = 0, largest = 0, local = 0;
  cl_uint units = 0;
  size_t group = 0, parameters = 0, sides[16] = {0};
#define QUERY(name, value) \
  ST_CL(engine, GetDeviceInfo, device->handle, CL_DEVICE_##name, sizeof(value), &(value), NULL)
  ST_TRY(QUERY(GLOBAL_MEM_SIZE, memory));
  ST_TRY(QUERY(MAX_MEM_ALLOC_SIZE, largest));
  ST_TRY(QUERY(LOCAL_MEM_SIZE, local));
  ST_TRY(QUERY(MAX_COMPUTE_UNITS, units));
  ST_TRY(QUERY(MAX_WORK_GROUP_SIZE, group));
  ST_TRY(QUERY(MAX_WORK_ITEM_SIZES, sides));
  ST_TRY(QUERY(MAX_PARAMETER_SIZE, parameters));
  device->facts.memory = (int64_t)memory;
  device->largest_buffer = (int64_t)largest;
  device->local_bytes = (int64_t)local;
  device->compute_units = st_max(units, 1);
  device->group_size = st_min((int64_t)group, st_min((int64_t)sides[0], (int64_t)sides[1]));
  device->parameter_bytes = (int64_t)parameters;
  return ST_OK;
}

static st_status query_kind(st_engine *engine, st_device *device) {
  char name[1024] = "";
  cl_device_type type = 0;
  cl_device_fp_config singles = 0, doubles = 0;
  cl_bool is_unified = CL_TRUE;
  ST_TRY(QUERY(NAME, name));
  snprintf(device->name, sizeof device->name, "%.*s", (int)sizeof device->name - 1, name);
  ST_TRY(QUERY(TYPE, type));
  ST_TRY(QUERY(HOST_UNIFIED_MEMORY, is_unified));
  device->facts.has_own_memory = !is_unified;
  ST_TRY(QUERY(SINGLE_FP_CONFIG, singles));
  device->facts.fp64 = QUERY(DOUBLE_FP_CONFIG, doubles) == ST_OK && doubles != 0;
  device->rounds_division = singles & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  bool is_gpu = type & CL_DEVICE_TYPE_GPU, is_cpu = !is_gpu && type & CL_DEVICE_TYPE_CPU;
  device->facts.type = is_gpu ? "gpu" : is_cpu ? "cpu" : "other";
  const char *shape = getenv("STRIATE_OPENCL_SHAPE");
  device->gpu_shape = shape && *shape ? strcmp(shape, "cpu") != 0 : !is_cpu;
  return ST_OK;
}

/* Refuses a device that would build the probe's kernel, but fail later or give wrong numbers. */
static st_status check_shortcomings(st_engine *engine, const st_device *device) {
  const cl_device_fp_config ieee = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  char version[1024] = "";
  cl_bool is_little_endian = CL_FALSE;
  cl_device_fp_config singles = 0;
  ST_TRY(QUERY(VERSION, version));
  ST_TRY(QUERY(ENDIAN_LITTLE, is_little_endian));
  ST_TRY(QUERY(SINGLE_FP_CONFIG, singles));
  if (strcmp(version, "OpenCL 1.2") < 0)
    return st_refuse(engine, "it has %s, and 1.2 is needed", version);
  if (!is_little_endian) return st_refuse(engine, "it is big-endian");
  if ((singles & ieee) != ieee)
    return st_refuse(engine, "its floats do not round to nearest, or have no infinity and NaN");
  if (device->parameter_bytes >= LEAST_PARAMETER_BYTES && device->local_bytes >= LEAST_LOCAL_BYTES)
    return ST_OK;
  return st_refuse(engine,
                   "it has %" PRId64 " bytes for arguments and %" PRId64
                   " of local memory, and %d and %d are needed",
                   device->parameter_bytes, device->local_bytes, LEAST_PARAMETER_BYTES,
                   LEAST_LOCAL_BYTES);
}

static st_status connect_device(void *context) {
  st_engine *engine = ((trial *)context)->engine;
  st_device *device = ((trial *)context)->device;
  cl_platform_id platform = NULL;
  ST_TRY(ST_CL(engine, GetDeviceInfo, device->handle, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
               &platform, NULL));
  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
  cl_int code;
  device->context = st_cl.CreateContext(properties, 1, &device->handle, NULL, NULL, &code);
  ST_TRY(st_opencl_status(engine, "clCreateContext", code));
  device->queue = st_cl.CreateCommandQueue(device->context, device->handle, 0, &code);
  return st_opencl_status(engine, "clCreateCommandQueue", code);
}

/* Opens a device and builds a tiny kernel, since some drivers list devices that cannot compile, or
   that have no 64-bit integers. */
static st_status probe(st_engine *engine, st_device *device) {
  ST_TRY(query_kind(engine, device));
  ST_TRY(query_limits(engine, device));
  ST_TRY(check_shortcomings(engine, device));
  ST_TRY(st_opencl_keeping_signals(connect_device, &(trial){engine, device}));
  ST_TRY(st_buffer_pool_open(engine, device));
  static const char text[] = "kernel void probe(global long *x) { *x /= x[1]; }";
  st_kernel_source source = {.files = {text}};
  const st_device_kernel *kernel;
  return st_opencl_kernel(engine, device, &source, "probe", &kernel);
}

void st_device_release(st_device *device) {
  if (atomic_fetch_sub(&device->references, 1) > 1) return;
  if (device->queue && !st_opencl_is_forked()) {
    st_cl.Finish(device->queue);
    st_cl.ReleaseCommandQueue(device->queue);
  }
  if (device->context && !st_opencl_is_forked()) st_cl.ReleaseContext(device->context);
  st_buffer_pool_free(device);
  free(device);
}

static void close_device(st_device *device) {
  if (device->queue && !st_opencl_is_forked()) st_cl.Finish(device->queue);
  st_device_forget_programs(device);
  st_device_forget_tables(device);
  st_device_forget_staging(device);
  st_clblast_forget(device);
  st_buffer_pool_close(device);
  st_device_release(device);
}

static st_status try_candidate(st_engine *engine, device_list *list) {
  st_device *device = st_allocate(engine, sizeof *device);
  if (!device) return ST_NO_MEMORY;
  *device = (st_device){.handle = list->candidates[list->tried++], .references = 1};
  device->facts =
      (st_device_facts){.backend = &st_opencl_backend, .id = device->id, .name = device->name};
  snprintf(device->id, sizeof device->id, "opencl:%d", list->count + 1);
  st_status status = probe(engine, device);
  if (status == ST_NO_MEMORY) { /* The device is not at fault, so it is tried again later. */
    list->tried--;
    close_device(device);
    return status;
  }
  if (status == ST_OK) {
    list->devices[list->count++] = device;
    return ST_OK;
  }
  st_explain(engine, "'%s' does not work: %s", device->name, engine->error);
  note_obstacle(list, engine->error);
  close_device(device);
  return ST_OK;
}

st_status st_opencl_device(st_engine *engine, int64_t index, st_device **device) {
  ST_TRY(open_list(engine));
  device_list *list = engine->opencl;
  while (list->count <= index && list->tried < list->candidate_count)
    ST_TRY(try_candidate(engine, list));
  *device = index < list->count ? list->devices[index] : NULL;
  return ST_OK;
}

/* Returns the N of "opencl:N", 1 for "opencl", and 0 for any other name. */
static int64_t device_number(const char *name) {
  static const char prefix[] = "opencl:";
  if (strcmp(name, "opencl") == 0) return 1;
  if (strncmp(name, prefix, strlen(prefix)) != 0) return 0;
  const char *digits = name + strlen(prefix);
  char *end;
  int64_t number = strtoll(digits, &end, 10);
  return isdigit((unsigned char)*digits) && *end == '\0' ? number : 0;
}

st_status st_opencl_find(st_engine *engine, const char *name, st_device **device) {
  const char *chosen = strcmp(name, "opencl") == 0 ? getenv("STRIATE_DEVICE") : NULL;
  const char *origin = chosen && *chosen ? " in STRIATE_DEVICE" : "";
  if (*origin) name = chosen;
  int64_t number = device_number(name);
  if (number < 1)
    return st_refuse(engine, "unknown device '%s'%s (OpenCL devices are opencl:1, opencl:2, ...)",
                     name, origin);
  ST_TRY(st_opencl_device(engine, number - 1, device));
  if (*device) return ST_OK;
  const device_list *list = engine->opencl;
  if (list->count == 0)
    return st_fail(engine, ST_DEVICE_FAILED, "there is no OpenCL device: %s", list->obstacle.text);
  return st_refuse(engine, "there is no device '%s'%s: the last is opencl:%d", name, origin,
                   list->count);
}

st_status st_opencl_synchronize(st_engine *engine) {
  for (int i = 0; engine->opencl && i < engine->opencl->count; i++)
    ST_TRY(st_device_finish(engine, engine->opencl->devices[i]));
  return ST_OK;
}

void st_opencl_close(st_engine *engine) {
  for (int i = 0; engine->opencl && i < engine->opencl->count; i++)
    close_device(engine->opencl->devices[i]);
  free(engine->opencl);
  engine->opencl = NULL;
}
