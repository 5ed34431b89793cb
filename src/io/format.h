/* The file formats: what a file holds, the settings, and what every reader and writer shares. */
#ifndef ST_IO_FORMAT_H
#define ST_IO_FORMAT_H

#include "io/element_reader.h"
#include "io/list.h"

/* One column of a table. */
typedef struct {
  int64_t position; /* in the file, from 1 */
  bool is_text;
  int64_t index; /* among the columns of numbers, or else of its first cell in `text_cells` */
} st_table_column;

/* The contents of a file, which own their tensors. A zeroed struct is empty. */
typedef struct {
  st_strings metadata; /* Each key is followed by its value. It is read only on request. */
  st_tensor tensor;
  st_list tensors;  /* of st_tensor, in a format that holds several */
  st_strings names; /* of those, or of a table's columns */
  int64_t rate;     /* of a loaded sound, in frames a second */

  /* A loaded table has its numbers in `tensor`, which is transposed under the setting `named`. A
     table to be saved is just `tensor`, or if it `is_by_column` has its numbers in `tensors`. */
  bool is_by_column;
  bool has_names;  /* whether the table has a header */
  st_list columns; /* of st_table_column */
  int64_t rows;
  st_strings text_cells;
  int64_t text_step; /* from a cell in `text_cells` to the one below it */
} st_contents;

static inline int64_t st_table_width(const st_contents *table) {
  return ST_LIST_COUNT(&table->columns, st_table_column);
}

static inline const st_table_column *st_table_columns(const st_contents *table) {
  return ST_LIST_ITEMS(&table->columns, st_table_column);
}

static inline st_span st_table_text(const st_contents *table, const st_table_column *column,
                                    int64_t row) {
  return st_strings_get(&table->text_cells, column->index + row * table->text_step);
}

/* Adds a name and a tensor that holds nothing yet. The pointer lasts until the next is added. */
st_status st_contents_add(st_engine *engine, st_contents *contents, st_span name,
                          st_tensor **tensor);
void st_contents_free(st_contents *contents);

/* Names a column of a table, or a missing value: by a string, or else by a number. */
typedef struct {
  st_span text; /* `data` is NULL for a number */
  double number;
} st_label;

typedef struct {
  const st_label *items; /* NULL if the setting is not given */
  int64_t count;
} st_labels;

enum { ST_FIND_HEADER = 0, ST_NO_HEADER = -1, ST_HAS_HEADER = -2 };

typedef struct {
  const st_span *items; /* This is NULL if the setting is not given. */
  int64_t count;
} st_spans;

typedef struct {
  st_gather *gather;
  bool may_change_format; /* Only the extension chose the format, so the file may belie it. */

  bool mmap, compress;
  bool wants_metadata;
  st_spans names;    /* These are sorted. */
  st_spans metadata; /* Each key is followed by its value, in the order of the keys. */

  bool orient, has_range;
  st_value_range range;
  int quality;
  int64_t page; /* It counts from 1, and is 0 if not given. */

  int64_t rate, bits; /* of a sound to be saved, or 0 if not given */

  st_dtype dtype;                   /* or ST_NO_DTYPE */
  char separator, decimal, comment; /* 0 if not given */
  int64_t header;                   /* its line, or one of the constants above */
  st_labels columns, text, missing;
  const char *encoding; /* or NULL */
  bool named;
} st_file_settings;

/* Whether the setting `names` asks for this member of an archive. Without it, all are wanted. */
bool st_is_wanted(const st_file_settings *settings, st_span name);

/* Adds to the reason why a member is no tensor that `names` can leave it out. Returns `status`. */
st_status st_suggest_names(st_engine *engine, st_status status);

/* A reader may leave things in `contents` when it fails. */
typedef st_status st_reader(st_engine *engine, st_source *source, const st_file_settings *settings,
                            st_contents *contents);
typedef st_status st_writer(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                            const st_contents *contents);

typedef enum {
  ST_HOLDS_TENSOR,
  ST_HOLDS_PICTURE,
  ST_HOLDS_NAMED_TENSORS,
  ST_HOLDS_TABLE,
  ST_HOLDS_SOUND
} st_holding;

typedef struct {
  const char *name, *aliases[2]; /* These are also its extensions. */
  st_holding holds;
  bool has_metadata;
  st_reader *read;
  st_writer *write;
  const char *load_settings[12], *save_settings[4]; /* It takes these besides "format". */
} st_format;

/* Finds the format called `name`, or with NULL that of the path's extension, in any letter case. */
st_status st_format_find(st_engine *engine, const char *path, const char *name,
                         const st_format **format);

/* Runs the format's reader. A picture whose extension is that of another picture format is read as
   what it is. */
st_status st_format_read(st_engine *engine, const st_format *format, st_source *source,
                         const st_file_settings *settings, st_contents *contents);

/* Whether `text` is the lower-case ASCII `word` in any letter case, whatever the locale. */
bool st_is_word(st_span text, const char *word);

/* Whether `start` begins a TIFF or a BigTIFF, in either byte order. */
bool st_is_tiff(st_span start);

/* Returns the name of the format whose signature `start` begins with, or NULL. */
const char *st_format_of_signature(st_span start);

/* Refuses a file that begins with `start` as not being `expected`, and says what it seems to be. */
void st_explain_signature(st_engine *engine, st_span start, const char *expected);
#define st_reject_signature(...) (st_explain_signature(__VA_ARGS__), ST_FILE_FAILED)

/* Refuses in the same way a source that does not begin with `signature`, which has up to 8 bytes.
   The source is left at its start. */
st_status st_check_signature(st_engine *engine, st_source *source, const char *signature,
                             const char *expected);

/* Refuses if the memory limit leaves no room for `bytes` more, such as a library will take. */
st_status st_check_room(st_engine *engine, int64_t bytes);

#define st_no_memory_for(engine, library) \
  st_fail(engine, ST_NO_MEMORY, "not enough memory for %s", library)

/* Defines read_`format` and write_`format` for a build without the library's header. */
#define ST_FORMAT_NOT_BUILT(format, library, package)                                              \
  static st_status read_##format(st_engine *engine, st_source *source,                             \
                                 const st_file_settings *settings, st_contents *contents) {        \
    (void)source, (void)settings, (void)contents;                                                  \
    return st_library_not_built(engine, library, package);                                         \
  }                                                                                                \
  static st_status write_##format(st_engine *engine, st_sink *sink,                                \
                                  const st_file_settings *settings, const st_contents *contents) { \
    (void)sink, (void)settings, (void)contents;                                                    \
    return st_library_not_built(engine, library, package);                                         \
  }

#endif
