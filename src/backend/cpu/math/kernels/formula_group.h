/* How the pieces of a formula call one another. This is threaded code: each piece gets a group's
   running values in registers, and ends by calling the next, which compiles to a jump. A switch
   would take more instructions to choose a clause than the clause has. */
#ifndef ST_CPU_MATH_KERNELS_FORMULA_GROUP_H
#define ST_CPU_MATH_KERNELS_FORMULA_GROUP_H

#include "backend/cpu/math/formula.h"
#include "backend/cpu/packet/packet.h"

#if ST_PACKET_BYTES
enum { GROUP = ST_GROUP_PACKETS, GROUP_BYTES = GROUP * ST_PACKET_BYTES };

#define EACH_PACKET _Pragma("GCC unroll 8") for (int64_t i = 0; i < GROUP; i++)
#define EACH_VALUE(X) X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7)
#define VALUE_PARAMETER(i) st_raw v##i
#define VALUE_IN_ARRAY(i) v[i]

/* `places` has the address of each slot that is mentioned, from this clause on. Looking those up
   beforehand matters, since each load of a number takes the time of a packet's or more.

   `at` is the position of the group in its row. In a stack, `detail` is the pitches of the places.
   Otherwise it is NULL, but at the end of
   a row that streams or condenses it is a mask of the lanes that belong to the row and to no other
   group. */
#define PIECE_PARAMETERS                                                                           \
  const st_clause *now, char *const *places, int64_t at, const void *detail, uintptr_t kept_start, \
      uintptr_t kept_span, EACH_VALUE(VALUE_PARAMETER)
typedef void (*piece)(PIECE_PARAMETERS);

ST_INLINE bool is_temporary(const char *place, st_temporaries kept) {
  return (uintptr_t)place - kept.start <= kept.span;
}

/* A temporary has the one group at every position. */
ST_INLINE int64_t position_in(const char *place, int64_t at, st_temporaries kept) {
  return at & -(int64_t)!is_temporary(place, kept);
}

ST_INLINE void go_to(const st_clause *next, bool is_stack, char *const *places, int64_t at,
                     const void *detail, st_temporaries kept, const st_raw *v) {
  __asm__(""
          : "+r"(next)); /* Otherwise the compiler keeps both clauses, and runs out of registers. */
  ((piece)next->pieces[is_stack])(next, places, at, detail, kept.start, kept.span,
                                  EACH_VALUE(VALUE_IN_ARRAY));
}

/* The first clause loads, so it is passed whatever the registers hold. */
ST_INLINE void run_group(const st_clause *clauses, bool is_stack, char *const *places, int64_t at,
                         const void *detail, st_temporaries kept) {
  st_raw v[GROUP];
  EACH_PACKET __asm__ volatile("" : "=" ST_PACKET_REGISTER(v[i]));
  go_to(clauses, is_stack, places, at, detail, kept, v);
}
#endif

#endif
