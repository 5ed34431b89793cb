/* Lending, rebinding and revoking. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"

TEST(lend_pitched, "lends pitched rows without a copy, and leaves their padding alone") {
  lua_State *L = new_state(NULL);
  uint8_t rows[2][4] = {{1, 2, 3, 99}, {4, 5, 6, 99}};
  striate_array array = bytes(rows, 2, 3);
  array.strides[0] = 4;
  striate_loan *loan = lend_as(L, "t", array);
  rows[0][0] = 7;
  RUN(L, "holds(t, {{7, 2, 3}, {4, 5, 6}}) assert(t:pitch() == 4 and st.memory().peak == 0)\n"
         "t:add_(10)");
  CHECK(memcmp(rows, (uint8_t[]){17, 12, 13, 99, 14, 15, 16, 99}, sizeof rows) == 0);
  striate_revoke(loan);
  lua_close(L);
}

TEST(lend_backward, "lends negative and zero strides, no axes, and no elements") {
  lua_State *L = new_state(NULL);
  float values[] = {1, 2, 3, 4, 5, 6};
  striate_loan *loans[] = {
      lend_as(L, "back", (striate_array){values + 5, STRIATE_FLOAT32, 2, {2, 3}, {-12, -4}, false}),
      lend_as(L, "same", (striate_array){values + 1, STRIATE_FLOAT32, 1, {3}, {0}, false}),
      lend_as(L, "one", (striate_array){.data = values + 2, .dtype = STRIATE_FLOAT32}),
      lend_as(L, "none", bytes(NULL, 0, 5))};
  RUN(L, "holds(back, {{6, 5, 4}, {3, 2, 1}}) holds(back:pad{{0, 0}, {1, 0}}[2], {0, 3, 2, 1})\n"
         "holds(same, {2, 2, 2}) assert(not same:is_writable() and one:item() == 3)\n"
         "assert(none:size() == 0 and none:sum() == 0 and none:copy():size(2) == 5)\n"
         "back[1] = 0");
  CHECK(values[2] == 3 && values[3] == 0 && values[5] == 0);
  for (int i = 0; i < COUNT_OF(loans); i++) striate_revoke(loans[i]);
  lua_close(L);
}

TEST(lend_dtypes, "names every dtype as scripts do") {
  static const char *const names[] = {"bool",     "int8",    "int16",   "int32",     "int64",
                                      "uint8",    "uint16",  "uint32",  "uint64",    "float16",
                                      "bfloat16", "float32", "float64", "complex64", "complex128"};
  lua_State *L = new_state(NULL);
  double room[2] = {0};
  for (int dtype = STRIATE_BOOL; dtype <= STRIATE_COMPLEX128; dtype++) {
    striate_loan *loan = lend_as(L, "t", (striate_array){.data = room, .dtype = dtype});
    RUN(L, "return t:dtype()");
    CHECK_THAT(strcmp(lua_tostring(L, -1), names[dtype]) == 0, names[dtype]);
    striate_revoke(loan);
  }
  lua_close(L);
}

TEST(lend_complex, "shares C's complex arrays, which need only the alignment of a double") {
  _Alignas(16) double parts[] = {0, 1, 2, 3, 4};
  lua_State *L = new_state(NULL);
  striate_loan *loan = lend_as(L, "t",
                               (striate_array){.data = parts + 1,
                                               .dtype = STRIATE_COMPLEX128,
                                               .ndim = 1,
                                               .shape = {2},
                                               .strides = {16}});
  RUN(L, "assert(t[2] == st.complex(3, 4)) t:mul_(st.complex(0, 1))");
  CHECK(parts[0] == 0 && parts[1] == -2 && parts[2] == 1 && parts[3] == -4 && parts[4] == 3);
  striate_revoke(loan);
  lua_close(L);
}

TEST(lend_readonly, "keeps a read-only loan and its views from being written") {
  static const float constants[] = {1, 2, 3, 4};
  lua_State *L = new_state(NULL);
  striate_array array = floats((float *)constants, 4);
  array.readonly = true;
  striate_loan *loan = lend_as(L, "t", array);
  RUN(L, "for _, view in ipairs{t, t:flip(1), t:reshape{2, 2}[1], t:bitcast 'int32'} do\n"
         "  raises('read-only', view.fill, view, 0) raises('read-only', view.set, view, 1, 0)\n"
         "  raises('read-only', st.add, view, view, {out = view})\n"
         "  raises('read-only', view.copy_to, view:copy(), view)\n"
         "end");
  striate_revoke(loan);
  lua_close(L);
}

TEST(lend_twice, "sees the overlap of memory that is lent twice") {
  lua_State *L = new_state(NULL);
  uint8_t square[] = {0, 1, 2, 3};
  striate_loan *a = lend_as(L, "a", bytes(square, 2, 2)), *b = lend_as(L, "b", bytes(square, 2, 2));
  RUN(L, "a:add_(b:transpose()) holds(a, {{0, 3}, {3, 6}})");
  striate_revoke(a);
  striate_revoke(b);
  lua_close(L);
}

TEST(refuse_arrays, "refuses a bad description with a reason, and pushes nothing") {
  static float room[4];
  const struct {
    striate_array array;
    const char *reason;
  } cases[] = {
      {{NULL, STRIATE_FLOAT32, 1, {2}, {4}, false}, "NULL"},
      {{(char *)room + 2, STRIATE_FLOAT32, 1, {2}, {4}, false}, "multiple of the element size"},
      {{room, STRIATE_FLOAT32, 1, {2}, {6}, false}, "strides {6} are not all multiples of 4"},
      {{room, (striate_dtype)15, 1, {2}, {4}, false}, "15 is not a striate_dtype"},
      {{room, STRIATE_FLOAT32, 17, {0}, {0}, false}, "got 17"},
      {{room, STRIATE_FLOAT32, -1, {0}, {0}, false}, "got -1"},
      {{room, STRIATE_FLOAT32, 1, {-2}, {4}, false}, "negative length"},
      {{room, STRIATE_FLOAT32, 2, {INT64_MAX, 2}, {0, 0}, false}, "too large"},
      {{room, STRIATE_FLOAT32, 1, {1}, {INT64_MIN}, false}, "spans more bytes"},
      {{room, STRIATE_FLOAT32, 1, {1 << 30}, {INT64_C(1) << 40}, false}, "spans more bytes"},
      {{room, STRIATE_FLOAT32, 1, {2}, {-(INT64_C(1) << 57)}, false}, "address space"},
  };
  lua_State *L = new_state(NULL);
  CHECK(strcmp(striate_error(L), "") == 0);
  for (int i = 0; i < COUNT_OF(cases); i++) {
    int releases = 0;
    CHECK(!striate_lend(L, &cases[i].array));
    CHECK_REASON(L, cases[i].reason);
    CHECK(!striate_lend(L, NULL));
    CHECK(striate_give(L, &cases[i].array, count_release, &releases) == STRIATE_INVALID);
    CHECK_REASON(L, cases[i].reason);
    CHECK(releases == 1 && lua_gettop(L) == 0);
    lua_gc(L, LUA_GCCOLLECT, 0);
    CHECK(releases == 1);
  }
  lua_close(L);
}

TEST(rebind, "points a loan and all its views at the next buffer") {
  lua_State *L = new_state(NULL);
  float first[] = {1, 2, 3}, second[] = {4, 5, 6};
  striate_array array = floats(first + 2, 3);
  array.strides[0] = -4;
  striate_loan *loan = lend_as(L, "t", array);
  RUN(L, "tail, padded = t:narrow(1, 2, 2), t:pad{{1, 0}} holds(tail, {2, 1}) t:free()");
  CHECK_OK(L, striate_rebind(loan, second + 2));
  RUN(L, "holds(padded, {0, 6, 5, 4}) tail:fill(9)");
  CHECK(first[0] == 1 && second[0] == 9 && second[1] == 9 && second[2] == 6);
  CHECK(striate_rebind(loan, (char *)first + 9) == STRIATE_INVALID);
  CHECK_REASON(L, "multiple of the element size");
  CHECK(striate_rebind(loan, NULL) == STRIATE_INVALID);
  CHECK_REASON(L, "NULL");
  CHECK(striate_rebind(NULL, first) == STRIATE_INVALID);
  RUN(L, "holds(tail, {9, 9})");
  striate_revoke(loan);
  striate_revoke(NULL);
  lua_close(L);
}

TEST(rebind_between_calls, "follows a rebind and a revoke between equal calls") {
  lua_State *L = new_state(NULL);
  float values[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  striate_loan *loans[] = {lend_as(L, "t", floats(values, 4)),
                           lend_as(L, "out", floats(values + 5, 4))};
  RUN(L, "function calls(doubled)\n"
         "  holds(t + t, doubled) holds(t:flip(1):copy():flip(1) * 2, doubled)\n"
         "  assert(t:max() * 2 == doubled[4]) holds(st.add(t, t, {out = out}), doubled)\n"
         "end calls{2, 4, 6, 8}");
  /* The input now has another alignment, and overlaps the out. */
  CHECK(striate_rebind(loans[0], values + 3) == STRIATE_OK);
  RUN(L, "t:assign{1, 2, 3, 5} calls{2, 4, 6, 10}");
  striate_revoke(loans[0]);
  RUN(L,
      "raises('revoked', function() return t + t end) raises('revoked', function() t:max() end)");
  striate_revoke(loans[1]);
  lua_close(L);
}

TEST(rebind_bitcast, "refuses a wider bitcast while a rebind leaves it misaligned") {
  lua_State *L = new_state(NULL);
  _Alignas(8) uint8_t room[16] = {0};
  striate_loan *loan = lend_as(L, "t", bytes(room, 1, 8));
  RUN(L, "wide = t:bitcast 'float32'");
  CHECK_OK(L, striate_rebind(loan, room + 1));
  RUN(L, "assert(t:sum() == 0) raises('not aligned', wide.sum, wide)");
  CHECK_OK(L, striate_rebind(loan, room + 4));
  RUN(L, "assert(wide:sum() == 0)");
  striate_revoke(loan);
  lua_close(L);
}

/* The memory is freed, so that a sanitizer reports any access that slips through. */
TEST(revoke, "lets no function reach revoked memory, through any view") {
  lua_State *L = new_state(NULL);
  uint8_t *pixels = calloc(64, 64);
  striate_loan *loan = lend_as(L, "t", bytes(pixels, 64, 64));
  RUN(L, "views = {t, t[2], t:transpose(), t:pad{{1, 1}, {1, 1}}, t:unfold(1, 2):merge(1, 2),\n"
         "  t:bitcast 'int8', t:contiguous(), t:flatten(), t:to 'cpu', t:slice(1, 1)}\n"
         "twice = st.fuse(function(x) return x * 2 end) twice(t) copied = t:copy()");
  striate_revoke(loan);
  free(pixels);
  RUN(L, "for _, view in ipairs(views) do\n"
         "  for _, name in ipairs{'copy', 'sum', 'tobytes', 'totable', 'flatten', 'neg'} do\n"
         "    raises('revoked', view[name], view)\n"
         "  end\n"
         "  raises('revoked', twice, view) raises('revoked', twice, copied, {out = view})\n"
         "  raises('revoked', view.to, view, 'opencl') raises('revoked', tostring, view)\n"
         "  raises('revoked', view.fill, view, 1) raises('revoked', copied.assign, copied, view)\n"
         "  raises('revoked', function() return view[1] end)\n"
         "  for _, f in pairs(st) do\n"
         "    if f ~= st.is_tensor and f ~= st.profile and type(f) == 'function' then\n"
         "      assert(not pcall(f, view) and not pcall(f, view, view))\n"
         "    end\n"
         "  end\n"
         "end\n"
         "assert(copied:sum() == 0) t:free() return views[2]");
  striate_array array;
  CHECK(striate_get(L, -1, &array) == STRIATE_INVALID);
  CHECK_REASON(L, "revoked");
  lua_close(L);
}

TEST(revoke_after_transfer, "has finished with a loan when a device transfer returns #device") {
  lua_State *L = new_state(NULL);
  uint8_t *pixels = memset(malloc(1 << 20), 3, 1 << 20);
  striate_loan *loan = lend_as(L, "t", bytes(pixels, 1 << 10, 1 << 10));
  RUN(L, "moved = t:to(#st.devices() > 0 and 'opencl' or 'cpu')");
  memset(pixels, 0, 1 << 20);
  RUN(L, "assert(moved == t or moved:to 'cpu':sum() == 3 * 2 ^ 20)");
  striate_revoke(loan);
  free(pixels);
  lua_close(L);
}

typedef struct {
  striate_loan *loan;
  float *data;
} frame;

static int end_frame(lua_State *L) {
  frame *current = lua_touserdata(L, lua_upvalueindex(1));
  striate_revoke(current->loan);
  free(current->data);
  *current = (frame){0};
  return 0;
}

TEST(revoke_in_finalizer, "survives a revoke by a finalizer in the middle of a call") {
  lua_State *L = new_state(NULL);
  frame current = {0};
  lua_pushlightuserdata(L, &current);
  lua_pushcclosure(L, end_frame, 1);
  lua_setglobal(L, "end_frame");
  RUN(L,
      "collectgarbage('incremental', 100, 400) twice = st.fuse(function(x) return x * 2 end)\n"
      "uses = {function(t) return t:sum(1) end, st.neg, twice, tostring,\n"
      "  function(t) return t:totable() end,\n"
      "  function(t) return t:flip(1):tobytes() end, function(t) return t:pad{{1, 1}} + t[1] end,\n"
      "  st.fuse(function(t) return t:sort():pad(1):diff() * t:sum() + t:roll(1):pad{{1, 0}} "
      "end)}");
  for (int round = 0; round < 140; round++) {
    current.data = calloc(100, sizeof(float));
    current.loan = lend_as(L, "t", floats(current.data, 100));
    RUN(L, "round = (round or 0) + 1 setmetatable({}, {__gc = end_frame})\n"
           "raises('revoked', function() for _ = 1, 1e6 do uses[round % #uses + 1](t) end end)");
    CHECK(!current.loan);
  }
  lua_close(L);
}

TEST(revoke_late, "takes a rebind and a revoke after the tensor or the state has gone") {
  lua_State *L = new_state(NULL);
  float values[2] = {0};
  striate_loan *early = lend_as(L, "a", floats(values, 1)),
               *late = lend_as(L, "b", floats(values, 1));
  RUN(L, "a = nil collectgarbage()");
  CHECK_OK(L, striate_rebind(early, values + 1));
  striate_revoke(early);
  lua_close(L);
  CHECK(striate_rebind(late, values + 1) == STRIATE_OK);
  CHECK(striate_rebind(late, NULL) == STRIATE_INVALID);
  striate_revoke(late);
}
