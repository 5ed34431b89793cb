#include "bind/api/files/table.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/view.h"

/* A Lua string or list entry takes about this much besides its text. */
enum { BYTES_PER_STRING = 48 };

static char check_character(st_call *call, int index, const char *what, const char *allowed,
                            const char *expected) {
  const char *text = st_check_string(call, index, what);
  if (strlen(text) != 1 || !strchr(allowed, text[0]))
    st_raise_expected(call, index, what, expected);
  return text[0];
}

static int64_t check_header(st_call *call, int index) {
  lua_State *L = call->L;
  if (lua_isboolean(L, index)) return lua_toboolean(L, index) ? ST_HAS_HEADER : ST_NO_HEADER;
  if (lua_type(L, index) != LUA_TNUMBER || lua_tointeger(L, index) < 1)
    st_raise_expected(call, index, "header", "a boolean or a line number");
  return lua_tointeger(L, index);
}

/* iconv takes an empty name for the locale's encoding, which would vary from host to host. */
static const char *check_encoding(st_call *call, int index) {
  const char *name = st_check_string(call, index, "encoding");
  if (!name[0]) st_raise_expected(call, index, "encoding", "the name of an encoding");
  return name;
}

/* Reads a list of strings and numbers, or one of them alone. Pushes the labels, and a table that
   keeps their strings alive. */
static st_labels check_labels(st_call *call, int index, const char *what) {
  lua_State *L = call->L;
  bool is_list = lua_istable(L, index);
  int64_t count = is_list ? st_check_list(call, index, what) : 1;
  st_check_lua_bytes(call, count, sizeof(st_label));
  st_label *labels = lua_newuserdatauv(L, (size_t)count * sizeof *labels, 0);
  lua_newtable(L);
  for (int64_t i = 0; i < count; i++) {
    if (is_list)
      lua_rawgeti(L, index, i + 1);
    else
      lua_pushvalue(L, index);
    if (lua_type(L, -1) == LUA_TNUMBER)
      labels[i] = (st_label){.number = lua_tonumber(L, -1)};
    else if (lua_type(L, -1) == LUA_TSTRING)
      labels[i] = (st_label){.text = st_span_of(st_check_string(call, -1, what))};
    else
      st_raise(call, "%s must hold strings or numbers, but entry %" PRId64 " is %s", what, i + 1,
               st_describe(call, -1).text);
    lua_rawseti(L, -2, i + 1);
  }
  return (st_labels){labels, count};
}

void st_read_table_setting(st_call *call, int index, const char *name, st_file_settings *settings) {
  if (strcmp(name, "dtype") == 0) settings->dtype = st_check_dtype(call, index);
  if (strcmp(name, "header") == 0) settings->header = check_header(call, index);
  if (strcmp(name, "columns") == 0) settings->columns = check_labels(call, index, name);
  if (strcmp(name, "text") == 0) settings->text = check_labels(call, index, name);
  if (strcmp(name, "missing") == 0) settings->missing = check_labels(call, index, name);
  if (strcmp(name, "named") == 0) settings->named = st_opt_boolean(call, index, name, false);
  if (strcmp(name, "encoding") == 0) settings->encoding = check_encoding(call, index);
  if (strcmp(name, "comment") == 0)
    settings->comment = check_character(call, index, name, "#%!", "'#', '%' or '!'");
  if (strcmp(name, "decimal") == 0)
    settings->decimal = check_character(call, index, name, ".,", "'.' or ','");
  if (strcmp(name, "separator") == 0)
    settings->separator =
        check_character(call, index, name, ",;|:\t ", "',', ';', '|', ':', a tab or a space");
  if (settings->decimal && settings->decimal == settings->separator)
    st_raise(call, "separator and decimal must differ, but both are '%c'", settings->decimal);
}

/* Lets the host interrupt a loop over many names or cells. */
static void poll_at(st_call *call, int64_t place) {
  if (place % 4096 == 0) st_require(call, st_poll(call->engine));
}

static void push_span(lua_State *L, st_span span) {
  lua_pushlstring(L, span.data, (size_t)span.length);
}

static void push_text_column(st_call *call, const st_contents *table,
                             const st_table_column *column) {
  lua_createtable(call->L, (int)st_min(table->rows, INT_MAX), 0);
  for (int64_t row = 0; row < table->rows; row++) {
    poll_at(call, row);
    push_span(call->L, st_table_text(table, column, row));
    lua_rawseti(call->L, -2, row + 1);
  }
}

/* Pushes the key that column `c` gets in the Lua table at `index`: its name, or its position if it
   has no name or an earlier column has taken that. */
static void push_key(lua_State *L, int index, const st_contents *table, int64_t c) {
  st_span name = st_strings_get(&table->names, c);
  push_span(L, name);
  bool goes_by_name = lua_rawget(L, index) == LUA_TNIL && name.length > 0;
  lua_pop(L, 1);
  if (goes_by_name)
    push_span(L, name);
  else
    lua_pushinteger(L, st_table_columns(table)[c].position);
}

/* Pushes the columns by key, and then the list of their keys. */
static int push_by_column(st_call *call, const st_contents *table) {
  lua_State *L = call->L;
  lua_newtable(L);
  lua_newtable(L);
  int columns = lua_gettop(L) - 1, keys = lua_gettop(L);
  for (int64_t c = 0; c < st_table_width(table); c++) {
    poll_at(call, c);
    const st_table_column *column = st_table_columns(table) + c;
    push_key(L, columns, table, c);
    lua_pushvalue(L, -1);
    lua_rawseti(L, keys, c + 1);
    if (column->is_text) {
      push_text_column(call, table, column);
    } else {
      st_tensor *view = st_push_handle(call);
      st_tensor_share(view, &table->tensor);
      st_view_select(view, 0, column->index);
    }
    lua_rawset(L, columns);
  }
  return 2;
}

int st_push_table(st_call *call, const st_file_settings *settings, st_contents *contents) {
  lua_State *L = call->L;
  int64_t width = st_table_width(contents);
  int64_t strings = st_strings_count(&contents->text_cells) + (contents->has_names ? width : 0);
  st_check_lua_bytes(call, strings, BYTES_PER_STRING);
  if (settings->named) {
    st_check_lua_bytes(call, width, sizeof(st_tensor));
    return push_by_column(call, contents);
  }
  st_tensor *numbers = st_push_handle(call);
  *numbers = contents->tensor;
  contents->tensor = (st_tensor){0};
  if (contents->has_names)
    lua_newtable(L);
  else
    lua_pushnil(L);
  lua_newtable(L);
  int names = lua_gettop(L) - 1, texts = lua_gettop(L);
  for (int64_t c = 0; c < width; c++) {
    poll_at(call, c);
    const st_table_column *column = st_table_columns(contents) + c;
    if (column->is_text) {
      push_key(L, texts, contents, c);
      push_text_column(call, contents, column);
      lua_rawset(L, texts);
    } else if (contents->has_names) {
      push_span(L, st_strings_get(&contents->names, c));
      lua_rawseti(L, names, column->index + 1);
    }
  }
  return 3;
}

/* Orders positions before names, and each kind ascending. */
static int compare_keys(const void *a, const void *b) {
  const st_label *left = a, *right = b;
  if (left->text.data && right->text.data) return strcmp(left->text.data, right->text.data);
  if (left->text.data || right->text.data) return left->text.data ? 1 : -1;
  return (left->number > right->number) - (left->number < right->number);
}

/* Returns the keys of the table at `index` in the default order of columns: each position as near
   to its own place as it can be, and the names sorted around them. Pushes what they point to. */
static st_labels push_sorted_keys(st_call *call, int index) {
  lua_State *L = call->L;
  int64_t count = 0, positions = 0;
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, index);) {
    poll_at(call, count);
    lua_pop(L, 1);
    positions += lua_isinteger(L, -1);
    if (!lua_isinteger(L, -1) && lua_type(L, -1) != LUA_TSTRING)
      st_raise_expected(call, -1, "a column's key", "a name or a position");
    lua_pushvalue(L, -1);
    lua_rawseti(L, -3, ++count);
  }
  st_labels keys = check_labels(call, lua_gettop(L), "a column's name");
  st_label *sorted = lua_newuserdatauv(L, 2 * (size_t)count * sizeof *sorted, 0);
  st_label *merged = sorted + count;
  memcpy(sorted, keys.items, (size_t)count * sizeof *sorted);
  qsort(sorted, (size_t)count, sizeof *sorted, compare_keys);
  for (int64_t c = 0, position = 0, name = positions; c < count; c++) {
    bool is_due =
        position < positions && (name == count || sorted[position].number <= (double)c + 1);
    merged[c] = sorted[is_due ? position++ : name++];
  }
  return (st_labels){merged, count};
}

static void push_label(lua_State *L, const st_label *label) {
  if (label->text.data)
    push_span(L, label->text);
  else
    lua_pushnumber(L, label->number);
}

/* Returns words such as "column 'speed'". */
static st_text describe_column(const st_label *key) {
  st_text label = key->text.data ? st_span_text(key->text) : st_real_text(key->number, 'g', 15);
  st_text result;
  snprintf(result.text, sizeof result.text, "column %.100s", label.text);
  return result;
}

/* Copies the list of strings on top of the stack into the table, and returns its length. */
static int64_t collect_text(st_call *call, const char *what, st_contents *table) {
  lua_State *L = call->L;
  int64_t count = st_check_list(call, lua_gettop(L), what);
  for (int64_t row = 0; row < count; row++) {
    poll_at(call, row);
    if (lua_rawgeti(L, -1, row + 1) != LUA_TSTRING)
      st_raise(call, "%s must be a tensor or a list of strings, but entry %" PRId64 " is %s", what,
               row + 1, st_describe(call, -1).text);
    st_span text = st_span_of(lua_tostring(L, -1));
    if ((size_t)text.length != lua_rawlen(L, -1) || !st_is_utf8(text))
      st_raise(call, "%s must hold UTF-8 with no zero byte, but entry %" PRId64 " does not", what,
               row + 1);
    st_require(call, st_strings_add(call->engine, &table->text_cells, text));
    lua_pop(L, 1);
  }
  return count;
}

/* Adds the value on top of the stack to the table as a column, and returns its length. */
static int64_t collect_column(st_call *call, const st_label *key, st_contents *table) {
  st_text what = describe_column(key);
  st_table_column column = {st_table_width(table) + 1, lua_istable(call->L, -1), 0};
  if (!column.is_text && !st_is_tensor(call, -1))
    st_raise_expected(call, -1, what.text, "a tensor or a list of strings");
  column.index = column.is_text ? st_strings_count(&table->text_cells)
                                : ST_LIST_COUNT(&table->tensors, st_tensor);
  st_span name = key->text.data ? key->text : st_span_of("");
  st_require(call, st_strings_add(call->engine, &table->names, name));
  st_require(call, st_list_append(call->engine, &table->columns, &column, sizeof column));
  /* Without a header, the first row of a text column could pass for one. */
  table->has_names |= key->text.data || column.is_text;
  if (column.is_text) return collect_text(call, what.text, table);
  st_require(call,
             st_list_append(call->engine, &table->tensors, &(st_tensor){0}, sizeof(st_tensor)));
  const st_tensor *tensor = st_check_tensor(call, -1, what.text);
  if (tensor->shape.ndim != 1) st_raise_expected(call, -1, what.text, "a tensor of 1 axis");
  st_tensor_share(ST_LIST_ITEMS(&table->tensors, st_tensor) + column.index, tensor);
  return tensor->shape.lengths[0];
}

void st_collect_table(st_call *call, int index, const st_file_settings *settings,
                      st_contents *contents) {
  lua_State *L = call->L;
  if (!lua_istable(L, index)) {
    st_tensor_share(&contents->tensor, st_check_tensor(call, index, "the value"));
    return;
  }
  st_labels keys = settings->columns.items ? settings->columns : push_sorted_keys(call, index);
  contents->is_by_column = true;
  contents->text_step = 1;
  lua_newtable(L);
  int seen = lua_gettop(L);
  for (int64_t c = 0; c < keys.count; c++) {
    poll_at(call, c);
    const st_label *key = &keys.items[c];
    push_label(L, key);
    if (lua_rawget(L, seen) != LUA_TNIL)
      st_raise(call, "columns lists %s twice", describe_column(key).text);
    push_label(L, key);
    if (lua_rawget(L, index) == LUA_TNIL)
      st_raise(call, "the table has no %s", describe_column(key).text);
    int64_t rows = collect_column(call, key, contents);
    if (c > 0 && rows != contents->rows)
      st_raise(call, "%s has %" PRId64 " rows, but %s has %" PRId64, describe_column(key).text,
               rows, describe_column(keys.items).text, contents->rows);
    contents->rows = rows;
    lua_settop(L, seen);
    push_label(L, key);
    lua_pushboolean(L, true);
    lua_rawset(L, seen);
  }
}
