/* The first records of a table as one separator cuts them, and the search for that separator. */
#ifndef ST_IO_TABLES_CSV_SAMPLE_H
#define ST_IO_TABLES_CSV_SAMPLE_H

#include "io/tables/csv_scanner.h"

enum { ST_CSV_SAMPLE_RECORDS = 100 };

typedef struct {
  int64_t line, comment_line;
  int64_t cells, filled; /* all of them, and those that are not empty */
  int64_t reach;         /* the cells up to the last of those */
  int64_t numbers, texts, number_bytes;
  bool follows_blank, starts_with_hash, starts_with_number;
  bool is_miscut;       /* its quotes belong to another separator */
  bool may_be_fraction; /* with a decimal comma, all of it is one number */
} st_csv_profile;

typedef struct {
  int count;
  st_csv_profile records[ST_CSV_SAMPLE_RECORDS];
  int64_t width; /* the cells of each record in the run that has most cells */
  int run;       /* the records in that run */
} st_csv_sample;

st_status st_csv_profile_record(st_csv_scanner *scanner, const st_file_settings *settings,
                                const st_csv_record *record, st_csv_profile *profile);

/* Sets the scanner's separator, and samples with it. `usual` serves a table of one column. */
st_status st_csv_find_separator(st_csv_scanner *scanner, const st_file_settings *settings,
                                char usual, st_csv_sample *sample);

/* Writes a `complaint` if tabs were guessed for `sample`, but some of its rows have only spaces,
   and the two together cut it evenly. */
st_status st_csv_check_tabs(st_csv_scanner *scanner, const st_file_settings *settings,
                            const st_csv_sample *sample, st_text *complaint);

#endif
