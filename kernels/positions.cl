/* Positions in tensors. The host defines WIDE as 1 where they need 64 bits. */

#if WIDE
typedef long idx;
#else
typedef int idx;
#endif

/* Takes the innermost coordinate off a row-major position. Narrow positions use `reciprocal`, the
   st_reciprocal of the length, and wide ones avoid the division where they can. */
ALWAYS_INLINE idx take(idx *position, idx length, long reciprocal) {
  const idx whole = *position;
#if WIDE
  *position = whole < length ? 0 : length == 1 ? whole : whole / length;
#else
  *position = divide_by(whole, reciprocal);
#endif
  return whole - *position * length;
}
