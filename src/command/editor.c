/* Reads the prompt's lines through libedit. It uses libedit's own
   interface, because the names of its readline interface may be taken by the interpreter's. */
#include <histedit.h>
#include <langinfo.h>
#include <lauxlib.h>
#include <locale.h>
#include <lua.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "striate.h"

enum { REMEMBERED_LINES = 1000 };

/* The upvalues of the function that reads a line. */
enum { EDITOR = 1, HISTORY_PATH, COMPLETE };

typedef struct {
  EditLine *line;
  History *history;
  lua_State *reader; /* which has the prompt as its first argument */
} editor;

static editor *editor_of(EditLine *line) {
  void *self = NULL;
  el_get(line, EL_CLIENTDATA, &self);
  return self;
}

static const char *prompt_of(EditLine *line) {
  return lua_tostring(editor_of(line)->reader, 1);
}

/* Nobody types so fast that the next key is already waiting. */
static bool is_pasted(void) {
  return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) == 1;
}

/* Gives the text before the cursor to a Lua function, which returns what to insert, and perhaps a
   list of choices to show. A tab in pasted code stays a tab. */
static unsigned char complete(EditLine *line, int key) {
  (void)key;
  if (is_pasted()) return el_insertstr(line, "\t") == 0 ? CC_REFRESH : CC_ERROR;
  lua_State *L = editor_of(line)->reader;
  const LineInfo *typed = el_line(line);
  int top = lua_gettop(L);
  lua_pushvalue(L, lua_upvalueindex(COMPLETE));
  lua_pushlstring(L, typed->buffer, (size_t)(typed->cursor - typed->buffer));
  bool is_complete = lua_pcall(L, 1, 2, 0) == 0;
  const char *choices = is_complete ? lua_tostring(L, -1) : NULL;
  if (is_complete && lua_isstring(L, -2)) el_insertstr(line, lua_tostring(L, -2));
  if (choices) printf("\n%s\n", choices);
  lua_settop(L, top);
  return choices ? CC_REDISPLAY : CC_REFRESH;
}

/* Returns whether the history may be saved there. Saving replaces a file's contents and its
   permissions, which must not happen to /dev/null, or to a file that holds something else. */
static bool load_history(editor *self, const char *path) {
  HistEvent event;
  struct stat file;
  if (stat(path, &file) != 0) return true;
  return S_ISREG(file.st_mode) &&
         (file.st_size == 0 || history(self->history, &event, H_LOAD, path) >= 0);
}

static void remember(editor *self, const char *text, const char *path) {
  HistEvent event;
  history(self->history, &event, H_ENTER, text);
  if (path) history(self->history, &event, H_SAVE, path);
}

/* Shows a prompt, and returns a line without its end. It returns nothing when the input ends. */
static int read_line(lua_State *L) {
  editor *self = lua_touserdata(L, lua_upvalueindex(EDITOR));
  luaL_checkstring(L, 1);
  self->reader = L;
  int length;
  const char *text = el_gets(self->line, &length);
  if (!text) return 0;
  length = (int)strlen(text);
  lua_pushlstring(L, text, (size_t)(length - (length > 0 && text[length - 1] == '\n')));
  if (text[strspn(text, " \n")])
    remember(self, lua_tostring(L, -1), lua_tostring(L, lua_upvalueindex(HISTORY_PATH)));
  return 1;
}

static int close_editor(lua_State *L) {
  editor *self = lua_touserdata(L, 1);
  if (self->line) el_end(self->line);
  if (self->history) history_end(self->history);
  *self = (editor){0};
  return 0;
}

/* libedit drops each character that the locale lacks, so plain ASCII gives way to UTF-8. */
static void accept_all_characters(void) {
  setlocale(LC_CTYPE, "");
  if (strcmp(nl_langinfo(CODESET), "ANSI_X3.4-1968") == 0) setlocale(LC_CTYPE, "C.UTF-8");
}

/* Takes the path of the history or nil, and a function for the Tab key. Returns read_line. */
static int open_editor(lua_State *L) {
  const char *path = luaL_optstring(L, 1, NULL);
  lua_settop(L, 2);
  editor *self = lua_newuserdata(L, sizeof *self);
  *self = (editor){0};
  lua_newtable(L);
  lua_pushcfunction(L, close_editor);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  accept_all_characters();
  self->line = el_init("striate", stdin, stdout, stderr);
  self->history = history_init();
  if (!self->line || !self->history) return luaL_error(L, "not enough memory");
  HistEvent event;
  history(self->history, &event, H_SETSIZE, REMEMBERED_LINES);
  history(self->history, &event, H_SETUNIQUE, 1);
  if (path && !load_history(self, path)) {
    lua_pushnil(L);
    lua_replace(L, 1);
  }
  el_set(self->line, EL_CLIENTDATA, self);
  el_set(self->line, EL_PROMPT, prompt_of);
  el_set(self->line, EL_HIST, history, self->history);
  el_set(self->line, EL_SIGNAL, 1);
  el_set(self->line, EL_EDITOR, "emacs");
  el_set(self->line, EL_ADDFN, "complete", "Completes a name", complete);
  static const char *const keys[][2] = {{"^I", "complete"},
                                        {"^R", "em-inc-search-prev"},
                                        {"^W", "ed-delete-prev-word"},
                                        {"\\e[3~", "ed-delete-next-char"},
                                        {"\\e[1;5C", "em-next-word"},
                                        {"\\e[1;5D", "ed-prev-word"}};
  for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
    el_set(self->line, EL_BIND, keys[i][0], keys[i][1], NULL);
  el_source(self->line, NULL);
  lua_insert(L, EDITOR);
  lua_pushcclosure(L, read_line, COMPLETE);
  return 1;
}

STRIATE_API int striate_open_editor(lua_State *L) {
  lua_pushcfunction(L, open_editor);
  return 1;
}
