/* Turns values into keys and back. These loops never branch, so they become packet code. */
#include "backend/cpu/sort/keys.h"

#include "backend/cpu/packet/packet.h"

#define KEY st_key32
#define SIGNED_KEY int32_t
#define INFINITE INT32_C(0x7f800000)
#define NAME(name) name##_narrow
#include "backend/cpu/sort/kernels/keys_sized.h"

#define KEY st_key64
#define SIGNED_KEY int64_t
#define INFINITE INT64_C(0x7ff0000000000000)
#define NAME(name) name##_wide
#include "backend/cpu/sort/kernels/keys_sized.h"

const st_key_table ST_ARCH_NAME(st_keys) = {
    {encode_narrow, decode_narrow, range_narrow, pack_narrow},
    {encode_wide, decode_wide, range_wide, pack_wide}};
