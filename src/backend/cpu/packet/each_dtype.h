/* Includes the file named by TEMPLATE once for each real dtype that arithmetic is done in, through
   typed.h. The preprocessor cannot loop over ST_REAL_DTYPES to include a file, but the tables that
   are built from that list do not compile if a dtype is missing here. */

#define DTYPE boolean
#define ELEMENT uint8_t
#define BITS 8
#define IS_BOOL 1
#include "backend/cpu/packet/typed.h"

#define DTYPE int8
#define ELEMENT int8_t
#define BITS 8
#define IS_SIGNED 1
#include "backend/cpu/packet/typed.h"

#define DTYPE int16
#define ELEMENT int16_t
#define BITS 16
#define IS_SIGNED 1
#include "backend/cpu/packet/typed.h"

#define DTYPE int32
#define ELEMENT int32_t
#define BITS 32
#define IS_SIGNED 1
#include "backend/cpu/packet/typed.h"

#define DTYPE int64
#define ELEMENT int64_t
#define BITS 64
#define IS_SIGNED 1
#include "backend/cpu/packet/typed.h"

#define DTYPE uint8
#define ELEMENT uint8_t
#define BITS 8
#define IS_UNSIGNED 1
#include "backend/cpu/packet/typed.h"

#define DTYPE uint16
#define ELEMENT uint16_t
#define BITS 16
#define IS_UNSIGNED 1
#include "backend/cpu/packet/typed.h"

#define DTYPE uint32
#define ELEMENT uint32_t
#define BITS 32
#define IS_UNSIGNED 1
#include "backend/cpu/packet/typed.h"

#define DTYPE uint64
#define ELEMENT uint64_t
#define BITS 64
#define IS_UNSIGNED 1
#include "backend/cpu/packet/typed.h"

#define DTYPE float32
#define ELEMENT float
#define BITS 32
#define IS_FLOAT 1
#include "backend/cpu/packet/typed.h"

#define DTYPE float64
#define ELEMENT double
#define BITS 64
#define IS_FLOAT 1
#include "backend/cpu/packet/typed.h"
