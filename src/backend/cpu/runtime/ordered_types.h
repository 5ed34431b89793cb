/* The dtypes whose elements C can compare as they are. */
#ifndef ST_CPU_RUNTIME_ORDERED_TYPES_H
#define ST_CPU_RUNTIME_ORDERED_TYPES_H

/* X(CONSTANT, C type) */
#define ST_ORDERED_TYPES(X) \
  X(ST_INT8, int8_t)        \
  X(ST_INT16, int16_t)      \
  X(ST_INT32, int32_t)      \
  X(ST_INT64, int64_t)      \
  X(ST_UINT8, uint8_t)      \
  X(ST_UINT16, uint16_t)    \
  X(ST_UINT32, uint32_t)    \
  X(ST_UINT64, uint64_t)    \
  X(ST_FLOAT32, float)      \
  X(ST_FLOAT64, double)

#endif
