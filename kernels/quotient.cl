/* Division of positions, which have the type INDEX: int where a whole job fits that, else long. */

/* Also declared in src/opencl/quotient.h. */
typedef struct {
  long length, reciprocal;
} divisor;

/* Returns *number / by.length, and leaves the remainder in *number. */
static inline INDEX split(INDEX *number, divisor by) {
  const INDEX quotient =
      sizeof(INDEX) == sizeof(int) ? divide_by(*number, by.reciprocal) : *number / by.length;
  *number -= quotient * (INDEX)by.length;
  return quotient;
}
