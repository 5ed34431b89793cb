/* Builds programs, and keeps the most recently used ones of each device with their kernels. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/opencl/runtime/launch.h"

extern const char st_kernel_text_preamble[];

enum { MOST_PROGRAMS = 256 };

typedef struct cached_kernel {
  struct cached_kernel *next;
  st_device_kernel kernel;
  char name[];
} cached_kernel;

typedef struct st_cached_program {
  struct st_cached_program *next; /* used less recently */
  cl_program handle;
  cached_kernel *kernels;
  const char *files[ST_MAX_KERNEL_FILES];
  size_t options_length, key_bytes;
  char text[]; /* the options, then the key of the generated text */
} cached_program;

/* A request is for one program. In its source, empty strings replace NULL options and a NULL
   key. */
typedef struct {
  st_engine *engine;
  st_device *device;
  st_kernel_source source;
  size_t options_length;
  cl_program built;
} request;

static void free_programs(cached_program *program) {
  bool has_driver = !st_opencl_is_forked();
  for (cached_program *next; program; program = next) {
    for (cached_kernel *kernel = program->kernels, *after; kernel; kernel = after) {
      after = kernel->next;
      if (has_driver) st_cl.ReleaseKernel(kernel->kernel.handle);
      free(kernel);
    }
    next = program->next;
    if (has_driver) st_cl.ReleaseProgram(program->handle);
    free(program);
  }
}

void st_device_forget_programs(st_device *device) {
  device->programs_released++;
  free_programs(device->programs);
  device->programs = NULL;
}

static st_status quote_log(const request *self) {
  size_t bytes = 0;
  cl_device_id device = self->device->handle;
  st_cl.GetProgramBuildInfo(self->built, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
  char *log = calloc(bytes + 1, 1);
  if (log) st_cl.GetProgramBuildInfo(self->built, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
  st_explain(self->engine, "%s on %s; the compiler said:\n%s", self->engine->error,
             self->device->name, log && *log ? log : "nothing");
  free(log);
  return ST_DEVICE_FAILED;
}

/* The option -w stops some compilers from printing a count of warnings on the host's standard
   error. */
static st_status compile(void *context) {
  const request *self = context;
  const st_device *device = self->device;
  char *options = NULL;
  if (asprintf(&options, "-cl-std=CL1.2 -w -D GPU_SHAPE=%d -D HAS_FP64=%d %s %s", device->gpu_shape,
               device->facts.fp64,
               device->rounds_division ? "-cl-fp32-correctly-rounded-divide-sqrt" : "",
               self->source.options) < 0)
    return st_fail(self->engine, ST_NO_MEMORY, "not enough memory");
  st_status status =
      ST_CL(self->engine, BuildProgram, self->built, 1, &device->handle, options, NULL, NULL);
  free(options);
  return status == ST_DEVICE_FAILED ? quote_log(self) : status;
}

static st_status generate(const request *self, char **text) {
  size_t length;
  FILE *file = open_memstream(text, &length);
  if (!file) return st_fail(self->engine, ST_NO_MEMORY, "not enough memory");
  self->source.generated.write(file, self->source.generated.context);
  bool is_whole = !ferror(file);
  is_whole &= fclose(file) == 0;
  return is_whole ? ST_OK : st_fail(self->engine, ST_NO_MEMORY, "not enough memory");
}

static st_status build(request *self, const char *generated) {
  const char *parts[2 + ST_MAX_KERNEL_FILES] = {st_kernel_text_preamble};
  cl_uint count = 1;
  if (generated) parts[count++] = generated;
  for (int i = 0; i < ST_MAX_KERNEL_FILES; i++)
    if (self->source.files[i]) parts[count++] = self->source.files[i];
  cl_int code;
  self->built = st_cl.CreateProgramWithSource(self->device->context, count, parts, NULL, &code);
  ST_TRY(st_opencl_status(self->engine, "clCreateProgramWithSource", code));
  st_status status = st_opencl_keeping_signals(compile, self);
  if (status != ST_OK) st_cl.ReleaseProgram(self->built);
  return status;
}

static st_status make_program(request *self, cached_program **made) {
  const st_generated_text *generated = &self->source.generated;
  cached_program *program =
      st_allocate(self->engine, sizeof *program + self->options_length + generated->key_bytes);
  if (!program) return ST_NO_MEMORY;
  char *text = NULL;
  st_status status = generated->write ? generate(self, &text) : ST_OK;
  if (status == ST_OK) status = build(self, text);
  free(text);
  if (status != ST_OK) {
    free(program);
    return status;
  }
  *program = (cached_program){.handle = self->built,
                              .options_length = self->options_length,
                              .key_bytes = generated->key_bytes};
  memcpy(program->files, self->source.files, sizeof program->files);
  memcpy(program->text, self->source.options, self->options_length);
  memcpy(program->text + self->options_length, generated->key, generated->key_bytes);
  *made = program;
  return ST_OK;
}

static bool matches(const cached_program *program, const request *self) {
  return program->options_length == self->options_length &&
         program->key_bytes == self->source.generated.key_bytes &&
         memcmp(program->files, self->source.files, sizeof program->files) == 0 &&
         memcmp(program->text, self->source.options, self->options_length) == 0 &&
         memcmp(program->text + self->options_length, self->source.generated.key,
                program->key_bytes) == 0;
}

/* Finds or builds the program, and moves it to the head of the device's list. If the list is full,
   a new program replaces the last. */
static st_status find_program(request *self, cached_program **found) {
  cached_program **slot = &self->device->programs;
  for (int place = 1; *slot && !matches(*slot, self) && place < MOST_PROGRAMS; place++)
    slot = &(*slot)->next;
  cached_program *program = *slot;
  if (program && matches(program, self)) {
    *slot = program->next;
  } else {
    ST_TRY(make_program(self, &program));
    if (*slot) self->device->programs_released++;
    free_programs(*slot);
    *slot = NULL;
  }
  program->next = self->device->programs;
  *found = self->device->programs = program;
  return ST_OK;
}

static st_status query_limits(st_engine *engine, st_device_kernel *kernel) {
  const st_device *device = kernel->device;
  size_t group_size = 0;
  cl_ulong taken = 0;
  ST_TRY(ST_CL(engine, GetKernelWorkGroupInfo, kernel->handle, device->handle,
               CL_KERNEL_WORK_GROUP_SIZE, sizeof group_size, &group_size, NULL));
  ST_TRY(ST_CL(engine, GetKernelWorkGroupInfo, kernel->handle, device->handle,
               CL_KERNEL_LOCAL_MEM_SIZE, sizeof taken, &taken, NULL));
  kernel->group_size = st_clamp((int64_t)group_size, 1, device->group_size);
  kernel->local_bytes = st_max(device->local_bytes - (int64_t)taken, 0);
  return ST_OK;
}

static st_status add_kernel(st_engine *engine, st_device *device, cached_program *program,
                            const char *name) {
  cl_int code;
  st_device_kernel kernel = {.device = device,
                             .handle = st_cl.CreateKernel(program->handle, name, &code)};
  ST_TRY(st_opencl_status(engine, "clCreateKernel", code));
  st_status status = query_limits(engine, &kernel);
  size_t name_bytes = strlen(name) + 1;
  cached_kernel *entry = status == ST_OK ? st_allocate(engine, sizeof *entry + name_bytes) : NULL;
  if (!entry) {
    st_cl.ReleaseKernel(kernel.handle);
    return status == ST_OK ? ST_NO_MEMORY : status;
  }
  *entry = (cached_kernel){program->kernels, kernel};
  memcpy(entry->name, name, name_bytes);
  program->kernels = entry;
  return ST_OK;
}

st_status st_opencl_kernel(st_engine *engine, st_device *device, const st_kernel_source *source,
                           const char *name, const st_device_kernel **kernel) {
  ST_TRY(st_opencl_check_process(engine));
  request self = {.engine = engine, .device = device, .source = *source};
  if (!source->options) self.source.options = "";
  if (!source->generated.key) self.source.generated.key = "";
  self.options_length = strlen(self.source.options);
  cached_program *program;
  ST_TRY(find_program(&self, &program));
  cached_kernel *entry = program->kernels;
  while (entry && strcmp(entry->name, name) != 0) entry = entry->next;
  if (!entry) ST_TRY(add_kernel(engine, device, program, name));
  *kernel = entry ? &entry->kernel : &program->kernels->kernel;
  return ST_OK;
}
