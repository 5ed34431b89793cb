/* An arena holds the many small objects of a graph, and frees them together. It can also intern
   them: equal ones are then stored once, and compare by address. */
#ifndef ST_EXPR_GRAPH_ARENA_H
#define ST_EXPR_GRAPH_ARENA_H

#include "core/memory.h"

/* An arena starts as its engine and zeros. */
typedef struct {
  st_engine *engine;
  struct st_arena_block *blocks;
  char *next, *end;
  int64_t bytes;
  struct st_interned *table;
  int64_t table_size, interned;
} st_arena;

void st_arena_close(st_arena *arena);

/* Returns zeroed room for `count` items, or NULL with a message in the engine. A large arena counts
   toward the memory limit. */
void *st_arena_array(st_arena *arena, int64_t count, size_t size);

/* Returns the arena's one object that ends with the bytes of `key`, or NULL if memory runs out. A
   new one starts with `header` bytes of zeros. Both sizes must be multiples of 8. */
void *st_intern(st_arena *arena, size_t header, const void *key, size_t bytes, bool *is_new);

#endif
