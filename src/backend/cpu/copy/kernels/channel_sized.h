/* Splits interleaved channels of one size into planes, and joins them. `channels` is a constant in
   each use, with which the compiler turns these loops into packet shuffles. Follows block_sized.h.
 */

#ifdef __clang__
#define INDEPENDENT_ITERATIONS
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

typedef ELEMENT NAME(loose) __attribute__((aligned(1), may_alias));
#define LOOSE NAME(loose)

#if ST_HAS_BYTE_PICKS && BITS == 8
/* In three runs of 16 bytes, one channel's bytes are never at the same place twice, so a blend and
   one shuffle gather them. Returns the pixels done. */
ST_INLINE int64_t split_rgb(st_grid to, const char *from, int64_t count) {
  PACKET place = {0};
#pragma GCC unroll 32
  for (int lane = 0; lane < LANES; lane++) place[lane] = lane % 16;
  int64_t done = 0;
  for (; done + LANES <= count; done += LANES, from += 3 * LANES) {
    PACKET a = (PACKET)st_load_halves(from, 48), b = (PACKET)st_load_halves(from + 16, 48),
           c = (PACKET)st_load_halves(from + 32, 48);
#pragma GCC unroll 3
    for (uint8_t channel = 0; channel < 3; channel++) {
      PACKET mixed = NAME(select)((MASK)(place % 3 == channel), a,
                                  NAME(select)((MASK)((place + 1) % 3 == channel), b, c));
      NAME(store)
      (to.data + channel * to.row_step + done,
       (PACKET)st_pick_bytes((st_raw)mixed, (st_raw)((place * 3 + channel) % 16)));
    }
  }
  return done;
}
#endif

#if ST_HAS_BYTE_PICKS && BITS <= 16
/* Undoes what split_rgb does: one shuffle puts a channel's elements at their places in all three
   runs, and blends then make each run. The last packet steps back to end with the pixels. */
ST_INLINE void NAME(join_rgb)(char *to, const LOOSE *const *planes, int64_t count) {
  packet_uint8 places[3] = {{0}};
  PACKET channel_at = {0};
#pragma GCC unroll 32
  for (int lane = 0; lane < LANES; lane++) channel_at[lane] = (ELEMENT)(lane % SIDE % 3);
#pragma GCC unroll 3
  for (int channel = 0; channel < 3; channel++)
#pragma GCC unroll 32
    for (int byte = 0; byte < BYTES; byte++)
      places[channel][byte / 16 * 16 + (byte / SIZE * 3 + channel) % SIDE * SIZE + byte % SIZE] =
          (uint8_t)(byte % 16);
  for (int64_t next = 0; next < count; next += LANES) {
    const int64_t at = st_min(next, count - LANES);
    PACKET placed[3];
    for (int channel = 0; channel < 3; channel++)
      placed[channel] = (PACKET)st_pick_bytes(
          (st_raw)NAME(load)((const char *)(planes[channel] + at)), (st_raw)places[channel]);
    st_raw runs[3];
#pragma GCC unroll 3
    for (int run = 0; run < 3; run++) {
      const int64_t first = run * SIDE % 3;
      runs[run] = (st_raw)NAME(select)(
          (MASK)(channel_at == 0), placed[first],
          NAME(select)((MASK)(channel_at == 1), placed[(first + 1) % 3], placed[(first + 2) % 3]));
    }
    typedef uint64_t quarters __attribute__((vector_size(BYTES)));
    const quarters a = (quarters)runs[0], b = (quarters)runs[1], c = (quarters)runs[2];
    char *pixels = to + 3 * at * SIZE;
    NAME(store)(pixels, (PACKET)(quarters){a[0], a[1], b[0], b[1]});
    NAME(store)(pixels + BYTES, (PACKET)(quarters){c[0], c[1], a[2], a[3]});
    NAME(store)(pixels + 2 * BYTES, (PACKET)(quarters){b[2], b[3], c[2], c[3]});
  }
}
#endif

#if ST_PACKET_BYTES
/* Gives a packet of pixels with their three channels reversed, whose first lane is channel `first`.
   An element comes from two places on, the same place or two places back. */
ST_INLINE PACKET NAME(load_reversed_rgb)(const char *from, int64_t first) {
  const PACKET back = NAME(load)(from - 2 * SIZE), on = NAME(load)(from + 2 * SIZE);
#if ST_HAS_BYTE_PICKS && BITS <= 32
  packet_int8 in_back = {0}, in_on = {0};
#pragma GCC unroll 32
  for (int64_t byte = 0; byte < BYTES; byte++) {
    const int64_t place = byte % 16 + (2 - (first + byte / SIZE) % 3 * 2) * SIZE;
    in_back[byte] = (int8_t)(place < 8 ? place + 2 * SIZE : -1);
    in_on[byte] = (int8_t)(place < 8 ? -1 : place - 2 * SIZE);
  }
  return (PACKET)(st_pick_bytes((st_raw)back, (st_raw)in_back) |
                  st_pick_bytes((st_raw)on, (st_raw)in_on));
#else
  PACKET channel = {0};
#pragma GCC unroll 32
  for (int64_t lane = 0; lane < LANES; lane++) channel[lane] = (ELEMENT)((first + lane) % 3);
  return NAME(select)((MASK)(channel == 1), NAME(load)(from),
                      NAME(select)((MASK)(channel == 0), on, back));
#endif
}

/* Reverses the channels of `count` dense pixels, as in RGB to BGR. The first and last pixels, whose
   loads would pass the ends, are left to the caller. */
ST_INLINE void NAME(reverse_inner_rgb)(char *to, const char *from, int64_t count) {
  /* Stores from this pixel on are aligned, since 11 is the inverse of 3 modulo LANES. */
  const int64_t aligned = (int64_t)(-(uintptr_t)to / SIZE * 11 % LANES);
  for (int64_t next = aligned > 1 ? aligned - LANES : aligned; next < count - 1; next += LANES) {
    const int64_t start = 3 * SIZE * st_clamp(next, 1, count - 1 - LANES);
#pragma GCC unroll 3
    for (int64_t at = 0; at < 3 * BYTES; at += BYTES)
      NAME(store)(to + start + at, NAME(load_reversed_rgb)(from + start + at, at / SIZE));
  }
}

/* For 2 or 4 channels, which zips sort out as they do a square. Returns the pixels done. */
ST_INLINE int64_t NAME(split_by_zips)(st_grid to, const char *from, int64_t count, int channels) {
  int64_t done = 0;
  for (; done + LANES <= count; done += LANES, from += channels * BYTES) {
    st_raw rows[ST_MOST_CHANNELS];
    for (int64_t i = 0; i < channels; i++) rows[i] = st_load_halves(from + i * 16, channels * 16);
    NAME(zip_rows)(rows, channels);
    NAME(store_rows)(to.data + done * SIZE, to.row_step, rows, channels);
  }
  return done;
}
#endif

ST_INLINE void NAME(split)(st_grid to, const LOOSE *restrict from, int64_t count, int channels) {
  LOOSE *planes[ST_MOST_CHANNELS];
  for (int channel = 0; channel < channels; channel++)
    planes[channel] = (LOOSE *)(to.data + channel * to.row_step);
  int64_t done = 0;
#if ST_PACKET_BYTES
  if (channels != 3) done = NAME(split_by_zips)(to, (const char *)from, count, channels);
#endif
#if ST_HAS_BYTE_PICKS && BITS == 8
  if (channels == 3) done = split_rgb(to, (const char *)from, count);
#endif
  INDEPENDENT_ITERATIONS
  for (int64_t i = done; i < count; i++)
    for (int channel = 0; channel < channels; channel++)
      planes[channel][i] = from[i * channels + channel];
}

ST_INLINE void NAME(join_planes)(LOOSE *restrict to, const char *const *planes, int64_t count,
                                 int channels) {
  const LOOSE *from[ST_MOST_CHANNELS];
  for (int channel = 0; channel < channels; channel++)
    from[channel] = (const LOOSE *)planes[channel];
#if ST_HAS_BYTE_PICKS && BITS <= 16
  if (channels == 3 && count >= LANES) {
    NAME(join_rgb)((char *)to, from, count);
    return;
  }
#endif
  INDEPENDENT_ITERATIONS
  for (int64_t i = 0; i < count; i++)
    for (int channel = 0; channel < channels; channel++)
      to[i * channels + channel] = from[channel][i];
}
