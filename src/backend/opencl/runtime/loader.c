#include "backend/opencl/runtime/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

st_opencl_calls st_cl;

static st_text load_failure;
static bool is_forked;
static pthread_mutex_t signals_lock = PTHREAD_MUTEX_INITIALIZER;

static void note_fork(void) {
  is_forked = true;
}

static void find_call(void *library, const char *name, void *pointer) {
  void *address = dlsym(library, name);
  memcpy(pointer, &address, sizeof address);
  if (!address)
    snprintf(load_failure.text, sizeof load_failure.text,
             "the OpenCL loader is older than version 1.2: it has no %s", name);
}

/* The library stays for good, since its drivers start threads. */
static void load(void) {
  void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    snprintf(load_failure.text, sizeof load_failure.text,
             "no OpenCL loader could be opened (%s); install ocl-icd-libopencl1 and a driver",
             dlerror());
    return;
  }
#define FIND_CALL(name) find_call(library, "cl" #name, (void *)&st_cl.name);
  ST_OPENCL_CALLS(FIND_CALL)
  pthread_atfork(NULL, NULL, note_fork);
}

const char *st_opencl_load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return load_failure.text[0] ? load_failure.text : NULL;
}

/* Containers often have NVIDIA's driver, and no file that registers it with the loader. */
const char *st_opencl_driver_advice(void) {
#define NVIDIA_DRIVER "libnvidia-opencl.so.1"
#define NVIDIA_FOLDER "/usr/local/nvidia/lib64"
#define NVIDIA_ADVICE                                                                           \
  "no OpenCL driver is registered or finds a card, but NVIDIA's is installed; to name it, set " \
  "OCL_ICD_VENDORS=" NVIDIA_DRIVER
  if (dlopen(NVIDIA_DRIVER, RTLD_LAZY | RTLD_LOCAL)) return NVIDIA_ADVICE;
  if (access(NVIDIA_FOLDER "/" NVIDIA_DRIVER, R_OK) == 0)
    return NVIDIA_ADVICE " and add " NVIDIA_FOLDER " to LD_LIBRARY_PATH";
  return "no OpenCL driver is installed; pocl-opencl-icd is one";
}

bool st_opencl_is_forked(void) {
  return is_forked;
}

st_status st_opencl_check_process(st_engine *engine) {
  if (!is_forked) return ST_OK;
  return st_fail(engine, ST_DEVICE_FAILED,
                 "OpenCL was in use before this process was forked, and drivers do not survive "
                 "that; fork first, or keep to the CPU in the child");
}

static const char *code_name(cl_int code) {
#define NAMED(name) \
  case name: return #name
  switch (code) {
    NAMED(CL_DEVICE_NOT_FOUND);
    NAMED(CL_DEVICE_NOT_AVAILABLE);
    NAMED(CL_COMPILER_NOT_AVAILABLE);
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAMED(CL_OUT_OF_RESOURCES);
    NAMED(CL_OUT_OF_HOST_MEMORY);
    NAMED(CL_MEM_COPY_OVERLAP);
    NAMED(CL_BUILD_PROGRAM_FAILURE);
    NAMED(CL_MAP_FAILURE);
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    NAMED(CL_INVALID_VALUE);
    NAMED(CL_INVALID_PLATFORM);
    NAMED(CL_INVALID_DEVICE);
    NAMED(CL_INVALID_CONTEXT);
    NAMED(CL_INVALID_COMMAND_QUEUE);
    NAMED(CL_INVALID_MEM_OBJECT);
    NAMED(CL_INVALID_BUILD_OPTIONS);
    NAMED(CL_INVALID_PROGRAM_EXECUTABLE);
    NAMED(CL_INVALID_KERNEL_NAME);
    NAMED(CL_INVALID_ARG_INDEX);
    NAMED(CL_INVALID_ARG_VALUE);
    NAMED(CL_INVALID_ARG_SIZE);
    NAMED(CL_INVALID_KERNEL_ARGS);
    NAMED(CL_INVALID_WORK_GROUP_SIZE);
    NAMED(CL_INVALID_WORK_ITEM_SIZE);
    NAMED(CL_INVALID_EVENT);
    NAMED(CL_INVALID_OPERATION);
    NAMED(CL_INVALID_BUFFER_SIZE);
    NAMED(CL_INVALID_GLOBAL_WORK_SIZE);
  default: return "status";
  }
}

st_status st_opencl_status(st_engine *engine, const char *call, cl_int code) {
  if (code == CL_SUCCESS) return ST_OK;
  bool is_memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
  return st_fail(engine, is_memory ? ST_NO_MEMORY : ST_DEVICE_FAILED, "%s%s failed with %s (%d)",
                 is_memory ? "not enough memory on the device: " : "", call, code_name(code), code);
}

typedef struct {
  struct sigaction actions[NSIG];
  stack_t stack;
  sigset_t mask;
} signal_state;

/* Threads that a driver starts inherit the mask, and so never take a signal meant for the host. */
static void save_signals(signal_state *saved) {
  memset(saved, 0, sizeof *saved);
  for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &saved->actions[number]);
  sigaltstack(NULL, &saved->stack);
  sigset_t blocked;
  sigfillset(&blocked);
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
  for (int i = 0; i < ST_COUNT_OF(faults); i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_BLOCK, &blocked, &saved->mask);
}

static void restore_signals(const signal_state *saved) {
  for (int number = 1; number < NSIG; number++) {
    const struct sigaction *before = &saved->actions[number];
    struct sigaction now;
    if (sigaction(number, NULL, &now) != 0) continue;
    if (now.sa_handler != before->sa_handler || now.sa_flags != before->sa_flags)
      sigaction(number, before, NULL);
  }
  sigaltstack(&saved->stack, NULL);
  pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
}

/* The lock keeps one engine from taking a driver's handlers for the host's while another builds. */
st_status st_opencl_keeping_signals(st_status (*body)(void *context), void *context) {
  static signal_state saved;
  pthread_mutex_lock(&signals_lock);
  save_signals(&saved);
  st_status status = body(context);
  restore_signals(&saved);
  pthread_mutex_unlock(&signals_lock);
  return status;
}
