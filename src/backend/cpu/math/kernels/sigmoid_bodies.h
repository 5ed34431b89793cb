/* The sigmoid of floats, as a power from SLEEF and then a division. */

/* Through exp(-|x|), which cannot overflow. */
ST_INLINE PACKET NAME(decay)(PACKET x) {
  return SLEEF(exp, -NAME(magnitude)(x));
}

ST_INLINE PACKET NAME(sigmoid_from_decay)(PACKET x, PACKET decay) {
  return NAME(select)((MASK)(x < 0), decay, NAME(splat)(1)) / (1 + decay);
}

#if ST_HAS_FMA && BITS == 32
/* exp2 is the quicker, short of where it would overflow. What its argument loses in rounding is put
   back before the division. */
ST_INLINE MASK NAME(sigmoid_needs_decay)(PACKET x) {
  return (MASK)(NAME(magnitude)(x) > 87);
}

ST_INLINE PACKET NAME(sigmoid_exponent)(PACKET x) {
  return x * (float)-M_LOG2E;
}

ST_INLINE PACKET NAME(sigmoid_power)(PACKET x) {
  return SLEEF(exp2, NAME(sigmoid_exponent)(x));
}

ST_INLINE PACKET NAME(sigmoid_from_power)(PACKET x, PACKET power) {
  const float ln2 = (float)M_LN2, ln2_rest = (float)(M_LN2 - ln2);
  PACKET exponent = NAME(sigmoid_exponent)(x);
  PACKET lost = NAME(fma)((OPERANDS){exponent, NAME(splat)(-ln2), -x});
  lost = NAME(fma)((OPERANDS){exponent, NAME(splat)(-ln2_rest), lost});
  return 1 / (NAME(fma)((OPERANDS){power, lost, NAME(splat)(1)}) + power);
}
#else
ST_INLINE MASK NAME(sigmoid_needs_decay)(PACKET x) {
  (void)x;
  return (MASK){0};
}

ST_INLINE PACKET NAME(sigmoid_power)(PACKET x) {
  return NAME(decay)(x);
}

ST_INLINE PACKET NAME(sigmoid_from_power)(PACKET x, PACKET power) {
  return NAME(sigmoid_from_decay)(x, power);
}
#endif

ST_INLINE PACKET NAME(sigmoid)(OPERANDS x) {
  PACKET result = NAME(sigmoid_from_power)(x.a, NAME(sigmoid_power)(x.a));
  MASK far = NAME(sigmoid_needs_decay)(x.a);
  if (!NAME(any)(far)) return result;
  return NAME(select)(far, NAME(sigmoid_from_decay)(x.a, NAME(decay)(x.a)), result);
}

/* A division that waits for its own power holds up the next ones, so those of a batch go first. */
static int64_t NAME(sigmoid_batches)(int64_t count, char *out, const char *in) {
  enum { BATCH = 8, PREFETCH_BYTES = 2048 };
  int64_t done = 0;
  for (; done + BATCH * LANES <= count;
       done += BATCH * LANES, in += BATCH * BYTES, out += BATCH * BYTES) {
    PACKET powers[BATCH];
    MASK far = {0};
    for (int i = 0; i < BATCH; i++) far |= NAME(sigmoid_needs_decay)(NAME(load)(in + i * BYTES));
    if (NAME(any)(far)) {
      for (int i = 0; i < BATCH; i++)
        NAME(store)(out + i * BYTES, NAME(sigmoid)((OPERANDS){.a = NAME(load)(in + i * BYTES)}));
      continue;
    }
    for (int i = 0; i < BATCH; i++) {
      st_prefetch(i % 2 ? in : out, PREFETCH_BYTES + i * BYTES);
      powers[i] = NAME(sigmoid_power)(NAME(load)(in + i * BYTES));
    }
    for (int i = 0; i < BATCH; i++)
      NAME(store)(out + i * BYTES, NAME(sigmoid_from_power)(NAME(load)(in + i * BYTES), powers[i]));
  }
  return done;
}
