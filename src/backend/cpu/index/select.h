/* Selecting on the CPU. backend/index_job.h describes the jobs. */
#ifndef ST_CPU_INDEX_SELECT_H
#define ST_CPU_INDEX_SELECT_H

#include "backend/cpu/runtime/kernels.h"
#include "backend/index_job.h"
#include "core/tensor.h"

typedef struct {
  /* Turns integers into places, and returns whether each names one. `places` may be `given`. */
  bool (*resolve)(int64_t *places, const int64_t *given, int64_t count, st_numbering numbering);
  /* Turns the places of `count` indices, from number `first` on, into the rows on their lines. */
  void (*follow)(int64_t *places, int64_t first, int64_t count, const st_index_lines *lines);
  /* Sets to[i] to table[from[i]], for a table of 256 bytes. `to` may be `from`. */
  void (*translate)(uint8_t *to, const uint8_t *from, int64_t count, const uint8_t *table);
  int64_t (*count_true)(const uint8_t *flags, int64_t count);
  /* Lists the places of the true flags from `first` to `end` - 1, and returns how many there are.
     `places` has room for all of them to be true. */
  int64_t (*find_true)(const uint8_t *flags, int64_t first, int64_t end, int64_t *places);
} st_select_kernels;

ST_DECLARE_PER_ARCH(st_select_kernels, st_selects);

enum { ST_PLACES_PER_BLOCK = 1024 };

/* Stores the places that `count` indices name, from number `first` on. Returns false if one of them
   names no place. */
bool st_read_places(st_arch arch, const st_tensor *indices, int64_t first, int64_t count,
                    st_numbering numbering, int64_t *places);

/* Copies the rows of `from` at `places` to dense rows that are `pitch` bytes apart. */
void st_gather_rows(st_arch arch, char *to, int64_t pitch, st_grid from, const int64_t *places,
                    int64_t count, int64_t columns, int64_t size);

st_status st_cpu_check_indices(st_engine *engine, const st_tensor *indices, st_numbering numbering,
                               bool *is_bad);
st_status st_cpu_take(st_engine *engine, const st_take_job *job, bool *is_bad);
st_status st_cpu_put(st_engine *engine, const st_put_job *job);
st_status st_cpu_count_true(st_engine *engine, st_counted_mask *job);
st_status st_cpu_compress(st_engine *engine, const st_counted_mask *job, const st_tensor *table,
                          const st_tensor *result);

#endif
