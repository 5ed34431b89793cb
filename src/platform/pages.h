/* Memory from the system. */
#ifndef ST_PLATFORM_PAGES_H
#define ST_PLATFORM_PAGES_H

#include "platform/common.h"

/* Under AddressSanitizer, these mark memory that is allocated but must not be touched. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

/* Allocates memory that starts on a cache line and that free() releases. Returns NULL on
   failure. */
void *st_aligned_malloc(size_t bytes);

/* Asks the system to back a block with huge pages, where it has them. */
void st_advise_huge_pages(char *data, size_t bytes);

/* Returns whether the process could map this much more writable memory now. It keeps none. */
bool st_can_map(size_t bytes);

#endif
