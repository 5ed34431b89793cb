/* Whether writing one tensor can change what is read from another. */
#ifndef ST_CORE_OVERLAP_H
#define ST_CORE_OVERLAP_H

#include "core/tensor.h"

/* The bytes that a tensor may touch. Addresses, not storages, are compared on the CPU, because a
   host may lend the same memory twice. */
typedef struct {
  int64_t low, high; /* of the elements' first bytes */
  int64_t itemsize;
} st_extent;

st_extent st_extent_of(const st_tensor *tensor);

/* Returns true if the storages alone show that no byte is in both tensors. */
static inline bool st_are_separate(const st_tensor *a, const st_tensor *b) {
  const st_storage *first = a->storage, *second = b->storage;
  return first != second &&
         ((first->is_private && second->is_private) || first->device || second->device);
}

/* Returns false only when the two tensors certainly share no byte. */
bool st_may_overlap(const st_tensor *a, const st_tensor *b);

/* Returns whether `source`, broadcast to the shape of `target`, has each element at the same
   address as `target`. An element-wise operation can then write over its input. */
bool st_same_elements(const st_tensor *target, const st_tensor *source);

#endif
