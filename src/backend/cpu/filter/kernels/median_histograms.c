/* Medians of bytes in a time that does not depend on the window, by the method of Perreault and
   Hébert. A window's histogram moves along the row by adding one column's and taking away
   another's. Each bin also counts those below it, so one comparison of packets finds the median's
   bin. */
#include "backend/cpu/filter/kernels/blocks.h"

#define TEMPLATE "backend/cpu/filter/kernels/median_histograms_sized.h"
#include "backend/cpu/packet/each_dtype.h"

const st_median_histogram_table ST_ARCH_NAME(st_median_histograms) = {
    .narrow = {add_row_uint16, replace_row_uint16, find_medians_uint16},
    .wide = {add_row_uint32, replace_row_uint32, find_medians_uint32},
};
