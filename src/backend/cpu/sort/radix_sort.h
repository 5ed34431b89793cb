/* A stable sort of records. A record is a key, and may carry a position. */
#ifndef ST_CPU_SORT_RADIX_SORT_H
#define ST_CPU_SORT_RADIX_SORT_H

#include "backend/cpu/sort/keys.h"
#include "backend/cpu/sort/network.h"

/* So many keys, and as much room again, stay in cache and sort within about a millisecond. */
enum { ST_CACHED_KEYS = 64 << 10 };

typedef struct {
  char *keys;
  int64_t *positions; /* or NULL */
} st_records;

typedef struct {
  const st_key_kernels *kernels;
  const st_network *network;
  int64_t size; /* of a key */
} st_sorter;

static inline st_sorter st_sorter_for(st_arch arch, st_dtype dtype) {
  return (st_sorter){st_keys_for(arch, st_itemsize(dtype)), ST_FOR_ARCH(arch, st_networks),
                     st_itemsize(dtype)};
}

static inline st_records st_records_from(st_records records, int64_t first, int64_t size) {
  return (st_records){records.keys + first * size,
                      records.positions ? records.positions + first : NULL};
}

/* Sorts records on the calling thread, with no poll. It slows down beyond ST_CACHED_KEYS of them,
   and takes fewer than 2^32. `spare` has room for as many. */
void st_sort_cached(st_sorter sorter, st_records records, st_records spare, int64_t count);

/* Sorts any number of records, with threads. */
st_status st_sort_records(st_engine *engine, st_sorter sorter, st_records records, st_records spare,
                          int64_t count);

#endif
