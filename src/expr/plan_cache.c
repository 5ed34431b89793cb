#include "expr/plan_cache.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

/* A loop whose shapes keep changing makes a plan for each one that it releases, so the block is
   reused, and its size is rounded up to suit the next. */
st_cached_plan *st_allocate_plan(st_engine *engine, size_t bytes) {
  enum { MULTIPLE = 512 };
  st_cached_plan *block = engine->plans ? engine->plans->spare : NULL;
  if (block && block->bytes >= bytes) {
    engine->plans->spare = NULL;
    return block;
  }
  bytes = (size_t)st_round_up((int64_t)bytes, MULTIPLE);
  block = st_allocate(engine, bytes);
  if (block) block->bytes = bytes;
  return block;
}

st_status st_keep_plan(st_engine *engine, st_cached_plan *plan) {
  if (!engine->plans) {
    engine->plans = st_allocate(engine, sizeof *engine->plans);
    if (!engine->plans) {
      plan->release(plan);
      free(plan);
      return ST_NO_MEMORY;
    }
    memset(engine->plans, 0, sizeof *engine->plans);
  }
  st_cached_plan **set = st_plan_set(engine->plans, &plan->key);
  /* Runs nest less deeply than a set is long, so some plan in it is idle. */
  int place = ST_PLANS_PER_SET - 1;
  while (place > 0 && set[place] && set[place]->runs > 0) place--;
  if (set[place]) {
    set[place]->release(set[place]);
    free(engine->plans->spare);
    engine->plans->spare = set[place];
    engine->plans_released++;
  }
  for (; place > 0; place--) set[place] = set[place - 1];
  set[0] = plan;
  return ST_OK;
}

void st_plan_cache_close(st_engine *engine) {
  st_plan_cache *cache = engine->plans;
  for (int set = 0; cache && set < ST_COUNT_OF(cache->sets); set++)
    for (int place = 0; place < ST_PLANS_PER_SET && cache->sets[set][place]; place++) {
      cache->sets[set][place]->release(cache->sets[set][place]);
      free(cache->sets[set][place]);
    }
  if (cache) free(cache->spare);
  free(cache);
  engine->plans = NULL;
  engine->plans_released++;
}
