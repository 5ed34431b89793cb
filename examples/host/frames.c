/* A host that lends each camera frame to a Lua pipeline, which fills the host's own buffer.

     cc frames.c $(pkg-config --cflags --libs striate) -o frames
     ./frames pipeline.lua */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>
#include <striate.h>

enum { FRAMES = 4, HEIGHT = 240, WIDTH = 300, PITCH = 1280, CHANNELS = 3, SIDE = 224 };

/* A camera fills its buffers in turn, and pads each row to a pitch of its choosing. */
static uint8_t camera_buffers[2][HEIGHT][PITCH];
static float network_input[CHANNELS][SIDE][SIDE];

static void *capture(int number) {
  uint8_t(*rows)[PITCH] = camera_buffers[number % 2];
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++)
      for (int channel = 0; channel < 4; channel++)
        rows[y][4 * x + channel] = (uint8_t)((x * number + y * channel) / 8);
  return rows;
}

static void use_input(int number) {
  float(*plane)[SIDE] = network_input[CHANNELS - 1];
  printf("frame %d: corners %.4f %.4f %.4f %.4f\n", number, plane[0][0], plane[0][SIDE - 1],
         plane[SIDE - 1][0], plane[SIDE - 1][SIDE - 1]);
}

static const char *error_text(lua_State *L) {
  return lua_isstring(L, -1) ? lua_tostring(L, -1) : "the script raised an error with no text";
}

/* These return why they failed, or NULL. This one leaves the script's function on the stack. */
static const char *start(lua_State *L, const char *script, striate_loan *loans[2]) {
  striate_options limits = {.memory_limit = 64 << 20, .no_files = true, .no_opencl = true};
  striate_array frame = {.data = camera_buffers[0],
                         .dtype = STRIATE_UINT8,
                         .ndim = 3,
                         .shape = {HEIGHT, WIDTH, 4},
                         .strides = {PITCH, 4, 1},
                         .readonly = true};
  striate_array input = {.data = network_input,
                         .dtype = STRIATE_FLOAT32,
                         .ndim = 3,
                         .shape = {CHANNELS, SIDE, SIDE},
                         .strides = {sizeof network_input[0], sizeof(float[SIDE]), sizeof(float)}};
  if (striate_preload(L, &limits) != STRIATE_OK) return striate_error(L);
  if (luaL_loadfile(L, script) || lua_pcall(L, 0, 1, 0)) return error_text(L);
  loans[0] = striate_lend(L, &frame);
  loans[1] = striate_lend(L, &input);
  if (!loans[0] || !loans[1]) return striate_error(L);
  return lua_pcall(L, 2, 1, 0) ? error_text(L) : NULL;
}

static const char *process_frames(lua_State *L, striate_loan *frame) {
  /* After the first frame, a pipeline that asks for any more tensor storage gets an error. */
  static const char allow_no_more[] = "require 'striate'.set_memory_limit(0)";
  for (int number = 1; number <= FRAMES; number++) {
    if (striate_rebind(frame, capture(number)) != STRIATE_OK) return striate_error(L);
    lua_pushvalue(L, -1);
    if (lua_pcall(L, 0, 0, 0) || (number == 1 && luaL_dostring(L, allow_no_more)))
      return error_text(L);
    use_input(number);
  }
  return NULL;
}

int main(int argc, char **argv) {
  lua_State *L = luaL_newstate();
  if (!L) return 1;
  luaL_openlibs(L);
  striate_loan *loans[2] = {NULL, NULL};
  const char *failure = start(L, argc > 1 ? argv[1] : "pipeline.lua", loans);
  if (!failure) failure = process_frames(L, loans[0]);
  if (failure) fprintf(stderr, "frames: %s\n", failure);
  striate_revoke(loans[0]);
  striate_revoke(loans[1]);
  lua_close(L);
  return failure != NULL;
}
