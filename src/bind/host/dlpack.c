/* Imports and exports DLPack tensors. DLManagedTensor has the same layout in every version since
   0.6. */
#include <stdlib.h>

#include "bind/host/host.h"

#if __has_include(<dlpack/dlpack.h>)
#include "striate_dlpack.h"

enum { BOOL_CODE = 6 }; /* kDLBool, which headers before 0.8 lack */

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

static st_status describe_import(st_engine *engine, const void *source, striate_array *array) {
  if (!source) return st_refuse(engine, "the DLPack tensor is NULL");
  const DLTensor *tensor = &((const DLManagedTensor *)source)->dl_tensor;
  if (tensor->device.device_type != kDLCPU)
    return st_refuse(engine, "only CPU memory can be imported, got DLPack's device type %d",
                     (int)tensor->device.device_type);
  st_dtype dtype;
  ST_TRY(find_dtype(engine, tensor->dtype, &dtype));
  *array = (striate_array){.data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL,
                           .dtype = (striate_dtype)dtype};
  return read_axes(engine, tensor, array);
}

static void delete_import(void *context) {
  DLManagedTensor *tensor = context;
  if (tensor && tensor->deleter) tensor->deleter(tensor);
}

int st_host_push_dlpack(lua_State *L, DLManagedTensor *tensor) {
  return st_host_push_given(L, (st_given_array){describe_import, tensor, delete_import, tensor});
}

typedef struct {
  DLManagedTensor managed;
  st_tensor view;
} exported;

static void delete_export(DLManagedTensor *managed) {
  exported *self = managed->manager_ctx;
  st_tensor_release(&self->view);
  free(self);
}

static st_status export_tensor(st_call *call, void *context) {
  const st_tensor *tensor;
  ST_TRY(st_host_tensor(call, &tensor));
  if (tensor->storage->before_access)
    return st_refuse(call->engine, "a loan cannot be exported, since it may be revoked; copy it");
  const char *problem = st_tensor_write_obstacle(tensor);
  if (problem)
    return st_refuse(call->engine, "DLPack cannot mark the tensor as read-only, and %s; copy it",
                     problem);
  exported *self = st_allocate(call->engine, sizeof *self);
  if (!self) return ST_NO_MEMORY;
  st_tensor_share(&self->view, tensor);
  void *data = st_tensor_size(tensor) > 0 ? st_tensor_data(tensor) : NULL;
  self->managed = (DLManagedTensor){.dl_tensor = {.data = data,
                                                  .device = {.device_type = kDLCPU},
                                                  .ndim = tensor->shape.ndim,
                                                  .dtype = type_of(tensor->dtype),
                                                  .shape = self->view.shape.lengths,
                                                  .strides = self->view.strides},
                                    .manager_ctx = self,
                                    .deleter = delete_export};
  *(DLManagedTensor **)context = &self->managed;
  return ST_OK;
}

DLManagedTensor *st_host_to_dlpack(lua_State *L, int index) {
  DLManagedTensor *made = NULL;
  st_request request = {
      .run = export_tensor, .context = &made, .takes_value = true, .index = index};
  if (st_host_run(L, request) == STRIATE_OK) return made;
  delete_import(made); /* the host's return hook raised an error */
  return NULL;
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

#endif

STRIATE_API int striate_push_dlpack(lua_State *L, struct DLManagedTensor *tensor) {
  return st_entries_for(L)->push_dlpack(L, tensor);
}

STRIATE_API struct DLManagedTensor *striate_to_dlpack(lua_State *L, int index) {
  return st_entries_for(L)->to_dlpack(L, index);
}
