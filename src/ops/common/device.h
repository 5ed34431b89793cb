/* Which device tensors are on, and how to make one there. */
#ifndef ST_OPS_COMMON_DEVICE_H
#define ST_OPS_COMMON_DEVICE_H

#include "backend/registry.h"

const char *st_device_name(const st_device *device);
bool st_device_has_float64(const st_device *device);

/* Returns true if the host can read and write the tensor's memory directly. */
static inline bool st_is_on_host(const st_tensor *tensor) {
  return !st_tensor_device(tensor);
}

/* Returns false while st.fuse finds out the shape of a result. Elements then read as zeros, so a
   check that zeros would fail has to be left out. */
bool st_has_values(const st_tensor *tensor);

/* Runs the entry `name` of the device's back end, or refuses if that entry is empty. */
#define ST_PRIMITIVE(engine, device, name, ...)                                                  \
  (st_backend_of(device)->name                                                                   \
       ? st_backend_of(device)->name(engine, __VA_ARGS__)                                        \
       : st_refuse(engine, "%s is not available on %s; move the tensor with to(\"cpu\")", #name, \
                   st_device_name(device)))

/* Refuses a tensor that is not on `device`. */
st_status st_check_device(st_engine *engine, const st_tensor *tensor, const st_device *device);

/* Checks each operand, and that all are on the first one's device. The others may be NULL. */
st_status st_check_operands(st_engine *engine, const st_tensor *const *operands, int count);

static inline st_status st_check_pair(st_engine *engine, const st_tensor *first,
                                      const st_tensor *second) {
  return st_check_operands(engine, (const st_tensor *[]){first, second}, 2);
}

/* Makes a dense tensor with unspecified contents. After a failure it holds nothing. */
st_status st_create(st_engine *engine, st_dtype dtype, const st_shape *shape, st_device *device,
                    st_tensor *result);

/* Does the same, but starts each row on a cache line. */
st_status st_create_pitched(st_engine *engine, st_dtype dtype, const st_shape *shape,
                            st_device *device, st_tensor *result);

#endif
