#include "backend/opencl/fourier/plan.h"

/* Deals the small radices out to `count` passes, so that those are about equal. Returns false if
   one gets too many. */
static bool deal(st_device_fourier_plan *plan, const int *radices, int radix_count, int count) {
  plan->count = count;
  for (int i = 0; i < count; i++) plan->passes[i].radix = 1, plan->passes[i].radices = 0;
  for (int dealt = 0; dealt < radix_count; dealt++) {
    int least = 0;
    for (int i = 1; i < count; i++)
      if (plan->passes[i].radix < plan->passes[least].radix) least = i;
    int radix = radices[dealt], before = plan->passes[least].radix;
    if (before > 1 && before * radix > plan->base.key.form) return false;
    plan->passes[least].radix *= radix;
    plan->passes[least].radices = plan->passes[least].radices << 8 | (uint64_t)radix;
  }
  return true;
}

/* Gives each table its place, and returns the entries of them all. */
static int64_t place_tables(st_device_fourier_plan *plan) {
  int64_t length = plan->base.key.length, working = plan->working_length, entries = 0;
  for (int i = 0; i < plan->count; entries += plan->passes[i++].radix)
    plan->passes[i].roots = entries;
  plan->fine_bits = (64 - __builtin_clzll((uint64_t)working)) / 2;
  plan->fine_roots = entries;
  plan->coarse_roots = entries += INT64_C(1) << plan->fine_bits;
  entries += (working >> plan->fine_bits) + 1;
  plan->chirp = working > length ? entries : -1;
  plan->filter = working > length ? entries + length : -1;
  return working > length ? entries + length + working : entries;
}

static st_status fill_tables(st_engine *engine, const st_device_fourier_plan *plan, char *tables) {
  st_dtype dtype = plan->base.key.dtype;
  int64_t size = st_itemsize(dtype), working = plan->working_length;
  int64_t fine = INT64_C(1) << plan->fine_bits;
  for (int i = 0; i < plan->count; i++) {
    int radix = plan->passes[i].radix;
    ST_TRY(st_fill_roots(engine, tables + plan->passes[i].roots * size, dtype, radix, 0, 1, radix));
  }
  ST_TRY(st_fill_roots(engine, tables + plan->fine_roots * size, dtype, fine, 0, 1, working));
  ST_TRY(st_fill_roots(engine, tables + plan->coarse_roots * size, dtype, working / fine + 1, 0,
                       fine, working));
  if (plan->chirp < 0) return ST_OK;
  return st_fill_convolution(engine, dtype, plan->base.key.length, tables + plan->chirp * size,
                             working, tables + plan->filter * size);
}

static void release(st_fourier_plan *plan) {
  if (!st_opencl_is_forked()) st_cl.ReleaseMemObject(((st_device_fourier_plan *)plan)->tables);
}

st_status st_opencl_plan_fourier(st_engine *engine, st_fourier_plan *base) {
  st_device_fourier_plan *plan = (st_device_fourier_plan *)base;
  st_device *device = base->key.device;
  plan->working_length = st_fourier_working_length(base->key.length, ST_LARGEST_DEVICE_PRIME);
  int radices[ST_MOST_RADICES],
      radix_count = st_fourier_radices(plan->working_length, ST_LARGEST_DEVICE_PRIME, radices);
  for (int count = 1; !deal(plan, radices, radix_count, count);) count++;
  int64_t bytes = place_tables(plan) * st_itemsize(base->key.dtype);
  ST_TRY(st_charge_fourier_plan(engine, base, bytes));
  ST_TRY(st_device_create_buffer(engine, device, CL_MEM_READ_ONLY, bytes, &plan->tables));
  base->release = release;
  st_buffer tables;
  ST_TRY(st_buffer_allocate(engine, bytes, &tables));
  st_status status = fill_tables(engine, plan, tables.data);
  if (status == ST_OK)
    status = st_device_write(engine, device, plan->tables, 0, tables.data, bytes);
  st_buffer_free(&tables);
  return status;
}
