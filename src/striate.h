/* Striate in a host application, from C or C++.

   Only striate_check raises a Lua error. The other functions return a status or NULL, leave the
   stack as it was when they fail, and keep the reason for striate_error. Like the rest of Lua's
   API, all calls on one lua_State and its loans must come from one thread at a time. */
#ifndef STRIATE_H
#define STRIATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STRIATE_VERSION "0.1.0"
#define STRIATE_MAX_NDIM 16

#ifdef __GNUC__
#define STRIATE_API __attribute__((visibility("default")))
#else
#define STRIATE_API
#endif

struct lua_State;

enum { STRIATE_OK, STRIATE_INVALID, STRIATE_NO_MEMORY };

typedef enum {
  STRIATE_BOOL,
  STRIATE_INT8,
  STRIATE_INT16,
  STRIATE_INT32,
  STRIATE_INT64,
  STRIATE_UINT8,
  STRIATE_UINT16,
  STRIATE_UINT32,
  STRIATE_UINT64,
  STRIATE_FLOAT16,
  STRIATE_BFLOAT16,
  STRIATE_FLOAT32,
  STRIATE_FLOAT64,
  STRIATE_COMPLEX64, /* two floats: the real part, and then the imaginary one */
  STRIATE_COMPLEX128 /* two doubles */
} striate_dtype;

typedef struct {
  void *data; /* the first element */
  striate_dtype dtype;
  int ndim;
  int64_t shape[STRIATE_MAX_NDIM];
  int64_t strides[STRIATE_MAX_NDIM]; /* in bytes; they may be zero or negative */
  bool readonly;
} striate_array;

/* Limits that no script can lift. All zeros impose none. */
typedef struct {
  int64_t memory_limit; /* on tensor memory, in bytes */
  int threads;          /* the calling thread is one of them */
  bool no_files;
  bool no_opencl;
  bool zero_fill; /* `empty` never shows old memory */

  /* Long operations poll this on the calling thread, and stop with a Lua error once it returns
     true. It must be quick, and must call neither Lua nor Striate. */
  bool (*interrupt)(void *interrupt_data);
  void *interrupt_data;

  void *reserved[4]; /* for later options; leave them zero */
} striate_options;

typedef struct striate_loan striate_loan;

/* Makes `require "striate"` work with no file on disk, under `options`, which may be NULL. Calling
   it again replaces the options. */
STRIATE_API int striate_preload(struct lua_State *L, const striate_options *options);

/* Lets scripts `require "striate.unsafe"`, with which they can read and write any address. */
STRIATE_API int striate_allow_unsafe(struct lua_State *L);

/* Describes writable memory in row-major order. It checks nothing: a function that takes the array
   refuses a bad dtype, rank or shape. */
STRIATE_API striate_array striate_dense(void *data, striate_dtype dtype, int ndim,
                                        const int64_t *shape);

/* Pushes a tensor over the host's memory, which must stay valid until it is rebound or revoked.
   The pointer and the strides must be multiples of the element size. */
STRIATE_API striate_loan *striate_lend(struct lua_State *L, const striate_array *array);

/* Points the lent tensor and all its views at another buffer of the same layout, given by its first
   element. After a failure they keep the old one. */
STRIATE_API int striate_rebind(striate_loan *loan, void *data);

/* Ends and frees the loan, which may be NULL: the tensor and all its views now raise an error. Call
   it once, outside any Striate call, before or after lua_close. */
STRIATE_API void striate_revoke(striate_loan *loan);

/* Pushes a tensor that owns the memory, which counts toward the memory limit. `release(context)`
   runs exactly once: when the last view goes, or before a failing call returns. It may be NULL, and
   must not call Lua. */
STRIATE_API int striate_give(struct lua_State *L, const striate_array *array,
                             void (*release)(void *context), void *context);

/* Describes the strided CPU tensor at `index`. The description holds while the tensor stays on the
   stack, even if a script frees it; for a lent one, until the loan is rebound or revoked. */
STRIATE_API int striate_get(struct lua_State *L, int index, striate_array *array);

/* The same for an argument of a lua_CFunction: a failure is a Lua error. */
STRIATE_API void striate_check(struct lua_State *L, int index, striate_array *array);

/* Gathers the elements in row-major order into `out`, which must not overlap them, and stops after
   `limit` bytes, mid-element if need be. Any alignment will do. Returns the bytes written: 0 if the
   description is not valid. */
STRIATE_API size_t striate_copy(const striate_array *array, void *out, size_t limit);

/* Why the latest failed call on this state or one of its loans failed. Never NULL. The text lasts
   until the next failure or lua_close. */
STRIATE_API const char *striate_error(struct lua_State *L);

#ifdef __cplusplus
}
#endif

#endif
