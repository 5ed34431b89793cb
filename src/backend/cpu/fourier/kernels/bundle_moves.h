/* Loading and storing a bundle, for one dtype. Rows go through transposes of square tiles, adjacent
   columns a packet at a time, and any other lines number by number. */
#ifndef PART_SIZE
#define PART_SIZE ((int64_t)sizeof(PART))

/* The cheapest shuffles stay within sections of 16 bytes. */
#define SECTION (LANES < 16 / (int)sizeof(PART) ? LANES : 16 / (int)sizeof(PART))
#define SECTIONS_LOW(i) ((i) / SECTION * SECTION + (i) % SECTION / 2 + (i) % 2 * LANES)
#define SECTIONS_HIGH(i) (SECTIONS_LOW(i) + SECTION / 2)

/* These exchange the odd runs of `run` lanes in one packet with the even runs in another. */
#define EVEN_RUNS(i, run) ((i) / (run) % 2 ? (i) - (run) + LANES : (i))
#define ODD_RUNS(i, run) ((EVEN_RUNS(i, run) + (run)) % (2 * LANES))
#define EVEN_SECTIONS(i) EVEN_RUNS(i, SECTION)
#define ODD_SECTIONS(i) ODD_RUNS(i, SECTION)
#define EVEN_SECTION_PAIRS(i) EVEN_RUNS(i, 2 * SECTION)
#define ODD_SECTION_PAIRS(i) ODD_RUNS(i, 2 * SECTION)
#endif

ST_INLINE void NAME(transpose)(PACKET *tile) {
  UNROLLED for (int round = 1; round < SECTION; round *= 2) {
    PACKET zipped[LANES];
    UNROLLED for (int i = 0; i < LANES; i += 2) {
      int from = i / SECTION * SECTION + i % SECTION / 2;
      zipped[i] = SHUFFLE(tile[from], tile[from + SECTION / 2], SECTIONS_LOW);
      zipped[i + 1] = SHUFFLE(tile[from], tile[from + SECTION / 2], SECTIONS_HIGH);
    }
    UNROLLED for (int i = 0; i < LANES; i++) tile[i] = zipped[i];
  }
  UNROLLED for (int run = SECTION; run < LANES; run *= 2) {
    UNROLLED for (int pair = 0; pair < LANES / 2; pair++) {
      int i = pair / run * 2 * run + pair % run;
      PACKET a = tile[i], b = tile[i + run];
      tile[i] = run == SECTION ? SHUFFLE(a, b, EVEN_SECTIONS) : SHUFFLE(a, b, EVEN_SECTION_PAIRS);
      tile[i + run] =
          run == SECTION ? SHUFFLE(a, b, ODD_SECTIONS) : SHUFFLE(a, b, ODD_SECTION_PAIRS);
    }
  }
}

/* These move the first `bytes` of a packet, of which there may be none. Only an architecture with
   partial moves gets fewer than all. */
ST_INLINE PACKET NAME(load_some)(const char *from, int64_t bytes) {
#if ST_HAS_PARTIAL_MOVES
  if (bytes < BYTES) return bytes > 0 ? (PACKET)st_load_part(from, bytes) : (PACKET){0};
#endif
  (void)bytes;
  return NAME(load)(from);
}

ST_INLINE void NAME(store_some)(char *to, PACKET packet, int64_t bytes) {
#if ST_HAS_PARTIAL_MOVES
  if (bytes > 0 && bytes < BYTES) st_store_part(to, (st_raw)packet, bytes);
  if (bytes < BYTES) return;
#endif
  (void)bytes;
  NAME(store)(to, packet);
}

/* Says how the numbers of some lines, which are the parts of complex elements, lie in memory and in
   a bundle. */
typedef struct {
  int64_t numbers; /* in a line */
  int paired, swapped;
  bool are_rows, are_columns;
} NAME(route);

ST_INLINE NAME(route) NAME(route_of)(const st_bundled_lines *lines) {
  int64_t parts = lines->is_real ? 1 : 2, numbers = parts * lines->length;
  return (NAME(route)){.numbers = numbers,
                       .paired = lines->is_paired,
                       .swapped = lines->is_swapped,
                       .are_rows = lines->step == parts * PART_SIZE && numbers >= LANES,
                       .are_columns =
                           lines->are_adjacent && (ST_HAS_PARTIAL_MOVES || lines->count == LANES)};
}

/* These give the packet of a bundle that holds number t, before and after its transform. */
ST_INLINE int64_t NAME(slot_before)(NAME(route) route, const int32_t *places, int64_t t) {
  return 2 * (int64_t)places[t >> route.paired] + ((t & route.paired) ^ route.swapped);
}

ST_INLINE int64_t NAME(slot_after)(NAME(route) route, int64_t t) {
  return (t << (1 - route.paired)) ^ route.swapped;
}

ST_INLINE int64_t NAME(offset_of)(const st_bundled_lines *lines, int64_t t) {
  return lines->is_real ? t * lines->step : (t >> 1) * lines->step + (t & 1) * PART_SIZE;
}

/* The last tile overlaps the one before, and spare lanes repeat the first line. */
ST_INLINE void NAME(load_rows)(PACKET *bundle, const st_bundled_lines *lines, NAME(route) route,
                               const int32_t *places) {
  const char *starts[LANES];
  for (int i = 0; i < LANES; i++) starts[i] = lines->starts[i < lines->count ? i : 0];
  for (int64_t next = 0; next < route.numbers; next += LANES) {
    int64_t t = st_min(next, route.numbers - LANES);
    PACKET tile[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) tile[i] = NAME(load)(starts[i] + t * PART_SIZE);
    NAME(transpose)(tile);
    UNROLLED for (int i = 0; i < LANES; i++) bundle[NAME(slot_before)(route, places, t + i)] =
        tile[i];
  }
}

/* Spare lanes go to the first line, before that gets its own. */
ST_INLINE void NAME(store_rows)(const PACKET *bundle, const st_bundled_lines *lines,
                                NAME(route) route, PART scale) {
  char *starts[LANES];
  for (int i = 0; i < LANES; i++) starts[i] = lines->starts[i < lines->count ? i : 0];
  for (int64_t next = 0; next < route.numbers; next += LANES) {
    int64_t t = st_min(next, route.numbers - LANES);
    PACKET tile[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) tile[i] =
        bundle[NAME(slot_after)(route, t + i)] * scale;
    NAME(transpose)(tile);
    UNROLLED for (int i = LANES - 1; i >= 0; i--) NAME(store)(starts[i] + t * PART_SIZE, tile[i]);
  }
}

ST_INLINE void NAME(load_columns)(PACKET *bundle, const st_bundled_lines *lines, NAME(route) route,
                                  const int32_t *places) {
  const char *from = lines->starts[0];
  const int64_t step = lines->step, length = lines->length, count = lines->count;
  if (lines->is_real) {
    for (int64_t t = 0; t < length; t++)
      bundle[NAME(slot_before)(route, places, t)] =
          NAME(load_some)(from + t * step, count * PART_SIZE);
    return;
  }
  for (int64_t k = 0; k < length; k++) {
    PACKET low = NAME(load_some)(from + k * step, count * SIZE);
    PACKET high = NAME(load_some)(from + k * step + BYTES, count * SIZE - BYTES);
    PACKET *to = bundle + 2 * (int64_t)places[k];
    to[route.swapped] = SHUFFLE(low, high, EVEN_LANES);
    to[1 - route.swapped] = SHUFFLE(low, high, ODD_LANES);
  }
}

ST_INLINE void NAME(store_columns)(const PACKET *bundle, const st_bundled_lines *lines,
                                   NAME(route) route, PART scale) {
  char *to = lines->starts[0];
  const int64_t step = lines->step, length = lines->length, count = lines->count;
  if (lines->is_real) {
    for (int64_t t = 0; t < length; t++) NAME(store_some)
    (to + t * step, bundle[NAME(slot_after)(route, t)] * scale, count * PART_SIZE);
    return;
  }
  for (int64_t k = 0; k < length; k++) {
    PACKET re = bundle[2 * k + route.swapped] * scale,
           im = bundle[2 * k + 1 - route.swapped] * scale;
    NAME(store_some)(to + k * step, SHUFFLE(re, im, ZIPPED_LOW), count * SIZE);
    NAME(store_some)(to + k * step + BYTES, SHUFFLE(re, im, ZIPPED_HIGH), count * SIZE - BYTES);
  }
}

static void NAME(load_bundle)(void *bundle, const st_bundled_lines *lines, const int32_t *places,
                              int64_t length) {
  NAME(route) route = NAME(route_of)(lines);
  bool fills_lanes = route.are_rows || route.are_columns || lines->count == LANES;
  if (!fills_lanes || route.numbers < 2 * length) memset(bundle, 0, (size_t)length * sizeof(SPLIT));
  if (route.are_rows)
    NAME(load_rows)(bundle, lines, route, places);
  else if (route.are_columns)
    NAME(load_columns)(bundle, lines, route, places);
  else
    for (int64_t t = 0; t < route.numbers; t++) {
      PART *to = (PART *)bundle + NAME(slot_before)(route, places, t) * LANES;
      int64_t offset = NAME(offset_of)(lines, t);
      for (int i = 0; i < lines->count; i++) to[i] = *(const PART *)(lines->starts[i] + offset);
    }
}

static void NAME(store_bundle)(const void *bundle, const st_bundled_lines *lines, double scale) {
  NAME(route) route = NAME(route_of)(lines);
  if (route.are_rows)
    NAME(store_rows)(bundle, lines, route, (PART)scale);
  else if (route.are_columns)
    NAME(store_columns)(bundle, lines, route, (PART)scale);
  else
    for (int64_t t = 0; t < route.numbers; t++) {
      const PART *from = (const PART *)bundle + NAME(slot_after)(route, t) * LANES;
      int64_t offset = NAME(offset_of)(lines, t);
      for (int i = 0; i < lines->count; i++)
        *(PART *)(lines->starts[i] + offset) = from[i] * (PART)scale;
    }
}
