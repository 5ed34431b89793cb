/* A fused function is a userdata with the function and what has been made of it.

   A trace that holds for any shapes is found by the call's signature, and is kept for good unless
   the function has static arguments. A pipeline is found by the signature and the shapes. Those,
   and the traces of static arguments, are kept only while they are among the latest few. */
#ifndef ST_BIND_FUSE_CACHE_H
#define ST_BIND_FUSE_CACHE_H

#include "bind/runtime/arguments.h"

enum { ST_MOST_FUSED_ARGUMENTS = 128, ST_SHORT_KEY = 256 };

typedef struct {
  bool is_static[ST_MOST_FUSED_ARGUMENTS], has_statics;
  uint32_t made_in; /* the serial of the trace that was current at st.fuse, or 0 */
  int recent_count;
  /* The latest call is remembered if its key is short, which saves the search. This is its trace if
     that holds for any shapes. */
  struct st_trace *latest;
  size_t latest_length; /* 0 if there is no such call */
  char latest_key[ST_SHORT_KEY];
} st_fused;

/* Pops a function, and pushes its fused form. */
st_fused *st_push_fused(lua_State *L);

/* Pushes the function of the st_fused at `fused`. */
void st_push_unfused(lua_State *L, int fused);

/* Pushes the pipeline of the latest call, or nil. */
void *st_push_latest_pipeline(lua_State *L, int fused);

/* Pops the pipeline of the latest call and then its trace, and keeps them. Either may be nil. */
void st_set_latest(lua_State *L, int fused);

/* A call's key starts with its signature, which has a byte for each of the `count` arguments that
   start the stack. For a function with static arguments, this adds their values. It returns the
   length of the whole key, which it leaves unfinished if that is more than `room`. */
size_t st_add_statics(st_call *call, const st_fused *fused, int count, char *key, size_t room);

/* Pushes a key as a string. `key` has had the room of a short one. */
void st_push_key(st_call *call, const st_fused *fused, int count, const char *key, size_t length);

/* Pushes that key with the inputs' device and shapes added. They must be live. */
void st_push_shape_key(lua_State *L, int key, const st_tensor *const *inputs, int count);

/* Pushes what is cached under the key at `key`, or nil, and returns its address. */
void *st_push_cached(lua_State *L, int fused, int key, bool is_for_good);

/* Caches the value on top of the stack, and leaves it there. */
void st_cache(lua_State *L, int fused, int key, bool is_for_good);

#endif
