/* One unsigned dtype's loads of a group whose elements are evenly spaced, such as one channel of
   some pixels. They read nothing before the first element or after the last. */

/* Packet `i` of `count` is picked from `spacing` others. None of them passes the end of the last.
 */
ST_INLINE st_raw NAME(load_spaced)(const char *from, int64_t i, int count, int spacing) {
  const PACKET lanes = NAME(lane_numbers)(), wanted = lanes * (ELEMENT)spacing;
  PACKET picked = NAME(load)(from + i * spacing * BYTES);
#pragma GCC unroll 3
  for (int part = 1; part < spacing; part++) {
    const int64_t latest = i < count - 1 ? spacing * LANES : (LANES - 1) * (spacing - 1);
    const ELEMENT start = (ELEMENT)st_min(part * LANES, latest);
    const PACKET earlier = part == 1 ? wanted & (LANES - 1) : lanes;
    const MASK is_here = (MASK)(wanted - start < LANES);
    picked = NAME(shuffle)(picked, NAME(load)(from + (i * spacing * LANES + start) * SIZE),
                           NAME(select)(is_here, wanted - start + LANES, earlier));
  }
  return (st_raw)picked;
}

#if BITS == 32
/* Each lane gets the four bytes that hold its own, and drops the others. */
ST_INLINE st_raw load_spaced_bytes(const char *from, int64_t packet, int count, int spacing) {
  const int64_t first = packet * LANES * spacing, span = (count * LANES - 1) * spacing + 1;
  const int64_t start = st_min(first, span - BYTES);
  const PACKET places = NAME(lane_numbers)() * (ELEMENT)spacing + (ELEMENT)(first - start);
  const PACKET words = NAME(load)(from + start);
  const PACKET own = NAME(shuffle)(words, words, places / 4);
#if ST_HAS_BYTE_PICKS
  /* A place with its top bit set picks a zero. */
  return st_pick_bytes((st_raw)own,
                       (st_raw)(NAME(lane_numbers)() % 4 * 4 + places % 4 + 0x80808000));
#else
  return (st_raw)(own >> places % 4 * 8 & UINT8_MAX);
#endif
}
#endif
