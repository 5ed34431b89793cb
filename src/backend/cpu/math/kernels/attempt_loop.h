/* The loop of the functions that have an attempt. Each step of an attempt waits for the one before,
   so this works on a group of packets at once. */

#if defined(IS_FLOAT) && ST_HAS_FMA
#define GROUP 4

typedef ATTEMPT (*NAME(attempter))(OPERANDS);

#define LIST_ATTEMPT(constant, name, mender) [constant] = NAME(attempt_##name),
static const NAME(attempter) NAME(attempts)[ST_OP_END] = {[ST_OP_POW] = NAME(attempt_pow),
                                                          [ST_OP_HYPOT] = NAME(attempt_hypot),
#ifdef st_rough_rsqrt_float32
                                                          [ST_OP_RSQRT] = NAME(attempt_rsqrt),
#endif
                                                          ATTEMPTED_FUNCTIONS(LIST_ATTEMPT)};
#undef LIST_ATTEMPT

/* Stores the results of a group of packets and returns true, unless any lane is rare. If
   `first` is given, it computes the first packet. */
ST_INLINE bool NAME(attempt_group)(NAME(attempter) attempt, PACKET (*first)(OPERANDS), char *out,
                                   const char *a, int64_t a_step, const char *b, int64_t b_step) {
  PACKET values[GROUP];
  MASK is_rare = {0};
#pragma GCC unroll 4
  for (int i = 0; i < GROUP; i++, a += LANES * a_step, b += LANES * b_step) {
    const OPERANDS x = {.a = NAME(load)(a), .b = NAME(load)(b)};
    const ATTEMPT tried = first && i == 0 ? (ATTEMPT){.value = first(x)} : attempt(x);
    values[i] = tried.value;
    is_rare |= tried.is_rare;
  }
  if (__builtin_expect(NAME(any)(is_rare), false)) return false;
#pragma GCC unroll 4
  for (int i = 0; i < GROUP; i++) NAME(store)(out + i * BYTES, values[i]);
  return true;
}

/* Computes the whole packets among `count` elements, and returns how many elements it has done, or
   0 if the operation has no attempt. A step is the distance between an operand's elements. Unless
   it works in place, its last group steps back to end with the row. */
ST_INLINE int64_t NAME(attempt_loop)(st_operation operation, PACKET (*body)(OPERANDS),
                                     int64_t count, char *out, const char *a, int64_t a_step,
                                     const char *b, int64_t b_step) {
  const NAME(attempter) attempt = NAME(attempts)[operation];
  if (!attempt) return 0;
  /* This attempt spares the divider, which then has time for one root in each group. */
  PACKET (*const first)(OPERANDS) = operation == ST_OP_RSQRT ? body : NULL;
  const bool may_overlap = out != a && out != b && count >= GROUP * LANES;
  if (!may_overlap) count &= -LANES;
  const int64_t last = count - GROUP * LANES, end_of_groups = may_overlap ? count : last + 1;
  for (int64_t i = 0; i < count;) {
    for (; i < end_of_groups; i += GROUP * LANES) {
      i = st_min(i, last);
      if (!NAME(attempt_group)(attempt, first, out + i * SIZE, a + i * a_step, a_step,
                               b + i * b_step, b_step))
        break;
    }
    for (; operation == ST_OP_EXP && i < end_of_groups; i += GROUP * LANES) {
      i = st_min(i, last);
      if (!NAME(attempt_group)(NAME(attempt_masked_exp), NULL, out + i * SIZE, a + i * a_step,
                               a_step, b + i * b_step, b_step))
        break;
    }
    /* Rare lanes come in crowds, so the next few groups are not worth trying either. */
#pragma GCC unroll 1
    for (const int64_t end = st_min(i + 8 * GROUP * LANES, count); i < end; i += LANES) {
      i = st_min(i, count - LANES);
      OPERANDS x = {.a = NAME(load)(a + i * a_step), .b = NAME(load)(b + i * b_step)};
      NAME(store)(out + i * SIZE, body(x));
    }
  }
  return count;
}

#undef GROUP
#else
ST_INLINE int64_t NAME(attempt_loop)(st_operation operation, PACKET (*body)(OPERANDS),
                                     int64_t count, char *out, const char *a, int64_t a_step,
                                     const char *b, int64_t b_step) {
  (void)operation, (void)body, (void)count, (void)out, (void)a, (void)a_step, (void)b, (void)b_step;
  return 0;
}
#endif
