/* Prefetches the next tile of a pipeline's tensors, in step with the work on this one. Only a
   tile's first and last stages reach main memory, which would otherwise idle during the others.

   It sees what each tile reads and writes, and expects the next tiles to go on from there. A wrong
   guess costs only time. */
#ifndef ST_CORE_READ_AHEAD_H
#define ST_CORE_READ_AHEAD_H

#include "core/tensor.h"

enum { ST_MOST_READ_AHEAD = 4 };

/* The bytes of `data` from `next` to `end` are to be prefetched. A long burst of prefetches would
   stall the processor, so a loop that can takes a few at each turn. */
typedef struct {
  const char *data;
  int64_t next, end;
} st_due;

/* Fetches `bytes` more, unless it has reached the end. */
ST_INLINE void st_advance_due(st_due *fetch, int64_t bytes) {
  if (fetch->next >= fetch->end) return;
  for (int64_t at = 0; at < bytes; at += ST_CACHE_LINE) st_prefetch(fetch->data, fetch->next + at);
  fetch->next += bytes;
}

ST_INLINE void st_finish_due(st_due *fetch) {
  for (; fetch->next < fetch->end; fetch->next += ST_CACHE_LINE)
    st_prefetch(fetch->data, fetch->next);
}

/* The positions are in bytes of the storage. */
typedef struct {
  const st_storage *storage;
  int64_t low, high, bytes; /* the span of this tile's accesses, and their total size */
  int64_t start, next, end; /* what is being fetched */
} st_sweep_ahead;

/* It starts as all zeros. Work is in the units of st_work's `item_cost`. */
typedef struct st_read_ahead {
  int count;
  int64_t work, expected_work; /* on this tile so far, and on the last one if there is a fetch */
  st_due due;                  /* what is left to the work that was noted last */
  st_sweep_ahead sweeps[ST_MOST_READ_AHEAD];
} st_read_ahead;

/* Notes that the present tile reads or writes a view. Its storage must outlive `self`. */
void st_note_access(st_read_ahead *self, const st_tensor *view);

/* Ends a tile, and plans what to fetch during the next. */
void st_end_tile(st_read_ahead *self);

/* Notes some work that is about to be done on the present tile. It fetches that work's share of all
   tensors but one, whose share becomes due, and whatever was still due. */
void st_note_work(st_read_ahead *self, int64_t work);

#endif
