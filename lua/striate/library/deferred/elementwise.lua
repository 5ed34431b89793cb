---The element-wise functions that are composed of others.
---@type striate.Library
local library = ...
local st, define = library.st, library.define
local common = library.import "common" ---@type striate.Common

local PI = 3.141592653589793
local MATH_SETTINGS = {"dtype", "out", "combine"}

define{
  name = "reciprocal", method = true, arguments = 1, operands = true, settings = MATH_SETTINGS,
  body = function(x, settings) return st.div(1, x, settings) end,
}

define{
  name = "deg", method = true, arguments = 1, operands = true, settings = MATH_SETTINGS,
  body = function(x, settings) return st.mul(x, 180 / PI, settings) end,
}

define{
  name = "rad", method = true, arguments = 1, operands = true, settings = MATH_SETTINGS,
  body = function(x, settings) return st.mul(x, PI / 180, settings) end,
}

-- The distance between equal infinities is NaN, so equal operands are given a distance of 0.
local add_logarithms = st.fuse(function(a, b, given_dtype)
  local dtype = st.div(a, b, given_dtype):dtype()
  local working = common.working_dtype(dtype)
  local distance = st.where(st.eq(a, b, working), 0, st.sub(a, b, working):abs())
  return (st.maximum(a, b, working) + (-distance):exp():log1p()):astype(dtype)
end, {static = {3}})

define{
  name = "logaddexp", method = true, arguments = 2, operands = true, settings = MATH_SETTINGS,
  body = function(a, b, settings)
    if settings.dtype ~= nil then library.itemsize(settings.dtype) end
    if not st.is_tensor(a) and not st.is_tensor(b) then a = st.mul(a, true) end
    return add_logarithms(a, b, settings.dtype, {out = settings.out, combine = settings.combine})
  end,
}

---@param x striate.Tensor
---@return striate.Tensor
local function replace(x, nan, posinf, neginf)
  local highest = st.finfo(x:dtype()).max
  if not (nan or posinf or neginf) then return st.where(x:eq(x), x, 0):maximum(-highest):minimum(highest) end
  local bounded = st.where(x:isinf(), st.where(x:gt(0), st.full_like(x, posinf or highest), neginf or -highest), x)
  if not posinf and not neginf then bounded = x:maximum(-highest):minimum(highest) end
  return st.where(x:isnan(), nan or 0, bounded)
end

local replace_specials = st.fuse(function(x, nan, posinf, neginf)
  if common.kinds[x:dtype()] ~= "complex" then return replace(x, nan, posinf, neginf) end
  return st.complex(replace(x:real(), nan, posinf, neginf), replace(x:imag(), nan, posinf, neginf))
end)

---@param value any
---@param name string
---@return number?
local function replacement(value, name)
  if value ~= nil and library.type(value) ~= "number" then library.raise(name .. " must be a number, got %s", value) end
  return value
end

define{
  name = "nan_to_num", method = true, arguments = 1, settings = {"nan", "posinf", "neginf", "out"},
  body = function(t, settings)
    local nan, posinf = replacement(settings.nan, "nan"), replacement(settings.posinf, "posinf")
    local neginf, to = replacement(settings.neginf, "neginf"), settings.out and {out = settings.out}
    if not common.is_inexact(t:dtype()) then return t:copy(to) end
    return replace_specials(t, nan, posinf, neginf, to)
  end,
}
