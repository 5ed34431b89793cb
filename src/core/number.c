#include "core/number.h"

#include <stdio.h>

#include "core/half.h"

#define MEMBER(constant, name, type, ...) type name;
typedef union {
  ST_DTYPES(MEMBER)
} any_element;

/* Reads the element as one member, so that each case moves a constant size. */
#define LOAD(name) (memcpy(&value.name, element, sizeof value.name), value.name)

st_number st_element_load(st_dtype dtype, const void *element) {
  any_element value;
  switch (dtype) {
  case ST_BOOL: return st_boolean(LOAD(boolean) != 0);
  case ST_INT8: return st_integer(LOAD(int8));
  case ST_INT16: return st_integer(LOAD(int16));
  case ST_INT32: return st_integer(LOAD(int32));
  case ST_UINT8: return st_integer(LOAD(uint8));
  case ST_UINT16: return st_integer(LOAD(uint16));
  case ST_UINT32: return st_integer(LOAD(uint32));
  case ST_INT64:
  case ST_UINT64: return st_integer(LOAD(int64));
  case ST_FLOAT16: return st_real(st_from_float16(LOAD(float16)));
  case ST_BFLOAT16: return st_real(st_from_bfloat16(LOAD(bfloat16)));
  case ST_FLOAT32: return st_real(LOAD(float32));
  case ST_FLOAT64: return st_real(LOAD(float64));
  case ST_COMPLEX64:
    memcpy(&value, element, sizeof value.complex64);
    return st_complex(value.complex64.re, value.complex64.im);
  case ST_COMPLEX128:
    memcpy(&value, element, sizeof value.complex128);
    return st_complex(value.complex128.re, value.complex128.im);
  case ST_NO_DTYPE: break;
  }
  __builtin_unreachable();
}

static uint64_t integer_bits(st_number number) {
  switch (number.kind) {
  case ST_KIND_BOOL:
  case ST_KIND_INTEGER: return (uint64_t)number.integer;
  case ST_KIND_FLOAT:
  case ST_KIND_COMPLEX:
    return number.real < 0 ? (uint64_t)(int64_t)number.real : (uint64_t)number.real;
  }
  __builtin_unreachable();
}

/* Returns a float that rounds to the same 16-bit float as the number itself would. */
static float before_half(st_number number) {
  return st_round_to_odd(number.kind == ST_KIND_FLOAT ? number.real
                                                      : st_signed_to_odd(number.integer));
}

static float to_float32(st_number number) {
  return number.kind >= ST_KIND_FLOAT ? (float)number.real : (float)number.integer;
}

#define STORE(name, ...) \
  memcpy(element, &(any_element){.name = __VA_ARGS__}, sizeof(any_element){0}.name)

void st_element_store(st_dtype dtype, void *element, st_number number) {
  switch (dtype) {
  case ST_BOOL: STORE(boolean, st_number_to_real(number) != 0); break;
  case ST_INT8:
  case ST_UINT8: STORE(uint8, (uint8_t)integer_bits(number)); break;
  case ST_INT16:
  case ST_UINT16: STORE(uint16, (uint16_t)integer_bits(number)); break;
  case ST_INT32:
  case ST_UINT32: STORE(uint32, (uint32_t)integer_bits(number)); break;
  case ST_INT64:
  case ST_UINT64: STORE(uint64, integer_bits(number)); break;
  case ST_FLOAT16: STORE(float16, st_to_float16(before_half(number))); break;
  case ST_BFLOAT16: STORE(bfloat16, st_to_bfloat16(before_half(number))); break;
  case ST_FLOAT32: STORE(float32, to_float32(number)); break;
  case ST_FLOAT64: STORE(float64, st_number_to_real(number)); break;
  case ST_COMPLEX64: STORE(complex64, {to_float32(number), (float)number.imag}); break;
  case ST_COMPLEX128: STORE(complex128, {st_number_to_real(number), number.imag}); break;
  case ST_NO_DTYPE: __builtin_unreachable();
  }
}

st_number st_highest(st_dtype dtype) {
  switch (st_dtype_kind(dtype)) {
  case ST_KIND_BOOL: return st_boolean(true);
  case ST_KIND_FLOAT:
  case ST_KIND_COMPLEX: return st_real(INFINITY);
  case ST_KIND_INTEGER: break;
  }
  int64_t spare_bits = 64 - 8 * st_itemsize(dtype) + st_dtypes[dtype].is_signed;
  return st_integer((int64_t)(UINT64_MAX >> spare_bits));
}

st_number st_lowest(st_dtype dtype) {
  switch (st_dtype_kind(dtype)) {
  case ST_KIND_BOOL: return st_boolean(false);
  case ST_KIND_FLOAT:
  case ST_KIND_COMPLEX: return st_real(-INFINITY);
  case ST_KIND_INTEGER: break;
  }
  return st_integer(st_is_unsigned(dtype) ? 0 : ~st_highest(dtype).integer);
}

bool st_number_fits(st_number number, st_dtype dtype) {
  if (number.kind == ST_KIND_COMPLEX) return st_is_complex(dtype);
  if (!st_is_integer(dtype)) return true;
  if (number.kind == ST_KIND_FLOAT) {
    if (number.real != floor(number.real)) return false;
    if (dtype == ST_UINT64) return number.real >= 0 && number.real < 0x1p64;
    if (number.real < -0x1p63 || number.real >= 0x1p63) return false;
    number = st_integer((int64_t)number.real);
  }
  return dtype == ST_UINT64 || (number.integer >= st_lowest(dtype).integer &&
                                number.integer <= st_highest(dtype).integer);
}

st_status st_element_convert(st_engine *engine, st_dtype dtype, void *element, st_number number) {
  if (!st_number_fits(number, dtype))
    return st_refuse(engine, "%s cannot hold %s%s", st_dtype_name(dtype),
                     st_number_text(number).text,
                     number.kind == ST_KIND_FLOAT ? "; astype truncates and saturates" : "");
  st_element_store(dtype, element, number);
  return ST_OK;
}

st_status st_element_assign(st_engine *engine, st_dtype dtype, void *element, st_number number) {
  if (dtype == ST_BOOL && number.kind != ST_KIND_BOOL)
    return st_refuse(engine,
                     "the number %s does not convert to bool by itself; use a boolean, or "
                     "astype",
                     st_number_text(number).text);
  return st_element_convert(engine, dtype, element, number);
}

/* Replaces the locale's decimal mark, which may be several bytes long, with a point. */
static void restore_decimal_point(char *text) {
  static const char digits[] = "0123456789";
  char *mark = text + (*text == '-');
  mark += strspn(mark, digits);
  if (*mark == '\0' || *mark == 'e') return;
  const char *fraction = mark + strcspn(mark, digits);
  *mark = '.';
  memmove(mark + 1, fraction, strlen(fraction) + 1);
}

st_text st_real_text(double value, char style, int digits) {
  if (isnan(value)) return (st_text){"nan"};
  if (isinf(value)) return value < 0 ? (st_text){"-inf"} : (st_text){"inf"};
  st_text result;
  snprintf(result.text, sizeof result.text,
           style == 'e'   ? "%.*e"
           : style == 'f' ? "%.*f"
                          : "%.*g",
           digits, value);
  restore_decimal_point(result.text);
  return result;
}

st_text st_complex_text(st_text real, st_text imag) {
  st_text result;
  snprintf(result.text, sizeof result.text, "%.100s%s%.100si", real.text,
           imag.text[0] == '-' ? "" : "+", imag.text);
  return result;
}

st_text st_number_text(st_number number) {
  switch (number.kind) {
  case ST_KIND_BOOL: return number.integer ? (st_text){"true"} : (st_text){"false"};
  case ST_KIND_FLOAT: return st_real_text(number.real, 'g', 15);
  case ST_KIND_COMPLEX:
    return st_complex_text(st_real_text(number.real, 'g', 15), st_real_text(number.imag, 'g', 15));
  case ST_KIND_INTEGER: break;
  }
  st_text result;
  snprintf(result.text, sizeof result.text, "%" PRId64, number.integer);
  return result;
}
