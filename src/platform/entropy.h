/* Random bytes from the system. */
#ifndef ST_PLATFORM_ENTROPY_H
#define ST_PLATFORM_ENTROPY_H

#include "platform/common.h"

/* Returns a seed that differs from call to call and from process to process. */
uint64_t st_fresh_seed(void);

#endif
