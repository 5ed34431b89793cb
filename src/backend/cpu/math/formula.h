/* A run of cheap operations whose values stay in the processor's registers. Its clauses update one
   running value, a group of packets at a time, so all operands are read side by side and choosing a
   clause costs little per element. Each operation still rounds by itself.

   The lanes of a formula have one width, and a bool is a lane of all ones or all zeros. */
#ifndef ST_CPU_MATH_FORMULA_H
#define ST_CPU_MATH_FORMULA_H

#include "backend/cpu/runtime/arch.h"
#include "core/read_ahead.h"

/* A group is as many packets as a function can be passed in registers. */
enum { ST_GROUP_PACKETS = 8, ST_MAX_GROUP_BYTES = ST_GROUP_PACKETS * ST_MAX_PACKET_BYTES };

/* A processor with registers to spare also runs pairs of groups. */
enum { ST_TEMPORARY_BYTES = 2 * ST_MAX_GROUP_BYTES };

/* A formula reads and writes at most this many slots, and has at most as many temporaries: slots of
   a pair of groups, for values that only it reads. A slot whose elements are spaced counts that
   many times. */
enum { ST_MOST_PORTS = 28, ST_MOST_SPACING = 4 };

/* An operation may load and keep three operands, take two clauses, be kept and stored, and end a
   formula. A build that makes no tail calls takes a stack frame for each clause. */
enum { ST_CLAUSES_PER_NODE = 11, ST_MOST_FORMULA_NODES = 64 };
enum { ST_MOST_MENTIONS = ST_CLAUSES_PER_NODE * ST_MOST_FORMULA_NODES };

/* What a clause does with the running value v and the slots x and y. */
typedef enum {
  ST_CLAUSE_NONE,
  ST_CLAUSE_LOAD,
  ST_CLAUSE_LOAD_FLAGS, /* from bools */
  ST_CLAUSE_LOAD_BYTES, /* casts from uint8 */
  ST_CLAUSE_LOAD_INT16,
  ST_CLAUSE_LOAD_UINT16,
  /* These read every second, third or fourth element. */
  ST_CLAUSE_LOAD_SPACED,
  ST_CLAUSE_LOAD_SPACED_BYTES,

  /* These leave v as it is, and a formula ends with one. */
  ST_CLAUSE_STORE,
  ST_CLAUSE_STREAM, /* past the caches */
  ST_CLAUSE_STORE_FLAGS,
  ST_CLAUSE_STORE_BYTES, /* casts to uint8 */
  ST_CLAUSE_CONDENSE,    /* stores one packet for each group, with the same sum */

  ST_CLAUSE_FROM_FLAG,
  ST_CLAUSE_FROM_INT32,
  ST_CLAUSE_NEG,
  ST_CLAUSE_BNOT,
  ST_CLAUSE_ABS,
  ST_CLAUSE_SQUARE,
  ST_CLAUSE_SQRT,
  ST_CLAUSE_ROUND,
  ST_CLAUSE_FLOOR,

  ST_CLAUSE_ADD, /* v + x, and so on */
  ST_CLAUSE_SUB,
  ST_CLAUSE_MUL,
  ST_CLAUSE_DIV,
  ST_CLAUSE_BAND,
  ST_CLAUSE_BOR,
  ST_CLAUSE_BXOR,
  ST_CLAUSE_MINIMUM,
  ST_CLAUSE_MAXIMUM,
  ST_CLAUSE_EQ,
  ST_CLAUSE_NE,
  ST_CLAUSE_LT,
  ST_CLAUSE_LE,
  ST_CLAUSE_REPLACE_NAN, /* where(v == v, v, x) */
  ST_CLAUSE_SUB_FROM,    /* x - v */
  ST_CLAUSE_DIV_INTO,    /* x / v */
  ST_CLAUSE_GT,
  ST_CLAUSE_GE,

  ST_CLAUSE_ADD_PRODUCT,  /* v + x * y */
  ST_CLAUSE_SUB_PRODUCT,  /* v - x * y */
  ST_CLAUSE_ADD_DISTANCE, /* v + (x - y) * (x - y) */
  ST_CLAUSE_CHOOSE,       /* where(v, x, y) */
  ST_CLAUSE_KEEP_IF,      /* where(y, v, x) */
  ST_CLAUSE_REPLACE_IF,   /* where(y, x, v) */
  ST_CLAUSE_ADD_SQUARE,   /* v + x * x */
  ST_CLAUSE_SUB_SQUARE,

  /* v & x and v | x, for bools in memory. */
  ST_CLAUSE_AND_FLAGS,
  ST_CLAUSE_OR_FLAGS,

  /* These add elements that are spaced, or those of y times a uniform x. */
  ST_CLAUSE_ADD_SPACED,
  ST_CLAUSE_ADD_SPACED_PRODUCT,
  ST_CLAUSE_ADD_SPACED_BYTES,
  ST_CLAUSE_ADD_SPACED_BYTES_PRODUCT,

  /* v & (x == y), and so on, for a uniform y. */
  ST_CLAUSE_AND_EQ,
  ST_CLAUSE_AND_LT,
  ST_CLAUSE_AND_LE,
  ST_CLAUSE_AND_GT,
  ST_CLAUSE_AND_GE,
  ST_CLAUSE_OR_EQ,
  ST_CLAUSE_OR_LT,
  ST_CLAUSE_OR_LE,
  ST_CLAUSE_OR_GT,
  ST_CLAUSE_OR_GE,
  ST_CLAUSE_CODES
} st_clause_code;

/* A piece is the function that runs one kind of clause. Only the kernel knows its real type. */
typedef void (*st_piece)(void);

typedef enum { ST_FOR_GROUP, ST_FOR_PAIR, ST_FOR_STACK, ST_PIECE_FORMS } st_piece_form;

typedef struct {
  st_piece pieces[ST_PIECE_FORMS]; /* all NULL after the last clause */
} st_clause;

/* A port is a slot with an element for each place, which a formula reads, or else writes and
   may then read. */
typedef struct {
  int16_t slot;
  uint8_t itemsize, spacing; /* the elements are `spacing` items apart */
  bool is_written, is_prefetched;
} st_port;

typedef struct st_formula st_formula;

/* Returns how many values it has written. With `in_place`, a slot that it writes may be exactly one
   that it reads. `slots` is as before when it returns. It fetches some of what is `due`, if that is
   given. */
typedef int64_t (*st_formula_kernel)(const st_formula *formula, char **slots, int64_t count,
                                     bool in_place, st_due *due);

/* Runs on ST_GROUP_PACKETS rows at once, with a packet of each in a group. Such a stack wastes less
   on short rows. There are that many at least. They hold a packet at least, are `pitches[slot]`
   bytes apart, and are not worked on in place. */
typedef void (*st_stack_kernel)(const st_formula *formula, char *const *slots, int64_t rows,
                                int64_t count, const int64_t *pitches);

struct st_formula {
  st_formula_kernel run;     /* of the table that its pieces are from */
  st_stack_kernel run_stack; /* NULL unless that is quicker */
  const st_clause *clauses;
  const int16_t *mentions; /* the slots x and y of each clause in turn */
  const st_port *ports;    /* the last one is written */
  int16_t mention_count;
  int16_t first_temporary; /* a slot. The temporaries follow each other in memory too */
  uint8_t temporary_count;
  uint8_t port_count;
  uint8_t width; /* of a lane, in bytes */
  bool streams, condenses, prefetches;
};

/* The first and the last of a formula's temporaries are `span` bytes apart. */
typedef struct {
  uintptr_t start, span;
} st_temporaries;

static inline st_temporaries st_temporaries_of(const st_formula *formula, char *const *slots) {
  const uintptr_t count = formula->temporary_count;
  if (count == 0) return (st_temporaries){0, 0};
  return (st_temporaries){(uintptr_t)slots[formula->first_temporary],
                          (count - 1) * ST_TEMPORARY_BYTES};
}

/* Clauses are listed by their code, and then by a bit each for whether x and y are uniform, or for
   a spaced load by the spacing less 1. A few that read one row have a twin, which realigns that
   row, at ST_SHIFTED more. */
enum { ST_SHIFTED = 4 };
typedef st_clause st_pieces[ST_CLAUSE_CODES][ST_SHIFTED + 2];

typedef struct {
  st_formula_kernel run; /* NULL where there are no packets, and so no formulas */
  st_stack_kernel run_stack;
  int group_bytes;
  /* The pieces that do not mind how a lane's bits are read are listed only for st_word_dtype. */
  const st_pieces *of[ST_DTYPE_COUNT];
} st_formula_table;

ST_DECLARE_PER_ARCH(st_formula_table, st_formulas);

#endif
