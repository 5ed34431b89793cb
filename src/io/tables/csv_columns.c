/* Which of a table's columns are read, and where each goes. */
#include <math.h>
#include <stdio.h>

#include "core/number.h"
#include "io/tables/csv_table.h"
#include "io/tables/csv_value.h"

static st_span written_name(const st_csv_table *table, int64_t column) {
  return table->layout.has_header ? st_strings_get(&table->layout.names, column) : st_span_of("");
}

st_span st_csv_column_name(const st_csv_table *table, int64_t column) {
  st_span name = written_name(table, column);
  if (name.data[0] != '\'' || !st_csv_needs_guard(name)) return name;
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

static st_status find_by_name(const st_csv_table *table, st_span name, int64_t *column) {
  *column = -1;
  ST_TRY(st_poll(table->engine));
  for (int64_t c = 0; table->layout.has_header && c < table->layout.width; c++) {
    if (!st_span_equal(st_csv_column_name(table, c), name)) continue;
    if (*column >= 0)
      return st_refuse(table->engine,
                       "columns %" PRId64 " and %" PRId64 " are both named %s; give a position",
                       *column + 1, c + 1, st_span_text(name).text);
    *column = c;
  }
  if (*column >= 0) return ST_OK;
  return st_refuse(table->engine, "no column is named %s (%s)", st_span_text(name).text,
                   list_names(table).text);
}

static st_status find_column(const st_csv_table *table, const st_label *label, int64_t *column) {
  if (label->text.data) return find_by_name(table, label->text, column);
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
  return may_be_blank ? ST_COLUMN_BLANK : ST_COLUMN_UNDECIDED;
}

st_status st_csv_choose_columns(st_csv_table *table) {
  const st_labels *picked = &table->settings->columns, *text = &table->settings->text;
  int64_t width = table->layout.width, column;
  ST_TRY(st_list_reserve(table->engine, &table->columns, width * (int64_t)sizeof(st_csv_column)));
  st_csv_column *columns = st_csv_columns(table);
  for (int64_t c = 0; c < width; c++) columns[c] = (st_csv_column){.role = first_role(table, c)};
  for (int64_t i = 0; i < picked->count; i++) {
    ST_TRY(find_column(table, &picked->items[i], &column));
    if (columns[column].role != ST_COLUMN_IGNORED)
      return st_refuse(table->engine, "columns lists column %" PRId64 " twice", column + 1);
    columns[column].role = ST_COLUMN_UNDECIDED;
    ST_TRY(st_list_append(table->engine, &table->order, &column, sizeof column));
  }
  for (int64_t i = 0; i < text->count; i++) {
    ST_TRY(find_column(table, &text->items[i], &column));
    columns[column].role = ST_COLUMN_LISTED_TEXT;
  }
  return ST_OK;
}

static st_status plan_numbers(st_csv_table *table) {
  bool is_picked = table->settings->columns.items;
  int64_t count = is_picked ? table->settings->columns.count : table->layout.width;
  st_shape shape = {2, {table->rows, 0}};
  for (int64_t i = 0; i < count; i++) {
    int64_t c = is_picked ? ST_LIST_ITEMS(&table->order, int64_t)[i] : i;
    st_csv_column *column = st_csv_columns(table) + c;
    if (!st_csv_has_numbers(column)) continue;
    column->offset = shape.lengths[1]++ * st_itemsize(table->dtype);
    if (table->layout.has_header)
      ST_TRY(st_strings_add(table->engine, &table->contents->names, st_csv_column_name(table, c)));
  }
  return st_tensor_allocate(table->engine, table->dtype, &shape, &table->contents->tensor);
}

st_status st_csv_plan(st_csv_table *table) {
  st_contents *contents = table->contents;
  st_contents_free(contents);
  contents->has_names = table->layout.has_header;
  for (int64_t c = 0; c < table->layout.width; c++) {
    if (st_csv_columns(table)[c].role < ST_COLUMN_TEXT) continue;
    ST_TRY(st_strings_add(table->engine, &contents->text_names, st_csv_column_name(table, c)));
    ST_TRY(st_list_append(table->engine, &contents->text_positions, &(int64_t){c + 1}, sizeof c));
  }
  ST_TRY(plan_numbers(table));
  table->is_planned = true;
  return ST_OK;
}
