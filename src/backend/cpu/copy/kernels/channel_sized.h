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

#if ST_PACKET_BYTES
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
  INDEPENDENT_ITERATIONS
  for (int64_t i = 0; i < count; i++)
    for (int channel = 0; channel < channels; channel++)
      to[i * channels + channel] = from[channel][i];
}
