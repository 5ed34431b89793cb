/* Loads and saves files, and does the same with bytes in memory. A failure's reason starts with the
   path, or for bytes with the format's name. */
#ifndef ST_OPS_FILES_FILE_H
#define ST_OPS_FILES_FILE_H

#include "io/format.h"

/* Finds the format called `name`, or with NULL that of the path. It refuses if the host allows no
   files, so it must come before any other use of a path. */
st_status st_choose_format(st_engine *engine, const char *path, const char *name,
                           const st_format **format);

/* For these three, `contents` holds nothing before the call, and nothing after a failure. */
st_status st_load(st_engine *engine, const char *path, const st_format *format,
                  const st_file_settings *settings, st_contents *contents);
st_status st_decode(st_engine *engine, st_span bytes, const st_format *format,
                    const st_file_settings *settings, st_contents *contents);
st_status st_load_metadata(st_engine *engine, const char *path, const st_format *format,
                           st_contents *contents);

/* A failure leaves what was at `path` as it was. */
st_status st_save(st_engine *engine, const char *path, const st_format *format,
                  st_file_settings settings, const st_contents *contents);

/* `bytes` is empty before the call, and after a failure. */
st_status st_encode(st_engine *engine, const st_format *format, st_file_settings settings,
                    const st_contents *contents, st_list *bytes);

#endif
