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
  void (*release)(struct st_cached_plan *plan); /* frees all but the block */
} st_cached_plan;

/* The hash picks a set, and each set keeps its most recently used plans, the latest first. */
enum { ST_PLAN_SET_BITS = 6, ST_PLANS_PER_SET = 4, ST_MISS_BITS = 13 };

/* A place repeats its plan's hash, so that a miss reads only the set. */
typedef struct {
  uint64_t hash;
  st_cached_plan *plan;
} st_plan_place;

typedef struct st_plan_cache {
  st_plan_place sets[1 << ST_PLAN_SET_BITS][ST_PLANS_PER_SET];
  /* A bit for each key that was missed lately, which its hash picks. */
  uint64_t missed[(1 << ST_MISS_BITS) / 64];
  int miss_count;
  bool is_crowded; /* true once more keys have been missed than it has places */
} st_plan_cache;

/* Adds a word to a sum from which a hash is made. Each word turns the sum by a few bits. */
ST_INLINE uint64_t st_mix_word(uint64_t sum, uint64_t word) {
  return (sum << 7 | sum >> 57) + word;
}

/* Equal keys must have equal sums. One multiplication spreads the sum over the top bits. */
ST_INLINE st_plan_key st_plan_key_of(const uint64_t *words, int count, uint64_t sum) {
  return (st_plan_key){words, count, (sum ^ sum >> 32) * UINT64_C(0x9e3779b97f4a7c15)};
}

ST_INLINE st_plan_place *st_plan_set(st_plan_cache *cache, const st_plan_key *key) {
  return cache->sets[key->hash >> (64 - ST_PLAN_SET_BITS)];
}

ST_INLINE bool st_same_key(const st_plan_key *a, const st_plan_key *b) {
  if (a->count != b->count) return false;
  /* The shortest keys do not pay for a call of memcmp. */
  for (int i = 0; i < ST_SHORTEST_KEY; i++)
    if (a->words[i] != b->words[i]) return false;
  return b->count == ST_SHORTEST_KEY ||
         memcmp(a->words, b->words, (size_t)b->count * sizeof b->words[0]) == 0;
}

/* Returns the plan with this key, or NULL. It is inline because every small call waits for it. */
ST_INLINE st_cached_plan *st_find_plan(st_engine *engine, const st_plan_key *key) {
  if (!engine->plans) return NULL;
  st_plan_place *set = st_plan_set(engine->plans, key);
  for (int place = 0; place < ST_PLANS_PER_SET; place++) {
    st_plan_place found = set[place];
    if (found.hash != key->hash || !found.plan || !st_same_key(&found.plan->key, key)) continue;
    if (place == 0) return found.plan;
    for (; place > 0; place--) set[place] = set[place - 1];
    set[0] = found;
    return found.plan;
  }
  return NULL;
}

/* Notes that no plan was found for a key of this hash, and returns whether it is worth a place.
   Every key is until the cache has been crowded, and after that one that was missed lately. */
bool st_deserves_plan(st_engine *engine, uint64_t hash);

/* Takes over a new plan, and releases it on failure. Making room may release an older plan, which
   changes `engine->plans_released`. */
st_status st_keep_plan(st_engine *engine, st_cached_plan *plan);

void st_plan_cache_close(st_engine *engine);

#endif
