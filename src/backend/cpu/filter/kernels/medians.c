/* Medians of many windows at once, one in each lane. */
#include "backend/cpu/filter/kernels/blocks.h"

enum { MOST_SIDE = 5, BISECTED_PACKETS = ST_PACKET_BYTES ? 4 : 1 };

#define TEMPLATE "backend/cpu/filter/kernels/medians_sized.h"
#include "backend/cpu/packet/each_dtype.h"

const st_median_table ST_ARCH_NAME(st_medians) = {
    .of =
        {[1] = &kernels_uint8, [2] = &kernels_uint16, [4] = &kernels_uint32, [8] = &kernels_uint64},
    .most_bisected_bytes = 2 * ST_PACKET_BYTES,
};
