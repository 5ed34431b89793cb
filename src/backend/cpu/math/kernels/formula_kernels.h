/* One float dtype's formulas. `packets` is a constant in each use, and so is `lanes` unless it is
   short of a packet. */
#ifdef IS_FLOAT

ST_INLINE PACKET NAME(load_lanes)(const char *from, int64_t lanes) {
  if (LANES == 1 || lanes == LANES) return NAME(load)(from);
#if ST_HAS_PARTIAL_MOVES
  return (PACKET)st_load_part(from, lanes * SIZE);
#else
  ELEMENT values[LANES] = {0};
  memcpy(values, from, (size_t)(lanes * SIZE));
  return NAME(load)((const char *)values);
#endif
}

ST_INLINE PACKET NAME(load_bytes)(const char *from, int64_t lanes) {
  ELEMENT values[LANES] = {0};
#if ST_HAS_PIXEL_CASTS && BITS == 32
  if (lanes == LANES) st_widen_uint8(values, (const uint8_t *)from);
  if (lanes == LANES) return NAME(load)((const char *)values);
#endif
  for (int lane = 0; lane < lanes; lane++) values[lane] = (uint8_t)from[lane];
  return NAME(load)((const char *)values);
}

ST_INLINE void NAME(update)(PACKET *v, int packets, int64_t lanes, int code, bool is_uniform,
                            const char *xs, const char *ys, int64_t at) {
  EACH_PACKET(packets) {
    int64_t place = at + i * LANES;
    PACKET x = code == ST_CLAUSE_SQUARE       ? v[i]
               : code == ST_CLAUSE_LOAD_BYTES ? NAME(load_bytes)(xs + place, lanes)
               : is_uniform                   ? NAME(load)(xs)
                                              : NAME(load_lanes)(xs + place * SIZE, lanes);
    switch (code) {
    case ST_CLAUSE_LOAD:
    case ST_CLAUSE_LOAD_BYTES: v[i] = x; break;
    case ST_CLAUSE_ADD: v[i] += x; break;
    case ST_CLAUSE_SUB: v[i] -= x; break;
    case ST_CLAUSE_SUB_FROM: v[i] = x - v[i]; break;
    case ST_CLAUSE_SQUARE:
    case ST_CLAUSE_MUL: v[i] *= x; break;
    case ST_CLAUSE_DIV: v[i] /= x; break;
    case ST_CLAUSE_DIV_INTO: v[i] = x / v[i]; break;
    case ST_CLAUSE_REPLACE_NAN: v[i] = NAME(select)((MASK)(v[i] <= INFINITY), v[i], x); break;
    case ST_CLAUSE_ADD_PRODUCT: v[i] += x * NAME(load_lanes)(ys + place * SIZE, lanes); break;
    default: v[i] -= x * NAME(load_lanes)(ys + place * SIZE, lanes); break;
    }
  }
}

ST_INLINE PACKET NAME(evaluate)(const st_formula *formula, const instruction *now, int64_t at,
                                int64_t lanes) {
  PACKET v = {0};
  for (const st_clause *clause = formula->clauses; clause < formula->end; clause++, now++) {
    const char *xs = now->x, *ys = now->y;
    switch (clause->code) {
      EACH_CLAUSE(CLAUSE_CASE)
      CLAUSE_CASE(LOAD, 0)
    default:
      if (BITS == 32) NAME(update)(&v, 1, lanes, ST_CLAUSE_LOAD_BYTES, false, xs, ys, at);
      break;
    }
  }
  return v;
}

static PACKET NAME(evaluate_packet)(const st_formula *formula, const instruction *program,
                                    int64_t at) {
  return NAME(evaluate)(formula, program, at, LANES);
}

/* Computes fewer elements than a group. The last packet may overlap the one before, and `out` may
   be an input, so that packet is computed first. */
static void NAME(run_few)(const st_formula *formula, const instruction *program, int64_t count,
                          char *out) {
  if (LANES > 1 && count < LANES) {
    PACKET v = NAME(evaluate)(formula, program, 0, count);
    memcpy(out, &v, (size_t)(count * SIZE));
    return;
  }
  PACKET last = NAME(evaluate_packet)(formula, program, count - LANES);
  for (int64_t at = 0; at < count - LANES; at += LANES)
    NAME(store)(out + at * SIZE, NAME(evaluate)(formula, program, at, LANES));
  NAME(store)(out + (count - LANES) * SIZE, last);
}

/* Threaded code: each piece gets a group's running values in registers, and ends by calling the
   next, which compiles to a jump. A switch would take more instructions to choose a clause than the
   clause has. */
typedef void (*NAME(piece))(PIECE_PARAMETERS);

ST_INLINE void NAME(go_on)(const instruction *now, int64_t at, char *to, const PACKET *v) {
  ((NAME(piece))now->piece)(now, at, to, EACH_VALUE(VALUE_IN_ARRAY));
}

ST_INLINE void NAME(condense)(char *to, const PACKET *v) {
  const PACKET *last = v + GROUP - 4, sum = (last[0] + last[1]) + (last[2] + last[3]);
  NAME(store)(to, GROUP == 4 ? sum : (v[0] + v[1]) + (v[2] + v[3]) + sum);
}

static void NAME(condense_group)(PIECE_PARAMETERS) {
  (void)now, (void)at;
  NAME(condense)(to, (const PACKET[]){RUNNING_VALUES});
}

/* Loads each group of the span, applies the first clause, and starts the pieces after it. A sum
   that follows at once is not worth a call. */
ST_INLINE void NAME(open)(const instruction *program, const span *groups, int load, int code,
                          bool is_uniform) {
  const instruction first = program[0], second = program[1];
  const int64_t step = groups->step;
  char *to = groups->to, *end = to + groups->count * step;
  for (int64_t at = groups->first; to < end; at += GROUP * LANES, to += step) {
    PACKET v[GROUP];
    EACH_PACKET(GROUP) {
      NAME(update)(&v[i], 1, LANES, load, false, first.x, NULL, at + i * LANES);
      NAME(update)(&v[i], 1, LANES, code, is_uniform, second.x, second.y, at + i * LANES);
    }
    if (program[2].piece == (any_piece)NAME(condense_group))
      NAME(condense)(to, v);
    else
      NAME(go_on)(program + 2, at, to, v);
  }
}

EACH_CLAUSE(DEFINE_CLAUSE)

static const opening NAME(openings)[] = {EACH_CLAUSE(LIST_OPENING)};

static void NAME(store_group)(PIECE_PARAMETERS) {
  (void)now, (void)at;
  const PACKET v[] = {RUNNING_VALUES};
  EACH_PACKET(GROUP) NAME(store)(to + i * BYTES, v[i]);
}

static void NAME(stream_group)(PIECE_PARAMETERS) {
#if ST_PACKET_BYTES
  (void)now, (void)at;
  const PACKET v[] = {RUNNING_VALUES};
  EACH_PACKET(GROUP) st_stream_packet(to + i * BYTES, (st_raw)v[i]);
#else
  NAME(store_group)(now, at, to, RUNNING_VALUES);
#endif
}

static const any_piece NAME(pieces)[] = {
    [ENDINGS + ST_ENDING_STORE] = (any_piece)NAME(store_group),
    [ENDINGS + ST_ENDING_STREAM] = (any_piece)NAME(stream_group),
    [ENDINGS + ST_ENDING_CONDENSE] = (any_piece)NAME(condense_group),
    EACH_CLAUSE(LIST_CLAUSE)};

ST_INLINE void NAME(run_groups)(const st_formula *formula, instruction *program, st_ending ending,
                                span groups) {
  const st_clause *clauses = formula->clauses;
  program[formula->end - clauses].piece = NAME(pieces)[ENDINGS + ending];
  NAME(openings)[clauses[1].code](program, clauses[0].code == ST_CLAUSE_LOAD_BYTES, &groups);
}

/* Copies less than a group. memcpy would become a string instruction, which is slow to start. */
ST_INLINE void NAME(copy_few)(char *to, const char *from, int64_t bytes) {
  if (bytes < BYTES) {
#if ST_HAS_PARTIAL_MOVES
    st_store_part(to, st_load_part(from, bytes), bytes);
#else
    EACH_PACKET(LANES - 1) {
      if (i * SIZE < bytes) memcpy(to + i * SIZE, from + i * SIZE, SIZE);
    }
#endif
    return;
  }
  EACH_PACKET(GROUP - 1) {
    if ((i + 1) * BYTES < bytes) NAME(store)(to + i * BYTES, NAME(load)(from + i * BYTES));
  }
  NAME(store)(to + bytes - BYTES, NAME(load)(from + bytes - BYTES));
}

/* Computes fewer elements than a group at one end of a row. They are cut out of a group or a packet
   that overlaps their neighbours. */
ST_INLINE void NAME(run_end)(const st_formula *formula, instruction *program, int64_t at,
                             int64_t count, char *to) {
  _Alignas(BYTES) char values[GROUP * BYTES];
  int64_t length = count > LANES ? GROUP * LANES : LANES, first = st_max(at + count - length, 0);
  span group = {first, 1, values, GROUP * BYTES};
  if (count > LANES)
    NAME(run_groups)(formula, program, ST_ENDING_STORE, group);
  else
    NAME(store)(values, NAME(evaluate_packet)(formula, program, first));
  NAME(copy_few)(to, values + (at - first) * SIZE, count * SIZE);
}

ST_INLINE int64_t NAME(run_row)(const st_formula *formula, instruction *program, int64_t count,
                                char *out) {
  if (count < GROUP * LANES) {
    NAME(run_few)(formula, program, count, out);
    return count;
  }
  int64_t head = 0;
  if (ST_PACKET_BYTES && formula->ending == ST_ENDING_STREAM)
    head = (int64_t)(-(uintptr_t)out % ST_CACHE_LINE) / SIZE;
  int64_t tail = (count - head) & (GROUP * LANES - 1), middle = count - head - tail;
  if (head > 0) NAME(run_end)(formula, program, 0, head, out);
  bool condenses = formula->ending == ST_ENDING_CONDENSE;
  span groups = {head, middle / (GROUP * LANES), out + head * SIZE,
                 condenses ? BYTES : GROUP * BYTES};
  NAME(run_groups)(formula, program, formula->ending, groups);
  int64_t written = head + (condenses ? middle / GROUP : middle);
  if (tail > 0) NAME(run_end)(formula, program, count - tail, tail, out + written * SIZE);
  return written + tail;
}

static int64_t NAME(run)(const st_formula *formula, int64_t count, char *out) {
  instruction program[ST_MOST_CLAUSES + 1];
  resolve(program, formula, NAME(pieces));
  for (int64_t row = 1;; row++, out += formula->out_pitch) {
    int64_t written = NAME(run_row)(formula, program, count, out);
    if (row == formula->rows) return written;
    go_to_next_row(program, formula);
  }
}

#endif
