/* The settings of st.load and st.save, which depend on the format. */
#ifndef ST_BIND_API_FILES_FILE_SETTINGS_H
#define ST_BIND_API_FILES_FILE_SETTINGS_H

#include "bind/runtime/arguments.h"
#include "ops/files/file.h"

/* The format that the settings at `index` name, or else the path does. */
const st_format *st_check_format(st_call *call, const char *path, int index);

/* Takes "format" and `names`, which end with NULL. What the result points to is on the stack. */
st_file_settings st_check_file_settings(st_call *call, int index, const char *const *names);

#endif
