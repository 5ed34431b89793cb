/* What this process may use of the machine, its control group's limits included. */
#ifndef ST_PLATFORM_LIMITS_H
#define ST_PLATFORM_LIMITS_H

#include "platform/common.h"

int64_t st_processors(void);
int64_t st_physical_memory(void);

#endif
