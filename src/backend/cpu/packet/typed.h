/* One dtype's packet types and their basic moves, followed by TEMPLATE. A template sees DTYPE,
   ELEMENT, BITS and one of IS_BOOL, IS_SIGNED, IS_UNSIGNED and IS_FLOAT, and wraps each name that
   it defines in NAME. */
#ifndef NAME
#define NAME(name) ST_PASTE(name##_, DTYPE)
#define SIZE ((int64_t)BITS / 8)
#define BYTES (ST_PACKET_BYTES ? ST_PACKET_BYTES : SIZE)
#define LANES (BYTES / SIZE)
#define PACKET NAME(packet)
#define MASK NAME(mask)         /* signed lanes; all ones or all zeros from a comparison */
#define WRAPPING NAME(wrapping) /* unsigned lanes, whose overflow is defined */
#define OPERANDS NAME(operands)
#define UNSIGNED_ELEMENT ST_PASTE(ST_PASTE(uint, BITS), _t)
#define SIGNED_ELEMENT ST_PASTE(ST_PASTE(int, BITS), _t)
#endif

typedef ELEMENT PACKET __attribute__((vector_size(BYTES)));
typedef SIGNED_ELEMENT MASK __attribute__((vector_size(BYTES)));
typedef UNSIGNED_ELEMENT WRAPPING __attribute__((vector_size(BYTES)));

typedef struct {
  PACKET a, b, c;
} OPERANDS;

/* A bool is 0 or 1 once it is loaded. */
ST_INLINE PACKET NAME(load)(const char *from) {
  PACKET packet;
  memcpy(&packet, from, sizeof packet);
#ifdef IS_BOOL
  packet = (PACKET)(packet != 0) & 1;
#endif
  return packet;
}

ST_INLINE void NAME(store)(char *to, PACKET packet) {
  memcpy(to, &packet, sizeof packet);
}

/* Subtracting zero keeps the sign of a zero, which adding it would not. */
ST_INLINE PACKET NAME(splat)(ELEMENT value) {
  return value - (PACKET){0};
}

ST_INLINE PACKET NAME(select)(MASK mask, PACKET chosen, PACKET otherwise) {
  return (PACKET)((mask & (MASK)chosen) | (~mask & (MASK)otherwise));
}

ST_INLINE WRAPPING NAME(lane_numbers)(void) {
  WRAPPING numbers = {0};
#pragma GCC unroll 64
  for (int i = 0; i < LANES; i++) numbers[i] = (UNSIGNED_ELEMENT)i;
  return numbers;
}

/* Lane i is lane places[i] of `a` followed by `b`. The places are constants. */
ST_INLINE PACKET NAME(shuffle)(PACKET a, PACKET b, WRAPPING places) {
#ifdef __clang__
  PACKET picked;
  for (int i = 0; i < LANES; i++) picked[i] = (places[i] < LANES ? a : b)[places[i] % LANES];
  return picked;
#else
  return __builtin_shuffle(a, b, places);
#endif
}

#if ST_PACKET_BYTES
ST_INLINE bool NAME(any)(MASK mask) {
  return st_any((st_raw)mask);
}

ST_INLINE MASK NAME(load_flags)(const char *flags) {
  return (MASK)st_load_flags(flags, SIZE);
}

ST_INLINE void NAME(store_flags)(char *flags, MASK mask) {
  st_store_flags(flags, (st_raw)mask, SIZE);
}
#else
ST_INLINE bool NAME(any)(MASK mask) {
  return mask[0] != 0;
}

ST_INLINE MASK NAME(load_flags)(const char *flags) {
  return (MASK){*flags ? -1 : 0};
}

ST_INLINE void NAME(store_flags)(char *flags, MASK mask) {
  *flags = (char)(mask[0] & 1);
}
#endif

#include TEMPLATE

#undef DTYPE
#undef ELEMENT
#undef BITS
#undef IS_BOOL
#undef IS_SIGNED
#undef IS_UNSIGNED
#undef IS_FLOAT
