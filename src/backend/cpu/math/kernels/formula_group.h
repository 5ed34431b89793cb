/* How the pieces of a formula call one another. This is threaded code: each piece gets a group's
   running values in registers, and ends by calling the next, which compiles to a jump. A switch
   would take more instructions to choose a clause than the clause has. */
#ifndef ST_CPU_MATH_KERNELS_FORMULA_GROUP_H
#define ST_CPU_MATH_KERNELS_FORMULA_GROUP_H

#include "backend/cpu/math/formula.h"
#include "backend/cpu/packet/packet.h"

#if ST_PACKET_BYTES
enum { GROUP = ST_GROUP_PACKETS, GROUP_BYTES = GROUP * ST_PACKET_BYTES };

#define EACH_VALUE(X) X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7)
#define VALUE_PARAMETER(i) st_raw v##i
#define VALUE_IN_ARRAY(i) v[i]

/* `at` is the place of the group in its row. In a stack, `detail` is the pitches. Otherwise it is
   NULL unless the operands are known to be in the first-level cache. At the end of a row that
   streams or condenses, it is a mask of the lanes that belong to the row and to no other group. */
#define PIECE_PARAMETERS                                                    \
  const st_clause *now, char *const *slots, int64_t at, const void *detail, \
      EACH_VALUE(VALUE_PARAMETER)
typedef void (*piece)(PIECE_PARAMETERS);

ST_INLINE void go_to(const st_clause *next, bool is_stack, char *const *slots, int64_t at,
                     const void *detail, const st_raw *v) {
  ((piece)next->pieces[is_stack])(next, slots, at, detail, EACH_VALUE(VALUE_IN_ARRAY));
}

ST_INLINE void run_group(const st_clause *clauses, char *const *slots, int64_t at,
                         const char *fresh) {
  go_to(clauses, false, slots, at, fresh, (st_raw[GROUP]){0});
}

/* The formula must neither stream nor condense. */
ST_INLINE void run_cached_group(const st_clause *clauses, char *const *slots, int64_t at) {
  go_to(clauses, false, slots, at, slots, (st_raw[GROUP]){0});
}
#endif

#endif
