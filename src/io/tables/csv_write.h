/* Writes a table so that every value reads back exactly, and no text runs in a spreadsheet. */
#ifndef ST_IO_TABLES_CSV_WRITE_H
#define ST_IO_TABLES_CSV_WRITE_H

#include "io/format.h"

st_status st_csv_write(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                       const st_contents *contents, char separator);

/* Refuses a dtype that no cell can hold. */
st_status st_csv_check_dtype(st_engine *engine, st_dtype dtype);

#endif
