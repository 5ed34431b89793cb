#include "platform/shared_object.h"

#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "platform/pages.h"

/* With less free address space than this, the loader may fail to read its list of libraries. */
enum { ROOM_TO_SEARCH = 1 << 20 };

/* The loader reports no error number, so the cause has to be read from its message. A mapping can
   also fail because the file system forbids code, so that message alone proves no shortage. */
static st_load_cause cause_of(const char *message, const char *file) {
  if (strstr(message, strerror(ENOMEM)) || strstr(message, "out of memory"))
    return ST_LOAD_NO_MEMORY;
  if (strstr(message, "failed to map") || strstr(message, "cannot map"))
    return st_can_map(ST_ROOM_FOR_ANY_LIBRARY) ? ST_LOAD_UNUSABLE : ST_LOAD_NO_MEMORY;
  bool is_absent = strstr(message, file) && strstr(message, strerror(ENOENT));
  return is_absent ? ST_LOAD_ABSENT : ST_LOAD_UNUSABLE;
}

static st_text last_error(void) {
  const char *message = dlerror();
  st_text result;
  snprintf(result.text, sizeof result.text, "%s", message ? message : "no reason was given");
  return result;
}

void *st_shared_open(const char *file, st_load_failure *failure) {
  void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (handle) return handle;
  /* The host's locale would translate the message. Given no locale, uselocale changes nothing. */
  locale_t english = newlocale(LC_ALL_MASK, "C", (locale_t)0), before = uselocale(english);
  failure->reason = last_error();
  failure->cause = cause_of(failure->reason.text, file);
  if (failure->cause == ST_LOAD_ABSENT && !st_can_map(ROOM_TO_SEARCH))
    *failure = (st_load_failure){ST_LOAD_NO_MEMORY, {"the process has no address space left"}};
  uselocale(before);
  if (english) freelocale(english);
  return NULL;
}

void st_shared_close(void *handle) {
  dlclose(handle);
}

void *st_shared_symbol(void *handle, const char *name, st_load_failure *failure) {
  void *address = dlsym(handle, name);
  if (!address) *failure = (st_load_failure){ST_LOAD_NO_SYMBOL, last_error()};
  return address;
}
