/* Chooses which of a table's columns are read, and where each goes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/number.h"
#include "io/tables/csv_table.h"

static st_span written_name(const st_csv_table *table, int64_t column) {
  return table->layout.has_header ? st_strings_get(&table->layout.names, column) : st_span_of("");
}

st_span st_csv_column_name(const st_csv_table *table, int64_t column) {
  st_span name = written_name(table, column);
  if (name.data[0] != '\'' || !st_csv_name_takes_guard(name)) return name;
  return (st_span){name.data + 1, name.length - 1};
}

st_text st_csv_place(const st_csv_table *table, int64_t line, int64_t column) {
  st_span name = st_csv_column_name(table, column);
  st_text label = name.length ? st_span_text(name) : st_number_text(st_integer(column + 1)), place;
  snprintf(place.text, sizeof place.text, "line %" PRId64 ", column %.100s", line, label.text);
  return place;
}

static st_text list_names(const st_csv_table *table) {
  enum { LISTED_BYTES = 200 };
  st_text list = {"the table has no header"};
  for (int64_t c = 0, used = 0; table->layout.has_header && c < table->layout.width; c++) {
    bool is_full = used > LISTED_BYTES;
    used += snprintf(
        list.text + used, sizeof list.text - (size_t)used, "%s%.100s",
        c ? ", " : "known: ", is_full ? "..." : st_span_text(st_csv_column_name(table, c)).text);
    if (is_full) break;
  }
  return list;
}

/* An entry of the index that finds columns by name. */
typedef struct {
  st_span name;
  int64_t column;
} entry;

static int compare_names(st_span a, st_span b) {
  if (a.length != b.length) return a.length < b.length ? -1 : 1;
  return memcmp(a.data, b.data, (size_t)a.length);
}

static int compare_entries(const void *a, const void *b) {
  const entry *left = a, *right = b;
  int order = compare_names(left->name, right->name);
  return order ? order : (left->column > right->column) - (left->column < right->column);
}

static st_status make_index(const st_csv_table *table, st_list *index) {
  int64_t count = st_strings_count(&table->layout.names);
  ST_TRY(st_list_reserve(table->engine, index, count * (int64_t)sizeof(entry)));
  for (int64_t c = 0; c < count; c++)
    ST_TRY(st_list_append(table->engine, index, &(entry){st_csv_column_name(table, c), c},
                          sizeof(entry)));
  qsort(index->buffer.data, (size_t)count, sizeof(entry), compare_entries);
  return ST_OK;
}

/* The index is made when the first name is sought. */
static st_status find_by_name(const st_csv_table *table, st_list *index, st_span name,
                              int64_t *column) {
  if (!index->buffer.data && table->layout.has_header) ST_TRY(make_index(table, index));
  const entry *entries = ST_LIST_ITEMS(index, entry);
  int64_t count = ST_LIST_COUNT(index, entry), low = 0;
  for (int64_t high = count; low < high;) {
    int64_t middle = (low + high) / 2;
    if (compare_names(entries[middle].name, name) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  if (low == count || !st_span_equal(entries[low].name, name))
    return st_refuse(table->engine, "no column is named %s (%s)", st_span_text(name).text,
                     list_names(table).text);
  *column = entries[low].column;
  if (low + 1 == count || !st_span_equal(entries[low + 1].name, name)) return ST_OK;
  return st_refuse(table->engine,
                   "columns %" PRId64 " and %" PRId64 " are both named %s; give a position",
                   *column + 1, entries[low + 1].column + 1, st_span_text(name).text);
}

static st_status find_column(const st_csv_table *table, st_list *index, const st_label *label,
                             int64_t *column) {
  if (label->text.data) return find_by_name(table, index, label->text, column);
  double position = label->number;
  /* Counted from the end, the empty cell after a last separator is no column. */
  int64_t width = position < 0 ? table->layout.reach : table->layout.width;
  if (position != floor(position) || position == 0 || fabs(position) > (double)width)
    return st_refuse(table->engine, "there is no column %s among %" PRId64,
                     st_number_text(st_real(position)).text, width);
  *column = (int64_t)position + (position > 0 ? -1 : width);
  return ST_OK;
}

static st_column_role first_role(const st_csv_table *table, int64_t column) {
  if (table->settings->columns.items) return ST_COLUMN_IGNORED;
  bool may_be_blank = table->layout.has_header ? written_name(table, column).length == 0
                                               : column >= table->layout.reach;
  return may_be_blank ? ST_COLUMN_BLANK : ST_COLUMN_NUMBERS;
}

static st_status apply_settings(st_csv_table *table, st_list *index) {
  const st_labels *picked = &table->settings->columns, *text = &table->settings->text;
  st_csv_column *columns = st_csv_columns(table);
  int64_t column;
  for (int64_t i = 0; i < picked->count; i++) {
    ST_TRY(st_csv_poll(table->engine, i));
    ST_TRY(find_column(table, index, &picked->items[i], &column));
    if (columns[column].role != ST_COLUMN_IGNORED)
      return st_refuse(table->engine, "columns lists column %" PRId64 " twice", column + 1);
    columns[column].role = ST_COLUMN_NUMBERS;
    ST_TRY(st_list_append(table->engine, &table->picked, &column, sizeof column));
  }
  for (int64_t i = 0; i < text->count; i++) {
    ST_TRY(st_csv_poll(table->engine, i));
    ST_TRY(find_column(table, index, &text->items[i], &column));
    columns[column].role = ST_COLUMN_LISTED_TEXT;
    ST_LIST_ITEMS(&table->layout.is_number_column, bool)[column] = false;
  }
  return ST_OK;
}

st_status st_csv_choose_columns(st_csv_table *table) {
  int64_t width = table->layout.width;
  ST_TRY(st_list_reserve(table->engine, &table->columns, width * (int64_t)sizeof(st_csv_column)));
  for (int64_t c = 0; c < width; c++)
    st_csv_columns(table)[c] = (st_csv_column){.role = first_role(table, c)};
  st_list index = {0};
  st_status status = apply_settings(table, &index);
  st_list_free(&index);
  return status;
}

/* Adds a column to the contents, unless it is left out or is already there. `numbers` counts the
   columns of numbers that have been added. */
static st_status add_column(st_csv_table *table, int64_t c, int64_t *numbers) {
  st_csv_column *column = st_csv_columns(table) + c;
  if (column->role < ST_COLUMN_NUMBERS || column->is_added) return ST_OK;
  column->is_added = true;
  st_table_column added = {c + 1, column->role != ST_COLUMN_NUMBERS, column->offset};
  if (!added.is_text) {
    added.index = (*numbers)++;
    int64_t stride = table->settings->named ? table->rows : 1;
    column->offset = added.index * stride * st_itemsize(table->dtype);
  }
  ST_TRY(st_strings_add(table->engine, &table->contents->names, st_csv_column_name(table, c)));
  return st_list_append(table->engine, &table->contents->columns, &added, sizeof added);
}

st_status st_csv_make_contents(st_csv_table *table) {
  st_contents *contents = table->contents;
  st_csv_column *columns = st_csv_columns(table);
  bool is_named = table->settings->named;
  st_contents_free(contents);
  contents->has_names = table->layout.has_header;
  contents->rows = table->rows;
  for (int64_t c = 0; c < table->layout.width; c++) {
    columns[c] = (st_csv_column){.role = columns[c].role};
    if (columns[c].role >= ST_COLUMN_TEXT) columns[c].offset = contents->text_step++;
  }
  int64_t numbers = 0;
  for (int64_t i = 0; i < ST_LIST_COUNT(&table->picked, int64_t); i++) {
    int64_t c = ST_LIST_ITEMS(&table->picked, int64_t)[i];
    if (is_named || columns[c].role == ST_COLUMN_NUMBERS) ST_TRY(add_column(table, c, &numbers));
  }
  for (int64_t c = 0; c < table->layout.width; c++) ST_TRY(add_column(table, c, &numbers));
  table->row_stride = (is_named ? 1 : numbers) * st_itemsize(table->dtype);
  st_shape shape = {2, {is_named ? numbers : table->rows, is_named ? table->rows : numbers}};
  return st_tensor_allocate(table->engine, table->dtype, &shape, &contents->tensor);
}
