/* Index tensors and masks on several axes at once, by the rules of NumPy's advanced indexing. */
#ifndef ST_OPS_INDEX_KEY_H
#define ST_OPS_INDEX_KEY_H

#include "ops/index/indices.h"

typedef struct {
  const st_tensor *tensor; /* indices along one axis, or a mask over as many axes as it has */
  int axis;                /* the first of those axes */
  int named_axis;          /* that axis as messages count it, from 0 */
} st_key_entry;

/* The entries are in the order of their axes. Their broadcast shape takes the place of those axes,
   which must be neighbours unless `goes_first` puts that shape in front of the other axes. */
typedef struct {
  int count;
  st_key_entry entries[ST_MAX_NDIM];
  bool goes_first;
} st_index_key;

/* A key as one tensor of indices, which count the places of `span` in row-major order. */
typedef struct {
  st_tensor view; /* borrowed: the tensor, with the key's axes brought together as `span` */
  st_span span;
  st_tensor indices; /* owned and dense */
  st_numbering numbering;
  bool is_checked; /* If this is not set, the caller checks them, as indices of `named_axis`. */
  int named_axis;
  bool has_lines; /* If this is set, the indices count along `lines` instead. */
  st_index_lines lines;
} st_flat_key;

/* Gives how many axes an entry's tensor selects along. */
static inline int st_axes_selected(const st_tensor *tensor) {
  return tensor->dtype == ST_BOOL ? tensor->shape.ndim : 1;
}

/* Makes a key flat. It has at least one entry. */
st_status st_flatten_key(st_engine *engine, const st_tensor *tensor, const st_index_key *key,
                         st_flat_key *flat);

/* Makes the flat key in which `indices` select along `axis`, and each other axis keeps its own
   places. The two have one rank, and broadcast on those other axes. */
st_status st_key_along(st_engine *engine, const st_tensor *tensor, const st_tensor *indices,
                       int axis, st_flat_key *flat);

#endif
