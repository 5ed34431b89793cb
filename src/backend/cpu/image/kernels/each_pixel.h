/* Includes the file named by TEMPLATE for each dtype that st_pixel_dtype gives. A template sees the
   ELEMENT, the REAL that it is weighed in, the signed WORD of that size, and packets of those. */
#include "backend/cpu/packet/packet.h"

#define PACKET_OF(type) \
  __attribute__((vector_size(ST_PACKET_BYTES ? ST_PACKET_BYTES : sizeof(type)))) type

typedef PACKET_OF(float) packet_float32;
typedef PACKET_OF(double) packet_float64;
typedef PACKET_OF(int32_t) packet_int32;
typedef PACKET_OF(int64_t) packet_int64;

#define LANES ((int64_t)(sizeof(REALS) / sizeof(REAL)))
#define IS_INTEGER (sizeof(ELEMENT) < sizeof(REAL))
#define SELECT(mask, chosen, otherwise) \
  ((REALS)(((WORDS)(mask) & (WORDS)(chosen)) | (~(WORDS)(mask) & (WORDS)(otherwise))))
#define IS_FINITE(x) ((x)*0 == 0)

#define REAL float
#define REALS packet_float32
#define WORD int32_t
#define WORDS packet_int32

#define ELEMENT uint8_t
#define NAME(name) name##_uint8
#include TEMPLATE
#undef ELEMENT
#undef NAME

#define ELEMENT uint16_t
#define NAME(name) name##_uint16
#include TEMPLATE
#undef ELEMENT
#undef NAME

#define ELEMENT float
#define NAME(name) name##_float32
#include TEMPLATE
#undef ELEMENT
#undef NAME

#undef REAL
#undef REALS
#undef WORD
#undef WORDS
#define REAL double
#define REALS packet_float64
#define WORD int64_t
#define WORDS packet_int64

#define ELEMENT double
#define NAME(name) name##_float64
#include TEMPLATE
#undef ELEMENT
#undef NAME

#define BY_PIXEL_DTYPE(name)                                                               \
  {                                                                                        \
    [ST_UINT8] = name##_uint8, [ST_UINT16] = name##_uint16, [ST_FLOAT32] = name##_float32, \
    [ST_FLOAT64] = name##_float64                                                          \
  }
