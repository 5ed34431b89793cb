---st.isclose, and st.allclose, which compares whole tensors.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

---Gives a number or a boolean its default dtype, as a tensor. A tensor keeps its values.
---@param operand striate.Tensor|number|boolean
---@return striate.Tensor
local function as_tensor(operand)
  return st.mul(operand, true)
end

---Division gives floats, and keeps the dtype of floats and of complex values.
---@param t striate.Tensor
---@return boolean
local function is_float(t)
  return (t / t):dtype() == t:dtype()
end

---Compares integers in float32, for a device with no float64. Their distance is found in uint64, so
---that it is exact before it is rounded.
---@param a striate.Tensor
---@param b striate.Tensor
---@param rtol number
---@param atol number
---@return striate.Tensor
local function are_integers_close(a, b, rtol, atol)
  local x, y = a:astype "int64":astype "uint64", b:astype "int64":astype "uint64"
  local distance = st.where(a:lt(b), y - x, x - y):astype "float32"
  return distance:le(b:astype "float32":abs() * rtol + atol)
end

---@return striate.Tensor
local function compare(a, b, rtol, atol, equal_nan, has_float64)
  if not has_float64 and not is_float(as_tensor(a) + as_tensor(b)) then
    return are_integers_close(as_tensor(a), as_tensor(b), rtol, atol)
  end
  local dtype = common.working_dtype(st.div(a, b):dtype())
  local is_within = st.sub(a, b, dtype):abs():le(st.abs(b, dtype) * rtol + atol)
  -- An infinity is close only to itself.
  local is_close = is_within:band(st.isfinite(b, dtype)):bor(st.eq(a, b, dtype))
  if equal_nan then is_close = is_close:bor(st.isnan(a, dtype):band(st.isnan(b, dtype))) end
  return is_close
end

local each_close = st.fuse(compare)
local all_close = st.fuse(function(...) return compare(...):all() end)

---@param fused striate.Fused
---@param a striate.Operand
---@param b striate.Operand
---@param settings table
---@param to? table
local function run(fused, a, b, settings, to)
  local rtol = settings.rtol == nil and 1e-5 or check.nonnegative(settings.rtol, "rtol")
  local atol = settings.atol == nil and 1e-8 or check.nonnegative(settings.atol, "atol")
  local equal_nan = check.boolean(settings.equal_nan, "equal_nan")
  return fused(a, b, rtol, atol, equal_nan, library.has_float64(st.is_tensor(a) and a or b), to)
end

define{
  name = "allclose", method = true, arguments = 2, operands = true, settings = {"rtol", "atol", "equal_nan"},
  body = function(a, b, settings) return run(all_close, a, b, settings) end,
}

define{
  name = "isclose", method = true, arguments = 2, operands = true, settings = {"rtol", "atol", "equal_nan", "out"},
  body = function(a, b, settings)
    return run(each_close, a, b, settings, (st.is_tensor(a) or st.is_tensor(b)) and {out = settings.out} or nil)
  end,
}
