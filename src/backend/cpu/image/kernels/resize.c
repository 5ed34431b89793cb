/* The kernels of linear resizing: one blends across a row, and the other between two rows. */
#include "backend/cpu/image/resize.h"

#include "backend/cpu/packet/packet.h"

#define PIXEL_OF(type) __attribute__((vector_size(ST_PIXEL_LANES * sizeof(type)))) type

/* Blends of unsigned values are never out of range, so adding a half and truncating rounds them. */
#define REAL float
#define WEIGHTS narrow
#define WIDENED int32_t
#define FINISH(blend) (int32_t)((blend) + 0.5F)
#define ELEMENT uint8_t
#define NAME(name) name##_uint8
#include "backend/cpu/image/kernels/resize_typed.h"

#define ELEMENT uint16_t
#define NAME(name) name##_uint16
#include "backend/cpu/image/kernels/resize_typed.h"

#undef WIDENED
#undef FINISH
#define WIDENED REAL
#define FINISH(blend) (blend)
#define ELEMENT float
#define NAME(name) name##_float32
#include "backend/cpu/image/kernels/resize_typed.h"

#undef REAL
#undef WEIGHTS
#define REAL double
#define WEIGHTS wide
#define ELEMENT double
#define NAME(name) name##_float64
#include "backend/cpu/image/kernels/resize_typed.h"

const st_resize_table ST_ARCH_NAME(st_resizes) = {{
    [ST_UINT8] = {across_uint8, between_uint8},
    [ST_UINT16] = {across_uint16, between_uint16},
    [ST_FLOAT32] = {across_float32, between_float32},
    [ST_FLOAT64] = {across_float64, between_float64},
}};
