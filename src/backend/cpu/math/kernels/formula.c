/* Runs formulas. */
#include "backend/cpu/math/kernels/formula_group.h"

#if ST_PACKET_BYTES
#define VALUE_NAME(i) v##i

#define DEFINE_FORM(name, its_form, mentions, is_store, action)                               \
  static void NAME(name)(PIECE_PARAMETERS) {                                                  \
    const st_piece_form form = its_form;                                                      \
    const bool is_stack = form == ST_FOR_STACK;                                               \
    const int64_t *pitches = detail;                                                          \
    const st_temporaries kept = {kept_start, kept_span};                                      \
    const int count = form == ST_FOR_PAIR ? 2 * GROUP : GROUP;                                \
    st_raw v[] = {EACH_VALUE(VALUE_NAME)};                                                    \
    action;                                                                                   \
    if (!(is_store) || now[1].pieces[form])                                                   \
      go_to(now + 1, form, places + (mentions), at, is_stack ? pitches + (mentions) : detail, \
            kept, v);                                                                         \
  }
#define LIST_FORM(code, variant, form, name) \
  [ST_CLAUSE_##code][variant].pieces[form] = (st_piece)NAME(name),

#if HAS_PAIRS
#define FOR_PAIRS(...) __VA_ARGS__
#else
#define FOR_PAIRS(...)
#endif

/* These are in no stack. */
#define DEFINE_IN_ROW(name, ...)               \
  DEFINE_FORM(name, ST_FOR_GROUP, __VA_ARGS__) \
  FOR_PAIRS(DEFINE_FORM(name##_paired, ST_FOR_PAIR, __VA_ARGS__))
#define LIST_IN_ROW(code, variant, name)       \
  LIST_FORM(code, variant, ST_FOR_GROUP, name) \
  FOR_PAIRS(LIST_FORM(code, variant, ST_FOR_PAIR, name##_paired))

#define DEFINE_PIECE(code, uniform, ...)       \
  DEFINE_IN_ROW(code##_##uniform, __VA_ARGS__) \
  DEFINE_FORM(code##_##uniform##_stacked, ST_FOR_STACK, __VA_ARGS__)
#define LIST_UPDATE(code, uniform, ...)        \
  LIST_IN_ROW(code, uniform, code##_##uniform) \
  LIST_FORM(code, uniform, ST_FOR_STACK, code##_##uniform##_stacked)
#define LIST_MOVE(code, ...) LIST_UPDATE(code, 0, __VA_ARGS__)

#define UPDATE(variant, body, order)         \
  ((order) >= VX) + ((order) >= VXY), false, \
      NAME(update)(v, count, NAME(body), order, variant, places, at, is_stack, pitches, kept)
#define DEFINE_UPDATE(code, uniform, ...) DEFINE_PIECE(code, uniform, UPDATE(uniform, __VA_ARGS__))
#define DEFINE_SHIFTED(code, uniform, ...) \
  DEFINE_IN_ROW(code##_##uniform##_shifted, UPDATE(ST_SHIFTED + (uniform), __VA_ARGS__))
#define LIST_SHIFTED(code, uniform, ...) \
  LIST_IN_ROW(code, ST_SHIFTED + (uniform), code##_##uniform##_shifted)

#define DEFINE_LOAD(code, loader, size)                                                  \
  DEFINE_PIECE(code, 0, 1, false,                                                        \
               load_all(v, count, ST_CLAUSE_##code, NAME(loader), *places + at * (size), \
                        is_stack ? *pitches : LANES * (size)))
#define DEFINE_STORE(code, action)                                                       \
  DEFINE_PIECE(code, 0, 1, true,                                                         \
               NAME(action)(v, count, *places, position_in(*places, at, kept), is_stack, \
                            is_stack ? *pitches : BYTES))

#define DEFINE_SPACED(code, less_1, loader, size, use)               \
  DEFINE_IN_ROW(code##_##less_1, 1 + ((use) == ADDS_PRODUCT), false, \
                NAME(take_spaced)(v, count, use, loader, places, at * (size), (less_1) + 1))
#define DEFINE_ENDING(code, action) \
  DEFINE_IN_ROW(code##_0, 1, true, NAME(action)(v, count, *places, at, detail))
#define LIST_SPACED(code, less_1, ...) LIST_IN_ROW(code, less_1, code##_##less_1)
#define LIST_ENDING(code, action) LIST_SPACED(code, 0, action)

/* An order says which of v, x and y are a body's operands. */
typedef enum { V, VX, XV, VXY, YVX, YXV, VYX } operand_order;

/* These are what a clause does with spaced elements, and how it reads a packet of them. */
typedef enum { LOADS_THEM, ADDS_THEM, ADDS_PRODUCT } spaced_use;
typedef st_raw (*spaced_loader)(const char *from, int64_t i, int count, int spacing);

/* Reads one operand's packets in turn. */
typedef struct {
  const char *place;
  int64_t pitch;
  bool is_uniform, is_stacked, is_shifted;
  st_raw repeated;
#ifdef ST_HAS_REALIGNED_LOADS
  st_realigner lines;
#endif
} reader;

ST_INLINE reader start_reading(const char *place, bool is_uniform, bool is_shifted, int64_t size,
                               int64_t at, bool is_stack, const int64_t *pitch,
                               st_temporaries kept) {
  reader self = {place, is_stack ? *pitch : ST_PACKET_BYTES, is_uniform, is_stack,
                 .is_shifted = is_shifted && !is_uniform};
  if (is_uniform) return self;
#ifdef ST_HAS_REALIGNED_LOADS
  if (is_shifted) {
    self.lines = st_start_realigning(place + at * size, size);
    return self;
  }
#endif
  self.place += position_in(place, at, kept) * size;
  __asm__("" : "+r"(self.place)); /* One register makes a quicker address than two. */
  return self;
}

ST_INLINE void load_all(st_raw *v, int count, st_clause_code code,
                        st_raw (*loader)(const char *from), const char *from, int64_t pitch) {
  EACH_OF_COUNT {
    st_raw x = loader(from + i * pitch);
    if (code == ST_CLAUSE_AND_FLAGS) x &= get_value(v, i);
    if (code == ST_CLAUSE_OR_FLAGS) x |= get_value(v, i);
    set_value(v, i, x);
  }
}

/* Lanes are narrowed four packets at a time. */
#define EACH_FOUR _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i += 4)
#define FOUR_VALUES(v, i)                                                          \
  ((const st_raw[]){get_value(v, i), get_value(v, (i) + 1), get_value(v, (i) + 2), \
                    get_value(v, (i) + 3)})

#define DEFINE_CONDITION(name, operator, test)                                            \
  ST_INLINE PACKET NAME(name)(OPERANDS x) {                                               \
    return (PACKET)((MASK)x.a operator(MASK) NAME(test)((OPERANDS){.a = x.b, .b = x.c})); \
  }
#define DEFINE_CONDITIONS(test) \
  DEFINE_CONDITION(and_##test, &, test) DEFINE_CONDITION(or_##test, |, test)

#define UNARY(X, code, body) X(code, 0, body, V)
#define WITH_OPERAND(X, code, body, order) X(code, 0, body, order) X(code, 1, body, order)

#define EACH_SPACING(X, code, ...) \
  X(code, 1, __VA_ARGS__) X(code, 2, __VA_ARGS__) X(code, 3, __VA_ARGS__)

#define TEMPLATE "backend/cpu/math/kernels/formula_pieces.h"
#include "backend/cpu/packet/each_dtype.h"
#include "backend/cpu/runtime/prefetch.h"

#define EIGHT(X) X, X, X, X, X, X, X, X
#define LINES(word)                                                                          \
  EIGHT(word), EIGHT(word), EIGHT(word), EIGHT(word), EIGHT(word), EIGHT(word), EIGHT(word), \
      EIGHT(word)
/* The masks of fresh lanes are cut from this. */
static const uint64_t lane_masks[] = {LINES(0), LINES(UINT64_MAX), LINES(0)};
_Static_assert(sizeof lane_masks == 3 * (size_t)ST_MAX_GROUP_BYTES, "each part covers a group");

/* Copies up to a group. memcpy would be a call, or a string instruction that is slow to start. */
ST_INLINE void copy_few(char *to, const char *from, int64_t bytes) {
  enum { BYTES_EACH = ST_PACKET_BYTES };
  EACH_PACKET {
    const int64_t at = i * BYTES_EACH;
    if (at + BYTES_EACH >= bytes) break;
    memcpy(to + at, from + at, BYTES_EACH);
  }
#if ST_HAS_PARTIAL_MOVES
  const int64_t last = (bytes - 1) & -BYTES_EACH;
  st_store_part(to + last, st_load_part(from + last, bytes - last), bytes - last);
#else
#pragma GCC unroll 6
  for (int64_t size = BYTES_EACH; size > 0; size /= 2) {
    if (bytes < size) continue;
    memcpy(to, from, (size_t)size);
    memcpy(to + bytes - size, from + bytes - size, (size_t)size);
    return;
  }
#endif
}

ST_INLINE void find_places(const st_formula *formula, char *const *slots, char **places) {
  const int16_t *mentions = formula->mentions;
  for (int i = formula->mention_count - 1; i >= 0; i--) places[i] = slots[mentions[i]];
}

/* Computes the group at `start` into copies of the written ports, and stores `count` elements from
   `first` on. If they are a whole row that is short of a group, it copies what it reads too. */
ST_INLINE void run_on_copies(const st_formula *formula, char **slots, bool is_short, int64_t start,
                             int64_t first, int64_t count) {
  _Alignas(ST_CACHE_LINE) st_raw copies[ST_MOST_PORTS + 1][GROUP];
  char *rows[ST_MOST_PORTS], *places[ST_MOST_MENTIONS];
  const int port_count = formula->port_count;
  st_raw(*copy)[GROUP] = copies;
  for (int k = 0; k < port_count; k++) {
    const st_port port = formula->ports[k];
    char *from = (rows[k] = slots[port.slot]) + start * port.itemsize * port.spacing;
    const bool is_copied = is_short || port.is_written;
    slots[port.slot] = is_copied ? (char *)copy : from;
    for (int part = 0; is_copied && part < port.spacing; part++, copy++) {
      if (port.is_written) continue;
      /* Stray bits could be subnormal floats, which are slow. */
      EACH_PACKET(*copy)[i] = (st_raw){0};
      const int64_t left =
          ((count - 1) * port.spacing + 1) * port.itemsize - part * (int64_t)GROUP_BYTES;
      if (left > 0)
        copy_few((char *)copy, from + part * (int64_t)GROUP_BYTES, st_min(left, GROUP_BYTES));
    }
  }
  const char *zeros = (const char *)lane_masks + 2 * ST_MAX_GROUP_BYTES;
  find_places(formula, slots, places);
  run_group(formula->clauses, ST_FOR_GROUP, places, 0, zeros - count * formula->width,
            st_temporaries_of(formula, slots));
  for (int k = 0; k < port_count; k++) {
    const st_port port = formula->ports[k];
    const char *values = slots[port.slot];
    slots[port.slot] = rows[k];
    if (port.is_written && formula->condenses)
      memcpy(rows[k], values, ST_PACKET_BYTES);
    else if (port.is_written)
      copy_few(rows[k] + first * port.itemsize, values + (first - start) * port.itemsize,
               count * port.itemsize);
  }
}

ST_OUT_OF_LINE void run_short_row(const st_formula *formula, char **slots, int64_t count) {
  run_on_copies(formula, slots, true, 0, 0, count);
}

ST_OUT_OF_LINE void run_row_end(const st_formula *formula, char **slots, int64_t start,
                                int64_t first, int64_t count) {
  run_on_copies(formula, slots, false, start, first, count);
}

ST_INLINE void prefetch_ports(const st_formula *formula, char *const *slots, int64_t at,
                              int64_t count) {
  enum { BYTES_AHEAD = 4 << 10 };
  for (const st_port *port = formula->ports; port < formula->ports + formula->port_count; port++) {
    if (!port->is_prefetched) continue;
    const int64_t step = port->itemsize * port->spacing;
    st_due due = {slots[port->slot], at * step + BYTES_AHEAD, (at + count) * step + BYTES_AHEAD};
    while (due.next < due.end) st_advance_due(&due, ST_BURST_BYTES);
  }
}

static int64_t run(const st_formula *formula, char **slots, int64_t count, bool in_place,
                   st_due *due) {
  enum { LONG_ROW = 16 << 10 };
  const int shift = __builtin_ctz(formula->width);
  const int64_t group = GROUP_BYTES >> shift, last = count - group;
  const st_clause *clauses = formula->clauses;
  if (last < 0) {
    if (count > 0) run_short_row(formula, slots, count);
    return formula->condenses && count > 0 ? group / GROUP : count;
  }
  const st_temporaries kept = st_temporaries_of(formula, slots);
  char *places[ST_MOST_MENTIONS];
  find_places(formula, slots, places);
  int64_t at = 0;
  if (formula->streams) {
    uintptr_t out = (uintptr_t)slots[formula->ports[formula->port_count - 1].slot];
    /* Streamed stores must fill cache lines, and are faster still in aligned groups. */
    at = (int64_t)(-out % (count >= LONG_ROW ? GROUP_BYTES : ST_CACHE_LINE)) >> shift;
    if (at > 0) run_row_end(formula, slots, 0, 0, at);
  }
  const bool may_overlap = !(formula->condenses || formula->streams || in_place);
  while (at + (may_overlap ? 1 : group) <= last && group <= last && HAS_PAIRS) {
    if (due) st_advance_due(due, 2 * GROUP_BYTES);
    if (formula->prefetches) prefetch_ports(formula, slots, at, 2 * group);
    at = st_min(at, last - group);
    run_group(clauses, ST_FOR_PAIR, places, at, NULL, kept);
    at += 2 * group;
  }
  for (; at <= last; at += group) {
    if (due) st_advance_due(due, GROUP_BYTES);
    if (formula->prefetches) prefetch_ports(formula, slots, at, group);
    run_group(clauses, ST_FOR_GROUP, places, at, NULL, kept);
  }
  if (at == count) return formula->condenses ? count / GROUP : count;
  /* The quickest way to end a row is a group that overlaps the one before. */
  const char *ones = (const char *)lane_masks + ST_MAX_GROUP_BYTES;
  if (!formula->condenses && (in_place || formula->streams))
    run_row_end(formula, slots, last, at, count - at);
  else
    run_group(clauses, ST_FOR_GROUP, places, last, ones - ((at - last) << shift), kept);
  return formula->condenses ? (at + group) / GROUP : count;
}

static void run_stack(const st_formula *formula, char *const *slots, int64_t rows, int64_t count,
                      const int64_t *pitches) {
  const int64_t lanes = ST_PACKET_BYTES >> __builtin_ctz(formula->width), last = count - lanes;
  const st_temporaries kept = st_temporaries_of(formula, slots);
  const int count_of_places = formula->mention_count;
  char *places[ST_MOST_MENTIONS];
  int64_t steps[ST_MOST_MENTIONS];
  find_places(formula, slots, places);
  for (int i = 0; i < count_of_places; i++)
    steps[i] = is_temporary(places[i], kept) ? ST_PACKET_BYTES : pitches[formula->mentions[i]];
  /* The last stack overlaps the one before. */
  for (int64_t left = rows - GROUP;;) {
    for (int64_t at = 0; at < last; at += lanes)
      run_group(formula->clauses, ST_FOR_STACK, places, at, steps, kept);
    run_group(formula->clauses, ST_FOR_STACK, places, last, steps, kept);
    if (left == 0) return;
    const int64_t down = st_min(left, GROUP);
    for (int i = 0; i < count_of_places; i++)
      places[i] += position_in(places[i], down, kept) * steps[i];
    left -= down;
  }
}

const st_formula_table ST_ARCH_NAME(st_formulas) = {run,
                                                    run_stack,
                                                    GROUP_BYTES,
                                                    {[ST_INT8] = &pieces_int8,
                                                     [ST_INT16] = &pieces_int16,
                                                     [ST_INT32] = &pieces_int32,
                                                     [ST_INT64] = &pieces_int64,
                                                     [ST_UINT8] = &pieces_uint8,
                                                     [ST_UINT16] = &pieces_uint16,
                                                     [ST_UINT32] = &pieces_uint32,
                                                     [ST_UINT64] = &pieces_uint64,
                                                     [ST_FLOAT32] = &pieces_float32,
                                                     [ST_FLOAT64] = &pieces_float64}};
#else
const st_formula_table ST_ARCH_NAME(st_formulas) = {0};
#endif
