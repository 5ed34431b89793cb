#include "core/tensor.h"

#include <string.h>

void st_tensor_describe(st_tensor *tensor, st_dtype dtype, const st_shape *shape) {
  tensor->storage = NULL;
  tensor->chain = NULL;
  tensor->dtype = dtype;
  tensor->readonly = false;
  tensor->offset = 0;
  tensor->shape = *shape;
  st_dense_strides(shape, 1, tensor->strides);
}

st_status st_tensor_allocate(st_engine *engine, st_dtype dtype, const st_shape *shape,
                             st_tensor *tensor) {
  int64_t bytes;
  ST_TRY(st_tensor_lay_out(engine, tensor, dtype, shape, &bytes));
  return st_storage_allocate(engine, bytes, &tensor->storage);
}

st_tensor st_tensor_over(st_storage *storage, const void *data, st_dtype dtype,
                         const st_shape *shape) {
  *storage = (st_storage){.references = 1, .data = (char *)data};
  st_tensor tensor;
  st_tensor_describe(&tensor, dtype, shape);
  tensor.storage = storage;
  return tensor;
}

void st_tensor_share(st_tensor *view, const st_tensor *source) {
  /* Most tensors have few axes, and a copy of fixed size is a handful of moves. */
  enum { FEW = 4 };
  _Static_assert(offsetof(st_tensor, shape) + sizeof view->shape + sizeof view->strides ==
                     sizeof *view,
                 "the shape and the strides come last");
  if (source->shape.ndim <= FEW) {
    memcpy(view, source, offsetof(st_tensor, shape.lengths) + FEW * sizeof(int64_t));
    memcpy(view->strides, source->strides, FEW * sizeof(int64_t));
  } else {
    *view = *source;
  }
  st_storage_retain(view->storage);
  if (view->chain) view->chain->references++;
}

void st_tensor_release(st_tensor *tensor) {
  st_storage *storage = tensor->storage;
  if (tensor->chain) st_chain_release(tensor->chain);
  tensor->storage = NULL;
  tensor->chain = NULL;
  st_storage_release(storage);
}

/* The innermost axis that breaks row-major order, or -1, and the elements inside it. */
static int first_strided_axis(const st_tensor *tensor, int64_t *run) {
  *run = 1;
  for (int axis = tensor->shape.ndim - 1; axis >= 0; axis--) {
    int64_t length = tensor->shape.lengths[axis];
    if (length != 1 && (tensor->chain || tensor->strides[axis] != *run)) return axis;
    *run *= length;
  }
  return -1;
}

bool st_tensor_is_contiguous(const st_tensor *tensor) {
  int64_t run;
  return !tensor->chain && (first_strided_axis(tensor, &run) < 0 || st_tensor_size(tensor) == 0);
}

int64_t st_tensor_dense_run(const st_tensor *tensor, int *strided_axis) {
  int64_t run = 0;
  *strided_axis = st_tensor_size(tensor) == 0 ? -1 : first_strided_axis(tensor, &run);
  return run * st_itemsize(tensor->dtype);
}

/* Elements are distinct if each stride exceeds the span of the smaller ones. */
static bool may_repeat_elements(const st_tensor *tensor) {
  const st_shape *shape = &tensor->shape;
  for (int axis = 0; axis < shape->ndim; axis++) {
    if (shape->lengths[axis] == 1) continue;
    int64_t stride = st_abs(tensor->strides[axis]), span = 0;
    for (int other = 0; other < shape->ndim; other++)
      if (other != axis && st_abs(tensor->strides[other]) <= stride)
        span += st_abs(tensor->strides[other]) * (shape->lengths[other] - 1);
    if (stride <= span) return true;
  }
  return false;
}

const char *st_tensor_write_obstacle(const st_tensor *tensor) {
  if (tensor->readonly) return "its memory may only be read";
  if (tensor->chain) return "it is a padded or merged view";
  if (st_tensor_is_contiguous(tensor) || !may_repeat_elements(tensor)) return NULL;
  return "its elements may share memory, as in a broadcast or overlapping windows";
}

st_status st_tensor_before_access(st_engine *engine, const st_tensor *tensor) {
  st_storage *storage = tensor->storage;
  ST_TRY(storage->before_access(engine, storage));
  /* A host may rebind a loan of bytes while a script holds a wider bitcast of it. */
  if ((uintptr_t)storage->data % (uintptr_t)st_alignment(tensor->dtype) == 0) return ST_OK;
  return st_refuse(engine, "the memory has moved to an address that is not aligned for %s",
                   st_dtype_name(tensor->dtype));
}

st_status st_tensor_check_writable(st_engine *engine, const st_tensor *tensor) {
  ST_TRY(st_tensor_check(engine, tensor));
  const char *obstacle = st_tensor_write_obstacle(tensor);
  return obstacle ? st_refuse(engine, "the destination is read-only: %s", obstacle) : ST_OK;
}
