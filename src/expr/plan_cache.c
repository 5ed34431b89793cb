#include "expr/plan_cache.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

st_status st_keep_plan(st_engine *engine, st_cached_plan *plan) {
  if (!engine->plans) {
    engine->plans = st_allocate(engine, sizeof *engine->plans);
    if (!engine->plans) {
      plan->release(plan);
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
    engine->plans_released++;
  }
  for (; place > 0; place--) set[place] = set[place - 1];
  set[0] = plan;
  return ST_OK;
}

void st_plan_cache_close(st_engine *engine) {
  st_plan_cache *cache = engine->plans;
  for (int set = 0; cache && set < ST_COUNT_OF(cache->sets); set++)
    for (int place = 0; place < ST_PLANS_PER_SET && cache->sets[set][place]; place++)
      cache->sets[set][place]->release(cache->sets[set][place]);
  free(cache);
  engine->plans = NULL;
  engine->plans_released++;
}
