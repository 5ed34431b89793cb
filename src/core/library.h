/* Optional shared libraries, which are loaded at first use and never unloaded.

     #define PNG_FUNCTIONS(X) X(spng_ctx_new) X(spng_ctx_free)
     ST_LIBRARY(png, PNG_FUNCTIONS, "libspng", "libspng-dev", "libspng.so.0");

     ST_TRY(st_library_open(engine, &png_library));
     png.spng_ctx_new(0);

   The library's header gives the functions their types. Nothing is linked at build time. */
#ifndef ST_CORE_LIBRARY_H
#define ST_CORE_LIBRARY_H

#include <stdatomic.h>

#include "core/base.h"
#include "platform/shared_object.h"

typedef struct st_library {
  const char *name, *package; /* for messages */
  const char *const *files;   /* tried in order; ends with NULL */
  const char *const *symbols; /* ends with NULL */
  void *functions;            /* a struct of one function pointer for each symbol */
  atomic_bool is_open;
  struct st_library *next; /* in the list that st_library_loads searches */
} st_library;

#define ST_LIBRARY_POINTER(function) __typeof__(function) *(function);
#define ST_LIBRARY_SYMBOL(function) #function,

/* Defines the struct `table`, with a pointer for each of FUNCTIONS, and `table`_library. */
#define ST_LIBRARY(table, FUNCTIONS, title, package_name, ...)                      \
  static struct { FUNCTIONS(ST_LIBRARY_POINTER) }(table);                           \
  static const char *const table##_files[] = {__VA_ARGS__, NULL};                   \
  static const char *const table##_symbols[] = {FUNCTIONS(ST_LIBRARY_SYMBOL) NULL}; \
  static st_library table##_library;                                                \
  __attribute__((constructor)) static void table##_enlist(void) {                   \
    st_library_enlist(&table##_library);                                            \
  }                                                                                 \
  static st_library table##_library = {.name = (title),                             \
                                       .package = (package_name),                   \
                                       .files = table##_files,                      \
                                       .symbols = table##_symbols,                  \
                                       .functions = &(table)}

/* Fills the table from the first file that has every symbol. Any thread may call it, and it costs
   one read once it has succeeded. A failure is not remembered, so the next call tries again. Its
   error is ST_NO_MEMORY if memory was short, and otherwise names the package to install. */
st_status st_library_open(st_engine *engine, st_library *library);

/* These are the two halves of st_library_open, for a caller that words some errors itself. */
bool st_library_load(st_library *library, st_load_failure *failure);
st_status st_library_fail(st_engine *engine, const st_library *library,
                          const st_load_failure *failure);

/* Loads the library that ST_LIBRARY has defined with that title. Returns false if that fails, or
   if this build has none, as when the library's header was missing. */
bool st_library_loads(const char *title);

/* A constructor calls this as Striate is loaded. ST_LIBRARY defines one. */
void st_library_enlist(st_library *library);

/* Returns the error for a build that did not find the library's header. */
st_status st_library_not_built(st_engine *engine, const char *name, const char *package);

#endif
