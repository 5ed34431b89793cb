/* Allocates storage on a device, and charges it to the engine's memory. Freed buffers are kept for
   reuse, since creating one costs more than most kernels do. The queue runs in order, so a buffer
   can be reused with no wait. */
#include <stdlib.h>
#include <string.h>

#include "backend/opencl/runtime/launch.h"
#include "core/memory.h"
#include "platform/locks.h"

enum {
  SPARE_SLOTS = 1024, /* The collector frees small tensors by the hundred. */
  MOST_RETIRED_BYTES = 256 << 20,
  LOOSE_FROM = 1 << 20, /* From this size on, a slightly larger spare buffer will do. */
};

typedef struct {
  cl_mem handle;
  int64_t bytes;
} allocation;

typedef struct st_buffer_pool {
  st_mutex lock;
  int64_t used, peak;  /* bytes that storage holds now, and the most that it has held */
  int64_t spare, room; /* bytes in `spares`, and the most there may ever be */
  int64_t retired;     /* bytes released to the driver, which queued kernels may still hold */
  int count;
  allocation spares[SPARE_SLOTS]; /* oldest first */
} buffer_pool;

/* Each storage on a device has one of these as its owner. */
typedef struct {
  allocation memory;
  int64_t charged; /* the bytes that were asked for, and charged to `account` */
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
  *device->pool = (buffer_pool){.room = device->facts.memory / 2};
  st_mutex_init(&device->pool->lock);
  return ST_OK;
}

void st_buffer_pool_close(st_device *device) {
  buffer_pool *pool = device->pool;
  if (!pool) return;
  st_mutex_lock(&pool->lock);
  pool->room = 0;
  trim(pool, 0);
  st_mutex_unlock(&pool->lock);
}

void st_buffer_pool_free(st_device *device) {
  if (device->pool) st_mutex_destroy(&device->pool->lock);
  free(device->pool);
}

/* Releases spare buffers until they hold at most `room` bytes. Then it waits for the queue, if
   queued kernels may still hold more than `retired` bytes of released buffers. */
static st_status make_room(st_engine *engine, st_device *device, int64_t room, int64_t retired) {
  buffer_pool *pool = device->pool;
  st_mutex_lock(&pool->lock);
  trim(pool, room);
  bool must_wait = pool->retired > retired;
  if (must_wait) pool->retired = 0;
  st_mutex_unlock(&pool->lock);
  return must_wait ? st_device_finish(engine, device) : ST_OK;
}

st_status st_device_reclaim(st_engine *engine, st_device *device) {
  return make_room(engine, device, 0, 0);
}

static int64_t spare_room(const buffer_pool *pool) {
  return st_min(pool->room, st_room_for_spares(pool->peak, pool->used));
}

static void release_buffer(void *owner) {
  device_buffer *buffer = owner;
  allocation memory = buffer->memory;
  buffer_pool *pool = buffer->device->pool;
  st_mutex_lock(&pool->lock);
  if (memory.handle) pool->used -= memory.bytes;
  if (memory.handle && memory.bytes <= spare_room(pool)) {
    if (pool->count == SPARE_SLOTS) retire(pool, take_spare(pool, 0));
    pool->spares[pool->count++] = memory;
    pool->spare += memory.bytes;
    trim(pool, spare_room(pool));
  } else if (memory.handle) {
    retire(pool, memory);
  }
  st_mutex_unlock(&pool->lock);
  st_memory_refund(buffer->account, buffer->charged, buffer->device->facts.has_own_memory);
  st_device_release(buffer->device);
  free(buffer);
}

/* Drivers allocate a buffer at its first use. Migrating it counts as a use, so a lack of memory
   shows here, before an operation has changed anything. PoCL aborts if it fails that late, but does
   report a failure to allocate with CL_MEM_ALLOC_HOST_PTR. */
static st_status try_to_create(st_engine *engine, const st_device *device, cl_mem_flags flags,
                               int64_t bytes, cl_mem *buffer) {
  cl_int code;
  const char *call = "clCreateBuffer";
  if (!device->facts.has_own_memory && !device->gpu_shape) flags |= CL_MEM_ALLOC_HOST_PTR;
  cl_mem handle = st_cl.CreateBuffer(device->context, flags, (size_t)bytes, NULL, &code);
  if (code == CL_SUCCESS && !(flags & CL_MEM_ALLOC_HOST_PTR)) {
    call = "clEnqueueMigrateMemObjects";
    code = st_cl.EnqueueMigrateMemObjects(device->queue, 1, &handle,
                                          CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
    if (code != CL_SUCCESS) st_cl.ReleaseMemObject(handle);
  }
  *buffer = code == CL_SUCCESS ? handle : NULL;
  st_status status = st_opencl_status(engine, call, code);
  return code == CL_OUT_OF_RESOURCES ? ST_NO_MEMORY : status;
}

st_status st_device_create_buffer(st_engine *engine, st_device *device, cl_mem_flags flags,
                                  int64_t bytes, cl_mem *buffer) {
  st_status status = try_to_create(engine, device, flags, bytes, buffer);
  if (status != ST_NO_MEMORY) return status;
  ST_TRY(st_device_reclaim(engine, device));
  return try_to_create(engine, device, flags, bytes, buffer);
}

/* Takes the newest spare buffer that is large enough and wastes little, if there is one. Returns
   the bytes in use. */
static int64_t reuse(buffer_pool *pool, allocation *memory) {
  int64_t most = memory->bytes + (memory->bytes >= LOOSE_FROM ? memory->bytes / 8 : 0);
  st_mutex_lock(&pool->lock);
  for (int slot = pool->count - 1; slot >= 0 && !memory->handle; slot--)
    if (pool->spares[slot].bytes >= memory->bytes && pool->spares[slot].bytes <= most)
      *memory = take_spare(pool, slot);
  int64_t used = pool->used;
  st_mutex_unlock(&pool->lock);
  return used;
}

static st_status create(st_engine *engine, st_device *device, int64_t used, allocation *memory) {
  int64_t left = device->facts.memory - used - memory->bytes;
  if (left < 0)
    return st_fail(engine, ST_NO_MEMORY,
                   "not enough memory on %s: %" PRId64 " bytes are needed, with %" PRId64
                   " of its %" PRId64 " in use",
                   device->id, memory->bytes, used, device->facts.memory);
  left = st_min(left, st_memory_left(engine->memory, device->facts.has_own_memory)) / 2;
  ST_TRY(make_room(engine, device, left, st_min(left, MOST_RETIRED_BYTES)));
  return st_device_create_buffer(engine, device, CL_MEM_READ_WRITE, memory->bytes, &memory->handle);
}

static st_status acquire(st_engine *engine, st_device *device, allocation *memory) {
  buffer_pool *pool = device->pool;
  int64_t used = reuse(pool, memory);
  if (!memory->handle) ST_TRY(create(engine, device, used, memory));
  st_mutex_lock(&pool->lock);
  pool->used += memory->bytes;
  pool->peak = st_max(pool->peak, pool->used);
  trim(pool, spare_room(pool));
  st_mutex_unlock(&pool->lock);
  return ST_OK;
}

st_status st_opencl_allocate(st_engine *engine, st_device *device, int64_t bytes,
                             st_storage **storage) {
  *storage = NULL;
  ST_TRY(st_opencl_check_process(engine));
  if (bytes > device->largest_buffer)
    return st_refuse(
        engine, "%" PRId64 " bytes are more than the %" PRId64 " that one buffer on %s can hold",
        bytes, device->largest_buffer, device->id);
  bytes = st_max(bytes, 1); /* OpenCL has no empty buffers. */
  ST_TRY(st_memory_charge(engine, bytes, device->facts.has_own_memory));
  device_buffer *buffer = st_allocate(engine, sizeof *buffer);
  if (!buffer) {
    st_memory_refund(engine->memory, bytes, device->facts.has_own_memory);
    return ST_NO_MEMORY;
  }
  *buffer = (device_buffer){{.bytes = bytes}, bytes, device, engine->memory};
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
