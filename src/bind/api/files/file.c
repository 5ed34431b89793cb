/* st.load, st.save, st.decode, st.encode and st.metadata. */
#include "bind/api/files/file_settings.h"
#include "bind/api/files/table.h"

/* Lets the host interrupt a loop over many names. */
static void poll_at(st_call *call, int64_t place) {
  if (place % 4096 == 0) st_require(call, st_poll(call->engine));
}

static void release_contents(void *contents) {
  st_contents_free(contents);
}

static void release_bytes(void *bytes) {
  st_list_free(bytes);
}

static const st_function no_functions[] = {{0}};
static const st_class contents_class = {"striate.contents", no_functions, release_contents};
static const st_class bytes_class = {"striate.bytes", no_functions, release_bytes};

/* Pushes a zeroed object that is released as the call ends, even by an error. Where Lua cannot
   close values, `finish` releases it, or after an error the collector does. */
static void *push_temporary(st_call *call, const st_class *class, size_t bytes) {
  void *object = st_push_object(call, class, bytes, 0);
  lua_toclose(call->L, -1);
  return object;
}

static int finish(st_call *call, int results) {
  for (int index = 1; !ST_LUA_HAS_CLOSE && index <= lua_gettop(call->L); index++) {
    if (st_to_object(call, index, &contents_class))
      release_contents(lua_touserdata(call->L, index));
    if (st_to_object(call, index, &bytes_class)) release_bytes(lua_touserdata(call->L, index));
  }
  return results;
}

static st_contents *push_contents(st_call *call) {
  return push_temporary(call, &contents_class, sizeof(st_contents));
}

static void push_span(lua_State *L, st_span span) {
  lua_pushlstring(L, span.data, (size_t)span.length);
}

static void push_moved(st_call *call, st_tensor *tensor) {
  st_tensor *handle = st_push_handle(call);
  *handle = *tensor;
  *tensor = (st_tensor){0};
}

static void push_named_tensors(st_call *call, const char *subject, st_spans wanted,
                               st_contents *contents) {
  lua_newtable(call->L);
  for (int64_t i = 0; i < st_strings_count(&contents->names); i++) {
    poll_at(call, i);
    st_span name = st_strings_get(&contents->names, i);
    push_span(call->L, name);
    lua_pushvalue(call->L, -1);
    if (lua_rawget(call->L, -3) != LUA_TNIL)
      st_raise(call, "%s: it has two tensors named %s", subject, st_span_text(name).text);
    lua_pop(call->L, 1);
    push_moved(call, ST_LIST_ITEMS(&contents->tensors, st_tensor) + i);
    lua_rawset(call->L, -3);
  }
  for (int64_t i = 0; i < wanted.count; i++) {
    push_span(call->L, wanted.items[i]);
    if (lua_rawget(call->L, -2) == LUA_TNIL)
      st_raise(call, "%s: it has no tensor named %s", subject, st_span_text(wanted.items[i]).text);
    lua_pop(call->L, 1);
  }
}

/* Pushes the results of load or decode, and returns their count. An error starts with `subject`. */
static int push_results(st_call *call, const char *subject, const st_format *format,
                        const st_file_settings *settings, st_contents *contents) {
  if (format->holds == ST_HOLDS_TABLE) return st_push_table(call, settings, contents);
  if (format->holds == ST_HOLDS_NAMED_TENSORS)
    push_named_tensors(call, subject, settings->names, contents);
  else
    push_moved(call, &contents->tensor);
  if (format->holds != ST_HOLDS_SOUND) return 1;
  lua_pushinteger(call->L, contents->rate);
  return 2;
}

static const st_format *check_format_name(st_call *call, int index) {
  const st_format *format;
  const char *name = st_check_string(call, index, "the format");
  st_require(call, st_format_find(call->engine, "", name, &format));
  return format;
}

static int load(st_call *call) {
  const char *path = st_check_string(call, 1, "the path");
  bool is_format_given;
  const st_format *format = st_check_format(call, path, 2, &is_format_given);
  st_file_settings settings = st_check_file_settings(call, 2, format->load_settings, true);
  settings.may_change_format = !is_format_given;
  st_contents *contents = push_contents(call);
  ST_RUN(call, st_load(call->engine, path, format, &settings, contents));
  return finish(call, push_results(call, path, format, &settings, contents));
}

static int decode(st_call *call) {
  st_span bytes = st_check_span(call, 1, "the bytes");
  const st_format *format = check_format_name(call, 2);
  st_file_settings settings = st_check_file_settings(call, 3, format->load_settings, false);
  st_contents *contents = push_contents(call);
  ST_RUN(call, st_decode(call->engine, bytes, format, &settings, contents));
  return finish(call, push_results(call, format->name, format, &settings, contents));
}

static int metadata(st_call *call) {
  const char *path = st_check_string(call, 1, "the path");
  ST_SETTINGS(call, 2, "format");
  const st_format *format = st_check_format(call, path, 2, &(bool){false});
  st_contents *contents = push_contents(call);
  ST_RUN(call, st_load_metadata(call->engine, path, format, contents));
  lua_newtable(call->L);
  for (int64_t i = 0; i < st_strings_count(&contents->metadata); i += 2) {
    poll_at(call, i);
    push_span(call->L, st_strings_get(&contents->metadata, i));
    push_span(call->L, st_strings_get(&contents->metadata, i + 1));
    lua_rawset(call->L, -3);
  }
  return finish(call, 1);
}

/* The tensors go in the order of their names, so that equal tables give equal files. */
static void collect_named_tensors(st_call *call, int index, st_contents *contents) {
  lua_State *L = call->L;
  if (!lua_istable(L, index)) st_raise_expected(call, index, "the value", "a table of tensors");
  st_spans names = st_push_sorted_keys(call, index, "a tensor's name");
  for (int64_t i = 0; i < names.count; i++) {
    poll_at(call, i);
    push_span(L, names.items[i]);
    lua_rawget(L, -3);
    if (!st_is_tensor(call, -1))
      st_raise_expected(call, -1, st_span_text(names.items[i]).text, "a tensor");
    st_tensor *held;
    st_require(call, st_contents_add(call->engine, contents, names.items[i], &held));
    st_tensor_share(held, st_to_tensor(call, -1));
    lua_pop(L, 1);
  }
}

/* Gathers the value at `index`, which is to be saved or encoded. */
static st_contents *push_collected(st_call *call, int index, const st_format *format,
                                   const st_file_settings *settings) {
  st_contents *contents = push_contents(call);
  if (format->holds == ST_HOLDS_NAMED_TENSORS)
    collect_named_tensors(call, index, contents);
  else if (format->holds == ST_HOLDS_TABLE)
    st_collect_table(call, index, settings, contents);
  else
    st_tensor_share(&contents->tensor, st_check_tensor(call, index, "the value"));
  return contents;
}

static int save(st_call *call) {
  const char *path = st_check_string(call, 1, "the path");
  const st_format *format = st_check_format(call, path, 3, &(bool){false});
  st_file_settings settings = st_check_file_settings(call, 3, format->save_settings, true);
  st_contents *contents = push_collected(call, 2, format, &settings);
  ST_RUN(call, st_save(call->engine, path, format, settings, contents));
  return finish(call, 0);
}

static int encode(st_call *call) {
  const st_format *format = check_format_name(call, 2);
  st_file_settings settings = st_check_file_settings(call, 3, format->save_settings, false);
  st_contents *contents = push_collected(call, 1, format, &settings);
  st_list *bytes = push_temporary(call, &bytes_class, sizeof *bytes);
  ST_RUN(call, st_encode(call->engine, format, settings, contents, bytes));
  push_span(call->L, (st_span){bytes->buffer.data, bytes->used});
  return finish(call, 1);
}

const st_function st_file_functions[] = {
    {"load", load, 2, ST_FUNCTION, 0},         {"save", save, 3, ST_FUNCTION, 0},
    {"decode", decode, 3, ST_FUNCTION, 0},     {"encode", encode, 3, ST_FUNCTION, 0},
    {"metadata", metadata, 2, ST_FUNCTION, 0}, {0},
};
