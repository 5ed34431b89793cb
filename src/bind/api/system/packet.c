/* st.packet: the SIMD architectures and their alignment. lua/striate/library/packet.lua adds the
   functions that count elements. */
#include "backend/arch.h"
#include "bind/runtime/arguments.h"

static st_arch opt_arch(st_call *call, int index) {
  st_arch arch = call->engine->arch;
  if (!lua_isnil(call->L, index))
    st_require(
        call, st_arch_named(call->engine, st_check_string(call, index, "the architecture"), &arch));
  return arch;
}

static int list_archs(st_call *call) {
  lua_newtable(call->L);
  int count = 0;
  for (st_arch arch = ST_ARCH_PLAIN; arch < ST_ARCH_COUNT; arch++) {
    if (!st_arch_runs(arch)) continue;
    lua_pushstring(call->L, st_arch_name(arch));
    lua_rawseti(call->L, -2, ++count);
  }
  return 1;
}

static int get_arch(st_call *call) {
  lua_pushstring(call->L, st_arch_name(call->engine->arch));
  return 1;
}

static int set_arch(st_call *call) {
  st_require(call, st_arch_select(call->engine, st_check_string(call, 1, "the architecture")));
  return 0;
}

static int align_bytes(st_call *call) {
  lua_pushinteger(call->L, st_arch_alignment(opt_arch(call, 1)));
  return 1;
}

static bool rows_are_aligned(const st_tensor *tensor, int64_t alignment) {
  int64_t size = st_itemsize(tensor->dtype);
  if (tensor->chain || ((intptr_t)tensor->storage->data + tensor->offset * size) % alignment != 0)
    return false;
  for (int axis = 0; axis < tensor->shape.ndim - 1; axis++)
    if (tensor->shape.lengths[axis] > 1 && tensor->strides[axis] * size % alignment != 0)
      return false;
  return true;
}

static int check_align(st_call *call) {
  int64_t alignment = st_arch_alignment(opt_arch(call, 2));
  const st_tensor *tensor = st_to_tensor(call, 1);
  if (!tensor && lua_type(call->L, 1) != LUA_TNUMBER)
    st_raise_expected(call, 1, "the first argument", "a tensor or a byte count");
  lua_pushboolean(call->L, tensor ? rows_are_aligned(tensor, alignment)
                                  : st_check_count(call, 1, "the byte count") % alignment == 0);
  return 1;
}

const st_function st_packet_group[] = {
    {"archs", list_archs, 0, ST_FUNCTION, 0},
    {"arch", get_arch, 0, ST_FUNCTION, 0},
    {"set_arch", set_arch, 1, ST_FUNCTION, 0},
    {"align_bytes", align_bytes, 1, ST_FUNCTION, 0},
    {"check_align", check_align, 2, ST_FUNCTION, 0},
    {0},
};
