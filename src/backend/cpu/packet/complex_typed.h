/* One complex dtype's packets and the arithmetic of core/complex.h on them, followed by TEMPLATE.
 */
typedef PART PACKET __attribute__((vector_size(LANES * sizeof(PART))));
typedef PART_BITS MASK __attribute__((vector_size(LANES * sizeof(PART))));
typedef PACKET (*NAME(body))(PACKET a, PACKET b);

ST_INLINE PACKET NAME(load)(const char *from) {
  PACKET packet;
  memcpy(&packet, from, sizeof packet);
  return packet;
}

ST_INLINE void NAME(store)(char *to, PACKET packet) {
  memcpy(to, &packet, sizeof packet);
}

/* Subtracting zero keeps the sign of a zero, which adding it would not. */
ST_INLINE PACKET NAME(pairs)(PART re, PART im) {
  return SHUFFLE(re - (PACKET){0}, im - (PACKET){0}, ALTERNATELY);
}

/* Repeats the bits of one element, or of one part if that is its `size`. */
ST_INLINE PACKET NAME(repeat)(const void *element, int64_t size) {
  PART_BITS first, last;
  memcpy(&first, element, sizeof first);
  memcpy(&last, (const char *)element + size - sizeof last, sizeof last);
  return (PACKET)SHUFFLE(first + (MASK){0}, last + (MASK){0}, ALTERNATELY);
}

ST_INLINE PACKET NAME(select)(MASK mask, PACKET chosen, PACKET otherwise) {
  return (PACKET)((mask & (MASK)chosen) | (~mask & (MASK)otherwise));
}

/* Negates the lanes in which `signs` has -0. */
ST_INLINE PACKET NAME(flip)(PACKET z, PACKET signs) {
  return (PACKET)((MASK)z ^ (MASK)signs);
}

ST_INLINE PACKET NAME(magnitudes)(PACKET z) {
  return (PACKET)((MASK)z & ~(MASK)NAME(pairs)(-0.0F, -0.0F));
}

ST_INLINE PACKET NAME(over_i)(PACKET z) {
  return NAME(flip)(SHUFFLE(z, z, OTHER_PART), NAME(pairs)(0, -0.0F));
}

ST_INLINE PACKET NAME(add)(PACKET a, PACKET b) {
  return a + b;
}

ST_INLINE PACKET NAME(mul)(PACKET a, PACKET b) {
  return a * SHUFFLE(b, b, OWN_REAL_PART) - NAME(over_i)(a) * SHUFFLE(b, b, OWN_IMAGINARY_PART);
}

#include TEMPLATE

#undef DTYPE
#undef PART
#undef PART_BITS
#undef LARGEST_PART
