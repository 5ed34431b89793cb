/* Arrays that a host shares with its scripts: striate_lend, striate_give, striate_get,
   striate_copy and striate_dense. */
#include <stdio.h>
#include <stdlib.h>

#include "bind/host/host.h"
#include "bind/runtime/arguments.h"

#define CHECK_CONSTANT(constant)                                                             \
  _Static_assert((int)ST_##constant == (int)STRIATE_##constant, "the public dtypes are the " \
                                                                "core's");
CHECK_CONSTANT(BOOL)
CHECK_CONSTANT(INT8)
CHECK_CONSTANT(UINT8)
CHECK_CONSTANT(FLOAT16)
CHECK_CONSTANT(FLOAT64)
CHECK_CONSTANT(COMPLEX64)
_Static_assert(ST_DTYPE_COUNT == STRIATE_COMPLEX128 + 1, "every dtype has a public constant");
_Static_assert(STRIATE_MAX_NDIM == ST_MAX_NDIM, "the public rank limit is the core's");

/* No address space is larger than this, and arithmetic on smaller offsets cannot overflow. */
#define MOST_BYTES (INT64_C(1) << 57)

/* A validated array. It covers the byte offsets from `low` up to `high`, counted from its first
   element. */
typedef struct {
  st_raw_array raw;
  int64_t low, high;
} layout;

static bool fits_address_space(layout *self) {
  for (int axis = 0; axis < self->raw.shape.ndim; axis++)
    if (self->raw.strides[axis] < -MOST_BYTES || self->raw.strides[axis] > MOST_BYTES) return false;
  return st_raw_extent(&self->raw, &self->low, &self->high) && self->low >= -MOST_BYTES &&
         self->high <= MOST_BYTES;
}

static st_status read_layout(st_engine *engine, const striate_array *array, layout *self) {
  if (!array) return st_refuse(engine, "the array is NULL");
  if ((unsigned)array->dtype >= ST_DTYPE_COUNT)
    return st_refuse(engine, "%d is not a striate_dtype", (int)array->dtype);
  if (array->ndim < 0 || array->ndim > ST_MAX_NDIM)
    return st_refuse(engine, "ndim must be from 0 to %d, got %d", ST_MAX_NDIM, array->ndim);
  st_raw_array *raw = &self->raw;
  *raw = (st_raw_array){array->data, (st_dtype)array->dtype, {.ndim = array->ndim}, {0}};
  for (int axis = 0; axis < array->ndim; axis++) {
    raw->shape.lengths[axis] = array->shape[axis];
    raw->strides[axis] = array->strides[axis];
  }
  ST_TRY(st_shape_check(engine, &raw->shape, st_itemsize(raw->dtype)));
  if (st_shape_size(&raw->shape) == 0)
    st_dense_strides(&raw->shape, st_itemsize(raw->dtype), raw->strides);
  if (fits_address_space(self)) return ST_OK;
  return st_refuse(engine, "shape %s with strides %s spans more bytes than any memory has",
                   st_shape_text(&raw->shape).text, st_list_text(raw->strides, array->ndim).text);
}

/* Returns the reason why the array cannot start at `data`, or NULL if it can. */
static const char *address_problem(const layout *self, const void *data) {
  uintptr_t address = (uintptr_t)data;
  if (self->high == 0) return NULL;
  if (!data) return "the data pointer is NULL";
  if (address <= (uintptr_t)-self->low || address > UINTPTR_MAX - (uintptr_t)self->high)
    return "the strides lead from the data pointer out of the address space";
  return NULL;
}

/* Like address_problem, but also requires the alignment that a tensor needs. */
static const char *sharing_problem(const layout *self, const void *data) {
  if (self->high > 0 && (uintptr_t)data % (uintptr_t)st_alignment(self->raw.dtype) != 0)
    return self->raw.dtype == ST_COMPLEX128
               ? "the data pointer is not a multiple of 8"
               : "the data pointer is not a multiple of the element size";
  return address_problem(self, data);
}

/* Returns the array's lowest address. An empty array gets a dummy one, because NULL marks a revoked
   loan. */
static char *storage_start(const layout *self, const void *data) {
  static _Alignas(ST_MAX_ITEMSIZE) char dummy[ST_MAX_ITEMSIZE];
  return self->high > 0 ? (char *)data + self->low : dummy;
}

/* Validates the array and copies its layout to `tensor`, which gets no storage yet. */
static st_status describe(st_engine *engine, const striate_array *array, layout *self,
                          st_tensor *tensor) {
  ST_TRY(read_layout(engine, array, self));
  const st_raw_array *raw = &self->raw;
  const char *problem = sharing_problem(self, raw->data);
  if (problem) return st_refuse(engine, "%s: %p", problem, array->data);
  int64_t itemsize = st_itemsize(raw->dtype);
  st_tensor_describe(tensor, raw->dtype, &raw->shape);
  tensor->readonly = array->readonly;
  tensor->offset = -self->low / itemsize;
  for (int axis = 0; axis < raw->shape.ndim; axis++) {
    if (raw->strides[axis] % itemsize != 0)
      return st_refuse(engine, "strides %s are not all multiples of %" PRId64 ", the size of %s",
                       st_list_text(raw->strides, raw->shape.ndim).text, itemsize,
                       st_dtype_name(raw->dtype));
    tensor->strides[axis] = raw->strides[axis] / itemsize;
  }
  return ST_OK;
}

st_status st_host_borrow(st_engine *engine, const striate_array *array, st_tensor *tensor) {
  layout borrowed;
  ST_TRY(describe(engine, array, &borrowed, tensor));
  return st_storage_adopt(engine, storage_start(&borrowed, array->data), NULL, NULL,
                          &tensor->storage);
}

/* Every view of a loan shares its storage and calls that storage's before_access, so rebinding or
   revoking the storage affects all of them. */
typedef struct {
  striate_loan entries;
  layout layout;
  st_storage *storage, *reason; /* the loan holds references, since it may outlive the state */
} loan;

static st_status check_loan(st_engine *engine, st_storage *storage) {
  if (storage->data) return ST_OK;
  return st_refuse(engine, "the host has revoked the tensor's memory");
}

static void revoke_storage(st_storage *storage) {
  storage->before_access = check_loan;
  storage->data = NULL;
}

static int rebind_loan(striate_loan *handle, void *data) {
  loan *self = (loan *)handle;
  const char *problem = sharing_problem(&self->layout, data);
  if (problem) {
    snprintf(self->reason->data, ST_REASON_BYTES, "%s: %p", problem, data);
    return STRIATE_INVALID;
  }
  self->storage->data = storage_start(&self->layout, data);
  return STRIATE_OK;
}

static void revoke_loan(striate_loan *handle) {
  loan *self = (loan *)handle;
  revoke_storage(self->storage);
  st_storage_release(self->storage);
  st_storage_release(self->reason);
  free(self);
}

typedef struct {
  const striate_array *array;
  loan *made;
} lend_request;

static st_status lend(st_call *call, void *context) {
  lend_request *job = context;
  st_tensor *tensor = st_push_handle(call);
  layout lent;
  ST_TRY(describe(call->engine, job->array, &lent, tensor));
  ST_TRY(st_storage_adopt(call->engine, storage_start(&lent, lent.raw.data), NULL, NULL,
                          &tensor->storage));
  tensor->storage->before_access = check_loan;
  job->made = st_allocate(call->engine, sizeof *job->made);
  if (!job->made) return ST_NO_MEMORY;
  *job->made = (loan){{rebind_loan, revoke_loan},
                      lent,
                      st_storage_retain(tensor->storage),
                      st_storage_retain(call->state->host_reason)};
  return ST_OK;
}

striate_loan *st_host_lend(lua_State *L, const striate_array *array) {
  lend_request job = {array, NULL};
  int status = st_host_run(L, (st_request){.run = lend, .context = &job, .pushes = true});
  if (!job.made) return NULL;
  if (status == STRIATE_OK) return &job.made->entries;
  revoke_loan(&job.made->entries); /* the host's return hook raised an error */
  return NULL;
}

/* The owner of memory that a host has given. The memory counts as tensor memory, so that it drives
   Lua's collector. */
typedef struct {
  void (*release)(void *context);
  void *context;
  st_memory *account;
  int64_t bytes;
} given_memory;

static void release_given_memory(void *owner) {
  given_memory *self = owner;
  if (self->release) self->release(self->context);
  if (self->bytes > 0) st_memory_refund(self->account, self->bytes, false);
  free(self);
}

static st_status count_as_used(st_call *call, int64_t bytes) {
  if (bytes == 0 || st_memory_charge(call->engine, bytes, false) == ST_OK) return ST_OK;
  st_collect(call);
  return st_memory_charge(call->engine, bytes, false);
}

typedef struct {
  st_given_array given_array;
  st_storage *storage; /* an extra reference, held until the call has succeeded or failed */
  given_memory *owner;
} give_request;

static st_status give(st_call *call, void *context) {
  give_request *job = context;
  st_engine *engine = call->engine;
  striate_array array;
  ST_TRY(job->given_array.describe(engine, job->given_array.source, &array));
  st_tensor *tensor = st_push_handle(call);
  layout given;
  ST_TRY(describe(engine, &array, &given, tensor));
  given_memory *owner = st_allocate(engine, sizeof *owner);
  if (!owner) return ST_NO_MEMORY;
  *owner = (given_memory){.account = engine->memory};
  ST_TRY(st_storage_adopt(engine, storage_start(&given, array.data), release_given_memory, owner,
                          &tensor->storage));
  ST_TRY(count_as_used(call, given.high - given.low));
  owner->bytes = given.high - given.low;
  job->owner = owner;
  job->storage = st_storage_retain(tensor->storage);
  return ST_OK;
}

int st_host_push_given(lua_State *L, st_given_array given_array) {
  give_request job = {.given_array = given_array};
  int status = st_host_run(L, (st_request){.run = give, .context = &job, .pushes = true});
  if (status == STRIATE_OK && job.owner) {
    job.owner->release = given_array.release;
    job.owner->context = given_array.context;
  } else {
    if (job.storage) revoke_storage(job.storage); /* the host's return hook raised an error */
    if (given_array.release) given_array.release(given_array.context);
  }
  st_storage_release(job.storage);
  return status;
}

static st_status describe_array(st_engine *engine, const void *source, striate_array *array) {
  if (!source) return st_refuse(engine, "the array is NULL");
  *array = *(const striate_array *)source;
  return ST_OK;
}

int st_host_give(lua_State *L, const striate_array *array, void (*release)(void *), void *context) {
  return st_host_push_given(L, (st_given_array){describe_array, array, release, context});
}

st_status st_host_tensor(st_call *call, const st_tensor **tensor) {
  st_engine *engine = call->engine;
  *tensor = st_to_tensor(call, 1);
  if (!*tensor) return st_refuse(engine, "expected a tensor, got %s", st_describe(call, 1).text);
  if (st_tensor_device(*tensor))
    return st_refuse(engine, "the tensor is on %s; move it with to(\"cpu\")",
                     st_device_name(st_tensor_device(*tensor)));
  if ((*tensor)->chain)
    return st_refuse(engine, "a padded or merged view has no strides; copy it first");
  const st_storage *storage = (*tensor)->storage;
  if (storage->before_access && storage->before_access != check_loan)
    return st_refuse(engine, "a script can unmap this tensor's memory at any time; copy it first");
  return ST_OK;
}

static st_status get(st_call *call, void *context) {
  striate_array *array = context;
  if (!array) return st_refuse(call->engine, "the array is NULL");
  const st_tensor *tensor;
  ST_TRY(st_host_tensor(call, &tensor));
  st_pin_tensor(call, 1);
  *array = (striate_array){.data = st_tensor_data(tensor),
                           .dtype = (striate_dtype)tensor->dtype,
                           .ndim = tensor->shape.ndim,
                           .readonly = st_tensor_write_obstacle(tensor) != NULL};
  for (int axis = 0; axis < array->ndim; axis++) {
    array->shape[axis] = tensor->shape.lengths[axis];
    array->strides[axis] = tensor->strides[axis] * st_itemsize(tensor->dtype);
  }
  return ST_OK;
}

int st_host_get(lua_State *L, int index, striate_array *array) {
  return st_host_run(
      L, (st_request){.run = get, .context = array, .takes_value = true, .index = index});
}

size_t striate_copy(const striate_array *array, void *out, size_t limit) {
  st_engine errors_only; /* the checks write only its `error`, which nothing reads */
  layout source;
  if (!out || read_layout(&errors_only, array, &source) != ST_OK) return 0;
  if (address_problem(&source, array->data)) return 0;
  size_t bytes = (size_t)(st_shape_size(&source.raw.shape) * st_itemsize(source.raw.dtype));
  if (limit < bytes) bytes = limit;
  if (bytes > 0) st_gather_raw(NULL, &source.raw, out, (int64_t)bytes);
  return bytes;
}

striate_array striate_dense(void *data, striate_dtype dtype, int ndim, const int64_t *shape) {
  striate_array array = {.data = data, .dtype = dtype, .ndim = ndim > 0 && !shape ? -1 : ndim};
  if ((unsigned)dtype >= ST_DTYPE_COUNT || array.ndim > ST_MAX_NDIM) return array;
  /* This wraps around only for a shape that read_layout refuses. */
  uint64_t stride = (uint64_t)st_itemsize((st_dtype)dtype);
  for (int axis = array.ndim - 1; axis >= 0; axis--) {
    array.shape[axis] = shape[axis];
    array.strides[axis] = (int64_t)stride;
    stride *= (uint64_t)shape[axis];
  }
  return array;
}
