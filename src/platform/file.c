#include "platform/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *kind_name(mode_t mode) {
  if (S_ISREG(mode)) return "regular file";
  if (S_ISDIR(mode)) return "directory";
  if (S_ISFIFO(mode)) return "pipe";
  return S_ISSOCK(mode) ? "socket" : "device";
}

static st_file_info describe(const struct stat *status) {
  return (st_file_info){.is_regular = S_ISREG(status->st_mode),
                        .kind = kind_name(status->st_mode),
                        .size = status->st_size,
                        .owner = status->st_uid,
                        .group = status->st_gid,
                        .permissions = status->st_mode & 0777};
}

bool st_path_info(const char *path, st_file_info *info) {
  struct stat status;
  if (stat(path, &status) != 0) return false;
  *info = describe(&status);
  return true;
}

bool st_descriptor_info(int descriptor, st_file_info *info) {
  struct stat status;
  if (fstat(descriptor, &status) != 0) return false;
  *info = describe(&status);
  return true;
}

bool st_path_is_readable(const char *path) {
  return access(path, R_OK) == 0;
}

bool st_folder_visit(const char *folder, void (*visit)(void *context, const char *path),
                     void *context) {
  DIR *entries = opendir(folder);
  if (!entries) return false;
  char path[PATH_MAX];
  for (const struct dirent *entry; (entry = readdir(entries));)
    if (snprintf(path, sizeof path, "%s/%s", folder, entry->d_name) < PATH_MAX)
      visit(context, path);
  closedir(entries);
  return true;
}

int st_descriptor_open(const char *path) {
  return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

void st_descriptor_close(int descriptor) {
  close(descriptor);
}

int64_t st_descriptor_read(int descriptor, void *to, int64_t bytes, int64_t position) {
  for (;;) {
    ssize_t got = pread(descriptor, to, (size_t)bytes, position);
    if (got >= 0 || errno != EINTR) return got;
  }
}

void *st_mapping_open(int descriptor, size_t bytes) {
  void *start = mmap(NULL, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
  return start == MAP_FAILED ? NULL : start;
}

void st_mapping_close(void *start, size_t bytes) {
  munmap(start, bytes);
}
