/* st.inplace: transposes within a tensor's own storage. */
#include "ops/copy/inplace.h"

#include "bind/runtime/arguments.h"

/* Reads the argument n1 (for axis 0) or n2 (for axis 1). For a 2-D tensor, it defaults to the
   length of that axis. */
static int64_t check_length(st_call *call, const st_tensor *tensor, int axis) {
  const char *name = axis == 0 ? "n1" : "n2";
  if (!lua_isnil(call->L, 2 + axis)) return st_check_count(call, 2 + axis, name);
  if (tensor->shape.ndim != 2)
    st_raise(call, "%s must be given unless the tensor has two axes, got shape %s", name,
             st_shape_text(&tensor->shape).text);
  return tensor->shape.lengths[axis];
}

static int rearrange(st_call *call) {
  const st_tensor *tensor = st_check_self(call);
  int64_t rows = check_length(call, tensor, 0), columns = check_length(call, tensor, 1);
  st_tensor *view = st_push_handle(call);
  ST_RUN(call,
         st_rearrange(call->engine, (st_rearrangement)call->variant, tensor, rows, columns, view));
  return 1;
}

static int transpose_square(st_call *call) {
  const st_tensor *tensor = st_check_self(call);
  int64_t side = check_length(call, tensor, 0), pitch = check_length(call, tensor, 1);
  ST_RUN(call, st_transpose_square(call->engine, tensor, side, pitch));
  lua_settop(call->L, 1);
  return 1;
}

const st_function st_inplace_group[] = {
    {"transpose", rearrange, 3, ST_FUNCTION, ST_TRANSPOSE},
    {"transpose_square", transpose_square, 3, ST_FUNCTION, 0},
    {"permute_to_half_width", rearrange, 3, ST_FUNCTION, ST_TO_HALF_WIDTH},
    {"permute_to_double_width", rearrange, 3, ST_FUNCTION, ST_TO_DOUBLE_WIDTH},
    {0},
};
