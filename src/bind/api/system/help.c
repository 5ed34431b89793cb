/* st.help, which looks a name up in the reference. */
#include "bind/api/system/help.h"

#include <string.h>

#include "bind/library/library.h"
#include "bind/runtime/arguments.h"

enum { LONGEST_NAME = 63 };

static bool is_separator(char character) {
  return character == ' ' || character == '.' || character == ':';
}

/* Returns the last part of a name such as "st.linalg.solve" or "t:sum". */
static const char *last_part(const char *name) {
  const char *part = name + strlen(name);
  while (part > name && !is_separator(part[-1])) part--;
  return part;
}

/* "linalg", "solve" and "linalg.solve" all match " st.linalg.solve ". */
static bool has_name(const st_help_entry *entry, const char *name) {
  size_t length = strlen(name);
  if (length == 0 || is_separator(name[0])) return false;
  for (const char *found = strstr(entry->names, name); found; found = strstr(found + 1, name))
    if (is_separator(found[-1]) && is_separator(found[length])) return true;
  return false;
}

/* Adds the entries that have `name`, or with NULL those of `topic`. Each topic's notes follow its
   entries. Returns whether there are any. */
static bool add_entries(luaL_Buffer *text, const char *name, const st_help_topic *topic) {
  const st_help_topic *latest = NULL;
  for (const st_help_entry *entry = st_help_entries; entry->names; entry++) {
    const st_help_topic *own = &st_help_topics[entry->topic];
    if (name ? !has_name(entry, name) : own != topic) continue;
    if (latest && latest != own) {
      luaL_addstring(text, latest->notes);
      luaL_addstring(text, "\n\n");
    }
    luaL_addstring(text, entry->text);
    latest = own;
  }
  if (latest) luaL_addstring(text, latest->notes);
  return latest;
}

static int lower(char character) {
  return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

/* Counts the letters to add, drop or change, and the neighbours to swap, that turn `a` into the
   first `length` letters of `b`. Case does not count. Any count above `most` is `most` + 1. */
static int count_edits(const char *a, const char *b, size_t length, int most) {
  for (; length > 0 && lower(*a) == lower(*b); length--) a++, b++;
  if (!*a || length == 0) return (int)st_min((int64_t)(strlen(a) + length), most + 1);
  if (most == 0) return 1;
  int64_t rest = count_edits(a + 1, b + 1, length - 1, most - 1);
  rest = st_min(rest, count_edits(a + 1, b, length, most - 1));
  rest = st_min(rest, count_edits(a, b + 1, length - 1, most - 1));
  if (length > 1 && a[0] == b[1] && a[1] == b[0])
    rest = st_min(rest, count_edits(a + 2, b + 2, length - 2, most - 1));
  return (int)rest + 1;
}

/* Returns the name that `name` is most likely a misspelling of, or an empty text. */
static st_text nearest_name(const char *name) {
  size_t letters = strlen(name);
  int most = letters < 4 ? 0 : letters < 8 ? 1 : 2;
  st_text nearest = {""};
  for (const st_help_entry *entry = st_help_entries; entry->names; entry++)
    for (const char *start = entry->names + 1; *start; start = strchr(start, ' ') + 1) {
      st_text candidate = {""};
      memcpy(candidate.text, start, strcspn(start, " "));
      const char *part = last_part(candidate.text);
      int edits = count_edits(name, part, strlen(part), most);
      if (edits > most) continue;
      if (edits == 0) return candidate;
      nearest = candidate;
      most = edits - 1;
    }
  return nearest;
}

static bool add_topic(luaL_Buffer *text, const char *title) {
  for (const st_help_topic *topic = st_help_topics; topic->title; topic++) {
    if (count_edits(title, topic->title, strlen(topic->title), 0) > 0) continue;
    if (!add_entries(text, NULL, topic)) luaL_addstring(text, topic->notes);
    return true;
  }
  return false;
}

static bool add_counterpart(luaL_Buffer *text, const char *name) {
  for (const st_help_foreign_name *foreign = st_help_foreign_names; foreign->name; foreign++) {
    if (strcmp(foreign->name, name) != 0) continue;
    luaL_addstring(text, foreign->advice);
    if (foreign->counterpart[0]) luaL_addstring(text, "\n\n");
    add_entries(text, foreign->counterpart, NULL);
    return true;
  }
  return false;
}

static bool is_function_name(const char *name) {
  return strcmp(last_part(nearest_name(name).text), name) == 0;
}

static bool add_nearest(luaL_Buffer *text, const char *name) {
  st_text nearest = nearest_name(name);
  if (!nearest.text[0]) return false;
  luaL_addstring(text, "Did you mean ");
  luaL_addstring(text, nearest.text);
  luaL_addstring(text, "?\n\n");
  return add_entries(text, nearest.text, NULL);
}

static void add_contents(luaL_Buffer *text) {
  for (const st_help_topic *topic = st_help_topics; topic->title; topic++) {
    luaL_addstring(text, topic->title);
    luaL_addchar(text, '\n');
    luaL_addstring(text, topic->contents);
  }
  luaL_addstring(text, "\nst.help \"name\" describes a function, a group or one of these topics.");
}

/* Looks for the first argument in the table on top of the stack and in its tables. Pushes its name
   if it is there. */
static bool push_name_of_function(lua_State *L, const char *prefix) {
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    if (!lua_istable(L, -1) && !lua_rawequal(L, 1, -1)) continue;
    const char *name = lua_pushfstring(L, "%s.%s", prefix, lua_tostring(L, -2));
    if (!lua_istable(L, -2)) return true;
    lua_insert(L, -2);
    if (push_name_of_function(L, name)) return true;
    lua_pop(L, 1);
  }
  return false;
}

static const char *check_name(st_call *call) {
  if (lua_isfunction(call->L, 1)) {
    st_push_module(call);
    if (push_name_of_function(call->L, "st")) return lua_tostring(call->L, -1);
  }
  if (lua_type(call->L, 1) != LUA_TSTRING)
    st_raise_expected(call, 1, "the name", "a string, as in st.help \"reshape\"");
  return st_check_string(call, 1, "the name");
}

/* A function's own name comes before another library's, which comes before a prefix such as t. */
static bool add_answer(luaL_Buffer *text, const char *name) {
  const char *part = last_part(name);
  bool may_be_foreign = strncmp(name, "np.", 3) == 0 || !is_function_name(part);
  return (may_be_foreign && add_counterpart(text, part)) || add_entries(text, name, NULL) ||
         add_topic(text, name) || add_entries(text, part, NULL) || add_nearest(text, part);
}

static int help(st_call *call) {
  const char *name = lua_isnil(call->L, 1) ? NULL : check_name(call);
  luaL_Buffer text;
  luaL_buffinit(call->L, &text);
  if (!name)
    add_contents(&text);
  else if (strlen(name) > LONGEST_NAME || !add_answer(&text, name))
    st_raise(call, "nothing is called %s; st.help() lists every name", st_describe(call, 1).text);
  luaL_pushresult(&text);
  return 1;
}

const st_function st_help_functions[] = {
    {"help", help, 1, ST_FUNCTION, 0},
    {0},
};
