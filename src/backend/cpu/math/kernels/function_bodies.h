/* The packet bodies of the exponential, the logarithm, the trigonometric functions and their kin.

   With a fused multiply-add, each has an *attempt*: code with no branch, which is right for all but
   the rare lanes that it marks. A slower function mends those. Other architectures use a library
   throughout. After any change, run `make conformance-functions conformance-float32`. */

#include "backend/cpu/math/kernels/library_bodies.h"

typedef struct {
  PACKET value;
  MASK is_rare;
} NAME(attempt);
#define ATTEMPT NAME(attempt)

#if ST_HAS_FMA
#include "backend/cpu/math/kernels/function_tables.h"
#include "backend/cpu/math/kernels/function_tools.h"

#include "backend/cpu/math/kernels/angle_attempts.h"
#include "backend/cpu/math/kernels/exponential_attempts.h"
#include "backend/cpu/math/kernels/logarithm_attempts.h"

#define DEFINE_BODY(name, mender)                                              \
  ST_INLINE PACKET NAME(name)(OPERANDS x) {                                    \
    ATTEMPT tried = NAME(attempt_##name)(x);                                   \
    if (__builtin_expect(!NAME(any)(tried.is_rare), true)) return tried.value; \
    return NAME(select)(tried.is_rare, NAME(mender##_##name)(x), tried.value); \
  }
#else
#define DEFINE_BODY(name, mender)           \
  ST_INLINE PACKET NAME(name)(OPERANDS x) { \
    return NAME(library_##name)(x);         \
  }
#endif

/* X(constant, name, the prefix of the function that mends rare lanes) */
#define ATTEMPTED_FUNCTIONS(X)    \
  X(ST_OP_EXP, exp, rare)         \
  X(ST_OP_EXP2, exp2, library)    \
  X(ST_OP_EXPM1, expm1, rare)     \
  X(ST_OP_SINH, sinh, rare)       \
  X(ST_OP_COSH, cosh, rare)       \
  X(ST_OP_TANH, tanh, library)    \
  X(ST_OP_SIGMOID, sigmoid, rare) \
  X(ST_OP_ERF, erf, library)      \
  X(ST_OP_ERFC, erfc, library)    \
  X(ST_OP_LOG, log, rare)         \
  X(ST_OP_LOG2, log2, rare)       \
  X(ST_OP_LOG10, log10, rare)     \
  X(ST_OP_LOG1P, log1p, library)  \
  X(ST_OP_ASINH, asinh, library)  \
  X(ST_OP_ACOSH, acosh, library)  \
  X(ST_OP_ATANH, atanh, library)  \
  X(ST_OP_CBRT, cbrt, library)    \
  X(ST_OP_SIN, sin, library)      \
  X(ST_OP_COS, cos, library)      \
  X(ST_OP_TAN, tan, library)      \
  X(ST_OP_ASIN, asin, library)    \
  X(ST_OP_ACOS, acos, library)    \
  X(ST_OP_ATAN, atan, library)    \
  X(ST_OP_ATAN2, atan2, library)

#define DEFINE_LISTED_BODY(constant, name, mender) DEFINE_BODY(name, mender)
ATTEMPTED_FUNCTIONS(DEFINE_LISTED_BODY)
DEFINE_BODY(any_power, rare)

#undef DEFINE_LISTED_BODY
#undef DEFINE_BODY
