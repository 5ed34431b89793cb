/* The innermost loops, as each architecture provides them. No pointer needs packet alignment. */
#ifndef ST_CPU_RUNTIME_KERNELS_H
#define ST_CPU_RUNTIME_KERNELS_H

#include "backend/cpu/runtime/arch.h"
#include "backend/cpu/runtime/prefetch.h"
#include "expr/operation.h"

/* Computes `count` dense elements. If bit i of `uniform` is set, in[i] is one element that stands
   for all of them (casts take no such input). `out` may be exactly one of the inputs, if
   their elements have one size. */
typedef void (*st_kernel)(int64_t count, void *out, const void *const *in, unsigned uniform);

typedef struct {
  st_kernel operations[ST_OP_END];
  /* These exist only for the dtypes of st_word_dtype. `stream` copies with stores that bypass the
   * caches. */
  st_kernel copy, stream;
} st_math_kernels;

/* Describes dense rows of `columns` elements, which start `pitch` bytes apart. */
typedef struct {
  const char *data;
  int64_t rows, columns, pitch;
} st_rows;

/* A grid says where the elements of a rectangle lie. Its steps are in bytes. */
typedef struct {
  char *data;
  int64_t row_step, column_step;
} st_grid;

/* Describes, in bytes, rows that are a dense run between two borders. The borders have at most
   ST_BORDER_BYTES each, and the run has at least that many. */
enum { ST_BORDER_BYTES = 16 };
typedef struct {
  int64_t before, run, after;
  /* So many bytes at each end of a row are picked from a window of that length. The grid's columns
     are the two windows. The picks that fall on the run are ignored. */
  st_grid windows;
  char picks[2][ST_BORDER_BYTES];
} st_borders;

typedef struct {
  /* Copies a rectangle of `size`-byte elements at any alignment. The grids must not overlap. */
  void (*move)(st_grid to, st_grid from, int64_t rows, int64_t columns, int64_t size);
  /* Writes rows with their borders. `from` has the runs. It is NULL without byte shuffles. */
  void (*move_bordered)(st_grid to, st_grid from, int64_t rows, const st_borders *borders);
  /* Interleaves `count` dense elements of each plane into dense pixels. `size` is a word's. */
  void (*join)(char *to, const char *const *planes, int64_t channels, int64_t count, int64_t size);
  /* Gives each of two rectangles the transpose of the other. They may be the same square. It does
     nothing, and returns false, unless the sides of the upper one are whole packets, or nearly
     so. */
  bool (*swap)(char *upper, char *lower, int64_t pitch, int64_t rows, int64_t columns,
               int64_t size);
  /* A thread that has streamed stores calls this before another thread reads them. */
  void (*fence)(void);
} st_move_kernels;

typedef struct {
  const st_math_kernels *of[ST_DTYPE_COUNT]; /* empty for 16-bit floats */
} st_math_table;

typedef struct {
  const st_kernel *to[ST_DTYPE_COUNT]; /* each is an array indexed by the source's dtype */
} st_cast_table;

ST_DECLARE_PER_ARCH(st_math_table, st_math);
ST_DECLARE_PER_ARCH(st_math_table, st_complex_math);
ST_DECLARE_PER_ARCH(st_cast_table, st_casts);
ST_DECLARE_PER_ARCH(st_move_kernels, st_moves);

static inline const st_math_kernels *st_math_for(st_arch arch, st_dtype dtype) {
  return (st_is_complex(dtype) ? ST_FOR_ARCH(arch, st_complex_math) : ST_FOR_ARCH(arch, st_math))
      ->of[dtype];
}

static inline st_kernel st_cast_for(st_arch arch, st_dtype from, st_dtype to) {
  return ST_FOR_ARCH(arch, st_casts)->to[to][from];
}

static inline const st_move_kernels *st_moves_for(st_arch arch) {
  return ST_FOR_ARCH(arch, st_moves);
}

/* Data that is larger than this is assumed to come from main memory, and to go back there. */
enum { ST_CACHE_BYTES = 16 << 20 };

/* Up to this many interleaved channels have shuffles of their own. */
enum { ST_MOST_CHANNELS = 4 };

/* One set of the L1 cache holds this many lines. */
enum { ST_CACHE_WAYS = 8 };

/* Returns true if rows that are `pitch` bytes apart would share a few sets of the L1 cache, and so
   evict each other. */
static inline bool st_crowds_cache(int64_t pitch) {
  enum { PERIOD = 1024, NEAR = 16 };
  return st_abs(pitch) > NEAR && (st_abs(pitch) + NEAR) % PERIOD <= 2 * NEAR;
}

/* Holds the element sizes of a kernel's output and inputs (0 for none), and its elements per
   packet. */
typedef struct {
  uint8_t out, in[ST_MAX_ARITY], lanes;
} st_signature;

/* Computes the last count % lanes elements through whole packets, so that a result never depends on
   where in a row it stands. */
void st_finish_tail(st_kernel kernel, st_signature signature, int64_t count, char *out,
                    const void *const *in, unsigned uniform);

/* Fills ST_MAX_PACKET_BYTES with one element, for a uniform input. `element` may be `packet`. */
void st_splat(void *packet, const void *element, int64_t size);

#endif
