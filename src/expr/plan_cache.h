/* An engine's bounded cache of plans. A plan is found by its key, a list of words that holds
   everything that the plan assumes, so a plan that no longer fits a call is never found for it. */
#ifndef ST_EXPR_PLAN_CACHE_H
#define ST_EXPR_PLAN_CACHE_H

#include <string.h>

#include "core/engine.h"

enum { ST_SHORTEST_KEY = 3 };

typedef struct {
  const uint64_t *words;
  int count;
  uint64_t hash;
} st_plan_key;

/* Each plan in the cache starts with this. */
typedef struct st_cached_plan {
  st_plan_key key; /* whose words the plan owns */
  int runs;        /* that are in progress; the cache keeps the plan while there is one */
  size_t bytes;    /* of its block */
  void (*release)(struct st_cached_plan *plan); /* frees all but the block */
} st_cached_plan;

/* The hash picks a set, and each set keeps its most recently used plans, the latest first. */
enum { ST_PLAN_SET_BITS = 6, ST_PLANS_PER_SET = 4 };

typedef struct st_plan_cache {
  st_cached_plan *sets[1 << ST_PLAN_SET_BITS][ST_PLANS_PER_SET];
  st_cached_plan *spare; /* the block of the plan that was released last, or NULL */
} st_plan_cache;

/* Each word turns the sum by a few bits, and one multiplication spreads it over the top ones. */
ST_INLINE st_plan_key st_plan_key_of(const uint64_t *words, int count) {
  uint64_t sum = 0;
#pragma GCC unroll 4
  for (int i = 0; i < count; i++) sum = (sum << 7 | sum >> 57) + words[i];
  return (st_plan_key){words, count, (sum ^ sum >> 32) * UINT64_C(0x9e3779b97f4a7c15)};
}

ST_INLINE st_cached_plan **st_plan_set(st_plan_cache *cache, const st_plan_key *key) {
  return cache->sets[key->hash >> (64 - ST_PLAN_SET_BITS)];
}

ST_INLINE bool st_same_key(const st_plan_key *a, const st_plan_key *b) {
  if (a->hash != b->hash || a->count != b->count) return false;
  /* The shortest keys do not pay for a call of memcmp. */
  for (int i = 0; i < ST_SHORTEST_KEY; i++)
    if (a->words[i] != b->words[i]) return false;
  return b->count == ST_SHORTEST_KEY ||
         memcmp(a->words, b->words, (size_t)b->count * sizeof b->words[0]) == 0;
}

/* Returns the plan with this key, or NULL. It is inline because every small call waits for it. */
ST_INLINE st_cached_plan *st_find_plan(st_engine *engine, const st_plan_key *key) {
  if (!engine->plans) return NULL;
  st_cached_plan **set = st_plan_set(engine->plans, key);
  for (int place = 0; place < ST_PLANS_PER_SET && set[place]; place++) {
    st_cached_plan *plan = set[place];
    if (!st_same_key(&plan->key, key)) continue;
    for (; place > 0; place--) set[place] = set[place - 1];
    return set[0] = plan;
  }
  return NULL;
}

/* Returns a block for a new plan, which free() can release, or NULL. Only `bytes` is set in it. */
st_cached_plan *st_allocate_plan(st_engine *engine, size_t bytes);

/* Takes over a new plan, and releases it on failure. Making room may release an older plan, which
   changes `engine->plans_released`. */
st_status st_keep_plan(st_engine *engine, st_cached_plan *plan);

void st_plan_cache_close(st_engine *engine);

#endif
