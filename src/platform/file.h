/* Reading and mapping files. A function that fails leaves the reason in errno. */
#ifndef ST_PLATFORM_FILE_H
#define ST_PLATFORM_FILE_H

#include "platform/common.h"

typedef struct {
  bool is_regular;
  const char *kind; /* for messages: "regular file", "directory", "pipe", "socket" or "device" */
  int64_t size;
  unsigned owner, group, permissions;
} st_file_info;

/* These describe the file that a path leads to, or an open file. They return false on failure. */
bool st_path_info(const char *path, st_file_info *info);
bool st_descriptor_info(int descriptor, st_file_info *info);

bool st_path_is_readable(const char *path);

/* Calls `visit` with the path of each entry in a folder. Returns false if it cannot list them. */
bool st_folder_visit(const char *folder, void (*visit)(void *context, const char *path),
                     void *context);

/* Opens a file for reading, and returns its descriptor or -1. It never waits: errno is EWOULDBLOCK
   or EINTR where a later try may succeed. */
int st_descriptor_open(const char *path);
void st_descriptor_close(int descriptor);

/* Reads up to `bytes` at `position`. Returns how many it read, 0 at the end of the file, or -1.
   Several threads may read one file at once. */
int64_t st_descriptor_read(int descriptor, void *to, int64_t bytes, int64_t position);

/* Maps the first `bytes` of a file read-only, and returns their address or NULL. The mapping stays
   valid after the file is closed. */
void *st_mapping_open(int descriptor, size_t bytes);
void st_mapping_close(void *start, size_t bytes);

#endif
