/* An OpenCL layer that counts calls, makes them fail and changes what a device says of itself, and
   the Lua module that controls it. The module also stands in for a host that has signal handlers,
   interrupts and forks. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <lauxlib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <striate.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nvidia_compiler.h"

static cl_icd_dispatch driver, layered;
static int builds, buffers, buffers_made, launches, waits;
static int uploads, blocking_uploads, downloads, copies;
static lua_Integer polls, last_poll;
static char fault[64];
static int fault_code, faults_left, spared;

typedef struct {
  const char *name;
  cl_device_info query;
  bool is_set;
  char value[32];
} fact;

#define FACT(fact_name) \
  { .name = #fact_name, .query = CL_DEVICE_##fact_name }
static fact facts[] = {FACT(DOUBLE_FP_CONFIG),
                       FACT(GLOBAL_MEM_SIZE),
                       FACT(HOST_UNIFIED_MEMORY),
                       FACT(MAX_COMPUTE_UNITS),
                       FACT(VERSION),
                       FACT(ENDIAN_LITTLE),
                       FACT(SINGLE_FP_CONFIG),
                       FACT(MAX_PARAMETER_SIZE),
                       FACT(LOCAL_MEM_SIZE),
                       {0}};

static bool strikes(const char *name) {
  return strcmp(fault, name) == 0 && spared-- <= 0 && faults_left-- > 0;
}

static cl_program create_program(cl_context context, cl_uint count, const char **parts,
                                 const size_t *lengths, cl_int *code) {
  builds++;
  const char *broken = "#error planted_mistake\n", *variadic = "#define planted(...)\n";
  if (strikes("build")) return driver.clCreateProgramWithSource(context, 1, &broken, NULL, code);
  if (strikes("variadic"))
    return driver.clCreateProgramWithSource(context, 1, &variadic, NULL, code);
  return driver.clCreateProgramWithSource(context, count, parts, lengths, code);
}

/* Where STRIATE_NVIDIA_COMPILER names that library, a program must pass it too. */
static cl_int check_with_nvidia(cl_program program, const char *options) {
  const char *library = getenv("STRIATE_NVIDIA_COMPILER");
  if (!library) return CL_SUCCESS;
  size_t bytes = 0;
  driver.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &bytes);
  char *source = malloc(bytes);
  bool passes =
      source &&
      driver.clGetProgramInfo(program, CL_PROGRAM_SOURCE, bytes, source, NULL) == CL_SUCCESS &&
      passes_nvidia_compiler(library, source, options);
  free(source);
  return passes ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
}

/* PoCL takes -DNAME, but OpenCL defines only -D NAME. */
static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*notify)(cl_program, void *), void *data) {
  for (const char *at = strstr(options, "-D"); at; at = strstr(at + 2, "-D"))
    if (at[2] != ' ') return CL_INVALID_BUILD_OPTIONS;
  cl_int code = driver.clBuildProgram(program, count, devices, options, notify, data);
  return code == CL_SUCCESS ? check_with_nvidia(program, options) : code;
}

static cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint most,
                           cl_device_id *devices, cl_uint *count) {
  return strikes("list") ? fault_code : driver.clGetDeviceIDs(platform, type, most, devices, count);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *data,
                            cl_int *code) {
  *code = fault_code;
  if (strikes("shrink")) bytes = 1;
  cl_mem made = strikes("create") ? NULL : driver.clCreateBuffer(context, flags, bytes, data, code);
  buffers += made != NULL;
  buffers_made += made != NULL;
  return made;
}

static cl_int release_buffer(cl_mem buffer) {
  buffers--;
  return driver.clReleaseMemObject(buffer);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset,
                     const size_t *items, const size_t *size, cl_uint count, const cl_event *after,
                     cl_event *event) {
  if (strikes("launch")) return fault_code;
  launches++;
  return driver.clEnqueueNDRangeKernel(queue, kernel, axes, offset, items, size, count, after,
                                       event);
}

static cl_int upload(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                     size_t bytes, const void *data, cl_uint count, const cl_event *after,
                     cl_event *event) {
  uploads++;
  blocking_uploads += blocks != CL_FALSE;
  return driver.clEnqueueWriteBuffer(queue, buffer, blocks, offset, bytes, data, count, after,
                                     event);
}

static cl_int download(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                       size_t bytes, void *data, cl_uint count, const cl_event *after,
                       cl_event *event) {
  downloads++;
  return driver.clEnqueueReadBuffer(queue, buffer, blocks, offset, bytes, data, count, after,
                                    event);
}

static cl_int copy(cl_command_queue queue, cl_mem source, cl_mem target, size_t from, size_t to,
                   size_t bytes, cl_uint count, const cl_event *after, cl_event *event) {
  copies++;
  return driver.clEnqueueCopyBuffer(queue, source, target, from, to, bytes, count, after, event);
}

/* As in a driver, an event that has failed stays so. */
static cl_int await(cl_uint count, const cl_event *events) {
  static cl_event failed;
  cl_int code = driver.clWaitForEvents(count, events);
  if (strikes("event")) driver.clRetainEvent(failed = events[0]);
  return events[0] == failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : code;
}

static cl_int finish(cl_command_queue queue) {
  waits++;
  return driver.clFinish(queue);
}

static cl_int describe_device(cl_device_id device, cl_device_info name, size_t bytes, void *value,
                              size_t *written) {
  cl_int code = driver.clGetDeviceInfo(device, name, bytes, value, written);
  for (const fact *each = facts; each->name; each++)
    if (each->query == name && each->is_set && value)
      memcpy(value, each->value, bytes < sizeof each->value ? bytes : sizeof each->value);
  return code;
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret) {
  cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value && param_value_size >= sizeof version)
    memcpy(param_value, &version, sizeof version);
  if (param_value_size_ret) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret) {
  cl_uint known = sizeof driver / sizeof(void *);
  *num_entries_ret = num_entries < known ? num_entries : known;
  memcpy(&driver, target_dispatch, *num_entries_ret * sizeof(void *));
  layered = driver;
  layered.clCreateProgramWithSource = create_program;
  layered.clBuildProgram = build_program;
  layered.clGetDeviceIDs = list_devices;
  layered.clCreateBuffer = create_buffer;
  layered.clReleaseMemObject = release_buffer;
  layered.clEnqueueNDRangeKernel = launch;
  layered.clEnqueueWriteBuffer = upload;
  layered.clEnqueueReadBuffer = download;
  layered.clEnqueueCopyBuffer = copy;
  layered.clWaitForEvents = await;
  layered.clFinish = finish;
  layered.clGetDeviceInfo = describe_device;
  *layer_dispatch_ret = &layered;
  return CL_SUCCESS;
}

/* fail(what, times [, status [, calls to spare first]]). "shrink" makes buffers of one byte. */
static int fail(lua_State *L) {
  snprintf(fault, sizeof fault, "%s", luaL_checkstring(L, 1));
  faults_left = (int)luaL_checkinteger(L, 2);
  fault_code = (int)luaL_optinteger(L, 3, 0);
  spared = (int)luaL_optinteger(L, 4, 0);
  return 0;
}

/* pretend(fact, integer or string) */
static int pretend(lua_State *L) {
  fact *each = facts;
  while (each->name && strcmp(each->name, luaL_checkstring(L, 1)) != 0) each++;
  luaL_argcheck(L, each->name, 1, "unknown fact");
  lua_Integer number = lua_tointeger(L, 2);
  if (lua_isinteger(L, 2))
    memcpy(each->value, &number, sizeof number);
  else
    snprintf(each->value, sizeof each->value, "%s", luaL_checkstring(L, 2));
  each->is_set = true;
  return 0;
}

/* Kernels launched, waits for the queue, and polls of the interrupt, since the last call. */
static int activity(lua_State *L) {
  lua_pushinteger(L, launches);
  lua_pushinteger(L, waits);
  lua_pushinteger(L, polls);
  polls = launches = waits = 0;
  return 3;
}

/* Uploads, those of them that blocked, downloads, and copies on the device, since the last call. */
static int transfers(lua_State *L) {
  const int counts[] = {uploads, blocking_uploads, downloads, copies};
  for (int i = 0; i < 4; i++) lua_pushinteger(L, counts[i]);
  uploads = blocking_uploads = downloads = copies = 0;
  return 4;
}

static bool count_poll(void *data) {
  (void)data;
  return ++polls == last_poll;
}

/* interrupt(path of the module, the poll at which to stop or 0) */
static int interrupt(lua_State *L) {
  void *module = dlopen(luaL_checkstring(L, 1), RTLD_NOW | RTLD_NOLOAD);
  luaL_argcheck(L, module, 1, "not loaded");
  __typeof__(striate_preload) *preload = dlsym(module, "striate_preload");
  dlclose(module);
  last_poll = luaL_checkinteger(L, 2);
  polls = 0;
  return preload(L, &(striate_options){.interrupt = count_poll}) ? luaL_error(L, "not preloaded")
                                                                 : 0;
}

/* Programs built, buffers alive, and buffers ever made. */
static int counts(lua_State *L) {
  lua_pushinteger(L, builds);
  lua_pushinteger(L, buffers);
  lua_pushinteger(L, buffers_made);
  return 3;
}

static void ignore_signal(int number) {
  (void)number;
}

static int handle_signals(lua_State *L) {
  (void)L;
  const int numbers[] = {SIGFPE, SIGTERM, SIGUSR1, SIGUSR2};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) signal(numbers[i], ignore_signal);
  return 0;
}

/* Every handler and blocked signal, and the alternate stack, as text. */
static int signals(lua_State *L) {
  sigset_t blocked;
  stack_t stack;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  sigaltstack(NULL, &stack);
  lua_pushfstring(L, "stack %p", stack.ss_sp);
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0) continue;
    lua_pushfstring(L, "\n%d %p %d", number, (void *)action.sa_handler,
                    sigismember(&blocked, number));
    lua_concat(L, 2);
  }
  return 1;
}

/* Calls a function in a child that has ten seconds, closes its state, and says if all went well. */
static int in_child(lua_State *L) {
  fflush(NULL);
  pid_t child = fork();
  if (child == 0) {
    alarm(10);
    int status = lua_pcall(L, 0, 0, 0);
    if (status != LUA_OK) fputs(lua_tostring(L, -1), stderr);
    lua_close(L);
    _exit(status);
  }
  int status = -1;
  waitpid(child, &status, 0);
  lua_pushboolean(L, status == 0);
  return 1;
}

int luaopen_layer(lua_State *L) {
  static const luaL_Reg functions[] = {{"fail", fail},           {"pretend", pretend},
                                       {"activity", activity},   {"transfers", transfers},
                                       {"interrupt", interrupt}, {"counts", counts},
                                       {"signals", signals},     {"handle_signals", handle_signals},
                                       {"in_child", in_child},   {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
