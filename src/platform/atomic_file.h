/* A new file that appears at its path in one step, when it is complete. Until then it has no name,
   if the file system allows that, so even a killed process leaves nothing behind.

   Call locate, create, write and sync, and then commit or discard. A function that fails returns
   false or -1, and leaves the reason in errno. */
#ifndef ST_PLATFORM_ATOMIC_FILE_H
#define ST_PLATFORM_ATOMIC_FILE_H

#include <limits.h>

#include "platform/file.h"

typedef struct {
  int descriptor;
  bool replaces;                 /* whether the path already holds a file */
  st_file_info old;              /* describes that file */
  char target[PATH_MAX];         /* the path, with symbolic links followed */
  char temporary[PATH_MAX + 64]; /* empty while the new file has no name */
} st_atomic_file;

/* Finds where the file will go. `old` describes the file at `path`, which must be writable, or is
   NULL if there is none. */
bool st_atomic_file_locate(st_atomic_file *file, const char *path, const st_file_info *old);

/* Creates the new file, with the owner and permissions of the old one. */
bool st_atomic_file_create(st_atomic_file *file);

/* Writes up to `bytes` at `position`. Returns how many it wrote, which is 0 if a signal came. */
int64_t st_atomic_file_write(st_atomic_file *file, const void *data, int64_t bytes,
                             int64_t position);

/* Waits until the disk holds what has been written. */
bool st_atomic_file_sync(st_atomic_file *file);

/* Closes the new file and moves it to its path. After a failure, discard it. */
bool st_atomic_file_commit(st_atomic_file *file);

/* Closes and deletes the new file, and leaves the old one as it was. */
void st_atomic_file_discard(st_atomic_file *file);

#endif
