/* The arithmetic of LU factorisation, for one kind of NUMBER. The includer defines that, the REAL
   that measures it, the BITS of an integer or mask beside it, and their operations. */

typedef NUMBER NAME(square)[ST_SMALL_ORDER][ST_SMALL_ORDER];

/* Replaces `a` by its factors, with partial pivoting. Row i of those comes from row origins[i].
   Returns all ones if that permutation is odd. Rows are exchanged by masks, with no branch or
   computed index. */
ST_INLINE BITS NAME(factorise)(int n, NAME(square) a, BITS *origins) {
  BITS is_odd = {0};
  for (int i = 0; i < n; i++) origins[i] = is_odd + i;
  for (int k = 0; k < n; k++) {
    for (int i = k + 1; i < n; i++) {
      BITS mask = IS_ABOVE(SIZE(a[i][k]), SIZE(a[k][k]));
      BITS difference = (origins[k] ^ origins[i]) & mask;
      for (int j = 0; j < n; j++) EXCHANGE(&a[k][j], &a[i][j], mask);
      origins[k] ^= difference, origins[i] ^= difference;
      is_odd ^= mask;
    }
    for (int i = k + 1; i < n; i++) {
      a[i][k] = DIV(a[i][k], a[k][k]);
      for (int j = k + 1; j < n; j++) a[i][j] = SUB(a[i][j], MUL(a[i][k], a[k][j]));
    }
  }
  return is_odd;
}

/* Gives the greatest sum of the sizes in a row, or NaN if one is not finite. */
ST_INLINE REAL NAME(row_norm)(int n, NAME(square) a) {
  REAL norm = {0}, total = {0};
  for (int i = 0; i < n; i++) {
    REAL sum = SIZE(a[i][0]);
    for (int j = 1; j < n; j++) sum += SIZE(a[i][j]);
    norm = GREATER(sum, norm);
    total += sum;
  }
  return norm + 0 * total;
}

/* Inverts the product of the factors, and returns the norm of that. */
ST_INLINE REAL NAME(invert)(int n, NAME(square) lu, NAME(square) x) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) x[i][j] = OF_REAL(i == j);
    for (int k = 0; k < i; k++)
      for (int j = 0; j <= k; j++) x[i][j] = SUB(x[i][j], MUL(lu[i][k], x[k][j]));
  }
  for (int i = n - 1; i >= 0; i--) {
    NUMBER reciprocal = DIV(OF_REAL(1), lu[i][i]);
    for (int j = 0; j < n; j++) {
      NUMBER rest = x[i][j];
      for (int k = i + 1; k < n; k++) rest = SUB(rest, MUL(lu[i][k], x[k][j]));
      x[i][j] = MUL(rest, reciprocal);
    }
  }
  return NAME(row_norm)(n, x);
}

/* No cofactor is above norm^(n - 1), so a large determinant bounds the condition number. The margin
   allows for the sizes of complex pivots, which are above their moduli. */
ST_INLINE BITS NAME(is_clearly_regular)(int n, NAME(square) lu, REAL norm, double epsilon) {
  REAL determinant = SIZE(lu[0][0]), least = 3 * n * epsilon * norm;
  for (int i = 1; i < n; i++) determinant *= SIZE(lu[i][i]), least *= 1.5 * norm;
  return IS_ABOVE(determinant, least) & IS_ABOVE(least, DBL_MIN / DBL_EPSILON);
}

/* Replaces a right-hand side, in the order of the factors' rows, by the solution. Substitution
   keeps the residual small, which a product with the inverse would not. */
ST_INLINE void NAME(substitute)(int n, NAME(square) lu, NUMBER *x) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < i; k++) x[i] = SUB(x[i], MUL(lu[i][k], x[k]));
  for (int i = n - 1; i >= 0; i--) {
    for (int k = i + 1; k < n; k++) x[i] = SUB(x[i], MUL(lu[i][k], x[k]));
    x[i] = DIV(x[i], lu[i][i]);
  }
}
