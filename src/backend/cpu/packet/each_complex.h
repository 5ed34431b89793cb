/* Includes the file named by TEMPLATE once for each complex dtype, after that dtype's packet type
   and its arithmetic. A packet holds whole elements, with the parts in alternate lanes. */
#include "backend/cpu/packet/packet.h"
#include "core/complex.h"

#define NAME(name) ST_PASTE(name##_, DTYPE)
#define ELEMENT ST_PASTE(st_, DTYPE)
#define PACKET NAME(packet)
#define MASK NAME(mask)
#define SIZE ((int64_t)sizeof(ELEMENT))
#define BYTES ((int64_t)sizeof(PACKET))
#define PER_PACKET (BYTES / SIZE)

/* Gives the packet whose lane i is lane `place(i)` of the lanes of `a` followed by those of `b`. */
#ifdef __clang__
#define SHUFFLE(a, b, place) __builtin_shufflevector(a, b, EACH_LANE(place))
#else
#define SHUFFLE(a, b, place) __builtin_shuffle(a, b, (MASK){EACH_LANE(place)})
#endif
#define EACH_LANE(X) ST_PASTE(EACH_OF_, LANES)(X, 0)
#define EACH_OF_2(X, i) X(i), X((i) + 1)
#define EACH_OF_4(X, i) EACH_OF_2(X, i), EACH_OF_2(X, (i) + 2)
#define EACH_OF_8(X, i) EACH_OF_4(X, i), EACH_OF_4(X, (i) + 4)
#define EACH_OF_16(X, i) EACH_OF_8(X, i), EACH_OF_8(X, (i) + 8)

#define OWN_REAL_PART(i) ((i) & ~1)
#define OWN_IMAGINARY_PART(i) ((i) | 1)
#define OTHER_PART(i) ((i) ^ 1)
#define ALTERNATELY(i) ((i) + (i) % 2 * LANES)
#define EVEN_LANES(i) (2 * (i))
#define ODD_LANES(i) (2 * (i) + 1)
#define ZIPPED_LOW(i) ((i) / 2 + (i) % 2 * LANES)
#define ZIPPED_HIGH(i) (ZIPPED_LOW(i) + LANES / 2)

#if ST_PACKET_BYTES == 64
#define LANES_complex64 16
#define LANES_complex128 8
#elif ST_PACKET_BYTES == 32
#define LANES_complex64 8
#define LANES_complex128 4
#elif ST_PACKET_BYTES == 16
#define LANES_complex64 4
#define LANES_complex128 2
#else
#define LANES_complex64 2
#define LANES_complex128 2
#endif
#define LANES NAME(LANES)

#define DTYPE complex64
#define PART float
#define PART_BITS int32_t
#define LARGEST_PART FLT_MAX
#include "backend/cpu/packet/complex_typed.h"

#define DTYPE complex128
#define PART double
#define PART_BITS int64_t
#define LARGEST_PART DBL_MAX
#include "backend/cpu/packet/complex_typed.h"
