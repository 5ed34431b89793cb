#include "bind/runtime/collector.h"

/* Where a step does not grow with the debt, cycles fall behind, so full collections come sooner. */
enum { GARBAGE_ALLOWANCE = 256 << 20, GARBAGE_PER_HEAP_BYTE = ST_LUA_STEPS_FOLLOW_DEBT ? 32 : 24 };

/* A cycle takes about ten times as long for a byte of Lua's heap as an operation takes for a byte
   of its result. So after each cycle, this much tensor memory goes unreported. A generational
   collector's minor cycles are cheap, and Lua does not tell of their ends. */
enum { GRACE_PER_HEAP_BYTE = 12, MOST_GRACE = 32 << 20 };

/* Smaller debts are always reported. Freeing that many small tensors at once would be a stall. */
enum { LEAST_FORGIVEN = 32 << 10 };

/* What is remembered of earlier cycles and results loses one part in this many with each. */
enum { FADING = 8 };

/* A short step is half of what Lua allocates between its own steps by default. The garbage of
   a long one leaves most of a second-level cache to the operands. */
enum {
  SMALL_HEAP = 1 << 20,
  SHORT_STEP = 4 << 10,
  LONG_STEP = 256 << 10,
  MOST_HANDLES_PER_STEP = 64
};

static int64_t heap_bytes(lua_State *L) {
  return (int64_t)lua_gc(L, LUA_GCCOUNT, 0) << 10;
}

static int64_t most_grace(int64_t heap) {
  return st_min(GRACE_PER_HEAP_BYTE * heap, MOST_GRACE);
}

/* After a cycle, Lua pauses until as much again as its heap has been allocated. Where its steps do
   not keep that pause, this does. */
static void advance(st_call *call, int64_t bytes) {
  st_state *state = call->state;
  int64_t due = bytes - state->pause_bytes;
  state->pause_bytes = st_max(-due, 0);
  if (!st_advance_collector(call->L, due)) return;
  int64_t heap = heap_bytes(call->L);
  if (!ST_LUA_STEPS_KEEP_PAUSE) state->pause_bytes = heap;
  state->grace_bytes = most_grace(heap);
}

/* A result that is alive at two minor cycles becomes old, and then its memory is not reused until a
   full collection. So while the cycles leave ever more tensor memory behind, they are spaced out.
   Otherwise they draw together again, which keeps temporaries in cache. */
static void space_cycles(st_state *state, int64_t heap, int64_t left) {
  int64_t growth = st_clamp(left - state->left_by_cycle, -MOST_GRACE, MOST_GRACE);
  int64_t spacing = state->spacing - state->spacing / FADING + growth;
  state->left_by_cycle = left;
  /* Beside a small heap, long steps space them already, and full collections come soon. */
  state->spared_bytes = state->spacing =
      heap < SMALL_HEAP ? 0 : st_clamp(spacing, 0, most_grace(heap));
}

/* Returns the part of a debt that the collector is told of. Temporaries outlive only a few results,
   so the spacing that large ones have asked for shrinks once only smaller ones follow. */
static int64_t forgive(st_state *state, int64_t debt) {
  enum { MOST_SPARED_RESULTS = 16 };
  state->recent_debt = st_clamp(debt, state->recent_debt - state->recent_debt / FADING, MOST_GRACE);
  state->spacing = st_min(state->spacing, MOST_SPARED_RESULTS * state->recent_debt);
  state->spared_bytes = st_min(state->spared_bytes, state->spacing);
  int64_t due = debt - st_max(state->grace_bytes, state->spared_bytes);
  state->grace_bytes = st_max(state->grace_bytes - debt, 0);
  state->spared_bytes = st_max(state->spared_bytes - debt, 0);
  return st_max(due, 0);
}

bool st_collect(st_call *call) {
  if (!st_collector_is_running(call->L)) return false;
  lua_gc(call->L, LUA_GCCOLLECT, 0);
  st_state *state = call->state;
  state->survivors = state->left_by_cycle = state->used_when_paid =
      st_memory_report(call->engine->memory).used;
  return true;
}

/* This also runs a full collection once there may be much garbage, since steps alone do not bound
   tensor memory. In generational mode, an old result waits for a major collection, which only the
   growth of Lua's own heap would start. */
void st_pay_debt(st_call *call) {
  lua_State *L = call->L;
  int64_t debt = call->engine->debt;
  call->engine->debt = 0;
  if (!st_collector_is_running(L)) return;
  st_state *state = call->state;
  int64_t heap = heap_bytes(L), earlier_step = state->debt_per_step;
  state->debt_per_step = heap < SMALL_HEAP ? LONG_STEP : SHORT_STEP;
  /* If the heap has outgrown long steps, what was saved up for one is not paid. */
  debt = st_max(debt - st_max(earlier_step - state->debt_per_step, 0), 0);
  int64_t before = 0;
  if (debt >= LEAST_FORGIVEN) {
    before = st_memory_report(call->engine->memory).used;
    /* Large scratch memory that has been freed again is no reason to collect. What adds up over
       many calls still counts, so that a long loop gets round to earlier garbage. */
    if (debt > 2 * earlier_step) debt = st_clamp(before - state->used_when_paid, 0, debt);
    debt = forgive(state, debt);
  }
  advance(call, debt);
  int64_t used = state->used_when_paid = st_memory_report(call->engine->memory).used;
  if (used < before) space_cycles(state, heap, used);
  state->survivors = st_min(state->survivors, used);
  /* The allowance shrinks with Lua's heap, since collecting a small heap costs less than the fresh
     pages that garbage would take. */
  int64_t allowance =
      st_min(state->survivors + 2 * heap + GARBAGE_ALLOWANCE, GARBAGE_PER_HEAP_BYTE * heap);
  if (used - state->survivors > allowance) st_collect(call);
}

void st_pay_for_handles(st_call *call, int64_t bytes_each) {
  int count = MOST_HANDLES_PER_STEP;
  bool is_running = st_collector_is_running(call->L);
  if (is_running && heap_bytes(call->L) >= SMALL_HEAP) count = (int)(SHORT_STEP / bytes_each);
  call->state->handles_until_step = count - 1;
  if (is_running) advance(call, count * bytes_each);
}

void st_check_lua_bytes(st_call *call, int64_t count, int64_t bytes_each) {
  enum { SMALL_VALUE_BYTES = 64 << 10 };
  int64_t limit = st_memory_report(call->engine->memory).limit;
  if (count > st_max(limit, SMALL_VALUE_BYTES) / bytes_each)
    st_raise(call,
             "not enough memory: %" PRId64 " %s are more than the memory limit of %" PRId64
             " bytes allows",
             count, bytes_each == 1 ? "bytes" : "values", limit);
}
