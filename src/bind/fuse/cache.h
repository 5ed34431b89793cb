/* A fused function is a userdata with the function and what has been made of it.

   A trace that holds for any shapes is found by the call's signature, and is kept for good unless
   the function has static arguments. A pipeline is found by the signature and the shapes. Those,
   and the traces of static arguments, are kept only while they are among the latest few. */
#ifndef ST_BIND_FUSE_CACHE_H
#define ST_BIND_FUSE_CACHE_H

#include "bind/runtime/arguments.h"

enum { ST_MOST_FUSED_ARGUMENTS = 128 };

typedef struct {
  bool is_static[ST_MOST_FUSED_ARGUMENTS], has_statics;
  uint32_t made_in; /* the serial of the trace that was current at st.fuse, or 0 */
  int recent_count;
  /* With no static arguments, the latest call is remembered, which saves writing the keys. This is
     its trace if that is kept for good. */
  struct st_trace *latest;
  int latest_count;
  char latest_signature[ST_MOST_FUSED_ARGUMENTS];
} st_fused;

/* Pops a function, and pushes its fused form. */
st_fused *st_push_fused(lua_State *L);

/* Pushes the function of the st_fused at `fused`. */
void st_push_unfused(lua_State *L, int fused);

/* These push the pipeline of the latest call or nil, and pop a new one. */
void *st_push_latest_pipeline(lua_State *L, int fused);
void st_set_latest_pipeline(lua_State *L, int fused);

/* Pushes the key of a call, whose `count` arguments start the stack and have one byte each in
   `signature`. */
void st_push_signature_key(st_call *call, const st_fused *fused, const char *signature, int count);

/* Pushes that key with the inputs' device and shapes added. They must be live. */
void st_push_shape_key(lua_State *L, int key, const st_tensor *const *inputs, int count);

/* Pushes what is cached under the key at `key`, or nil, and returns its address. */
void *st_push_cached(lua_State *L, int fused, int key, bool is_for_good);

/* Caches the value on top of the stack, and leaves it there. */
void st_cache(lua_State *L, int fused, int key, bool is_for_good);

#endif
