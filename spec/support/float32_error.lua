-- Measures float32 functions against their float64 forms.
local st = require "striate"

local float32_error = {}

local EXPONENT_BITS = 0x7FF0000000000000

-- Returns the errors of float32 results, in units in the last place of the float64 `exact`, whose
-- leading bit is worth `power`. A wrong NaN, infinity or sign has an infinite error.
local ulps = st.fuse(function(got, exact, power, has_right_sign)
  local errors = (got - exact):abs() / power:maximum(2 ^ -126) * 2 ^ 23
  local if_not_finite = st.where(got:eq(exact:astype "float32"), 0, math.huge)
  errors = st.where(has_right_sign, st.where(errors:isfinite(), errors, if_not_finite), math.huge)
  return st.where(st.band(got:isnan(), exact:isnan()), 0, errors)
end)

-- Returns the largest error of `got` in ULP, and its place. Both tensors have one axis.
function float32_error.between(got, exact)
  local bits = exact:bitcast "int64"
  local power = st.band(bits, EXPONENT_BITS):bitcast "float64"
  local errors = ulps(got, exact, power, got:bitcast "int32":lt(0):eq(bits:lt(0)))
  local place = errors:argmax()
  return errors[place], place
end

-- Returns the largest error of a function over a float32 tensor, and the input that has it.
function float32_error.worst(name, x)
  local worst, place = float32_error.between(st[name](x), st[name](x, {dtype = "float64"}))
  return worst, x[place]
end

return float32_error
