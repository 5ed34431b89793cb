/* The plain matrix product for one element type. */

/* Computes one row of c as a sum of multiples of the rows of b, which must be dense. */
static void NAME(add_rows)(ELEMENT *restrict c, const ELEMENT *a, const st_multiplication *job) {
  int64_t columns = job->columns;
  if (!job->accumulates) memset(c, 0, (size_t)columns * sizeof *c);
  for (int64_t k = 0; k < job->depth; k++) {
    const ELEMENT *b = (const ELEMENT *)job->b.data + k * job->b.row_step;
    ELEMENT factor = a[k * job->a.column_step];
    for (int64_t column = 0; column < columns; column++) c[column] += factor * b[column];
  }
}

static void NAME(sum_columns)(ELEMENT *restrict c, const ELEMENT *a, const st_multiplication *job) {
  int64_t a_step = job->a.column_step, b_step = job->b.row_step;
  for (int64_t column = 0; column < job->columns; column++) {
    const ELEMENT *b = (const ELEMENT *)job->b.data + column * job->b.column_step;
    ELEMENT total = job->accumulates ? c[column] : 0;
    if (a_step == 1 && b_step == 1)
      for (int64_t k = 0; k < job->depth; k++) total += a[k] * b[k];
    else
      for (int64_t k = 0; k < job->depth; k++) total += a[k * a_step] * b[k * b_step];
    c[column] = total;
  }
}

/* Multiplies by a matrix of a few dense columns, and keeps each row of c in registers. The depth
   goes in pieces, which stay in cache for all the rows and keep the running sums short. */
ST_INLINE void NAME(multiply_narrow)(const st_multiplication *restrict job, int columns) {
  enum { PIECE = 256 };
  typedef ELEMENT four __attribute__((vector_size(4 * sizeof(ELEMENT))));
  for (int64_t first = 0; first < job->depth; first += PIECE)
    for (int64_t row = 0, end = st_min(first + PIECE, job->depth); row < job->rows; row++) {
      ELEMENT *c = (ELEMENT *)job->c.data + row * job->c.row_step;
      const ELEMENT *a = (const ELEMENT *)job->a.data + row * job->a.row_step;
      four sums = {0};
      for (int64_t k = first; k < end; k++) {
        const ELEMENT *b = (const ELEMENT *)job->b.data + k * job->b.row_step;
        sums += a[k * job->a.column_step] *
                (four){b[0], b[1], columns > 2 ? b[2] : 0, columns > 3 ? b[3] : 0};
      }
      if (job->accumulates || first > 0)
        sums += (four){c[0], c[1], columns > 2 ? c[2] : 0, columns > 3 ? c[3] : 0};
      for (int column = 0; column < columns; column++) c[column] = sums[column];
    }
}

static void NAME(multiply)(const st_multiplication *job) {
  switch (job->b.column_step == 1 ? job->columns : 0) {
  case 2: NAME(multiply_narrow)(job, 2); return;
  case 3: NAME(multiply_narrow)(job, 3); return;
  case 4: NAME(multiply_narrow)(job, 4); return;
  default: break;
  }
  for (int64_t row = 0; row < job->rows; row++) {
    ELEMENT *c = (ELEMENT *)job->c.data + row * job->c.row_step;
    const ELEMENT *a = (const ELEMENT *)job->a.data + row * job->a.row_step;
    if (job->b.column_step == 1 && job->columns >= 8)
      NAME(add_rows)(c, a, job);
    else
      NAME(sum_columns)(c, a, job);
  }
}

#undef ELEMENT
#undef NAME
