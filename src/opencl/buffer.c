/* Counted storage on a device, and transfers. Freed buffers are kept for reuse: a new one costs
   more than most kernels, and the in-order queue makes reuse safe with no wait. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/launch.h"

enum {
  SPARE_SLOTS = 64,
  SPARE_BYTES = 512 << 20,
  MOST_RETIRED_BYTES = 256 << 20,
  TRANSFER_BYTES = 32 << 20, /* between two polls of the host's interrupt */
};

typedef struct {
  cl_mem handle;
  int64_t bytes;
} allocation;

typedef struct st_buffer_pool {
  pthread_mutex_t lock;
  int64_t used, spare, room; /* bytes under storage, bytes in `spares`, and the most there */
  int64_t retired;           /* given to the driver, but perhaps still held by queued kernels */
  int count;
  allocation spares[SPARE_SLOTS]; /* oldest first */
} buffer_pool;

/* The owner of storage. */
typedef struct {
  allocation memory;
  st_device *device;
  st_memory *account;
} device_buffer;

static allocation take_spare(buffer_pool *pool, int slot) {
  allocation taken = pool->spares[slot];
  pool->count--;
  memmove(pool->spares + slot, pool->spares + slot + 1,
          (size_t)(pool->count - slot) * sizeof taken);
  pool->spare -= taken.bytes;
  return taken;
}

static void retire(buffer_pool *pool, allocation memory) {
  pool->retired += memory.bytes;
  if (!st_opencl_is_forked()) st_cl.ReleaseMemObject(memory.handle);
}

static void trim(buffer_pool *pool, int64_t room) {
  while (pool->count > 0 && pool->spare > room) retire(pool, take_spare(pool, 0));
}

st_status st_buffer_pool_open(st_engine *engine, st_device *device) {
  device->pool = st_allocate(engine, sizeof *device->pool);
  if (!device->pool) return ST_NO_MEMORY;
  *device->pool = (buffer_pool){.room = st_min(SPARE_BYTES, device->facts.memory / 4)};
  pthread_mutex_init(&device->pool->lock, NULL);
  return ST_OK;
}

void st_buffer_pool_close(st_device *device) {
  buffer_pool *pool = device->pool;
  if (!pool) return;
  pthread_mutex_lock(&pool->lock);
  pool->room = 0;
  trim(pool, 0);
  pthread_mutex_unlock(&pool->lock);
}

void st_buffer_pool_free(st_device *device) {
  if (device->pool) pthread_mutex_destroy(&device->pool->lock);
  free(device->pool);
}

/* Keeps at most `room` spare bytes, and waits if the driver may hold more than `retired` others. */
static st_status make_room(st_engine *engine, st_device *device, int64_t room, int64_t retired) {
  buffer_pool *pool = device->pool;
  pthread_mutex_lock(&pool->lock);
  trim(pool, room);
  bool must_wait = pool->retired > retired;
  if (must_wait) pool->retired = 0;
  pthread_mutex_unlock(&pool->lock);
  return must_wait ? st_device_finish(engine, device) : ST_OK;
}

st_status st_device_reclaim(st_engine *engine, st_device *device) {
  return make_room(engine, device, 0, 0);
}

static void release_buffer(void *owner) {
  device_buffer *buffer = owner;
  allocation memory = buffer->memory;
  buffer_pool *pool = buffer->device->pool;
  pthread_mutex_lock(&pool->lock);
  pool->used -= memory.bytes;
  if (memory.handle && memory.bytes <= pool->room) {
    if (pool->count == SPARE_SLOTS) retire(pool, take_spare(pool, 0));
    pool->spares[pool->count++] = memory;
    pool->spare += memory.bytes;
    trim(pool, pool->room);
  } else if (memory.handle) {
    retire(pool, memory);
  }
  pthread_mutex_unlock(&pool->lock);
  st_memory_refund(buffer->account, memory.bytes);
  st_device_release(buffer->device);
  free(buffer);
}

/* Drivers allocate at a buffer's first use. Migrating it is one, so a lack of memory shows here,
   before an operation has changed anything. */
static st_status create(st_engine *engine, const st_device *device, allocation *memory) {
  cl_int code;
  const char *call = "clCreateBuffer";
  cl_mem handle =
      st_cl.CreateBuffer(device->context, CL_MEM_READ_WRITE, (size_t)memory->bytes, NULL, &code);
  if (code == CL_SUCCESS) {
    call = "clEnqueueMigrateMemObjects";
    code = st_cl.EnqueueMigrateMemObjects(device->queue, 1, &handle,
                                          CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
    if (code != CL_SUCCESS) st_cl.ReleaseMemObject(handle);
  }
  if (code == CL_SUCCESS) memory->handle = handle;
  st_status status = st_opencl_status(engine, call, code);
  return code == CL_OUT_OF_RESOURCES ? ST_NO_MEMORY : status;
}

/* Counts the bytes as used, and takes a spare buffer if there is one. Returns what was in use. */
static int64_t reserve(buffer_pool *pool, allocation *memory) {
  pthread_mutex_lock(&pool->lock);
  int64_t used = pool->used;
  pool->used += memory->bytes;
  for (int slot = pool->count - 1; slot >= 0 && !memory->handle; slot--)
    if (pool->spares[slot].bytes == memory->bytes) *memory = take_spare(pool, slot);
  pthread_mutex_unlock(&pool->lock);
  return used;
}

static st_status acquire(st_engine *engine, st_device *device, allocation *memory) {
  int64_t used = reserve(device->pool, memory);
  if (memory->handle) return ST_OK;
  int64_t left = device->facts.memory - used - memory->bytes;
  if (left < 0)
    return st_fail(engine, ST_NO_MEMORY,
                   "not enough memory on %s: %" PRId64 " bytes are needed, with %" PRId64
                   " of its %" PRId64 " in use",
                   device->id, memory->bytes, used, device->facts.memory);
  st_memory_usage usage = st_memory_report(engine->memory);
  left = st_min(left, usage.limit - usage.used) / 2;
  ST_TRY(make_room(engine, device, left, st_min(left, MOST_RETIRED_BYTES)));
  st_status status = create(engine, device, memory);
  if (status != ST_NO_MEMORY) return status;
  ST_TRY(st_device_reclaim(engine, device));
  return create(engine, device, memory);
}

st_status st_opencl_allocate(st_engine *engine, st_device *device, int64_t bytes,
                             st_storage **storage) {
  *storage = NULL;
  ST_TRY(st_opencl_check_process(engine));
  if (bytes > device->largest_buffer)
    return st_refuse(
        engine, "%" PRId64 " bytes are more than the %" PRId64 " that one buffer on %s can hold",
        bytes, device->largest_buffer, device->id);
  bytes = st_max(bytes, 1); /* OpenCL has no empty buffers */
  ST_TRY(st_memory_charge(engine, bytes));
  device_buffer *buffer = st_allocate(engine, sizeof *buffer);
  if (!buffer) {
    st_memory_refund(engine->memory, bytes);
    return ST_NO_MEMORY;
  }
  *buffer = (device_buffer){{.bytes = bytes}, device, engine->memory};
  atomic_fetch_add(&device->references, 1);
  st_status status = acquire(engine, device, &buffer->memory);
  if (status != ST_OK) {
    release_buffer(buffer);
    return status;
  }
  ST_TRY(st_storage_adopt(engine, NULL, release_buffer, buffer, storage));
  (*storage)->device = device;
  return ST_OK;
}

cl_mem st_opencl_buffer(const st_storage *storage) {
  return ((const device_buffer *)storage->owner)->memory.handle;
}

/* Waits, so the host's memory is free again whatever the outcome. */
static st_status transfer(st_engine *engine, st_storage *storage, int64_t offset, char *data,
                          int64_t bytes, bool is_upload) {
  st_device *device = storage->device;
  cl_mem buffer = st_opencl_buffer(storage);
  int64_t most = engine->policy.interrupt ? TRANSFER_BYTES : bytes;
  for (int64_t done = 0; done < bytes; done += most) {
    size_t from = (size_t)(offset + done), count = (size_t)st_min(most, bytes - done);
    if (done > 0) ST_TRY(st_poll(engine));
    ST_TRY(is_upload ? ST_CL(engine, EnqueueWriteBuffer, device->queue, buffer, CL_TRUE, from,
                             count, data + done, 0, NULL, NULL)
                     : ST_CL(engine, EnqueueReadBuffer, device->queue, buffer, CL_TRUE, from, count,
                             data + done, 0, NULL, NULL));
  }
  /* A write may return as soon as the driver has copied the data, but a read ends the queue. */
  if (!is_upload) st_device_note_idle(device);
  return ST_OK;
}

st_status st_opencl_upload(st_engine *engine, st_storage *storage, int64_t offset, const void *data,
                           int64_t bytes) {
  return transfer(engine, storage, offset, (char *)data, bytes, true);
}

st_status st_opencl_download(st_engine *engine, st_storage *storage, int64_t offset, void *data,
                             int64_t bytes) {
  return transfer(engine, storage, offset, data, bytes, false);
}
