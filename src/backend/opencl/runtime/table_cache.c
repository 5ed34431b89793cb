/* Keeps the small tables that kernels read, so that a repeated call uploads none. The queue is in
   order, so a buffer can take a new table while earlier kernels have yet to read the old one. */
#include <stdlib.h>
#include <string.h>

#include "backend/opencl/runtime/launch.h"

enum { MOST_TABLES = 32, LEAST_CAPACITY = 4 << 10 };

typedef struct {
  cl_mem buffer;
  char *contents; /* the host's copy */
  int64_t capacity, bytes;
} table;

typedef struct st_table_cache {
  table tables[MOST_TABLES]; /* the most recently used first */
} table_cache;

static void empty(table *self) {
  if (self->buffer && !st_opencl_is_forked()) st_cl.ReleaseMemObject(self->buffer);
  free(self->contents);
  *self = (table){0};
}

void st_device_forget_tables(st_device *device) {
  for (int i = 0; device->tables && i < MOST_TABLES; i++) empty(&device->tables->tables[i]);
  free(device->tables);
  device->tables = NULL;
}

static st_status replace(st_engine *engine, st_device *device, table *self, const void *data,
                         int64_t bytes) {
  if (self->capacity < bytes) {
    empty(self);
    int64_t capacity = st_max(bytes, LEAST_CAPACITY);
    self->contents = st_allocate(engine, (size_t)capacity);
    if (!self->contents) return ST_NO_MEMORY;
    ST_TRY(st_device_create_buffer(engine, device, CL_MEM_READ_ONLY, capacity, &self->buffer));
    self->capacity = capacity;
  }
  self->bytes = 0;
  ST_TRY(st_device_write(engine, device, self->buffer, 0, data, bytes));
  memcpy(self->contents, data, (size_t)bytes);
  self->bytes = bytes;
  return ST_OK;
}

static bool holds(const table *self, const void *data, int64_t bytes) {
  return self->bytes == bytes && memcmp(self->contents, data, (size_t)bytes) == 0;
}

st_status st_opencl_table(st_engine *engine, st_device *device, const void *data, int64_t bytes,
                          cl_mem *buffer) {
  if (!device->tables) {
    device->tables = st_allocate(engine, sizeof *device->tables);
    if (!device->tables) return ST_NO_MEMORY;
    memset(device->tables, 0, sizeof *device->tables);
  }
  table *tables = device->tables->tables;
  int place = 0;
  while (place < MOST_TABLES - 1 && !holds(&tables[place], data, bytes)) place++;
  if (!holds(&tables[place], data, bytes))
    ST_TRY(replace(engine, device, &tables[place], data, bytes));
  table used = tables[place];
  memmove(tables + 1, tables, (size_t)place * sizeof used);
  tables[0] = used;
  *buffer = used.buffer;
  return ST_OK;
}
