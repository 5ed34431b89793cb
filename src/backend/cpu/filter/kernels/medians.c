/* Medians of many windows at once, one in each lane. */
#include "backend/cpu/filter/kernels/blocks.h"

enum { MOST_SIDE = 5, BISECTED_PACKETS = ST_PACKET_BYTES ? 4 : 1 };

/* EXTREME gives the `min` or `max` of unsigned lanes of up to MOST_ORDERED_BITS. A compiler finds
   these instructions in a loop too, but takes long over the hundreds in a network. */
#if defined(ST_TARGET_avx512)
#define MOST_ORDERED_BITS 64
#define EXTREME(which, a, b) ST_PASTE(_mm512_##which##_epu, BITS)((st_raw)(a), (st_raw)(b))
#elif defined(ST_TARGET_avx2)
#define MOST_ORDERED_BITS 32
#define EXTREME(which, a, b) ST_PASTE(_mm256_##which##_epu, BITS)((st_raw)(a), (st_raw)(b))
#elif defined(ST_TARGET_sse2)
#define MOST_ORDERED_BITS 8
#define EXTREME(which, a, b) _mm_##which##_epu8((st_raw)(a), (st_raw)(b))
#elif defined(ST_TARGET_neon)
#define MOST_ORDERED_BITS 32
#define EXTREME(which, a, b) ST_PASTE(v##which##q_u, BITS)(a, b)
#else
#define MOST_ORDERED_BITS 0
#endif

#define TEMPLATE "backend/cpu/filter/kernels/medians_sized.h"
#include "backend/cpu/packet/each_dtype.h"

const st_median_table ST_ARCH_NAME(st_medians) = {
    .of =
        {[1] = &kernels_uint8, [2] = &kernels_uint16, [4] = &kernels_uint32, [8] = &kernels_uint64},
    .most_bisected_bytes = ST_PACKET_BYTES * 13 / 8,
};
