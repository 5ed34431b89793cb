#include "io/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, MOST_NAMES = 1000, WRITE_BYTES = 8 << 20, SYNC_BYTES = 16 << 20 };

/* With its last slash. */
static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash - path) + 1 : 0;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static bool follow_links(const char *path, char *target) {
  char link[PATH_MAX];
  for (int followed = 0; followed <= MOST_LINKS; followed++) {
    int kept = path[0] == '/' ? 0 : folder_length(target);
    if (snprintf(target + kept, (size_t)(PATH_MAX - kept), "%s", path) >= PATH_MAX - kept) {
      errno = ENAMETOOLONG;
      return false;
    }
    ssize_t length = readlink(target, link, sizeof link - 1);
    if (length < 0) return errno == EINVAL || errno == ENOENT;
    link[length] = '\0';
    path = link;
  }
  errno = ELOOP;
  return false;
}

static st_text descriptor_path(int descriptor) {
  st_text path;
  snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
  return path;
}

static void open_unnamed(st_sink *sink, mode_t mode) {
#ifdef O_TMPFILE
  char folder[PATH_MAX + 1];
  snprintf(folder, sizeof folder, "%.*s.", folder_length(sink->target), sink->target);
  sink->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (sink->descriptor < 0 || access(descriptor_path(sink->descriptor).text, F_OK) == 0) return;
  close(sink->descriptor);
#endif
  (void)mode;
  sink->descriptor = -1;
}

/* Gives the open file a new name beside the target, or creates a file of that name. */
static bool take_name(st_sink *sink, mode_t mode) {
  static atomic_uint counter;
  for (int tries = 0; tries < MOST_NAMES; tries++) {
    snprintf(sink->temporary, sizeof sink->temporary, "%.*s.striate-%ld-%u.tmp",
             folder_length(sink->target), sink->target, (long)getpid(), counter++);
    if (sink->descriptor < 0) {
      sink->descriptor = open(sink->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
      if (sink->descriptor >= 0) return true;
    } else if (linkat(AT_FDCWD, descriptor_path(sink->descriptor).text, AT_FDCWD, sink->temporary,
                      AT_SYMLINK_FOLLOW) == 0) {
      return true;
    }
    if (errno != EEXIST) break;
  }
  sink->temporary[0] = '\0';
  return false;
}

/* What the old group might do is not granted to another group. Some file systems have neither
   owners nor modes, so a refusal is no failure. */
static void inherit(int descriptor, const struct stat *old) {
  bool has_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                   fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
  mode_t mode = old->st_mode & 0777;
  fchmod(descriptor, has_group ? mode : (mode & 0707) | (mode & 07) << 3);
}

st_status st_sink_open(st_engine *engine, const char *path, st_sink *sink) {
  *sink = (st_sink){.descriptor = -1};
  struct stat old;
  sink->replaces = stat(path, &old) == 0;
  if (sink->replaces) ST_TRY(st_check_regular(engine, old.st_mode));
  bool is_allowed =
      sink->replaces ? faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 : errno == ENOENT;
  if (!is_allowed || !follow_links(path, sink->target))
    return st_fail_errno(engine, "cannot write it");
  mode_t mode = sink->replaces ? 0600 : 0666;
  open_unnamed(sink, mode);
  if (sink->descriptor < 0 && !take_name(sink, mode))
    return st_fail_errno(engine, "cannot create a file in its folder");
  if (sink->replaces) inherit(sink->descriptor, &old);
  return ST_OK;
}

/* Only where a power cut could otherwise cost an old file. */
static st_status wait_for_disk(st_engine *engine, st_sink *sink) {
  sink->unsynced = 0;
  if (!sink->replaces) return ST_OK;
  while (fdatasync(sink->descriptor) != 0 && errno != EINVAL)
    if (errno != EINTR) return st_fail_errno(engine, "cannot write it");
  return st_poll(engine);
}

st_status st_sink_write(st_engine *engine, st_sink *sink, const void *data, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    ST_TRY(st_poll(engine));
    ssize_t put = pwrite(sink->descriptor, (const char *)data + done,
                         (size_t)st_min(bytes - done, WRITE_BYTES), sink->position + done);
    if (put < 0 && errno != EINTR) return st_fail_errno(engine, "cannot write it");
    done += st_max(put, 0);
    sink->unsynced += st_max(put, 0);
    /* A wait cannot be stopped, so a host that interrupts gets many short ones. */
    if (engine->policy.interrupt && sink->unsynced >= SYNC_BYTES)
      ST_TRY(wait_for_disk(engine, sink));
  }
  sink->position += bytes;
  sink->size = st_max(sink->size, sink->position);
  return ST_OK;
}

static bool put_in_place(st_sink *sink) {
  if (!sink->temporary[0] && !take_name(sink, 0)) return false;
  int descriptor = sink->descriptor;
  sink->descriptor = -1;
  return close(descriptor) == 0 && rename(sink->temporary, sink->target) == 0;
}

st_status st_sink_close(st_engine *engine, st_sink *sink, st_status status) {
  if (status == ST_OK) status = wait_for_disk(engine, sink);
  if (status == ST_OK && put_in_place(sink)) return ST_OK;
  if (status == ST_OK) status = st_fail_errno(engine, "cannot write it");
  if (sink->descriptor >= 0) close(sink->descriptor);
  if (sink->temporary[0]) unlink(sink->temporary);
  return status;
}
