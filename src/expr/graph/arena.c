#include "expr/graph/arena.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK = 8 << 10, UNCOUNTED_BYTES = 1 << 20, FIRST_TABLE = 64 };

typedef struct st_arena_block {
  struct st_arena_block *next;
  st_memory *account; /* NULL if the block is not counted */
  int64_t bytes;
} block;

typedef struct st_interned {
  char *object;
  uint32_t hash;
  uint32_t sizes; /* of the header and the key, in words, 16 bits each */
} entry;

void st_arena_close(st_arena *arena) {
  while (arena->blocks) {
    block *first = arena->blocks;
    arena->blocks = first->next;
    if (first->account) st_memory_refund(first->account, first->bytes, false);
    free(first);
  }
  *arena = (st_arena){.engine = arena->engine};
}

static bool add_block(st_arena *arena, int64_t least) {
  int64_t bytes = st_max(least, st_max(FIRST_BLOCK, arena->bytes / 2));
  st_memory *account = arena->bytes + bytes > UNCOUNTED_BYTES ? arena->engine->memory : NULL;
  if (account && st_memory_charge(arena->engine, bytes, false) != ST_OK) return false;
  block *made = st_allocate(arena->engine, sizeof *made + (size_t)bytes);
  if (!made) {
    if (account) st_memory_refund(account, bytes, false);
    return false;
  }
  *made = (block){arena->blocks, account, bytes};
  arena->blocks = made;
  arena->next = (char *)(made + 1);
  arena->end = arena->next + bytes;
  arena->bytes += bytes;
  /* Lua's collector cannot see the arena, and would be slow to free the graphs that nobody uses. */
  if (!account) arena->engine->debt += bytes;
  return true;
}

void *st_arena_array(st_arena *arena, int64_t count, size_t size) {
  int64_t bytes = st_round_up(st_max(count * (int64_t)size, 1), sizeof(uint64_t));
  if ((!arena->next || bytes > arena->end - arena->next) && !add_block(arena, bytes)) return NULL;
  arena->next += bytes;
  return memset(arena->next - bytes, 0, (size_t)bytes);
}

static uint32_t hash_of(const char *key, size_t bytes) {
  uint64_t hash = 0;
  for (size_t at = 0; at < bytes; at += sizeof hash) {
    uint64_t word;
    memcpy(&word, key + at, sizeof word);
    hash = ((hash << 23 | hash >> 41) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  }
  return (uint32_t)(hash >> 32);
}

static bool grow_table(st_arena *arena) {
  int64_t size = st_max(2 * arena->table_size, FIRST_TABLE);
  entry *table = st_arena_array(arena, size, sizeof *table);
  if (!table) return false;
  for (int64_t i = 0; i < arena->table_size; i++) {
    if (!arena->table[i].object) continue;
    int64_t place = arena->table[i].hash & (size - 1);
    while (table[place].object) place = (place + 1) & (size - 1);
    table[place] = arena->table[i];
  }
  arena->table = table;
  arena->table_size = size;
  return true;
}

void *st_intern(st_arena *arena, size_t header, const void *key, size_t bytes, bool *is_new) {
  if (2 * arena->interned >= arena->table_size && !grow_table(arena)) return NULL;
  entry wanted = {NULL, hash_of(key, bytes), (uint32_t)(header / 8 << 16 | bytes / 8)};
  int64_t mask = arena->table_size - 1, place = wanted.hash & mask;
  *is_new = false;
  for (; arena->table[place].object; place = (place + 1) & mask) {
    entry known = arena->table[place];
    if (known.hash == wanted.hash && known.sizes == wanted.sizes &&
        memcmp(known.object + header, key, bytes) == 0)
      return known.object;
  }
  wanted.object = st_arena_array(arena, 1, header + bytes);
  if (!wanted.object) return NULL;
  memcpy(wanted.object + header, key, bytes);
  arena->table[place] = wanted;
  arena->interned++;
  *is_new = true;
  return wanted.object;
}
