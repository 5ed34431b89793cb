#include "backend/opencl/sort/sort_key.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

st_key_rule st_key_rule_of(st_dtype dtype, bool descending) {
  uint64_t sign = st_dtypes[dtype].is_signed ? UINT64_C(1) << (8 * st_itemsize(dtype) - 1) : 0;
  st_key_rule rule = {descending ? ~sign : sign, 0, UINT64_MAX};
  st_element infinity = {0};
  switch (st_dtype_kind(dtype)) {
  case ST_KIND_BOOL: rule.ceiling = 1; break;
  case ST_KIND_INTEGER:
  case ST_KIND_COMPLEX: break;
  case ST_KIND_FLOAT: st_element_store(dtype, &infinity, st_real(INFINITY)); break;
  }
  memcpy(&rule.infinity, &infinity, sizeof rule.infinity);
  return rule;
}

st_status st_opencl_key_kernel(st_engine *engine, const st_tensor *tensor, const char *text,
                               const char *name, const st_device_kernel **kernel) {
  char options[32];
  snprintf(options, sizeof options, "-D WORD=%s", st_opencl_word(st_itemsize(tensor->dtype)));
  st_kernel_source source = {.options = options, .files = {st_kernel_text_sort_key, text}};
  return st_opencl_kernel(engine, st_tensor_device(tensor), &source, name, kernel);
}
