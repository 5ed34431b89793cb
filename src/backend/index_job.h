/* The jobs that read and write by indices and by masks.

   A "table" is a tensor of rank 3 with any strides. It has no chain, except in a take by a back end
   with take_reads_chains. Its axes are layers, rows and columns, and indices name its rows. Indices
   and masks are contiguous. */
#ifndef ST_BACKEND_INDEX_JOB_H
#define ST_BACKEND_INDEX_JOB_H

#include "core/tensor.h"
#include "expr/operation.h"

/* A numbering says how the integers in a tensor name places along an axis. */
typedef struct {
  int64_t length;
  int64_t first;    /* the integer that names place 0: 1 for an index, 0 for lookup's values */
  bool counts_back; /* whether -1 names the last place */
} st_numbering;

/* Returns whether every value of an integer dtype names a place, so that none needs checking. */
static inline bool st_all_name_places(st_dtype dtype, st_numbering numbering) {
  return numbering.first == 0 && st_is_unsigned(dtype) && dtype != ST_UINT64 &&
         st_highest(dtype).integer < numbering.length;
}

/* Gives each index a line of its own to count along. The index at (u1, ..., un) in `shape` that
   names place p stands for row u1 * strides[0] + ... + un * strides[n - 1] + p * step. The table
   then has one layer and one column, and its rows lie on either side of its offset. Indices with
   different values of u1 name different rows, unless that stride is 0. */
typedef struct {
  st_shape shape; /* has an axis */
  int64_t strides[ST_MAX_NDIM], step;
} st_index_lines;

/* Copies the rows that `indices` name into the dense `result`. */
typedef struct {
  const st_tensor *table, *indices;
  st_numbering numbering;
  const st_tensor *result;
  const st_index_lines *lines; /* NULL, unless the back end has follows_lines */
} st_take_job;

/* Writes or combines the table `values`, which has a row for each index, in the order of the
   indices. Every index names a row. */
typedef struct {
  const st_tensor *table, *indices;
  st_numbering numbering;
  const st_tensor *values;
  st_operation combine;
  const st_index_lines *lines; /* as in a take */
} st_put_job;

/* This is a put after a stable sort has brought the updates of each row together. The places and
   the positions are contiguous, and have an offset of 0. */
typedef struct {
  const st_tensor *table, *values;
  const st_tensor *places; /* rows of the table from 0, in uint32 or uint64; equal ones adjacent */
  /* These give the row of `values` for each place, counted from 1. With no `combine` they may be
     NULL, and the rows are then taken in order. */
  const st_tensor *positions;
  st_operation combine;
} st_sorted_put_job;

/* Holds a bool mask and the count of its true elements. */
typedef struct {
  const st_tensor *mask;
  int64_t count;
  st_tensor subtotals; /* owned; tells the back end where the results of each part of the mask go */
} st_counted_mask;

#endif
