#include "expr/plan_cache.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

/* Keys are forgotten after as many misses as the cache has places, since plans for keys that come
   less often than that would not last until their next use. */
bool st_deserves_plan(st_engine *engine, uint64_t hash) {
  st_plan_cache *cache = engine->plans;
  if (!cache) return true;
  uint64_t place = hash >> (64 - ST_MISS_BITS), bit = UINT64_C(1) << place % 64;
  if (cache->missed[place / 64] & bit) return true;
  if (++cache->miss_count > ST_PLANS_PER_SET << ST_PLAN_SET_BITS) {
    memset(cache->missed, 0, sizeof cache->missed);
    cache->miss_count = 1;
    cache->is_crowded = true;
  }
  cache->missed[place / 64] |= bit;
  return !cache->is_crowded;
}

static void discard(st_cached_plan *plan) {
  plan->release(plan);
  free(plan);
}

st_status st_keep_plan(st_engine *engine, st_cached_plan *plan) {
  if (!engine->plans) {
    engine->plans = st_allocate(engine, sizeof *engine->plans);
    if (!engine->plans) {
      discard(plan);
      return ST_NO_MEMORY;
    }
    memset(engine->plans, 0, sizeof *engine->plans);
  }
  st_plan_place *set = st_plan_set(engine->plans, &plan->key);
  /* Runs nest less deeply than a set is long, so some plan in it is idle. */
  int place = ST_PLANS_PER_SET - 1;
  while (place > 0 && set[place].plan && set[place].plan->runs > 0) place--;
  if (set[place].plan) {
    discard(set[place].plan);
    engine->plans_released++;
  }
  for (; place > 0; place--) set[place] = set[place - 1];
  set[0] = (st_plan_place){plan->key.hash, plan};
  return ST_OK;
}

void st_plan_cache_close(st_engine *engine) {
  st_plan_cache *cache = engine->plans;
  for (int set = 0; cache && set < ST_COUNT_OF(cache->sets); set++)
    for (int place = 0; place < ST_PLANS_PER_SET && cache->sets[set][place].plan; place++)
      discard(cache->sets[set][place].plan);
  free(cache);
  engine->plans = NULL;
  engine->plans_released++;
}
