/* The table of primitives that each back end fills. ops/ checks operands and composes everything
   else from these, so it never names a back end.

   Unless an entry says otherwise, its operands have been checked, lie on one device of the back end
   and are not empty. A device may queue the work and return before it is done. */
#ifndef ST_BACKEND_BACKEND_H
#define ST_BACKEND_BACKEND_H

#include "core/loop.h"

typedef struct st_backend st_backend;

/* What every layer may know about a device. Each back end's st_device starts with it. */
typedef struct {
  const st_backend *backend;
  const char *id;   /* "opencl:1" */
  const char *name; /* the vendor's */
  const char *type; /* "gpu", "cpu" or "other" */
  int64_t memory;
  bool fp64;
} st_device_facts;

struct st_backend {
  /* ---- Devices. The CPU leaves these empty, since it is always there and queues nothing. */

  /* The names of the back end's devices start with this. */
  const char *name;
  /* Gives the usable device at `index`, or NULL past the last. The first call loads the driver. */
  st_status (*device_at)(st_engine *engine, int64_t index, st_device **device);
  /* Gives the device that a script names, or fails with the reason why there is none. */
  st_status (*device_named)(st_engine *engine, const char *name, st_device **device);
  /* Waits for all the work that the engine has queued. Loads no driver. */
  st_status (*synchronize)(st_engine *engine);
  /* Lets go of the engine's devices. Their storage may outlive this. */
  void (*close)(st_engine *engine);

  /* ---- Memory. Offsets are in bytes. */

  /* Makes counted storage of 0 bytes or more, with one reference and unspecified contents. */
  st_status (*allocate)(st_engine *engine, st_device *device, int64_t bytes, st_storage **storage);
  /* Copies from the host's memory, which may be reused as soon as this returns. */
  st_status (*upload)(st_engine *engine, st_storage *storage, int64_t offset, const void *data,
                      int64_t bytes);
  /* Copies to the host's memory, and waits until the bytes are there. */
  st_status (*download)(st_engine *engine, st_storage *storage, int64_t offset, void *data,
                        int64_t bytes);

  /* ---- Copies. */

  /* Copies operand 1 of a planned loop to operand 0, which it does not overlap. The loop is used
     up. */
  st_status (*copy)(st_engine *engine, st_loop *loop);
};

/* The back end of the device NULL. */
extern const st_backend st_host_backend;

/* The device is not NULL. */
static inline const st_device_facts *st_facts_of(const st_device *device) {
  return (const st_device_facts *)device;
}

static inline const st_backend *st_backend_of(const st_device *device) {
  return device ? st_facts_of(device)->backend : &st_host_backend;
}

static inline const st_backend *st_tensor_backend(const st_tensor *tensor) {
  return st_backend_of(st_tensor_device(tensor));
}

#endif
