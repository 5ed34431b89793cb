---The functions of st.linalg that are composed of its factorisations and of products.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local linalg = st.linalg
local common = library.import "common" ---@type striate.Common

---Returns the matrices in the floats that they are computed in, and the dtype of a result.
---@param a any
---@return striate.Tensor
---@return striate.Dtype
local function working_matrices(a)
  local dtype = common.inexact_dtype(common.check_matrices(a):dtype())
  return common.in_dtype(a, common.working_dtype(dtype)), dtype
end

---A mask of the singular values `s` of `a` that count as more than zero.
---@param s striate.Tensor
---@param a striate.Tensor
---@param rtol any
---@return striate.Tensor
local function significant(s, a, rtol)
  local limits = st.finfo(s:dtype())
  if st.is_tensor(rtol) then
    common.refuse_complex(rtol, "rtol")
    if not rtol:ge(0):all() then library.raise("rtol must be 0 or more") end
    rtol = rtol:unsqueeze(-1)
  elseif rtol == nil then
    rtol = (a:size(-1) > a:size(-2) and a:size(-1) or a:size(-2)) * limits.eps
  else
    rtol = check.nonnegative(rtol, "rtol")
  end
  -- The greatest value of a finite matrix may overflow.
  return s:gt((s:size(-1) > 0 and s:narrow(-1, 1, 1) or s):minimum(limits.max) * rtol)
end

define{
  name = "pinv", group = "linalg", arguments = 1, settings = {"rtol", "out"},
  body = function(given, settings)
    local a, dtype = working_matrices(given)
    local u, s, vh = linalg.svd(a, {full_matrices = false})
    local divisors = st.where(significant(s, a, settings.rtol), s, 1 / 0):unsqueeze(-1)
    return common.in_dtype(common.conjugate(vh / divisors):transpose():matmul(common.conjugate(u):transpose()), dtype)
  end,
}

define{
  name = "matrix_rank", group = "linalg", arguments = 1, settings = {"rtol", "out"},
  body = function(given, settings)
    local a = working_matrices(given)
    return common.result(significant(linalg.svdvals(a), a, settings.rtol):sum{axis = -1}, settings.out)
  end,
}

define{
  name = "matrix_power", group = "linalg", arguments = 2, settings = {"out"},
  body = function(given, exponent)
    local a, dtype = working_matrices(given)
    exponent = check.integer(exponent, "the exponent")
    if a:size(-1) ~= a:size(-2) then
      library.raise("expected a square matrix or a stack of them, got shape %s", a:shape())
    end
    if exponent == 0 then
      return st.eye(a:size(-1), {dtype = dtype, device = a:device()}):broadcast_to(a:shape()):copy()
    end
    local base, power = exponent < 0 and linalg.inv(a) or a, nil
    -- The bits are weighed as negative numbers, since the least integer has no positive counterpart.
    local rest, weights = exponent < 0 and exponent or -exponent, {-1}
    while #weights < 64 and 2 * weights[#weights] >= rest do weights[#weights + 1] = 2 * weights[#weights] end
    for bit = #weights, 1, -1 do
      power = power and power:matmul(power)
      if rest <= weights[bit] then rest, power = rest - weights[bit], power and power:matmul(base) or base end
    end
    ---@cast power striate.Tensor
    return exponent == 1 and power:astype(dtype) or common.in_dtype(power, dtype)
  end,
}

local cross_last = st.fuse(function(a, b, dtype)
  local function product(i, j) return st.mul(a:select(-1, i), b:select(-1, j), common.working_dtype(dtype)) end
  local function minor(i, j) return (product(i, j) - product(j, i)):astype(dtype) end
  return st.stack({minor(2, 3), minor(3, 1), minor(1, 2)}, {axis = -1})
end, {static = {3}})

define{
  name = "cross", group = "linalg", arguments = 2, settings = {"axis", "out"},
  body = function(a, b, settings)
    check.tensor(a, "the first argument")
    check.tensor(b, "the second argument")
    local a_axis, a_length = check.axis(settings.axis, a, -1)
    local b_axis, b_length = check.axis(settings.axis, b, -1)
    if a_length ~= 3 or b_length ~= 3 then
      library.raise("shapes %s and %s must both have vectors of length 3", a:shape(), b:shape())
    end
    local dtype = common.inexact_dtype(common.promote(a:dtype(), b:dtype()))
    if a_axis == a:ndim() and b_axis == b:ndim() then return cross_last(a, b, dtype) end
    return cross_last(a:moveaxis(a_axis, -1), b:moveaxis(b_axis, -1), dtype):moveaxis(-1, settings.axis)
  end,
}

define{
  name = "matrix_transpose", group = "linalg", arguments = 1,
  body = function(a) return common.check_matrices(a):transpose() end,
}

define{
  name = "diagonal", group = "linalg", arguments = 1, settings = {"offset"},
  body = function(a, settings)
    return library.diagonals(common.check_matrices(a), settings.offset)
  end,
}

define{
  name = "outer", group = "linalg", arguments = 2, settings = {"out"},
  body = function(a, b, settings)
    if check.tensor(a, "the first argument"):ndim() ~= 1 or check.tensor(b, "the second argument"):ndim() ~= 1 then
      library.raise("expected two vectors, got shapes %s and %s", a:shape(), b:shape())
    end
    return st.outer(a, b, settings)
  end,
}
