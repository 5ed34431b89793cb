/* One complex dtype's reduction kernels. */

ST_INLINE PACKET NAME(fold_packets)(NAME(body) body, const char *data, int64_t count,
                                    PACKET identity) {
  PACKET totals[RUNS];
  EACH_RUN totals[run] = identity;
  int64_t i = 0;
  for (; i + RUNS <= count; i += RUNS)
    EACH_RUN totals[run] = body(totals[run], NAME(load)(data + (i + run) * BYTES));
  for (; i < count; i++) totals[0] = body(totals[0], NAME(load)(data + i * BYTES));
  return body(body(totals[0], totals[1]), body(totals[2], totals[3]));
}

ST_INLINE void NAME(across)(NAME(body) body, PACKET (*of_packets)(const char *, int64_t, PACKET),
                            const st_rows *rows, char *totals, const void *start) {
  const PACKET identity = NAME(repeat)(start, SIZE);
  const int64_t whole = rows->columns / PER_PACKET;
  for (int64_t row = 0; row < rows->rows; row++) {
    const char *data = rows->data + row * rows->pitch;
    const PACKET lanes = of_packets(data, whole, identity);
    PACKET total = lanes;
    for (int64_t at = SIZE; at < BYTES; at += SIZE)
      total = body(total, NAME(repeat)((const char *)&lanes + at, SIZE));
    for (int64_t i = whole * PER_PACKET; i < rows->columns; i++)
      total = body(total, NAME(repeat)(data + i * SIZE, SIZE));
    memcpy(totals + row * SIZE, &total, SIZE);
  }
}

ST_INLINE void NAME(fold_into)(NAME(body) body, char *totals, const char *data, int64_t count) {
  int64_t at = 0;
  for (; at + BYTES <= count * SIZE; at += BYTES)
    NAME(store)(totals + at, body(NAME(load)(totals + at), NAME(load)(data + at)));
  for (; at < count * SIZE; at += SIZE) {
    const PACKET total = body(NAME(repeat)(totals + at, SIZE), NAME(repeat)(data + at, SIZE));
    memcpy(totals + at, &total, SIZE);
  }
}

ST_INLINE void NAME(windows)(NAME(body) body, const st_windows *each, char *totals) {
  const int64_t columns = each->rows.columns;
  for (int64_t row = 0; row < each->rows.rows; row++, totals += columns * SIZE) {
    const char *data = each->rows.data + row * each->rows.pitch;
    memcpy(totals, data + each->offsets[0], (size_t)(columns * SIZE));
    for (int k = 1; k < each->count; k++)
      NAME(fold_into)(body, totals, data + each->offsets[k], columns);
  }
}

DEFINE_FOLD(add)
DEFINE_FOLD(mul)

static const st_fold_kernels NAME(folds)[ST_OP_END] = {
    [ST_OP_ADD] = LIST_FOLD(add),
    [ST_OP_MUL] = LIST_FOLD(mul),
};
