/* Arithmetic on positions in tensors. The host defines WIDE as 1 if positions need 64 bits. */

#if WIDE
typedef long idx;
#else
typedef int idx;
#endif

/* Returns *position % length, which is the innermost coordinate of a row-major position, and leaves
   the quotient in *position. 32-bit positions multiply by `reciprocal`, the st_reciprocal of the
   length. 64-bit positions divide, unless the quotient is obvious. */
static inline idx take(idx *position, idx length, long reciprocal) {
  const idx whole = *position;
#if WIDE
  *position = whole < length ? 0 : length == 1 ? whole : whole / length;
#else
  *position = divide_by(whole, reciprocal);
#endif
  return whole - *position * length;
}

/* Holds a length and its reciprocal. It must match st_divisor in
   backend/opencl/codegen/positions.h. */
typedef struct {
  long length, reciprocal;
} divisor;

/* Returns *number / by.length, and leaves the remainder in *number. */
static inline idx split(idx *number, divisor by) {
  idx quotient = *number;
  *number = take(&quotient, by.length, by.reciprocal);
  return quotient;
}
