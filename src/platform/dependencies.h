/* Finds out what a shared library needs without loading it, and so without running its code. */
#ifndef ST_PLATFORM_DEPENDENCIES_H
#define ST_PLATFORM_DEPENDENCIES_H

#include "platform/common.h"

/* Looks at the first of `files` (a list that ends with NULL) that is installed. Returns whether it
   needs a library with `part` in its name, and writes that name to `needed`. It also returns false
   where it cannot tell. */
bool st_shared_needs(const char *const *files, const char *part, st_text *needed);

#endif
