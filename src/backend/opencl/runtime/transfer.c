/* Uploads and downloads. A card moves pinned memory several times as fast as any other, so
   transfers go through a ring of pinned slots: the host's threads copy one while the card moves
   another. An upload returns as soon as its bytes are in a slot. */
#include <stdlib.h>
#include <string.h>

#include "backend/opencl/runtime/launch.h"
#include "core/parallel.h"

enum {
  SLOTS = 4,
  SLOT_BYTES = 4 << 20,
  /* Each transfer claims at least this much, so the ring also bounds how many are queued. */
  LEAST_CLAIM = 16 << 10,
  SMALL_BYTES = 64 << 10, /* Copying this many bytes costs less than waiting for the queue. */
  PIECE_BYTES = 64 << 10, /* One thread copies this many bytes at a time. */
  DIRECT_BYTES =
      32 << 20, /* A transfer that is not staged polls the interrupt after this many bytes. */
};

typedef struct st_staging {
  cl_mem buffer;
  char *data;
  cl_event latest[SLOTS]; /* the last command that uses each slot, or NULL */
  int slot;               /* the slot that is being filled */
  int64_t filled;
} staging;

static void forget_event(cl_event *event) {
  if (*event && !st_opencl_is_forked()) st_cl.ReleaseEvent(*event);
  *event = NULL;
}

void st_device_forget_staging(st_device *device) {
  staging *ring = device->staging;
  if (!ring) return;
  for (int slot = 0; slot < SLOTS; slot++) forget_event(&ring->latest[slot]);
  if (!st_opencl_is_forked()) {
    if (ring->data)
      st_cl.EnqueueUnmapMemObject(device->queue, ring->buffer, ring->data, 0, NULL, NULL);
    if (ring->buffer) st_cl.ReleaseMemObject(ring->buffer);
  }
  free(ring);
  device->staging = NULL;
}

/* Drivers pin a buffer that is allocated on the host, for as long as it is mapped. */
static st_status open_ring(st_engine *engine, st_device *device) {
  if (device->staging) return ST_OK;
  staging *ring = device->staging = st_allocate(engine, sizeof *ring);
  if (!ring) return ST_NO_MEMORY;
  *ring = (staging){0};
  st_status status = st_device_create_buffer(engine, device, CL_MEM_ALLOC_HOST_PTR,
                                             SLOTS * SLOT_BYTES, &ring->buffer);
  if (status == ST_OK) {
    cl_int code;
    ring->data =
        st_cl.EnqueueMapBuffer(device->queue, ring->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                               SLOTS * SLOT_BYTES, 0, NULL, NULL, &code);
    status = st_opencl_status(engine, "clEnqueueMapBuffer", code);
  }
  if (status != ST_OK) st_device_forget_staging(device);
  return status;
}

/* Waits for the last command that uses a slot. If that fails, it waits for the whole queue instead.
   The event is dropped either way, since a failed one would fail every later wait. */
static st_status await_slot(st_engine *engine, st_device *device, int slot) {
  cl_event *latest = &device->staging->latest[slot];
  if (!*latest) return ST_OK;
  st_status status = ST_CL(engine, WaitForEvents, 1, latest);
  if (status != ST_OK) st_cl.Finish(device->queue);
  forget_event(latest);
  return status;
}

/* Gives `bytes` of room that no queued command uses. It moves on to the next slot if the current
   one is too full. */
static st_status claim(st_engine *engine, st_device *device, int64_t bytes, char **room) {
  staging *ring = device->staging;
  if (ring->filled + bytes > SLOT_BYTES) {
    int next = (ring->slot + 1) % SLOTS;
    ST_TRY(await_slot(engine, device, next));
    ring->slot = next;
    ring->filled = 0;
  }
  *room = ring->data + ring->slot * SLOT_BYTES + ring->filled;
  ring->filled += st_round_up(bytes, LEAST_CLAIM);
  return ST_OK;
}

/* Queues the card's side of a transfer, between a buffer and the room that was claimed last. */
static st_status enqueue(st_engine *engine, st_device *device, cl_mem buffer, int64_t offset,
                         char *room, int64_t bytes, bool is_upload) {
  cl_event event = NULL;
  ST_TRY(is_upload ? ST_CL(engine, EnqueueWriteBuffer, device->queue, buffer, CL_FALSE,
                           (size_t)offset, (size_t)bytes, room, 0, NULL, &event)
                   : ST_CL(engine, EnqueueReadBuffer, device->queue, buffer, CL_FALSE,
                           (size_t)offset, (size_t)bytes, room, 0, NULL, &event));
  cl_event *latest = &device->staging->latest[device->staging->slot];
  forget_event(latest);
  *latest = event;
  return ST_CL(engine, Flush, device->queue);
}

typedef struct {
  char *to;
  const char *from;
  int64_t bytes;
} host_copy;

static void copy_pieces(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const host_copy *self = context;
  int64_t start = first * PIECE_BYTES;
  memcpy(self->to + start, self->from + start,
         (size_t)(st_min(end * PIECE_BYTES, self->bytes) - start));
}

static st_status copy_on_host(st_engine *engine, host_copy copy) {
  if (copy.bytes > PIECE_BYTES)
    return st_parallel(engine, &(st_work){.task = copy_pieces,
                                          .context = &copy,
                                          .items = st_divide_up(copy.bytes, PIECE_BYTES),
                                          .item_cost = PIECE_BYTES / 2});
  memcpy(copy.to, copy.from, (size_t)copy.bytes);
  return ST_OK;
}

static st_status upload_staged(st_engine *engine, st_device *device, cl_mem buffer, int64_t offset,
                               const char *data, int64_t bytes) {
  ST_TRY(open_ring(engine, device));
  for (int64_t done = 0; done < bytes; done += SLOT_BYTES) {
    int64_t count = st_min(SLOT_BYTES, bytes - done);
    char *room;
    if (done > 0) ST_TRY(st_poll(engine));
    ST_TRY(claim(engine, device, count, &room));
    ST_TRY(copy_on_host(engine, (host_copy){room, data + done, count}));
    ST_TRY(enqueue(engine, device, buffer, offset + done, room, count, true));
  }
  return ST_OK;
}

/* Each pass queues the download of one piece, and copies the previous piece out of its slot. */
static st_status download_staged(st_engine *engine, st_device *device, cl_mem buffer,
                                 int64_t offset, char *data, int64_t bytes) {
  ST_TRY(open_ring(engine, device));
  host_copy arriving = {0};
  for (int64_t asked = 0; asked < bytes || arriving.bytes > 0; asked += SLOT_BYTES) {
    int64_t count = st_clamp(bytes - asked, 0, SLOT_BYTES);
    int slot = device->staging->slot;
    char *room = NULL;
    if (count > 0) ST_TRY(claim(engine, device, count, &room));
    if (count > 0) ST_TRY(enqueue(engine, device, buffer, offset + asked, room, count, false));
    if (arriving.bytes > 0) {
      ST_TRY(await_slot(engine, device, slot));
      ST_TRY(copy_on_host(engine, arriving));
      if (count > 0) ST_TRY(st_poll(engine));
    }
    arriving = (host_copy){count > 0 ? data + asked : NULL, room, count};
  }
  return ST_OK;
}

/* Transfers without staging. It waits for each command, so the host's memory is free again when it
   returns, even after a failure. */
static st_status transfer_directly(st_engine *engine, st_device *device, cl_mem buffer,
                                   int64_t offset, char *data, int64_t bytes, bool is_upload) {
  int64_t most = engine->policy.interrupt ? DIRECT_BYTES : bytes;
  for (int64_t done = 0; done < bytes; done += most) {
    size_t from = (size_t)(offset + done), count = (size_t)st_min(most, bytes - done);
    if (done > 0) ST_TRY(st_poll(engine));
    ST_TRY(is_upload ? ST_CL(engine, EnqueueWriteBuffer, device->queue, buffer, CL_TRUE, from,
                             count, data + done, 0, NULL, NULL)
                     : ST_CL(engine, EnqueueReadBuffer, device->queue, buffer, CL_TRUE, from, count,
                             data + done, 0, NULL, NULL));
  }
  return ST_OK;
}

/* On a device that shares the host's memory, staging only adds a copy. That pays only for a small
   upload, where it saves a wait. */
st_status st_device_write(st_engine *engine, st_device *device, cl_mem buffer, int64_t offset,
                          const void *data, int64_t bytes) {
  ST_TRY(st_opencl_check_process(engine));
  return device->facts.has_own_memory || bytes <= SMALL_BYTES
             ? upload_staged(engine, device, buffer, offset, data, bytes)
             : transfer_directly(engine, device, buffer, offset, (char *)data, bytes, true);
}

st_status st_opencl_upload(st_engine *engine, st_storage *storage, int64_t offset, const void *data,
                           int64_t bytes) {
  return st_device_write(engine, storage->device, st_opencl_buffer(storage), offset, data, bytes);
}

st_status st_opencl_download(st_engine *engine, st_storage *storage, int64_t offset, void *data,
                             int64_t bytes) {
  ST_TRY(st_opencl_check_process(engine));
  st_device *device = storage->device;
  cl_mem buffer = st_opencl_buffer(storage);
  ST_TRY(device->facts.has_own_memory && bytes > SMALL_BYTES
             ? download_staged(engine, device, buffer, offset, data, bytes)
             : transfer_directly(engine, device, buffer, offset, data, bytes, false));
  st_device_note_idle(device);
  return ST_OK;
}
