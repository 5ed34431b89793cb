/* Loads and saves files. A failure's reason starts with the path. */
#ifndef ST_OPS_FILES_FILE_H
#define ST_OPS_FILES_FILE_H

#include "io/format.h"

/* The format called `name`, or with NULL that of the path. Refuses if the host allows no files. */
st_status st_choose_format(st_engine *engine, const char *path, const char *name,
                           const st_format **format);

/* `contents` holds nothing before, and nothing after a failure. */
st_status st_load(st_engine *engine, const char *path, const st_format *format,
                  const st_file_settings *settings, st_contents *contents);

/* A failure leaves what was at `path` as it was. */
st_status st_save(st_engine *engine, const char *path, const st_format *format,
                  st_file_settings settings, const st_contents *contents);

#endif
