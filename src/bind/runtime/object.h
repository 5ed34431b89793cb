/* Userdata other than tensors, such as generators and transforms. */
#ifndef ST_BIND_RUNTIME_OBJECT_H
#define ST_BIND_RUNTIME_OBJECT_H

#include "bind/runtime/call.h"

/* A class describes one kind of such userdata. */
typedef struct st_class {
  const char *name;             /* "striate.transform" */
  const st_function *functions; /* ST_METHOD and ST_METAMETHOD entries */
  /* This runs for __gc and __close, and may be NULL. It must be safe to run twice, on a zeroed
     object, and after the engine has closed. */
  void (*release)(void *object);
} st_class;

/* Pushes a zeroed object. */
void *st_push_object(st_call *call, const st_class *class, size_t bytes, int user_values);

/* Lua ignores the finalizer of an object that another finalizer makes while the state closes.
   st_note_if_late notes the new object on top of the stack if it may be such a one, and
   st_finalize_late runs the finalizers of all that were noted. */
void st_note_if_late(lua_State *L);
void st_finalize_late(lua_State *L);

/* Returns NULL if the value is not of that class. */
void *st_to_object(st_call *call, int index, const st_class *class);

#endif
