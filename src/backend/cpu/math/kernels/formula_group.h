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
/* A piece works on `count` packets, which are a group or a pair. */
#define EACH_OF_COUNT _Pragma("GCC unroll 16") for (int64_t i = 0; i < count; i++)
#define EACH_VALUE(X) X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7)
#define VALUE_PARAMETER(i) st_raw v##i
#define VALUE_IN_ARRAY(i) v[i]

/* Only eight packets can be passed in registers, so the second group of a pair stays in registers
   of its own. Any call of the C library could change those, and pieces make none once they are
   optimised, unless a sanitizer adds them. */
#if ST_PACKET_BYTES == 64 && defined(__OPTIMIZE__) && !defined(__clang__) && \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define HAS_PAIRS 1
#define EACH_SECOND(X) X(0, 16) X(1, 17) X(2, 18) X(3, 19) X(4, 20) X(5, 21) X(6, 22) X(7, 23)
#else
#define HAS_PAIRS 0
#define EACH_SECOND(X)
#endif
#define DECLARE_SECOND(i, number) register st_raw second##i __asm__("zmm" #number);
EACH_SECOND(DECLARE_SECOND)

/* These read and write one of the running values. `v` has those of the first group. */
#define GET_SECOND(k, number) \
  if (i == GROUP + (k)) return second##k;
ST_INLINE st_raw get_value(const st_raw *v, int64_t i) {
  EACH_SECOND(GET_SECOND)
  return v[i];
}

/* The empty statements keep the packets in their order, which memory serves fastest. */
#define KEEP_IN_ORDER(packet) __asm__ volatile("" : "+" ST_PACKET_REGISTER(packet))
#define SET_SECOND(k, number) \
  if (i == GROUP + (k)) {     \
    second##k = value;        \
    KEEP_IN_ORDER(second##k); \
    return;                   \
  }
ST_INLINE void set_value(st_raw *v, int64_t i, st_raw value) {
  EACH_SECOND(SET_SECOND)
  v[i] = value;
  KEEP_IN_ORDER(v[i]);
}

/* `places` has the address of each slot that is mentioned, from this clause on. Looking those up
   beforehand matters, since each load of a number takes the time of a packet's or more.

   `at` is the position of the group in its row. In a stack, `detail` is the pitches of the places.
   Otherwise it is NULL, but at the end of a row that streams or condenses it is a mask of the lanes
   that belong to the row and to no other group. */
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

ST_INLINE void go_to(const st_clause *next, st_piece_form form, char *const *places, int64_t at,
                     const void *detail, st_temporaries kept, const st_raw *v) {
  /* Otherwise the compiler keeps both clauses, and runs out of registers. */
  __asm__("" : "+r"(next));
  ((piece)next->pieces[form])(next, places, at, detail, kept.start, kept.span,
                              EACH_VALUE(VALUE_IN_ARRAY));
}

/* The first clause loads, so it is passed whatever the registers hold. */
ST_INLINE void run_group(const st_clause *clauses, st_piece_form form, char *const *places,
                         int64_t at, const void *detail, st_temporaries kept) {
  st_raw v[GROUP];
  EACH_PACKET __asm__ volatile("" : "=" ST_PACKET_REGISTER(v[i]));
  go_to(clauses, form, places, at, detail, kept, v);
}
#endif

#endif
