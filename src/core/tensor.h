/* A tensor is storage plus a layout.

   A tensor that came from st_tensor_share or from an operation owns a reference, and ends with
   st_tensor_release. A plain struct copy borrows: it may be reshaped with core/view.h and passed
   to operations while its source lives, and is never released. */
#ifndef ST_CORE_TENSOR_H
#define ST_CORE_TENSOR_H

#include "core/chain.h"
#include "core/shape.h"
#include "core/storage.h"

typedef struct {
  st_storage *storage; /* NULL once released */
  st_chain *chain;     /* NULL unless it is a chained view */
  st_dtype dtype;
  bool readonly;
  int64_t offset; /* in elements, like the strides */
  st_shape shape;
  int64_t strides[ST_MAX_NDIM];
} st_tensor;

static inline int64_t st_tensor_size(const st_tensor *tensor) {
  return st_shape_size(&tensor->shape);
}

static inline int64_t st_tensor_bytes(const st_tensor *tensor) {
  return st_tensor_size(tensor) * st_itemsize(tensor->dtype);
}

static inline st_device *st_tensor_device(const st_tensor *tensor) {
  return tensor->storage->device;
}

/* Returns the first element of a checked CPU tensor that is not a chained view. */
static inline char *st_tensor_data(const st_tensor *tensor) {
  return tensor->storage->data + tensor->offset * st_itemsize(tensor->dtype);
}

st_status st_tensor_before_access(st_engine *engine, const st_tensor *tensor);

/* Every operation starts by checking its operands: a finalizer may have freed or revoked one since
   the binding looked, and nothing can after this, because operations never call Lua. */
static inline st_status st_tensor_check(st_engine *engine, const st_tensor *tensor) {
  st_storage *storage = tensor->storage;
  if (!storage) return st_refuse(engine, "the tensor has been freed");
  return storage->before_access ? st_tensor_before_access(engine, tensor) : ST_OK;
}

/* st_tensor_check for a destination. */
st_status st_tensor_check_writable(st_engine *engine, const st_tensor *tensor);

/* Gives `tensor` a dense row-major layout, and no storage. */
void st_tensor_describe(st_tensor *tensor, st_dtype dtype, const st_shape *shape);

/* Does the same, and gives the tensor's bytes, unless st_shape_check refuses the shape. It is one
   inline pass, because every result waits for it. */
ST_INLINE st_status st_tensor_lay_out(st_engine *engine, st_tensor *tensor, st_dtype dtype,
                                      const st_shape *shape, int64_t *bytes) {
  tensor->storage = NULL;
  tensor->chain = NULL;
  tensor->dtype = dtype;
  tensor->readonly = false;
  tensor->offset = 0;
  tensor->shape.ndim = shape->ndim;
  int64_t count = 1;
  bool is_plain = true; /* whether every length is positive, and nothing overflows */
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    int64_t length = tensor->shape.lengths[axis] = shape->lengths[axis];
    tensor->strides[axis] = count;
    is_plain &= length > 0 && !__builtin_mul_overflow(count, length, &count);
  }
  if (is_plain && !__builtin_mul_overflow(count, st_itemsize(dtype), bytes)) return ST_OK;
  ST_TRY(st_shape_check(engine, shape, st_itemsize(dtype)));
  st_dense_strides(shape, 1, tensor->strides);
  *bytes = 0;
  return ST_OK;
}

/* A dense CPU tensor with unspecified contents. After a failure it holds nothing. */
st_status st_tensor_allocate(st_engine *engine, st_dtype dtype, const st_shape *shape,
                             st_tensor *tensor);

/* A borrowed dense tensor over `data`, with `storage` as the room for its header. */
st_tensor st_tensor_over(st_storage *storage, const void *data, st_dtype dtype,
                         const st_shape *shape);

/* Makes `view` a second owner of what the checked `source` sees. */
void st_tensor_share(st_tensor *view, const st_tensor *source);

/* Does nothing to a tensor that holds nothing. The shape and dtype stay readable. */
void st_tensor_release(st_tensor *tensor);

/* Returns true if the tensor is dense and row-major, and is not a chained view. */
bool st_tensor_is_contiguous(const st_tensor *tensor);

/* Why the tensor cannot be written, or NULL if it can. */
const char *st_tensor_write_obstacle(const st_tensor *tensor);

/* The bytes in the longest dense run at the end of the axes, and the innermost axis outside that
   run, or -1. */
int64_t st_tensor_dense_run(const st_tensor *tensor, int *strided_axis);

#endif
