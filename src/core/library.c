#include "core/library.h"

#include <string.h>

#include "platform/locks.h"

static st_mutex filling = ST_MUTEX_INITIALIZER;
static st_library *enlisted;

/* Returns a handle to the file if it has every symbol, or else fills in `failure`. */
static void *open_complete(const st_library *library, const char *file, st_load_failure *failure) {
  void *handle = st_shared_open(file, failure);
  for (const char *const *symbol = library->symbols; handle && *symbol; symbol++) {
    if (st_shared_symbol(handle, *symbol, failure)) continue;
    st_shared_close(handle);
    return NULL;
  }
  return handle;
}

/* Fills the table of functions, unless another thread has just done so. */
static void fill(st_library *library, void *handle) {
  st_load_failure unused;
  st_mutex_lock(&filling);
  for (size_t i = 0; !library->is_open && library->symbols[i]; i++) {
    void *function = st_shared_symbol(handle, library->symbols[i], &unused);
    memcpy((char *)library->functions + i * sizeof function, &function, sizeof function);
  }
  library->is_open = true;
  st_mutex_unlock(&filling);
}

bool st_library_load(st_library *library, st_load_failure *failure) {
  if (library->is_open) return true;
  *failure = (st_load_failure){ST_LOAD_ABSENT, {""}};
  for (const char *const *file = library->files; *file; file++) {
    st_load_failure latest;
    void *handle = open_complete(library, *file, &latest);
    if (handle) {
      fill(library, handle);
      return true;
    }
    if (failure->cause == ST_LOAD_ABSENT || latest.cause > failure->cause) *failure = latest;
  }
  return false;
}

st_status st_library_fail(st_engine *engine, const st_library *library,
                          const st_load_failure *failure) {
  if (failure->cause == ST_LOAD_NO_MEMORY)
    return st_fail(engine, ST_NO_MEMORY, "not enough memory to load %s (%s)", library->name,
                   failure->reason.text);
  return st_refuse(engine, "this needs %s: install the package %s (%s)", library->name,
                   library->package, failure->reason.text);
}

st_status st_library_open(st_engine *engine, st_library *library) {
  st_load_failure failure;
  return st_library_load(library, &failure) ? ST_OK : st_library_fail(engine, library, &failure);
}

void st_library_enlist(st_library *library) {
  library->next = enlisted;
  enlisted = library;
}

bool st_library_loads(const char *title) {
  st_library *library = enlisted;
  while (library && strcmp(library->name, title) != 0) library = library->next;
  st_load_failure failure;
  return library && st_library_load(library, &failure);
}

st_status st_library_not_built(st_engine *engine, const char *name, const char *package) {
  return st_refuse(engine,
                   "this needs %s, which Striate was built without: install the package %s and "
                   "build again",
                   name, package);
}
