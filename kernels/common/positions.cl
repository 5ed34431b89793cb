/* Positions in tensors. The host defines WIDE as 1 where they need 64 bits. */

#if WIDE
typedef long idx;
#else
typedef int idx;
#endif

/* Takes the innermost coordinate off a row-major position. Narrow positions use `reciprocal`, the
   st_reciprocal of the length, and wide ones avoid the division where they can. */
static inline idx take(idx *position, idx length, long reciprocal) {
  const idx whole = *position;
#if WIDE
  *position = whole < length ? 0 : length == 1 ? whole : whole / length;
#else
  *position = divide_by(whole, reciprocal);
#endif
  return whole - *position * length;
}

/* A length with its reciprocal, as st_divisor in src/backend/opencl/codegen/positions.h. */
typedef struct {
  long length, reciprocal;
} divisor;

/* Returns *number / by.length, and leaves the remainder in *number. */
static inline idx split(idx *number, divisor by) {
  idx quotient = *number;
  *number = take(&quotient, by.length, by.reciprocal);
  return quotient;
}
