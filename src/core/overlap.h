/* Whether writing one tensor can change what is read from another. */
#ifndef ST_CORE_OVERLAP_H
#define ST_CORE_OVERLAP_H

#include "core/tensor.h"

/* False only when no byte is in both. */
bool st_may_overlap(const st_tensor *a, const st_tensor *b);

/* Whether `source`, broadcast to the shape of `target`, has each element where `target` has it. An
   element-wise operation can then write over its input. */
bool st_same_elements(const st_tensor *target, const st_tensor *source);

#endif
