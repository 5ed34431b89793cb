/* How much of the machine this process may use, given the limits of its control group. */
#ifndef ST_PLATFORM_LIMITS_H
#define ST_PLATFORM_LIMITS_H

#include "platform/common.h"

/* Returns how many threads can run at once, which is at least 1. */
int64_t st_processors(void);

/* Returns the bytes of memory that the process can fill. */
int64_t st_physical_memory(void);

/* Returns whether a resource limit bounds the memory that the process may map. A host can set one
   at any time, so do not keep the answer. */
bool st_address_space_is_limited(void);

#endif
