/* Describes the first records of a table, as one separator splits them. */
#ifndef ST_IO_TABLES_CSV_SAMPLE_H
#define ST_IO_TABLES_CSV_SAMPLE_H

#include "io/tables/csv_scanner.h"

enum { ST_CSV_SAMPLE_RECORDS = 100 };

/* The separators that are tried before spaces, from the rarest in text to the commonest. */
#define ST_CSV_SEPARATORS "\t;|,"

/* What one record holds. */
typedef struct {
  int64_t line, comment_line;
  int64_t cells, filled; /* all cells, and those that are not empty */
  int64_t reach;         /* the position of the last cell that is not empty */
  int64_t numbers, texts, number_bytes;
  int64_t words; /* the texts that are not quoted and do not start with a digit */
  bool follows_blank, starts_with_hash, starts_with_number, starts_with_quote;
  bool has_fraction;    /* a cell starts with a number that has a point */
  bool has_loose_comma; /* a comma is neither in quotes nor inside a number */
  bool is_prose;        /* it has spaces that do not separate, and no quotes */
  bool is_miscut;       /* its quotes belong to another separator */
  bool may_be_fraction; /* with a decimal comma, the whole record is one number */
} st_csv_profile;

/* Comments and blank records are left out. */
typedef struct {
  int64_t first_line; /* where sampling began */
  int count;
  st_csv_profile records[ST_CSV_SAMPLE_RECORDS];
  /* The run of equally wide records that has the most cells in all: their width and their count. */
  int64_t width;
  int run;
} st_csv_sample;

st_status st_csv_profile_record(st_csv_scanner *scanner, const st_file_settings *settings,
                                const st_csv_record *record, st_csv_profile *profile);

/* Samples with the scanner's separator. After a failure, `sample` has the records before it. */
st_status st_csv_take_sample(st_csv_scanner *scanner, const st_file_settings *settings,
                             int64_t first_line, st_csv_sample *sample);

#endif
