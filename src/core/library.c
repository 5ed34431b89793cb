#include "core/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t filling = PTHREAD_MUTEX_INITIALIZER;

static bool has_every_symbol(void *handle, const st_library *library) {
  for (const char *const *symbol = library->symbols; *symbol; symbol++)
    if (!dlsym(handle, *symbol)) return false;
  return true;
}

/* Of threads that arrive together, only the first writes. */
static void fill(st_library *library, void *handle) {
  pthread_mutex_lock(&filling);
  for (size_t i = 0; !library->is_open && library->symbols[i]; i++) {
    void *function = dlsym(handle, library->symbols[i]);
    memcpy((char *)library->functions + i * sizeof function, &function, sizeof function);
  }
  library->is_open = true;
  pthread_mutex_unlock(&filling);
}

/* That another distribution's name is absent says less than any other failure. */
static bool says_absent(const char *error, const char *file) {
  return strstr(error, file) && strstr(error, strerror(ENOENT));
}

st_status st_library_open(st_engine *engine, st_library *library) {
  if (library->is_open) return ST_OK;
  st_text reason = {""};
  bool is_telling = false;
  for (const char *const *file = library->files; *file; file++) {
    void *handle = dlopen(*file, RTLD_NOW | RTLD_LOCAL);
    if (handle && has_every_symbol(handle, library)) {
      fill(library, handle);
      return ST_OK;
    }
    const char *error = dlerror();
    if (error && !is_telling) {
      snprintf(reason.text, sizeof reason, "%s", error);
      is_telling = !says_absent(error, *file);
    }
    if (handle) dlclose(handle);
  }
  return st_refuse(engine, "this needs %s: install the package %s (%s)", library->name,
                   library->package, reason.text);
}

st_status st_library_not_built(st_engine *engine, const char *name, const char *package) {
  return st_refuse(engine,
                   "this needs %s, which Striate was built without: install the package %s and "
                   "build again",
                   name, package);
}
