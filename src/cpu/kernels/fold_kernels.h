/* One dtype's reduction and scan kernels. */

#include "cpu/kernels/common_bodies.h"

typedef PACKET (*NAME(body))(OPERANDS);

#define FOLD(x, y) body((OPERANDS){.a = (x), .b = (y)})

ST_INLINE PACKET NAME(load_partly)(const char *from, int64_t count, PACKET padding) {
  char bytes[BYTES];
  NAME(store)(bytes, padding);
  memcpy(bytes, from, (size_t)(count * SIZE));
  return NAME(load)(bytes);
}

ST_INLINE ELEMENT NAME(fold_lanes)(NAME(body) body, PACKET packet) {
#pragma GCC unroll 5
  for (int distance = LANES / 2; distance > 0; distance /= 2) {
    PACKET partners = packet;
#pragma GCC unroll 32
    for (int lane = 0; lane < LANES; lane++) partners[lane] = packet[lane ^ distance];
    packet = FOLD(packet, partners);
  }
  return packet[0];
}

/* Reads four quarters of `length` bytes at once, which memory serves faster than one stream. Short
   chains of each meet in a binary tree, kept as a stack of the subtrees that are complete. */
ST_INLINE PACKET NAME(fold_quarters)(NAME(body) body, const char *data, int64_t length,
                                     PACKET identity) {
  PACKET subtrees[64];
  int depth = 0;
  for (int64_t at = 0, chains = 1; at < length; chains++) {
    PACKET first = identity, second = identity, third = identity, fourth = identity;
    for (int64_t end = st_min(at + CHAIN * BYTES, length); at < end; at += BYTES) {
      first = FOLD(NAME(load)(data + at), first);
      second = FOLD(NAME(load)(data + at + length), second);
      third = FOLD(NAME(load)(data + at + 2 * length), third);
      fourth = FOLD(NAME(load)(data + at + 3 * length), fourth);
    }
    PACKET total = FOLD(FOLD(first, second), FOLD(third, fourth));
    for (int64_t carry = chains; carry % 2 == 0 && depth > 0; carry /= 2)
      total = FOLD(subtrees[--depth], total);
    subtrees[depth++] = total;
  }
  while (depth > 0) identity = FOLD(subtrees[--depth], identity);
  return identity;
}

ST_INLINE void NAME(across)(NAME(body) body, const st_rows *rows, ELEMENT *totals,
                            const ELEMENT *start) {
  PACKET identity = NAME(splat)(*start);
  int64_t quarter = rows->columns / (4 * LANES) * BYTES, rest = rows->columns % LANES;
  int64_t whole = (rows->columns - rest) * SIZE;
  for (int64_t row = 0; row < rows->rows; row++) {
    const char *data = rows->data + row * rows->pitch;
    PACKET total = rest ? NAME(load_partly)(data + whole, rest, identity) : identity;
    for (int64_t at = 4 * quarter; at < whole; at += BYTES)
      total = FOLD(NAME(load)(data + at), total);
    totals[row] =
        NAME(fold_lanes)(body, FOLD(NAME(fold_quarters)(body, data, quarter, identity), total));
  }
}

/* One row or four, from a packet or from one lane. */
ST_INLINE PACKET NAME(fold_rows)(NAME(body) body, const char *data, int64_t pitch, int count,
                                 bool is_whole) {
  PACKET rows[4];
  for (int row = 0; row < count; row++)
    rows[row] = is_whole ? NAME(load)(data + row * pitch)
                         : NAME(load_partly)(data + row * pitch, 1, (PACKET){0});
  return count == 1 ? rows[0] : FOLD(FOLD(rows[0], rows[1]), FOLD(rows[2], rows[3]));
}

/* The last packet ends with the row. It is read first, so the columns that it shares with the one
   before come out the same in both. */
ST_INLINE void NAME(fold_into)(NAME(body) body, const char *data, int64_t pitch, int count,
                               char *totals, int64_t bytes) {
  if (bytes < BYTES) {
    for (int64_t at = 0; at < bytes; at += SIZE) {
      ELEMENT *total = (ELEMENT *)(totals + at);
      *total = FOLD(NAME(splat)(*total), NAME(fold_rows)(body, data + at, pitch, count, false))[0];
    }
    return;
  }
  int64_t last = bytes - BYTES;
  PACKET last_totals = NAME(load)(totals + last);
  for (int64_t at = 0; at < last; at += BYTES) {
    PACKET rows = NAME(fold_rows)(body, data + at, pitch, count, true);
    NAME(store)(totals + at, FOLD(NAME(load)(totals + at), rows));
  }
  PACKET last_rows = NAME(fold_rows)(body, data + last, pitch, count, true);
  NAME(store)(totals + last, FOLD(last_totals, last_rows));
}

ST_INLINE void NAME(down)(NAME(body) body, const st_rows *rows, char *totals) {
  const int64_t bytes = rows->columns * SIZE, pitch = rows->pitch;
  const char *data = rows->data;
  int64_t left = rows->rows;
  for (; left >= 4; left -= 4, data += 4 * pitch)
    NAME(fold_into)(body, data, pitch, 4, totals, bytes);
  for (; left > 0; left--, data += pitch) NAME(fold_into)(body, data, pitch, 1, totals, bytes);
}

#ifdef IS_BOOL
DEFINE_FOLD(band)
DEFINE_FOLD(bor)

static const st_fold_kernels NAME(folds)[ST_OP_END] = {
    [ST_OP_BAND] = {NAME(band_across), NAME(band_down), NULL},
    [ST_OP_BOR] = {NAME(bor_across), NAME(bor_down), NULL},
};
#else
DEFINE_FOLD(add)
DEFINE_FOLD(mul)
DEFINE_FOLD(minimum)
DEFINE_FOLD(maximum)

#ifdef IS_FLOAT
typedef ELEMENT NAME(running);
#else
typedef uint64_t NAME(running);
#endif

static void NAME(add_scan)(void *data, int64_t count, int64_t stride) {
  ELEMENT *elements = data;
  NAME(running) total = (NAME(running))elements[0];
  for (int64_t i = 1; i < count; i++)
    elements[i * stride] = (ELEMENT)(total += (NAME(running))elements[i * stride]);
}

static void NAME(mul_scan)(void *data, int64_t count, int64_t stride) {
  ELEMENT *elements = data;
  NAME(running) total = (NAME(running))elements[0];
  for (int64_t i = 1; i < count; i++)
    elements[i * stride] = (ELEMENT)(total *= (NAME(running))elements[i * stride]);
}

static const st_fold_kernels NAME(folds)[ST_OP_END] = {
    [ST_OP_ADD] = {NAME(add_across), NAME(add_down), NAME(add_scan)},
    [ST_OP_MUL] = {NAME(mul_across), NAME(mul_down), NAME(mul_scan)},
    [ST_OP_MINIMUM] = {NAME(minimum_across), NAME(minimum_down), NULL},
    [ST_OP_MAXIMUM] = {NAME(maximum_across), NAME(maximum_down), NULL},
};
#endif
