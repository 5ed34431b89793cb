/* The settings of st.load, st.save, st.decode and st.encode, which depend on the format. */
#ifndef ST_BIND_API_FILES_FILE_SETTINGS_H
#define ST_BIND_API_FILES_FILE_SETTINGS_H

#include "bind/runtime/arguments.h"
#include "ops/files/file.h"

/* Returns the format that the settings at `index` name, or else that of the path's extension.
   `is_given` says which. */
const st_format *st_check_format(st_call *call, const char *path, int index, bool *is_given);

/* Reads the settings at `index`, which may be any of `names` (a list that ends with NULL). A call
   that `has_path` also takes "format", and any other does not take "mmap". The result points to
   values that are left on the stack. */
st_file_settings st_check_file_settings(st_call *call, int index, const char *const *names,
                                        bool has_path);

/* Returns all the bytes of a string, zeros too. */
st_span st_check_span(st_call *call, int index, const char *what);

/* Pushes a copy of the table at `index`, which no finalizer can change, and then a userdata that
   holds its keys in order, which are returned. The keys must be strings, and `what` names one. */
st_spans st_push_sorted_keys(st_call *call, int index, const char *what);

#endif
