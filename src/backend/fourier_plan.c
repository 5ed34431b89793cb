#include "backend/fourier_plan.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

enum { MOST_PLANS = 32, MOST_BYTES = 128 << 20 };

static void free_plan(st_fourier_plan *plan) {
  if (plan->release) plan->release(plan);
  while (plan->tables) {
    void **header = plan->tables;
    plan->tables = *header;
    free(header);
  }
  free(plan);
}

/* Keeps the most recently used plans that fit in `room` bytes. */
static void trim(st_engine *engine, int64_t room) {
  int count = 0;
  for (st_fourier_plan **link = &engine->fourier_plans; *link;) {
    st_fourier_plan *plan = *link;
    if (count < MOST_PLANS && plan->bytes <= room) {
      count++;
      room -= plan->bytes;
      link = &plan->next;
    } else {
      *link = plan->next;
      free_plan(plan);
    }
  }
}

static bool is_same(const st_fourier_key *a, const st_fourier_key *b) {
  return a->length == b->length && a->form == b->form && a->dtype == b->dtype &&
         a->device == b->device;
}

static st_status build_plan(st_engine *engine, const st_fourier_key *key, size_t size,
                            st_fourier_planner *build, st_fourier_plan **plan) {
  st_fourier_plan *made = st_allocate(engine, size);
  if (!made) return ST_NO_MEMORY;
  memset(made, 0, size);
  made->key = *key;
  st_status status = build(engine, made);
  if (status == ST_OK) {
    *plan = made;
  } else {
    st_memory_refund(engine->memory, made->bytes, false);
    free_plan(made);
  }
  return status;
}

st_status st_take_fourier_plan(st_engine *engine, const st_fourier_key *key, size_t size,
                               st_fourier_planner *build, st_fourier_plan **plan) {
  st_fourier_plan **link = &engine->fourier_plans;
  while (*link && !is_same(&(*link)->key, key)) link = &(*link)->next;
  if (!*link) return build_plan(engine, key, size, build, plan);
  if ((*link)->bytes > 0) ST_TRY(st_memory_charge(engine, (*link)->bytes, false));
  *plan = *link;
  *link = (*plan)->next;
  return ST_OK;
}

void st_return_fourier_plan(st_engine *engine, st_fourier_plan *plan) {
  st_memory_refund(engine->memory, plan->bytes, false);
  plan->next = engine->fourier_plans;
  engine->fourier_plans = plan;
  trim(engine, st_min(st_memory_left(engine->memory, false), MOST_BYTES));
}

st_status st_charge_fourier_plan(st_engine *engine, st_fourier_plan *plan, int64_t bytes) {
  if (bytes > 0) ST_TRY(st_memory_charge(engine, bytes, false));
  plan->bytes += bytes;
  return ST_OK;
}

st_status st_fourier_table(st_engine *engine, st_fourier_plan *plan, int64_t bytes, void **table) {
  ST_TRY(st_charge_fourier_plan(engine, plan, bytes));
  void **header = st_allocate_aligned(engine, (size_t)(ST_CACHE_LINE + bytes));
  if (!header) return ST_NO_MEMORY;
  *header = plan->tables;
  plan->tables = header;
  *table = (char *)header + ST_CACHE_LINE;
  return ST_OK;
}

void st_fourier_plans_close(st_engine *engine) {
  trim(engine, -1);
}
