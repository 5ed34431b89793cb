/* Loading shared libraries, and finding their symbols. */
#ifndef ST_PLATFORM_SHARED_OBJECT_H
#define ST_PLATFORM_SHARED_OBJECT_H

#include "platform/common.h"

/* This much address space holds any library that Striate loads, with those that it needs. */
enum { ST_ROOM_FOR_ANY_LIBRARY = 1 << 30 };

/* The causes of failure, from the one that tells a user least to the one that tells most. */
typedef enum {
  ST_LOAD_ABSENT,    /* no file has that name */
  ST_LOAD_UNUSABLE,  /* the file is damaged or forbidden, or a library that it needs is absent */
  ST_LOAD_NO_SYMBOL, /* the library lacks a function */
  ST_LOAD_NO_MEMORY, /* a later try may succeed */
} st_load_cause;

typedef struct {
  st_load_cause cause;
  st_text reason; /* in the system's words */
} st_load_failure;

/* Loads a library, without making its symbols global. Returns a handle, or fills in `failure` and
   returns NULL. */
void *st_shared_open(const char *file, st_load_failure *failure);

/* Releases a handle. The library is unloaded with the last one. */
void st_shared_close(void *handle);

/* Returns the address of a symbol in the library or in one that it needs, or fills in `failure` and
   returns NULL. */
void *st_shared_symbol(void *handle, const char *name, st_load_failure *failure);

#endif
