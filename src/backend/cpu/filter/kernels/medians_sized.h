/* The kernels of medians.c for keys of one size. */
#ifdef IS_UNSIGNED

/* GCC would load a packet again for each instruction that uses it, and loads would set the pace. */
ST_INLINE PACKET NAME(load_once)(const char *from) {
  PACKET packet = NAME(load)(from);
#if ST_PACKET_BYTES >= 32
  __asm__("" : "+v"(packet));
#endif
  return packet;
}

/* Gives the bits in which a value and its key differ, from a packet that has the value's sign. */
ST_INLINE PACKET NAME(flips)(PACKET signs, st_key_code code) {
  const PACKET is_negative = BITS > 8 ? (PACKET)((MASK)signs >> (BITS - 1)) : (PACKET){0};
  return (is_negative & (ELEMENT)code.magnitude) | (ELEMENT)code.sign;
}

ST_INLINE PACKET NAME(key_of)(PACKET bits, st_key_code code) {
  const MASK is_nan = (MASK)(bits & (ELEMENT)code.magnitude) > (SIGNED_ELEMENT)code.infinity;
  return (bits ^ NAME(flips)(bits, code)) | (PACKET)is_nan;
}

ST_INLINE PACKET NAME(value_of)(PACKET key, st_key_code code) {
  return key ^ NAME(flips)(~key, code);
}

static void NAME(encode)(char *to, const char *from, const st_key_code *given, int64_t count) {
  const st_key_code code = *given;
  if (count >= LANES) {
    EACH_BLOCK(at, count * SIZE, BYTES)
    NAME(store)(to + at, NAME(key_of)(NAME(load_once)(from + at), code));
    return;
  }
#pragma GCC unroll 1
  for (int64_t at = 0; at < count * SIZE; at += SIZE) {
    ELEMENT element;
    memcpy(&element, from + at, sizeof element);
    element = NAME(key_of)(NAME(splat)(element), code)[0];
    memcpy(to + at, &element, sizeof element);
  }
}

/* Leaves the lesser of each two lanes in `low`, and the greater in `high`. */
ST_INLINE void NAME(order)(PACKET *low, PACKET *high) {
  const PACKET a = *low, b = *high;
#if BITS <= MOST_ORDERED_BITS
  *low = (PACKET)EXTREME(min, a, b), *high = (PACKET)EXTREME(max, a, b);
#else
  const PACKET change = (a ^ b) & (PACKET)(a > b);
  *low = a ^ change, *high = b ^ change;
#endif
}

/* Sorts the lanes of 3 or 5 packets. The compiler drops the steps whose results are not used. */
ST_INLINE void NAME(sort_packets)(PACKET *v, int side) {
  if (side == 3) {
    NAME(order)(v, v + 1), NAME(order)(v + 1, v + 2), NAME(order)(v, v + 1);
    return;
  }
  NAME(order)(v, v + 1), NAME(order)(v + 3, v + 4), NAME(order)(v + 2, v + 4);
  NAME(order)(v + 2, v + 3), NAME(order)(v + 1, v + 4), NAME(order)(v, v + 3);
  NAME(order)(v, v + 2), NAME(order)(v + 1, v + 3), NAME(order)(v + 1, v + 2);
}

ST_INLINE void NAME(sort_row)(int side, PACKET *row, char *to, int64_t pitch, const char *keys,
                              int64_t step) {
  UNROLLED(i, side) row[i] = NAME(load_once)(keys + i * step);
  NAME(sort_packets)(row, side);
  UNROLLED(i, side) NAME(store)(to + i * pitch, row[i]);
}

ST_INLINE void NAME(sort_rows)(int side, char *to, int64_t pitch, const char *line, int64_t step,
                               int64_t count) {
  PACKET row[MOST_SIDE];
  EACH_BLOCK(at, count * SIZE, BYTES) NAME(sort_row)(side, row, to + at, pitch, line + at, step);
}

/* Once a window's rows and then its columns are sorted, its median lies on the diagonal from the
   lower left to the upper right. With a side of 5 it may also be the greatest on the diagonal
   before that one, or the least on the one after, and it is the median of those three candidates.
 */
ST_INLINE void NAME(select_medians)(int side, char *to, const char *const *sorted_rows,
                                    int64_t pitch, int64_t step, st_key_code code, int64_t count) {
  const char *rows[MOST_SIDE];
  UNROLLED(i, side) rows[i] = sorted_rows[i] + pitch;
  EACH_BLOCK(at, count * SIZE, BYTES) {
    PACKET diagonal[MOST_SIDE], candidates[3] = {{0}, {0}, ~(PACKET){0}}, last[MOST_SIDE];
    char *const sorted = (char *)rows[side - 1] + at;
    NAME(sort_row)(side, last, sorted, pitch, sorted - pitch, step);
    UNROLLED(rank, side) {
      PACKET column[MOST_SIDE];
      UNROLLED(i, side - 1) column[i] = NAME(load_once)(rows[i] + rank * pitch + at);
      column[side - 1] = last[rank];
      NAME(sort_packets)(column, side);
      const int64_t place = side - 1 - rank;
      diagonal[rank] = column[place];
      if (side == 3) continue;
      if (place > 0) NAME(order)(&column[place - 1], &candidates[0]);
      if (rank > 0) NAME(order)(&candidates[2], &column[place + 1]);
    }
    NAME(sort_packets)(diagonal, side);
    candidates[1] = diagonal[side / 2];
    if (side == 5) NAME(sort_packets)(candidates, 3);
    NAME(store)(to + at, NAME(value_of)(candidates[1], code));
  }
}

#define DEFINE_NETWORK(side)                                                                      \
  static void NAME(sort_##side)(char *to, int64_t pitch, const char *line, int64_t step,          \
                                int64_t count) {                                                  \
    NAME(sort_rows)(side, to, pitch, line, step, count);                                          \
  }                                                                                               \
  static void NAME(select_##side)(char *to, const char *const *rows, int64_t pitch, int64_t step, \
                                  const st_key_code *code, int64_t count) {                       \
    NAME(select_medians)(side, to, rows, pitch, step, *code, count);                              \
  }
DEFINE_NETWORK(3)
#if BITS < 64
DEFINE_NETWORK(5)
#endif
#undef DEFINE_NETWORK

/* Finds, a bit at a time, the greatest key that no more than half of the taps are below. */
static void NAME(bisect)(char *to, const char *const *sources, int64_t taps,
                         const st_key_code *code, int64_t count) {
  EACH_BLOCK(at, count * SIZE, BISECTED_PACKETS * BYTES) {
    PACKET found[BISECTED_PACKETS] = {0};
    for (ELEMENT bit = (ELEMENT)1 << (BITS - 1); bit; bit >>= 1) {
      PACKET below[BISECTED_PACKETS] = {0};
      for (int64_t tap = 0; tap < taps; tap++) UNROLLED(i, BISECTED_PACKETS) {
          below[i] -= (PACKET)(NAME(load)(sources[tap] + at + i * BYTES) < (found[i] | bit));
        }
      UNROLLED(i, BISECTED_PACKETS) found[i] |= (PACKET)(below[i] <= (ELEMENT)(taps / 2)) & bit;
    }
    UNROLLED(i, BISECTED_PACKETS) NAME(store)(to + at + i * BYTES, NAME(value_of)(found[i], *code));
  }
}

static const st_median_kernels NAME(kernels) = {
    .encode = NAME(encode),
    .of_3 = {NAME(sort_3), NAME(select_3)},
#if BITS < 64
    .of_5 = {NAME(sort_5), NAME(select_5)},
#endif
    .bisect = NAME(bisect),
};
#endif
