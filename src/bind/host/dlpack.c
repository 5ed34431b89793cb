/* Imports and exports DLPack tensors. DLManagedTensor has the same layout in every version since
   0.6. */
#include <stdlib.h>

#include "bind/host/host.h"
#include "ops/copy/copy.h"

#if __has_include(<dlpack/dlpack.h>)
#include "striate_dlpack.h"

enum { BOOL_CODE = 6 }; /* kDLBool, which headers before 0.8 lack */

/* The layout and the flags of DLPack 1.x are fixed, so a build with an older header serves a host
   that has a newer one. */
enum { MAJOR_VERSION = 1, READ_ONLY_FLAG = 1, COPIED_FLAG = 2 };

#ifndef DLPACK_MAJOR_VERSION
struct DLManagedTensorVersioned {
  struct {
    uint32_t major, minor;
  } version;
  void *manager_ctx;
  void (*deleter)(struct DLManagedTensorVersioned *self);
  uint64_t flags;
  DLTensor dl_tensor;
};
#endif
typedef struct DLManagedTensorVersioned versioned;

static int code_of(st_dtype dtype) {
  switch (st_dtype_kind(dtype)) {
  case ST_KIND_BOOL: return BOOL_CODE;
  case ST_KIND_INTEGER: return st_is_unsigned(dtype) ? kDLUInt : kDLInt;
  case ST_KIND_FLOAT: return dtype == ST_BFLOAT16 ? kDLBfloat : kDLFloat;
  case ST_KIND_COMPLEX: return kDLComplex;
  }
  __builtin_unreachable();
}

static DLDataType type_of(st_dtype dtype) {
  int code = code_of(dtype);
  return (DLDataType){.code = (uint8_t)code, .bits = (uint8_t)(8 * st_itemsize(dtype)), .lanes = 1};
}

static st_status find_dtype(st_engine *engine, DLDataType type, st_dtype *dtype) {
  for (*dtype = ST_BOOL; *dtype < ST_NO_DTYPE; ++*dtype) {
    DLDataType known = type_of(*dtype);
    if (type.code == known.code && type.bits == known.bits && type.lanes == 1) return ST_OK;
  }
  return st_refuse(engine, "no dtype matches DLPack's code %d with %d bits and %d lanes", type.code,
                   type.bits, type.lanes);
}

static st_status read_axes(st_engine *engine, const DLTensor *tensor, striate_array *array) {
  if (tensor->ndim < 0 || tensor->ndim > ST_MAX_NDIM)
    return st_refuse(engine, "ndim must be from 0 to %d, got %d", ST_MAX_NDIM, (int)tensor->ndim);
  if (tensor->ndim > 0 && !tensor->shape) return st_refuse(engine, "the shape is NULL");
  int64_t itemsize = st_itemsize((st_dtype)array->dtype);
  st_shape shape = {.ndim = tensor->ndim};
  for (int axis = 0; axis < shape.ndim; axis++)
    array->shape[axis] = shape.lengths[axis] = tensor->shape[axis];
  array->ndim = shape.ndim;
  ST_TRY(st_shape_check(engine, &shape, itemsize));
  st_dense_strides(&shape, itemsize, array->strides);
  for (int axis = 0; tensor->strides && axis < shape.ndim; axis++)
    if (shape.lengths[axis] > 1 &&
        __builtin_mul_overflow(tensor->strides[axis], itemsize, &array->strides[axis]))
      return st_refuse(engine, "strides %s overflow 64 bits as bytes",
                       st_list_text(tensor->strides, shape.ndim).text);
  return ST_OK;
}

static st_status read_tensor(st_engine *engine, const DLTensor *tensor, striate_array *array) {
  if (tensor->device.device_type != kDLCPU)
    return st_refuse(engine, "only CPU memory can be imported, got DLPack's device type %d",
                     (int)tensor->device.device_type);
  st_dtype dtype;
  ST_TRY(find_dtype(engine, tensor->dtype, &dtype));
  *array = (striate_array){.data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL,
                           .dtype = (striate_dtype)dtype};
  return read_axes(engine, tensor, array);
}

static st_status describe_import(st_engine *engine, const void *source, striate_array *array) {
  if (!source) return st_refuse(engine, "the DLPack tensor is NULL");
  return read_tensor(engine, &((const DLManagedTensor *)source)->dl_tensor, array);
}

/* In another major version, only the version and the deleter are sure to be in their places. */
static st_status describe_versioned(st_engine *engine, const void *source, striate_array *array) {
  const versioned *tensor = source;
  if (!tensor) return st_refuse(engine, "the DLPack tensor is NULL");
  if (tensor->version.major != MAJOR_VERSION)
    return st_refuse(engine, "only DLPack 1.x can be imported, got version %u.%u",
                     (unsigned)tensor->version.major, (unsigned)tensor->version.minor);
  ST_TRY(read_tensor(engine, &tensor->dl_tensor, array));
  array->readonly = tensor->flags & READ_ONLY_FLAG;
  return ST_OK;
}

static void delete_import(void *context) {
  DLManagedTensor *tensor = context;
  if (tensor && tensor->deleter) tensor->deleter(tensor);
}

static void delete_versioned_import(void *context) {
  versioned *tensor = context;
  if (tensor && tensor->deleter) tensor->deleter(tensor);
}

int st_host_push_dlpack(lua_State *L, DLManagedTensor *tensor) {
  return st_host_push_given(L, (st_given_array){describe_import, tensor, delete_import, tensor});
}

int st_host_push_dlpack_versioned(lua_State *L, versioned *tensor) {
  return st_host_push_given(
      L, (st_given_array){describe_versioned, tensor, delete_versioned_import, tensor});
}

/* An export has both forms, and its consumer sees one. */
typedef struct {
  DLManagedTensor plain;
  versioned versioned;
  st_tensor view;
} exported;

typedef struct {
  bool has_flags;
  exported *made;
} export_request;

static void free_export(exported *self) {
  if (self) st_tensor_release(&self->view);
  free(self);
}

static void delete_export(DLManagedTensor *tensor) {
  free_export(tensor->manager_ctx);
}

static void delete_versioned_export(versioned *tensor) {
  free_export(tensor->manager_ctx);
}

/* PyTorch aborts on a negative stride. This drops the sign of each that leads to no element, and
   returns whether any remain. */
static bool steps_backward(st_tensor *view) {
  bool is_empty = st_tensor_size(view) == 0, remains = false;
  for (int axis = 0; axis < view->shape.ndim; axis++) {
    if (is_empty || view->shape.lengths[axis] == 1)
      view->strides[axis] = st_abs(view->strides[axis]);
    remains |= view->strides[axis] < 0;
  }
  return remains;
}

static void describe_export(exported *self, uint64_t flags) {
  st_tensor *view = &self->view;
  DLTensor tensor = {.data = st_tensor_size(view) > 0 ? st_tensor_data(view) : NULL,
                     .device = {.device_type = kDLCPU},
                     .ndim = view->shape.ndim,
                     .dtype = type_of(view->dtype),
                     .shape = view->shape.lengths,
                     .strides = view->strides};
  self->plain = (DLManagedTensor){tensor, self, delete_export};
  self->versioned = (versioned){{MAJOR_VERSION, 0}, self, delete_versioned_export, flags, tensor};
}

static st_status export_tensor(st_call *call, void *context) {
  export_request *job = context;
  const st_tensor *tensor;
  ST_TRY(st_host_tensor(call, &tensor));
  if (tensor->storage->before_access)
    return st_refuse(call->engine, "a loan cannot be exported, since it may be revoked; copy it");
  const char *problem = st_tensor_write_obstacle(tensor);
  if (problem && !job->has_flags)
    return st_refuse(call->engine,
                     "DLManagedTensor cannot mark the tensor as read-only, and %s; "
                     "copy it, or use striate_to_dlpack_versioned",
                     problem);
  exported *self = job->made = st_allocate(call->engine, sizeof *self);
  if (!self) return ST_NO_MEMORY;
  st_tensor_share(&self->view, tensor);
  uint64_t flags = problem ? READ_ONLY_FLAG : 0;
  if (steps_backward(&self->view)) {
    st_tensor copy;
    st_status status = st_astype(call->engine, &self->view, self->view.dtype, NULL, &copy);
    if (status == ST_NO_MEMORY && st_collect(call))
      status = st_astype(call->engine, &self->view, self->view.dtype, NULL, &copy);
    ST_TRY(status);
    st_tensor_release(&self->view);
    self->view = copy;
    flags = COPIED_FLAG;
  }
  describe_export(self, flags);
  return ST_OK;
}

static exported *export_at(lua_State *L, int index, bool has_flags) {
  export_request job = {.has_flags = has_flags};
  st_request request = {.run = export_tensor, .context = &job, .takes_value = true, .index = index};
  if (st_host_run(L, request) == STRIATE_OK) return job.made;
  free_export(job.made);
  return NULL;
}

DLManagedTensor *st_host_to_dlpack(lua_State *L, int index) {
  exported *made = export_at(L, index, false);
  return made ? &made->plain : NULL;
}

versioned *st_host_to_dlpack_versioned(lua_State *L, int index) {
  exported *made = export_at(L, index, true);
  return made ? &made->versioned : NULL;
}

#else

static st_status refuse(st_call *call, void *context) {
  (void)context;
  return st_refuse(call->engine, "Striate was built without dlpack.h; install libdlpack-dev and "
                                 "build it again");
}

/* With no header, the deleter cannot be found, so the tensor stays with the caller. */
int st_host_push_dlpack(lua_State *L, struct DLManagedTensor *tensor) {
  return st_host_run(L, (st_request){.run = refuse, .context = tensor});
}

struct DLManagedTensor *st_host_to_dlpack(lua_State *L, int index) {
  st_host_run(L, (st_request){.run = refuse, .takes_value = true, .index = index});
  return NULL;
}

int st_host_push_dlpack_versioned(lua_State *L, struct DLManagedTensorVersioned *tensor) {
  return st_host_run(L, (st_request){.run = refuse, .context = tensor});
}

struct DLManagedTensorVersioned *st_host_to_dlpack_versioned(lua_State *L, int index) {
  st_host_to_dlpack(L, index);
  return NULL;
}

#endif

STRIATE_API int striate_push_dlpack(lua_State *L, struct DLManagedTensor *tensor) {
  return st_entries_for(L)->push_dlpack(L, tensor);
}

STRIATE_API struct DLManagedTensor *striate_to_dlpack(lua_State *L, int index) {
  return st_entries_for(L)->to_dlpack(L, index);
}

STRIATE_API int striate_push_dlpack_versioned(lua_State *L,
                                              struct DLManagedTensorVersioned *tensor) {
  return st_newer_entries_for(L)->push_dlpack_versioned(L, tensor);
}

STRIATE_API struct DLManagedTensorVersioned *striate_to_dlpack_versioned(lua_State *L, int index) {
  return st_newer_entries_for(L)->to_dlpack_versioned(L, index);
}
