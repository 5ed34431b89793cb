/* solve, inv, det and slogdet for two tiny real matrices at a time, one in each lane of the packet
   that every processor has. The arithmetic is that of small.c, so the bits are the same. */
#include "backend/cpu/linalg/small.h"

typedef double pair __attribute__((vector_size(16)));
typedef int64_t pair_bits __attribute__((vector_size(16)));

ST_INLINE void exchange_lanes(pair *x, pair *y, pair_bits mask) {
  pair_bits difference = ((pair_bits)*x ^ (pair_bits)*y) & mask;
  *x = (pair)((pair_bits)*x ^ difference), *y = (pair)((pair_bits)*y ^ difference);
}

ST_INLINE pair greater_lanes(pair x, pair y) {
  exchange_lanes(&x, &y, (pair_bits)(x > y));
  return y;
}

ST_INLINE bool are_both_set(pair_bits mask) {
  return mask[0] & mask[1];
}

#define NUMBER pair
#define REAL pair
#define BITS pair_bits
#define NAME(name) name##_pairs
#define OF_REAL(x) ((pair){(x), (x)})
#define IS_ABOVE(x, y) ((pair_bits)((x) > (y)))
#define GREATER greater_lanes
#define SIZE(x) ((pair)((pair_bits)(x)&INT64_MAX))
#define SUB(x, y) ((x) - (y))
#define MUL(x, y) ((x) * (y))
#define DIV(x, y) ((x) / (y))
#define EXCHANGE exchange_lanes
#include "backend/cpu/linalg/small_lu.h"

ST_INLINE pair load_pair(st_dtype dtype, const char *data, int64_t first, int64_t second) {
  return (pair){st_load_entry(dtype, data, first).re, st_load_entry(dtype, data, second).re};
}

ST_INLINE void store_pair(st_dtype dtype, char *data, int64_t first, int64_t second, pair value) {
  st_store_entry(dtype, data, first, (st_complex128){value[0], 0});
  st_store_entry(dtype, data, second, (st_complex128){value[1], 0});
}

/* These three return false, and store nothing, unless both matrices are ordinary. */
ST_INLINE bool store_determinants(const st_problem *problem, st_dtype dtype, int n, int64_t place,
                                  square_pairs lu, pair_bits is_odd) {
  pair product = (pair)((pair_bits)OF_REAL(1) | (is_odd & INT64_MIN));
  pair_bits is_moderate = {-1, -1};
  for (int i = 0; i < n; i++) {
    is_moderate &= IS_ABOVE(SIZE(lu[i][i]), 0x1p-99) & IS_ABOVE(0x1p99, SIZE(lu[i][i]));
    product *= lu[i][i];
  }
  if (!are_both_set(is_moderate)) return false;
  if (problem->job->task == ST_LINALG_SLOGDET) {
    const pair size = SIZE(product);
    store_pair(dtype, problem->results[1], place, place + 1, (pair){log(size[0]), log(size[1])});
    product /= size;
  }
  store_pair(dtype, problem->results[0], place, place + 1, product);
  return true;
}

ST_INLINE bool store_inverses(const st_problem *problem, st_dtype dtype, int n, int64_t place,
                              square_pairs lu, const pair_bits *origins, pair norm) {
  square_pairs x;
  if (!are_both_set(IS_ABOVE(1.0, norm * invert_pairs(n, lu, x) * st_epsilon_of(dtype))))
    return false;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      store_pair(dtype, problem->results[0], (place * n + i) * n + origins[j][0],
                 ((place + 1) * n + i) * n + origins[j][1], x[i][j]);
  return true;
}

ST_INLINE bool store_solutions(const st_problem *problem, st_dtype dtype, int n, int64_t place,
                               int64_t step, square_pairs lu, const pair_bits *origins, pair norm) {
  int64_t sides = problem->sides;
  if (!are_both_set(is_clearly_regular_pairs(n, lu, norm, st_epsilon_of(dtype)))) return false;
  for (int64_t side = 0; side < sides; side++) {
    pair x[ST_TINY_ORDER];
    for (int i = 0; i < n; i++)
      x[i] = load_pair(dtype, problem->b.data,
                       place * step + st_place_in(problem->b, origins[i][0], side),
                       (place + 1) * step + st_place_in(problem->b, origins[i][1], side));
    substitute_pairs(n, lu, x);
    for (int i = 0; i < n; i++)
      store_pair(dtype, problem->results[0], (place * n + i) * sides + side,
                 ((place + 1) * n + i) * sides + side, x[i]);
  }
  return true;
}

ST_INLINE int64_t run_pairs(const st_problem *problem, st_dtype dtype, int n, int64_t count) {
  const st_linalg_job *job = problem->job;
  int axis = job->a->shape.ndim - 3;
  int64_t step = job->a->strides[axis], side_step = job->b ? job->b->strides[axis] : 0, place = 0;
  for (; place + 1 < count; place += 2) {
    square_pairs lu;
    pair_bits origins[ST_TINY_ORDER];
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        int64_t first = place * step + st_place_in(problem->a, i, j);
        lu[i][j] = load_pair(dtype, problem->a.data, first, first + step);
      }
    pair norm = row_norm_pairs(n, lu);
    if (!are_both_set(IS_ABOVE(0x1p200, norm))) break;
    pair_bits is_odd = factorise_pairs(n, lu, origins);
    bool is_stored = st_is_determinant(job->task)
                         ? store_determinants(problem, dtype, n, place, lu, is_odd)
                     : job->task == ST_LINALG_INV
                         ? store_inverses(problem, dtype, n, place, lu, origins, norm)
                         : store_solutions(problem, dtype, n, place, side_step, lu, origins, norm);
    if (!is_stored) break;
  }
  return place;
}

ST_INLINE int64_t run_order(const st_problem *problem, st_dtype dtype, int64_t count) {
  if (problem->rows == 2) return run_pairs(problem, dtype, 2, count);
  return problem->rows == 3 ? run_pairs(problem, dtype, 3, count)
                            : run_pairs(problem, dtype, 4, count);
}

bool st_pairs_suit(const st_problem *problem) {
  st_linalg_task task = problem->job->task;
  return (task == ST_LINALG_SOLVE || task == ST_LINALG_INV || st_is_determinant(task)) &&
         problem->job->a->shape.ndim > 2 && !st_is_complex(problem->dtype) && problem->rows >= 2 &&
         problem->rows <= ST_TINY_ORDER;
}

int64_t st_eliminate_pairs(const st_problem *problem, int64_t count) {
  return problem->dtype == ST_FLOAT64 ? run_order(problem, ST_FLOAT64, count)
                                      : run_order(problem, ST_FLOAT32, count);
}
