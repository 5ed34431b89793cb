/* Turns any view into the table of rank 3 that backend/index_job.h describes.

   Most views reshape to one. The others are copied if much of them is selected. If little is, each
   selected run of elements becomes a row of its own, in a table whose rows start at every position
   under the view. Work and scratch are then in proportion to the selection. */
#ifndef ST_OPS_INDEX_TABLE_H
#define ST_OPS_INDEX_TABLE_H

#include "ops/index/indices.h"

/* Rows of a table, in the terms of a take or a put. The tensors are owned. */
typedef struct {
  st_tensor table, indices;
  st_numbering numbering;
} st_rows_of_table;

/* Makes `table` own the checked `source` as a table with no chain and with `span` in the middle: a
   view if strides allow, else a copy. */
st_status st_as_table(st_engine *engine, const st_tensor *source, st_span span, st_tensor *table);

/* Makes `table` own the table of `source` in which st_index_lines count rows. */
void st_as_table_of_lines(const st_tensor *source, st_tensor *table);

/* Whether st_as_table would copy much more than `count` indices along `span` select. */
bool st_is_sparse_selection(const st_tensor *source, st_span span, int64_t count);

/* Expresses such a selection as rows of a table of one layer, which views `source` and keeps its
   chain. The rows come in row-major order of the selection. The contiguous `indices` all name a
   place along `span`. Release both tensors also after a failure. */
st_status st_find_rows(st_engine *engine, const st_tensor *source, st_span span,
                       const st_tensor *indices, st_numbering numbering, st_rows_of_table *rows);

/* Copies such a selection into the dense `result`. */
st_status st_take_sparse(st_engine *engine, const st_tensor *source, st_span span,
                         const st_tensor *indices, st_numbering numbering, const st_tensor *result);

/* Adds the indices as the next input, and gives the int64 places from 0 that they name. Another
   process may change indices that are mapped from a file after they were checked, so only places
   that become the indices of a take or a put may be unbounded. */
st_term st_expression_unbounded_places(st_expression *expression, st_dtype dtype,
                                       st_numbering numbering);
st_term st_expression_places(st_expression *expression, st_dtype dtype, st_numbering numbering);

#endif
