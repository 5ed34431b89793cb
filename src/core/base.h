/* How a function reports failure: it returns a status, and leaves a message in the engine. */
#ifndef ST_CORE_BASE_H
#define ST_CORE_BASE_H

#include "platform/common.h"

enum { ST_MAX_NDIM = 16 };

typedef enum {
  ST_OK,
  ST_INVALID,
  ST_NO_MEMORY, /* the caller may free memory and repeat the call */
  ST_INTERRUPTED,
  ST_DEVICE_FAILED,
  ST_FILE_FAILED,
} st_status;

typedef struct st_engine st_engine;

/* Returns from the calling function unless `call` gives ST_OK. */
#define ST_TRY(call)                  \
  do {                                \
    st_status tried = (call);         \
    if (tried != ST_OK) return tried; \
  } while (0)

/* Stores an error message in the engine. The binding puts the caller's line and the function's
   name in front, so a message starts in lower case and names the values at fault. */
void st_explain(st_engine *engine, const char *format, ...) ST_PRINTF(2, 3);

/* These store a message and yield a status. They are macros so that compilers and analysers can see
   which status it is. */
#define st_fail(engine, status, ...) (st_explain(engine, __VA_ARGS__), (status))
#define st_refuse(engine, ...) st_fail(engine, ST_INVALID, __VA_ARGS__)

#endif
