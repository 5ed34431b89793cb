/* Definitions that the kernels of matrix products share. Their elements have the type ELEMENT. */

#if IS_FLOAT
#define MULTIPLY_ADD mad
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

/* The kernels compute c = a * b + bias. The bias has an element for each row, from `bias_start` on.
   If that is negative, there is no bias. matmul.cl or convolve.cl defines `operands`. */
#define PRODUCT_PARAMETERS                                                                    \
  long first_group, global ELEMENT *c, global const ELEMENT *restrict a,                      \
      global const ELEMENT *restrict b, global const ELEMENT *restrict bias, long bias_start, \
      operands job

/* Holds the offsets of the three matrices of one product in a batch, and of its share of the bias.
 */
typedef struct {
  long a, b, c, bias;
} starts;

/* Without tiles, each work-item makes `run` of the `total` results. */
typedef struct {
  long total, run;
} shares;

#define EACH_RESULT(number, share)                                                  \
  for (idx number = GROUP_NUMBER * get_local_size(0) * share.run + get_local_id(0), \
           end = min(number + (long)get_local_size(0) * share.run, share.total);    \
       number < end; number += get_local_size(0))
