/* The index transforms under a chained view, which is one that has been padded or merged.

   A chained view's offset and strides do not address storage. They address the row-major positions
   of its first link, a virtual tensor with padded axes. That link's own offset and strides address
   the link below it, and the last link's address storage. So every strided view works on a chained
   view unchanged, and a merge is a link with no padding. */
#ifndef ST_CORE_CHAIN_H
#define ST_CORE_CHAIN_H

#include "core/number.h"

enum { ST_MAX_CHAIN = 8 };

typedef enum { ST_PAD_CONSTANT, ST_PAD_EDGE, ST_PAD_REFLECT, ST_PAD_WRAP } st_pad_mode;

typedef struct {
  int64_t length; /* with the padding */
  int64_t before;
  int64_t source_length;
  int64_t stride;
} st_link_axis;

/* One link, and through `below` the rest of its chain. It never changes once a tensor holds it. */
typedef struct st_chain {
  int64_t references;
  struct st_chain *below;
  int depth;
  st_pad_mode mode;
  st_element fill; /* for ST_PAD_CONSTANT, in the tensor's dtype */
  int64_t offset;
  int ndim; /* at least 1 */
  st_link_axis axes[ST_MAX_NDIM];
} st_chain;

/* A run is `count` evenly spaced positions, or that many copies of `fill` if `fill` is not NULL. */
typedef struct {
  int64_t start, step, count;
  const st_element *fill;
} st_run;

/* Translates `run` into positions in storage. The result covers as much of the start of `run` as
   stays evenly spaced, which is at least one element. */
st_run st_chain_follow(const st_chain *chain, st_run run);

/* A block is a rectangle of positions that are evenly spaced both ways, or that many copies of
   `fill` if `fill` is not NULL. */
typedef struct {
  int64_t start, row_step, column_step;
  int64_t rows, columns;
  const st_element *fill;
} st_block;

/* Translates `block` into positions in storage. The result covers as much of the first row as
   st_chain_follow would, and rows below it for as long as they stay evenly spaced. */
void st_chain_follow_block(const st_chain *chain, st_block *block);

/* Returns the index in the source that a coordinate of a padded axis shows. The mode must not be
   ST_PAD_CONSTANT. */
int64_t st_link_source(const st_link_axis *axis, st_pad_mode mode, int64_t coordinate);

/* Describes `chain` in `grouped` as a borrowed chain whose elements are runs of `count`, such as
   pixels. Returns false unless those runs are dense, are never padded, and line up with storage. */
bool st_chain_group(const st_chain *chain, int64_t count, st_chain *grouped);

/* Copies `link` to the heap, with one reference. The copy takes over the caller's reference to
   `link->below`. */
st_status st_chain_extend(st_engine *engine, const st_chain *link, st_chain **chain);

/* Drops a reference. `chain` may be NULL. */
void st_chain_release(st_chain *chain);

#endif
