/* The four operators on tiny tensors of one dtype and shape, or on such floats and a number. */
#include <string.h>

#include "backend/cpu/runtime/kernels.h"
#include "bind/runtime/arguments.h"
#include "bind/runtime/handle_layout.h"
#include "bind/runtime/quick.h"

/* The number of elements, or 0 unless the tensor is dense and could be a tiny one. */
ST_INLINE int64_t read_form(st_found value, st_tiny_form *form) {
  int64_t count = 1;
  if (!value.full) {
    *form = value.small->form;
    for (int axis = 0; axis < form->ndim; axis++) count *= form->lengths[axis];
    return count;
  }
  const st_tensor *tensor = &value.full->tensor;
  *form = (st_tiny_form){.dtype = (uint8_t)tensor->dtype, .ndim = (uint8_t)tensor->shape.ndim};
  for (int axis = tensor->shape.ndim - 1; axis >= 0; axis--) {
    int64_t length = tensor->shape.lengths[axis];
    if (length > ST_TINY_BYTES || tensor->strides[axis] != count) return 0;
    count *= length;
    if (count * st_itemsize(tensor->dtype) > ST_TINY_BYTES) return 0;
    form->lengths[axis] = (uint8_t)length;
  }
  return count;
}

/* NULL unless the elements are plainly there. A finalizer may have freed or moved them. */
ST_INLINE const void *data_of(const st_state *state, st_found value) {
  const st_handle *full = value.small ? value.small->moved : value.full;
  if (full) return st_is_usual(state, &full->tensor) ? st_tensor_data(&full->tensor) : NULL;
  return value.small->is_freed ? NULL : value.small->data;
}

ST_INLINE bool is_tensor(st_found value) {
  return value.full || value.small;
}

static const void *splat_number(lua_State *L, int index, st_dtype dtype, char *packet) {
  st_number number;
  if (!st_is_float(dtype) || !st_to_number(L, index, &number)) return NULL;
  st_element_store(dtype, packet, number);
  st_splat(packet, packet, st_itemsize(dtype));
  return packet;
}

ST_INLINE bool push_result(lua_State *L, const st_state *state, st_operation operation) {
  int pushed = 0;
  st_tiny_form form, other;
  st_found a = st_find_tensor(L, state, 1, &pushed);
  int64_t count = is_tensor(a) ? read_form(a, &form) : 0;
  if (is_tensor(a) && count == 0) return false;
  st_found b = st_find_tensor(L, state, 2, &pushed);
  unsigned uniform = (unsigned)!is_tensor(a) | (unsigned)!is_tensor(b) << 1;
  if (is_tensor(b)) count = read_form(b, uniform ? &form : &other);
  if (count == 0 || (!uniform && memcmp(&form, &other, sizeof form) != 0)) return false;
  st_kernel kernel = st_math_for(state->engine.arch, form.dtype)->operations[operation];
  _Alignas(ST_MAX_PACKET_BYTES) char packet[ST_MAX_PACKET_BYTES];
  const void *number = uniform ? splat_number(L, is_tensor(a) ? 2 : 1, form.dtype, packet) : NULL;
  if (!kernel || (uniform && !number)) return false;
  st_tiny *result = st_push_tiny_of(L, state, &form, count * st_itemsize(form.dtype));
  const void *in[ST_MAX_ARITY] = {is_tensor(a) ? data_of(state, a) : number,
                                  is_tensor(b) ? data_of(state, b) : number};
  if (!in[0] || !in[1]) return false;
  kernel(count, result->data, in, uniform);
  return true;
}

static int apply(lua_State *L, st_operation operation) {
  const st_state *state = lua_touserdata(L, lua_upvalueindex(1));
  if (state->is_plain && push_result(L, state, operation)) return 1;
  lua_settop(L, 2);
  return st_dispatch(L);
}

#define DEFINE_OPERATOR(name, operation) \
  static int name(lua_State *L) {        \
    return apply(L, operation);          \
  }
DEFINE_OPERATOR(add, ST_OP_ADD)
DEFINE_OPERATOR(sub, ST_OP_SUB)
DEFINE_OPERATOR(mul, ST_OP_MUL)
DEFINE_OPERATOR(divide, ST_OP_DIV)

void st_quicken_operators(lua_State *L) {
  st_quicken(L, -1, "__add", add, 0);
  st_quicken(L, -1, "__sub", sub, 0);
  st_quicken(L, -1, "__mul", mul, 0);
  st_quicken(L, -1, "__div", divide, 0);
}
