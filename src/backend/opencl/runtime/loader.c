#include "backend/opencl/runtime/loader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/library.h"
#include "platform/file.h"
#include "platform/locks.h"
#include "platform/pages.h"
#include "platform/signals.h"
#include "platform/threads.h"

st_opencl_calls st_cl;

#define SYMBOL(name) "cl" #name,
static st_library loader = {.name = "OpenCL",
                            .files = (const char *const[]){"libOpenCL.so.1", NULL},
                            .symbols = (const char *const[]){ST_OPENCL_CALLS(SYMBOL) NULL},
                            .functions = &st_cl};

static bool is_forked;

static void note_fork(void) {
  is_forked = true;
}

static void watch_forks(void) {
  st_after_fork(note_fork);
}

/* PoCL aborts the process if it has no room for the stacks of its threads. */
enum { ROOM_TO_START = 64 << 20 };

typedef struct {
  bool has_loaded;
  st_load_failure shortage; /* of a driver that did not fit in memory, if there was one */
} driver_trial;

static void try_driver(driver_trial *trial, const char *library) {
  st_load_failure failure;
  if (st_shared_open(library, &failure))
    trial->has_loaded = true;
  else if (failure.cause == ST_LOAD_NO_MEMORY)
    trial->shortage = failure;
}

static bool is_icd_file(const char *path) {
  const char *dot = strrchr(path, '.');
  return dot && strcmp(dot, ".icd") == 0;
}

/* An .icd file registers a driver, by naming its library on the first line. */
static void try_registered_driver(void *trial, const char *path) {
  FILE *file = is_icd_file(path) ? fopen(path, "re") : NULL;
  if (!file) return;
  char library[4096] = "";
  if (fgets(library, sizeof library, file)) library[strcspn(library, "\r\n")] = '\0';
  fclose(file);
  if (*library) try_driver(trial, library);
}

/* The loader tries each driver once in the life of the process, and silently drops one that does
   not fit in memory. So while memory is short, this loads the drivers before the loader does, from
   the same places, and fails if memory is the reason that none of them loads. */
static st_status check_drivers_fit(void *engine) {
  const char *vendors = getenv("OCL_ICD_VENDORS");
  if (!vendors || !*vendors) vendors = getenv("OPENCL_VENDOR_PATH");
  if (!vendors || !*vendors) vendors = "/etc/OpenCL/vendors";
  driver_trial trial = {0};
  if (is_icd_file(vendors))
    try_registered_driver(&trial, vendors);
  else if (!st_folder_visit(vendors, try_registered_driver, &trial))
    try_driver(&trial, vendors);
  if (trial.has_loaded && !st_can_map(ROOM_TO_START))
    return st_fail(
        engine, ST_NO_MEMORY,
        "not enough memory to start an OpenCL driver, which needs %d MB of address space",
        ROOM_TO_START >> 20);
  if (trial.has_loaded || trial.shortage.cause != ST_LOAD_NO_MEMORY) return ST_OK;
  return st_fail(engine, ST_NO_MEMORY, "not enough memory to load an OpenCL driver (%s)",
                 trial.shortage.reason.text);
}

st_status st_opencl_load(st_engine *engine) {
  st_load_failure failure;
  if (st_library_load(&loader, &failure)) {
    static st_once watching = ST_ONCE_INITIALIZER;
    st_call_once(&watching, watch_forks);
    static atomic_bool drivers_fit;
    if (!drivers_fit && !is_forked && !st_can_map(ST_ROOM_FOR_ANY_LIBRARY))
      ST_TRY(st_opencl_keeping_signals(check_drivers_fit, engine));
    drivers_fit = true;
    return ST_OK;
  }
  if (failure.cause == ST_LOAD_NO_MEMORY) return st_library_fail(engine, &loader, &failure);
  if (failure.cause == ST_LOAD_NO_SYMBOL)
    return st_fail(engine, ST_DEVICE_FAILED, "the OpenCL loader is older than version 1.2 (%s)",
                   failure.reason.text);
  return st_fail(engine, ST_DEVICE_FAILED,
                 "no OpenCL loader could be opened (%s); install ocl-icd-libopencl1 and a driver",
                 failure.reason.text);
}

/* Containers often have NVIDIA's driver, and no file that registers it with the loader. */
const char *st_opencl_driver_advice(void) {
#define NVIDIA_DRIVER "libnvidia-opencl.so.1"
#define NVIDIA_FOLDER "/usr/local/nvidia/lib64"
#define NVIDIA_ADVICE                                                                           \
  "no OpenCL driver is registered or finds a card, but NVIDIA's is installed; to name it, set " \
  "OCL_ICD_VENDORS=" NVIDIA_DRIVER
  st_load_failure unused;
  if (st_shared_open(NVIDIA_DRIVER, &unused)) return NVIDIA_ADVICE;
  if (st_path_is_readable(NVIDIA_FOLDER "/" NVIDIA_DRIVER))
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

st_status st_opencl_keeping_signals(st_status (*body)(void *context), void *context) {
  st_signals_save();
  st_status status = body(context);
  st_signals_restore();
  return status;
}
