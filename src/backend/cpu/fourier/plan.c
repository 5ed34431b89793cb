#include "backend/cpu/fourier/plan.h"

#include <math.h>
#include <string.h>

#include "backend/fourier_math.h"

const st_fourier_kernels *st_fourier_kernels_for(st_arch arch, st_dtype dtype) {
  const st_fourier_kernel_table *table = ST_FOR_ARCH(arch, st_fourier);
  return dtype == ST_COMPLEX64 ? table->complex64 : table->complex128;
}

static st_status add_table(st_engine *engine, st_cpu_fourier_plan *plan, int64_t entries,
                           void **table) {
  return st_fourier_table(engine, &plan->base, entries * plan->itemsize, table);
}

static st_status plan_pass(st_engine *engine, st_cpu_fourier_plan *plan, st_fourier_pass *pass) {
  st_dtype dtype = plan->base.key.dtype;
  int64_t radix = pass->radix, count = pass->span * (radix - 1);
  ST_TRY(add_table(engine, plan, count + radix, &pass->twiddles));
  for (int64_t k = 0; k < pass->span; k++)
    for (int64_t q = 1; q < radix; q++)
      st_set_root(pass->twiddles, dtype, k * (radix - 1) + q - 1, k * q, pass->span * radix);
  pass->roots = (char *)pass->twiddles + count * plan->itemsize;
  return st_fill_roots(engine, pass->roots, dtype, radix, 0, 1, radix);
}

static st_status plan_passes(st_engine *engine, st_cpu_fourier_plan *plan, int64_t length,
                             st_fourier_passes *made) {
  int radices[ST_MOST_RADICES], count = st_fourier_radices(length, ST_LARGEST_RADIX, radices);
  int64_t list_bytes = count * (int64_t)sizeof(st_fourier_pass), span = 1;
  void *table;
  ST_TRY(st_fourier_table(engine, &plan->base, list_bytes + (length + 1) * 4, &table));
  *made = (st_fourier_passes){length, count, table, (int32_t *)((char *)table + list_bytes)};
  made->places[0] = 0;
  made->places[length] = (int32_t)length;
  for (int i = 0; i < count; span *= radices[i++]) {
    made->passes[i] = (st_fourier_pass){.radix = radices[i], .span = span};
    ST_TRY(plan_pass(engine, plan, &made->passes[i]));
    for (int64_t k = span * radices[i] - 1; k > 0; k--)
      made->places[k] = (int32_t)(k % radices[i] * span + made->places[k / radices[i]]);
  }
  return ST_OK;
}

/* Estimates the time for the columns of a matrix. A bundle that they do not fill takes as long as a
   full one, and loading and storing it take as long as two passes. */
static double columns_cost(int64_t rows, int64_t columns, int lanes) {
  int radices[ST_MOST_RADICES], count = st_fourier_radices(rows, ST_LARGEST_RADIX, radices);
  double passes = 2;
  for (int i = 0; i < count; i++) passes += radices[i] > 8 ? radices[i] / 4.0 : 1;
  return (double)st_round_up(columns, lanes) * ((double)rows * passes + lanes);
}

/* Looks among the matrices that are close to square, and further only if there is none. */
static int64_t choose_rows(int64_t length, int lanes) {
  int64_t side = (int64_t)sqrt((double)length), best = 1;
  double least = INFINITY;
  for (int64_t rows = side; rows > 1 && (2 * rows >= side || best == 1); rows--) {
    if (length % rows != 0) continue;
    int64_t columns = length / rows;
    double cost = columns_cost(rows, columns, lanes) + columns_cost(columns, rows, lanes);
    if (cost < least) least = cost, best = rows;
  }
  return best;
}

static st_status plan_matrix(st_engine *engine, st_cpu_fourier_plan *plan) {
  st_dtype dtype = plan->base.key.dtype;
  int lanes = plan->kernels->lanes;
  int64_t length = plan->working_length, rows = choose_rows(length, lanes);
  int64_t bundles = st_divide_up(length / rows, lanes), part = plan->itemsize / 2;
  ST_TRY(add_table(engine, plan, bundles * rows, &plan->bundle_twiddles));
  ST_TRY(add_table(engine, plan, lanes * rows, &plan->lane_twiddles));
  ST_TRY(plan_passes(engine, plan, rows, &plan->first));
  ST_TRY(plan_passes(engine, plan, length / rows, &plan->second));
  for (int64_t k = 0; k < rows; k++) {
    if (k % 64 == 63) ST_TRY(st_poll(engine));
    for (int64_t bundle = 0; bundle < bundles; bundle++)
      st_set_root(plan->bundle_twiddles, dtype, bundle * rows + k, bundle * lanes * k, length);
    for (int lane = 0; lane < lanes; lane++) {
      st_complex128 room;
      char *re = (char *)plan->lane_twiddles + (2 * k * lanes + lane) * part;
      st_set_root(&room, dtype, 0, lane * k, length);
      memcpy(re, &room, (size_t)part);
      memcpy(re + lanes * part, (char *)&room + part, (size_t)part);
    }
  }
  return ST_OK;
}

st_status st_cpu_plan_fourier(st_engine *engine, st_fourier_plan *base) {
  st_cpu_fourier_plan *plan = (st_cpu_fourier_plan *)base;
  st_dtype dtype = base->key.dtype;
  int64_t length = base->key.length;
  plan->kernels = st_fourier_kernels_for(engine->arch, dtype);
  plan->itemsize = st_itemsize(dtype);
  if (base->key.form & ST_FORM_PAIRED) {
    plan->unzip.half = length;
    ST_TRY(add_table(engine, plan, length / 2 + 1, &plan->unzip.twiddles));
    ST_TRY(
        st_fill_roots(engine, plan->unzip.twiddles, dtype, length / 2 + 1, length, 2, 4 * length));
  }
  if (base->key.form & ST_FORM_IN_BUNDLES) return plan_passes(engine, plan, length, &plan->first);
  plan->working_length = st_fourier_working_length(length, ST_LARGEST_RADIX);
  ST_TRY(plan_matrix(engine, plan));
  if (plan->working_length == length) return ST_OK;
  ST_TRY(add_table(engine, plan, length, &plan->chirp));
  ST_TRY(add_table(engine, plan, plan->working_length, &plan->filter));
  return st_fill_convolution(engine, dtype, length, plan->chirp, plan->working_length,
                             plan->filter);
}
