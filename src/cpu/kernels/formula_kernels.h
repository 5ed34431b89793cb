/* One float dtype's formulas. `packets` is a constant in each use, and so is `lanes` unless it is
   short of a packet. */
#ifdef IS_FLOAT

ST_INLINE PACKET NAME(load_lanes)(const char *from, int64_t lanes) {
  if (LANES == 1 || lanes == LANES) return NAME(load)(from);
  ELEMENT values[LANES] = {0};
  memcpy(values, from, (size_t)(lanes * SIZE));
  return NAME(load)((const char *)values);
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
                            const char *xs, const char *ys) {
  EACH_PACKET {
    PACKET x = is_uniform ? NAME(load)(xs) : NAME(load_lanes)(xs + i * BYTES, lanes);
    switch (code) {
    case ST_CLAUSE_LOAD: v[i] = x; break;
    case ST_CLAUSE_ADD: v[i] += x; break;
    case ST_CLAUSE_SUB: v[i] -= x; break;
    case ST_CLAUSE_SUB_FROM: v[i] = x - v[i]; break;
    case ST_CLAUSE_MUL: v[i] *= x; break;
    case ST_CLAUSE_DIV: v[i] /= x; break;
    case ST_CLAUSE_DIV_INTO: v[i] = x / v[i]; break;
    case ST_CLAUSE_ADD_PRODUCT: v[i] += x * NAME(load_lanes)(ys + i * BYTES, lanes); break;
    default: v[i] -= x * NAME(load_lanes)(ys + i * BYTES, lanes); break;
    }
  }
}

#define BOTH_CASES(code)                                                                          \
  case code: NAME(update)(v, packets, lanes, code, false, xs + at * SIZE, ys + at * SIZE); break; \
  case (code) + ST_CLAUSE_UNIFORM:                                                                \
    NAME(update)(v, packets, lanes, code, true, xs, ys + at * SIZE);                              \
    break

ST_INLINE void NAME(evaluate)(PACKET *v, int packets, int64_t lanes, st_formula formula,
                              int64_t at) {
  const st_clause *clause = formula.clauses;
  const char *first = formula.slots[clause->x];
  if (clause->code == ST_CLAUSE_LOAD)
    NAME(update)(v, packets, lanes, ST_CLAUSE_LOAD, false, first + at * SIZE, NULL);
  else
    EACH_PACKET v[i] = NAME(load_bytes)(first + at + i * LANES, lanes);
  while (++clause < formula.end) {
    const char *xs = formula.slots[clause->x], *ys = formula.slots[clause->y];
    switch (clause->code) {
      BOTH_CASES(ST_CLAUSE_ADD);
      BOTH_CASES(ST_CLAUSE_SUB);
      BOTH_CASES(ST_CLAUSE_SUB_FROM);
      BOTH_CASES(ST_CLAUSE_MUL);
      BOTH_CASES(ST_CLAUSE_DIV);
      BOTH_CASES(ST_CLAUSE_DIV_INTO);
      BOTH_CASES(ST_CLAUSE_ADD_PRODUCT);
      BOTH_CASES(ST_CLAUSE_SUB_PRODUCT);
    default: EACH_PACKET v[i] *= v[i]; break;
    }
  }
}

/* The elements before and after the whole groups. Returns the end of what it has written. */
static char *NAME(run_few)(const st_formula *formula, int64_t at, int64_t end, char *out) {
  PACKET v;
  for (; at + LANES <= end; at += LANES, out += BYTES) {
    NAME(evaluate)(&v, 1, LANES, *formula, at);
    NAME(store)(out, v);
  }
  if (LANES == 1 || at == end) return out;
  NAME(evaluate)(&v, 1, end - at, *formula, at);
  memcpy(out, &v, (size_t)((end - at) * SIZE));
  return out + (end - at) * SIZE;
}

static int64_t NAME(run)(const st_formula *given, int64_t count, char *out) {
  const st_formula formula = *given;
  const int packets = GROUP;
  int64_t at = formula.ending == ST_ENDING_STREAM
                   ? st_min((int64_t)(-(uintptr_t)out % ST_CACHE_LINE) / SIZE, count)
                   : 0;
  char *to = at > 0 ? NAME(run_few)(given, 0, at, out) : out;
  for (; at + GROUP * LANES <= count; at += GROUP * LANES) {
    PACKET v[GROUP];
    NAME(evaluate)(v, GROUP, LANES, formula, at);
    if (formula.ending == ST_ENDING_CONDENSE) {
      NAME(store)(to, ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7])));
      to += BYTES;
      continue;
    }
#if ST_PACKET_BYTES
    if (formula.ending == ST_ENDING_STREAM)
      EACH_PACKET st_stream_packet(to + i * BYTES, (st_raw)v[i]);
    else
#endif
      EACH_PACKET NAME(store)(to + i * BYTES, v[i]);
    to += GROUP * BYTES;
  }
  return ((at < count ? NAME(run_few)(given, at, count, to) : to) - out) / SIZE;
}

#endif
