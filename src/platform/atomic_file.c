#include "platform/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SYMLINKS = 40, MOST_NAMES = 1000 };

/* Returns the length of the folder in a path, including the last slash. */
static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash - path) + 1 : 0;
}

/* Writes to `target` the path that `path` leads to. Unlike realpath, this also follows a symbolic
   link to a file that does not exist yet. */
static bool follow_symlinks(const char *path, char *target) {
  char next[PATH_MAX];
  for (int followed = 0; followed <= MOST_SYMLINKS; followed++) {
    int kept = path[0] == '/' ? 0 : folder_length(target);
    if (snprintf(target + kept, (size_t)(PATH_MAX - kept), "%s", path) >= PATH_MAX - kept) {
      errno = ENAMETOOLONG;
      return false;
    }
    ssize_t length = readlink(target, next, sizeof next - 1);
    if (length < 0) return errno == EINVAL || errno == ENOENT;
    next[length] = '\0';
    path = next;
  }
  errno = ELOOP;
  return false;
}

bool st_atomic_file_locate(st_atomic_file *file, const char *path, const st_file_info *old) {
  *file = (st_atomic_file){.descriptor = -1, .replaces = old != NULL};
  if (old) file->old = *old;
  if (old && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0) return false;
  return follow_symlinks(path, file->target);
}

static st_text descriptor_path(int descriptor) {
  st_text path;
  snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
  return path;
}

/* Creates a file with no name in the target's folder. Returns its descriptor, or -1 if the system
   cannot make such a file or could not name it later. */
static int open_unnamed(const char *target, mode_t mode) {
#ifdef O_TMPFILE
  char folder[PATH_MAX + 1];
  snprintf(folder, sizeof folder, "%.*s.", folder_length(target), target);
  int descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (descriptor < 0 || access(descriptor_path(descriptor).text, F_OK) == 0) return descriptor;
  close(descriptor);
#endif
  (void)target, (void)mode;
  return -1;
}

/* Gives the open file an unused name beside the target. If no file is open, creates one there. */
static bool take_temporary_name(st_atomic_file *file, mode_t mode) {
  static atomic_uint counter;
  for (int tries = 0; tries < MOST_NAMES; tries++) {
    snprintf(file->temporary, sizeof file->temporary, "%.*s.striate-%ld-%u.tmp",
             folder_length(file->target), file->target, (long)getpid(), counter++);
    if (file->descriptor < 0) {
      file->descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
      if (file->descriptor >= 0) return true;
    } else if (linkat(AT_FDCWD, descriptor_path(file->descriptor).text, AT_FDCWD, file->temporary,
                      AT_SYMLINK_FOLLOW) == 0) {
      return true;
    }
    if (errno != EEXIST) break;
  }
  file->temporary[0] = '\0';
  return false;
}

/* Copies the old file's owner, group and permissions. If the group cannot be kept, the new group
   gets only what everyone had. Errors are ignored, since some file systems have no owners. */
static void copy_permissions(int descriptor, const st_file_info *old) {
  bool has_group = fchown(descriptor, old->owner, old->group) == 0 ||
                   fchown(descriptor, (uid_t)-1, old->group) == 0;
  mode_t mode = old->permissions;
  fchmod(descriptor, has_group ? mode : (mode & 0707) | (mode & 07) << 3);
}

bool st_atomic_file_create(st_atomic_file *file) {
  mode_t mode = file->replaces ? 0600 : 0666;
  file->descriptor = open_unnamed(file->target, mode);
  if (file->descriptor < 0 && !take_temporary_name(file, mode)) return false;
  if (file->replaces) copy_permissions(file->descriptor, &file->old);
  return true;
}

int64_t st_atomic_file_write(st_atomic_file *file, const void *data, int64_t bytes,
                             int64_t position) {
  ssize_t written = pwrite(file->descriptor, data, (size_t)bytes, position);
  return written < 0 && errno == EINTR ? 0 : written;
}

/* EINVAL means that the file system has no way to sync, which is not a failure. */
bool st_atomic_file_sync(st_atomic_file *file) {
  while (fdatasync(file->descriptor) != 0 && errno != EINVAL)
    if (errno != EINTR) return false;
  return true;
}

bool st_atomic_file_commit(st_atomic_file *file) {
  if (!file->temporary[0] && !take_temporary_name(file, 0)) return false;
  int descriptor = file->descriptor;
  file->descriptor = -1;
  return close(descriptor) == 0 && rename(file->temporary, file->target) == 0;
}

void st_atomic_file_discard(st_atomic_file *file) {
  if (file->descriptor >= 0) close(file->descriptor);
  if (file->temporary[0]) unlink(file->temporary);
}
