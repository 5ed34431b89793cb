#include "platform/limits.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Reads a control group's limit, or its quota divided by its period. Returns INT64_MAX if the file
   is missing or says "max". */
static int64_t read_limit(const char *group, const char *name) {
  char path[PATH_MAX + 64], line[64];
  snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", group, name);
  FILE *file = fopen(path, "re");
  if (!file) return INT64_MAX;
  char *rest = fgets(line, sizeof line, file);
  fclose(file);
  if (!rest) return INT64_MAX;
  int64_t limit = strtoll(line, &rest, 10), period = strtoll(rest, NULL, 10);
  if (limit <= 0) return INT64_MAX;
  return period > 0 ? st_divide_up(limit, period) : limit;
}

/* Writes the path of the process's control group (version 2) to `group`, or else "". */
static void find_group(char group[PATH_MAX]) {
  group[0] = '\0';
  FILE *file = fopen("/proc/self/cgroup", "re");
  if (!file) return;
  char line[PATH_MAX];
  while (fgets(line, sizeof line, file))
    if (strncmp(line, "0::", 3) == 0)
      snprintf(group, PATH_MAX, "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
  fclose(file);
}

/* Returns the lowest limit of this name among the process's group and its ancestors. */
static int64_t group_limit(const char *name) {
  char group[PATH_MAX];
  find_group(group);
  int64_t limit = read_limit(group, name);
  for (char *slash; (slash = strrchr(group, '/'));) {
    *slash = '\0';
    limit = st_min(limit, read_limit(group, name));
  }
  return limit;
}

int64_t st_processors(void) {
  int64_t count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) count = CPU_COUNT(&allowed);
#endif
  return st_max(1, st_min(count, group_limit("cpu.max")));
}

int64_t st_physical_memory(void) {
  int64_t pages = sysconf(_SC_PHYS_PAGES);
  int64_t installed = pages > 0 ? pages * sysconf(_SC_PAGESIZE) : INT64_MAX;
  int64_t version_1 = read_limit("/memory", "memory.limit_in_bytes");
  return st_min(installed, st_min(version_1, group_limit("memory.max")));
}

static bool has_limit(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

bool st_address_space_is_limited(void) {
  return has_limit(RLIMIT_AS) || has_limit(RLIMIT_DATA);
}
