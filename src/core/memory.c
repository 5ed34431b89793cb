#include "core/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "platform/pages.h"
#include "platform/threads.h"

enum {
  CACHE_SLOTS = 512,
  SPARE_SLOTS = 64,      /* more are used only within the peak footprint */
  CACHE_FROM = 32 << 10, /* smaller buffers go to the free lists, not to the cache */
  FREE_LISTS = 57,       /* one for each capacity up to that */
  FREE_LIST_BYTES = 4 << 20,
  CACHE_BYTES = 512 << 20,
  HUGE_PAGES_FROM = 4 << 20,
};

typedef struct {
  char *data;
  int64_t capacity;
} cached_block;

/* A free list is threaded through the headers of its buffers. */
typedef struct free_block {
  struct free_block *next;
} free_block;

struct st_memory {
  atomic_bool is_locked;
  st_memory_usage usage;
  int64_t on_cards;      /* the part of `used` that is in devices' own memory */
  int64_t machine_limit; /* the limit that stands for the machine's memory, or -1 under a cap */
  bool closed;
  int64_t listed_bytes;
  free_block *free_lists[FREE_LISTS];
  int count;
  cached_block cache[CACHE_SLOTS]; /* oldest first */
};

ST_INLINE bool try_lock(st_memory *memory) {
  return !atomic_exchange_explicit(&memory->is_locked, true, memory_order_acquire);
}

/* A host's real-time thread must not keep the processor from the thread that holds the lock. */
ST_OUT_OF_LINE void wait_for_lock(st_memory *memory) {
  enum { MOST_YIELDS = 64 };
  for (int64_t tries = 0; !try_lock(memory); tries++)
    (tries < MOST_YIELDS ? st_thread_yield : st_thread_nap)();
}

/* Every result takes this lock twice, and another thread seldom wants it. A mutex would cost twice
   the atomic instructions, in order to wake a waiter. */
ST_INLINE void lock(st_memory *memory) {
  if (!try_lock(memory)) wait_for_lock(memory);
}

ST_INLINE void unlock(st_memory *memory) {
  atomic_store_explicit(&memory->is_locked, false, memory_order_release);
}

st_memory *st_memory_open(int64_t machine_bytes, int64_t cap) {
  st_memory *memory = calloc(1, sizeof *memory);
  if (!memory) return NULL;
  memory->usage.limit = cap ? st_min(cap, machine_bytes) : machine_bytes;
  memory->machine_limit = cap ? -1 : machine_bytes;
  return memory;
}

static char *remove_cached(st_memory *memory, int slot) {
  cached_block block = memory->cache[slot];
  memory->count--;
  memmove(memory->cache + slot, memory->cache + slot + 1,
          (size_t)(memory->count - slot) * sizeof block);
  memory->usage.cached -= block.capacity;
  return block.data;
}

static void free_data(char *data) {
  if (data) free(data - ST_BUFFER_HEADER_BYTES);
}

static void empty_free_lists(st_memory *memory) {
  for (free_block **list = memory->free_lists; list < memory->free_lists + FREE_LISTS; list++)
    while (*list) {
      free_block *block = *list;
      *list = block->next;
      free(block);
    }
  memory->listed_bytes = 0;
}

static int64_t bytes_left(const st_memory *memory, bool on_card) {
  int64_t left = memory->usage.limit - memory->usage.used;
  if (memory->usage.limit != memory->machine_limit) return left;
  return on_card ? INT64_MAX - memory->usage.used : left + memory->on_cards;
}

static int64_t cache_room(const st_memory *memory) {
  const st_memory_usage *usage = &memory->usage;
  int64_t room = st_min(bytes_left(memory, false), st_room_for_spares(usage->peak, usage->used));
  return memory->closed ? 0 : st_min(room, CACHE_BYTES);
}

static void trim_cache(st_memory *memory, int64_t room) {
  const st_memory_usage *usage = &memory->usage;
  while ((memory->count > 0 && usage->cached > room) ||
         (memory->count > SPARE_SLOTS && usage->cached > usage->peak - usage->used))
    free_data(remove_cached(memory, 0));
}

/* Ends every change: trims the cache to its bounds, and frees a closed account once it is empty. */
ST_INLINE void settle_and_unlock(st_memory *memory) {
  if (memory->count > 0) trim_cache(memory, cache_room(memory));
  bool finished = memory->closed && memory->usage.used == 0;
  unlock(memory);
  if (finished) free(memory);
}

void st_memory_close(st_memory *memory) {
  lock(memory);
  memory->closed = true;
  empty_free_lists(memory);
  settle_and_unlock(memory);
}

st_memory_usage st_memory_report(st_memory *memory) {
  lock(memory);
  st_memory_usage usage = memory->usage;
  unlock(memory);
  return usage;
}

void st_memory_set_limit(st_engine *engine, int64_t limit) {
  int64_t cap = engine->policy.memory_cap;
  lock(engine->memory);
  engine->memory->usage.limit = cap ? st_min(limit, cap) : limit;
  settle_and_unlock(engine->memory);
}

/* Capacities come in eight steps for each power of two, so that similar requests share buffers. A
   step is at least a cache line. */
enum { LEAST_STEP_SHIFT = 6 };

ST_INLINE int step_shift(int64_t bytes) {
  return (int)st_max(60 - __builtin_clzll((uint64_t)bytes), LEAST_STEP_SHIFT);
}

ST_INLINE int64_t capacity_for(int64_t bytes) {
  return bytes > CACHE_BYTES ? bytes : ((bytes - 1) | ((INT64_C(1) << step_shift(bytes)) - 1)) + 1;
}

/* Takes the newest block of this capacity, which is the likeliest to be in the processor's caches.
 */
static char *take_cached(st_memory *memory, int64_t capacity) {
  for (int slot = memory->count - 1; slot >= 0; slot--)
    if (memory->cache[slot].capacity == capacity) return remove_cached(memory, slot);
  return NULL;
}

/* Returns the free list for small buffers of this size. */
ST_INLINE free_block **free_list_for(st_memory *memory, int64_t bytes) {
  int shift = step_shift(bytes);
  return &memory->free_lists[8 * (shift - LEAST_STEP_SHIFT) + (capacity_for(bytes) >> shift)];
}

ST_INLINE char *take_listed(st_memory *memory, int64_t bytes) {
  free_block **list = free_list_for(memory, bytes), *block = *list;
  if (!block) return NULL;
  *list = block->next;
  memory->listed_bytes -= ST_BUFFER_HEADER_BYTES + capacity_for(bytes);
  return (char *)block + ST_BUFFER_HEADER_BYTES;
}

/* Lua's collector frees results by the thousand, which is more than malloc reuses quickly. Lists
   that are full start again, so that sizes which are no longer in use make way. */
ST_INLINE void add_listed(st_memory *memory, int64_t bytes, char *data) {
  if (memory->listed_bytes > st_min(FREE_LIST_BYTES, memory->usage.limit)) empty_free_lists(memory);
  free_block **list = free_list_for(memory, bytes);
  free_block *block = (free_block *)(data - ST_BUFFER_HEADER_BYTES);
  block->next = *list;
  *list = block;
  memory->listed_bytes += ST_BUFFER_HEADER_BYTES + capacity_for(bytes);
  ASAN_POISON_MEMORY_REGION(block + 1, ST_BUFFER_HEADER_BYTES - sizeof *block + (size_t)bytes);
}

ST_INLINE st_status charge(st_engine *engine, int64_t bytes, bool on_card, char **reused) {
  st_memory *memory = engine->memory;
  lock(memory);
  st_memory_usage before = memory->usage;
  bool allowed = bytes <= bytes_left(memory, on_card);
  if (allowed) {
    memory->usage.used += bytes;
    memory->on_cards += on_card ? bytes : 0;
    memory->usage.peak = st_max(before.peak, memory->usage.used);
    engine->debt = st_min(engine->debt, INT64_MAX - bytes) + bytes;
    if (reused)
      *reused = bytes < CACHE_FROM ? take_listed(memory, bytes)
                                   : take_cached(memory, capacity_for(bytes));
  }
  if (memory->count > 0) trim_cache(memory, cache_room(memory));
  unlock(memory);
  if (allowed) return ST_OK;
  return st_fail(engine, ST_NO_MEMORY,
                 "not enough memory: %" PRId64 " bytes are needed, with %" PRId64
                 " in use under a memory limit of %" PRId64,
                 bytes, before.used, before.limit);
}

st_status st_memory_charge(st_engine *engine, int64_t bytes, bool on_card) {
  return charge(engine, bytes, on_card, NULL);
}

int64_t st_memory_left(st_memory *memory, bool on_card) {
  lock(memory);
  int64_t left = bytes_left(memory, on_card);
  unlock(memory);
  return left;
}

ST_INLINE void give_back(st_memory *memory, int64_t bytes, char *data) {
  int64_t capacity = capacity_for(bytes);
  lock(memory);
  memory->usage.used -= bytes;
  if (bytes < CACHE_FROM && !memory->closed) {
    add_listed(memory, bytes, data);
    data = NULL;
  } else if (bytes >= CACHE_FROM && capacity <= cache_room(memory)) {
    if (memory->count == CACHE_SLOTS) free_data(remove_cached(memory, 0));
    ASAN_POISON_MEMORY_REGION(data - ST_BUFFER_HEADER_BYTES,
                              (size_t)(ST_BUFFER_HEADER_BYTES + capacity));
    memory->cache[memory->count++] = (cached_block){data, capacity};
    memory->usage.cached += capacity;
    data = NULL;
  }
  settle_and_unlock(memory);
  free_data(data);
}

void st_memory_refund(st_memory *memory, int64_t bytes, bool on_card) {
  lock(memory);
  memory->usage.used -= bytes;
  memory->on_cards -= on_card ? bytes : 0;
  settle_and_unlock(memory);
}

static void *explain_if_null(st_engine *engine, void *data, size_t bytes) {
  if (!data) st_explain(engine, "not enough memory: the system refused %zu bytes", bytes);
  return data;
}

void *st_allocate(st_engine *engine, size_t bytes) {
  return explain_if_null(engine, malloc(bytes), bytes);
}

void *st_allocate_aligned(st_engine *engine, size_t bytes) {
  return explain_if_null(engine, st_aligned_malloc(bytes), bytes);
}

/* Allocates from the system. If that fails, it empties the cache and tries once more. */
static char *allocate_fresh(st_engine *engine, int64_t capacity) {
  size_t bytes = ST_BUFFER_HEADER_BYTES + (size_t)capacity;
  char *block = st_aligned_malloc(bytes);
  if (!block) {
    lock(engine->memory);
    trim_cache(engine->memory, 0);
    empty_free_lists(engine->memory);
    unlock(engine->memory);
    block = explain_if_null(engine, st_aligned_malloc(bytes), (size_t)capacity);
  }
  if (!block) return NULL;
  /* Faulting a large buffer in by small pages costs several times as much as filling it. */
  if (capacity >= HUGE_PAGES_FROM) st_advise_huge_pages(block, bytes);
  ASAN_POISON_MEMORY_REGION(block, bytes);
  return block + ST_BUFFER_HEADER_BYTES;
}

st_status st_buffer_allocate(st_engine *engine, int64_t bytes, st_buffer *buffer) {
  *buffer = (st_buffer){0};
  bytes = st_max(bytes, 1);
  int64_t peak = engine->memory->usage.peak;
  char *data = NULL;
  ST_TRY(charge(engine, bytes, false, &data));
  if (!data) data = allocate_fresh(engine, capacity_for(bytes));
  if (!data) {
    lock(engine->memory);
    engine->memory->usage.used -= bytes;
    engine->memory->usage.peak = peak;
    settle_and_unlock(engine->memory);
    return ST_NO_MEMORY;
  }
  ASAN_UNPOISON_MEMORY_REGION(data - ST_BUFFER_HEADER_BYTES,
                              (size_t)(ST_BUFFER_HEADER_BYTES + bytes));
  *buffer = (st_buffer){data, bytes, engine->memory};
  return ST_OK;
}

void st_buffer_free(st_buffer *buffer) {
  if (buffer->data) give_back(buffer->account, buffer->bytes, buffer->data);
  *buffer = (st_buffer){0};
}
