/* The Lua side of CSV and TSV tables: their settings, and the values that are loaded and saved. */
#ifndef ST_BIND_API_FILES_TABLE_H
#define ST_BIND_API_FILES_TABLE_H

#include "bind/runtime/arguments.h"
#include "io/format.h"

/* Reads the value at `index` into `settings` if `name` is a setting of tables. It may push values
   that `settings` points to, which must stay on the stack. */
void st_read_table_setting(st_call *call, int index, const char *name, st_file_settings *settings);

/* Pushes the results of loading a table, which take over its tensors, and returns their count. */
int st_push_table(st_call *call, const st_file_settings *settings, st_contents *contents);

/* Puts the table to be saved, which is the value at `index`, into the empty `contents`. */
void st_collect_table(st_call *call, int index, const st_file_settings *settings,
                      st_contents *contents);

#endif
