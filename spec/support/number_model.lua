-- Each dtype's values and arithmetic, in plain Lua.
local model = {}

local FLOATS = { -- significant bits, and the exponents of the smallest and largest normal numbers
  float16 = {11, -14, 15},
  bfloat16 = {8, -126, 127},
  float32 = {24, -126, 127},
}

function model.is_float(dtype)
  return dtype:find "float" ~= nil
end

function model.bits(dtype)
  return dtype == "bool" and 8 or tonumber(dtype:match "%d+")
end

local function is_signed(dtype)
  return dtype:find "^int" ~= nil
end

function model.limits(dtype)
  local bits = model.bits(dtype)
  if is_signed(dtype) then return -(1 << bits - 1), (1 << bits - 1) - 1 end
  return 0, (1 << bits) - 1
end

function model.wrap(value, dtype)
  local low = model.limits(dtype)
  return (value - low & (1 << model.bits(dtype)) - 1) + low
end

local function half_to_even(value)
  if value ~= value or math.abs(value) >= 2 ^ 52 or value == 0 then return value end
  local size = math.abs(value) + 2 ^ 52 - 2 ^ 52
  return value < 0 and -size or size
end

function model.round(value, dtype)
  local format = FLOATS[dtype]
  value = value * 1.0
  if not format or value ~= value or value == 0 or math.abs(value) == math.huge then return value end
  local exponent = tonumber(("%a"):format(value):match "p(.*)")
  local spacing = 2.0 ^ (math.max(exponent, format[2]) - format[1] + 1)
  local rounded = half_to_even(value / spacing) * spacing
  return math.abs(rounded) >= 2.0 ^ (format[3] + 1) and rounded * math.huge or rounded
end

-- Keeps a sticky last bit, so that rounding to a narrower float afterwards is still right.
local function integer_to_float(value, dtype, target)
  local negative = value < 0 and dtype ~= "uint64"
  local size = negative and -value or value
  if size >> 53 == 0 then return value * 1.0 end
  local shift = target == "float64" and (size < 0 and 1 or 0) or 11
  local result = (size >> shift | (size & (1 << shift) - 1 ~= 0 and 1 or 0)) * 2.0 ^ shift
  return negative and -result or result
end

local function saturate(value, dtype)
  local low, high = model.limits(dtype)
  if value ~= value then return 0 end
  if value <= low then return low end
  if value >= 2.0 ^ (model.bits(dtype) - (is_signed(dtype) and 1 or 0)) then return high end
  if value >= 2.0 ^ 63 then return math.tointeger(value - 2.0 ^ 64) end
  return math.tointeger(value < 0 and math.ceil(value) or math.floor(value))
end

function model.cast(value, from, to)
  if from == "bool" then value = value and 1 or 0 end
  if to == "bool" then return value ~= 0 end
  if not model.is_float(to) then
    return model.is_float(from) and saturate(value, to) or model.wrap(value, to)
  end
  return model.round(model.is_float(from) and value or integer_to_float(value, from, to), to)
end

local SPECIAL_FLOATS = {
  0.0, -0.0, 1.0, -1.0, 2.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 3.0, 255.5, 256.0, -129.0, 65519.0, 65520.0,
  math.huge, -math.huge, 0 / 0, 2.0 ^ 31, -2.0 ^ 31, 2.0 ^ 32, 2.0 ^ 63, -2.0 ^ 63, 2.0 ^ 64, 2.0 ^ -24,
  2.0 ^ -25 * 1.0000000001, 1 + 2.0 ^ -11 + 2.0 ^ -40, 1e-40, 1e-310, 1e30, -1e300, 2.0 ^ 23 + 1, 2.0 ^ 52 + 1,
}

-- Often at an edge of the dtype.
function model.random(dtype)
  if dtype == "bool" then return math.random(2) == 1 end
  local style = math.random(4)
  if model.is_float(dtype) then
    local value = style == 1 and SPECIAL_FLOATS[math.random(#SPECIAL_FLOATS)]
      or (math.random() * 2 - 1) * 10 ^ (style - 2)
    return model.round(value, dtype)
  end
  local low, high = model.limits(dtype)
  local bits = model.bits(dtype)
  local edges = {low, high, low + 1, high - 1, 0, 1, -1, bits, bits - 1, -bits}
  return model.wrap(style == 1 and edges[math.random(#edges)] or style == 2 and math.random(-9, 9)
    or math.random(0) >> math.random(0, 63) ~ math.random(-1, 0), dtype)
end

local function less(a, b, dtype)
  if dtype == "uint64" then return math.ult(a, b) end
  return a < b
end

local function unsigned_divide(a, b)
  if b < 0 then return math.ult(a, b) and 0 or 1 end
  local quotient = (a >> 1) // b << 1
  return math.ult(a - quotient * b, b) and quotient or quotient + 1
end

local function shift_left(value, count, dtype)
  return (value & (1 << model.bits(dtype)) - 1) << count
end

local function either_nan(a, b)
  return a ~= a or b ~= b
end

-- Each takes its operands and then their dtype, and leaves wrapping or rounding to the caller.
local exact = {
  add = function(a, b) return a + b end,
  sub = function(a, b) return a - b end,
  mul = function(a, b) return a * b end,
  div = function(a, b) return a / b end,
  band = function(a, b) return a & b end,
  bor = function(a, b) return a | b end,
  bxor = function(a, b) return a ~ b end,
  eq = function(a, b) return a == b end,
  ne = function(a, b) return a ~= b end,
  lt = less,
  gt = function(a, b, dtype) return less(b, a, dtype) end,
  le = function(a, b, dtype) return a == b or less(a, b, dtype) end,
  ge = function(a, b, dtype) return a == b or less(b, a, dtype) end,
  minimum = function(a, b, dtype) return either_nan(a, b) and 0 / 0 or less(a, b, dtype) and a or b end,
  maximum = function(a, b, dtype) return either_nan(a, b) and 0 / 0 or less(b, a, dtype) and a or b end,
  neg = function(a) return -a end,
  bnot = function(a) return ~a end,
  abs = function(a, dtype) return dtype == "uint64" and a or math.abs(a) end,
  sign = function(a, dtype) return a ~= a and a or a == 0 and 0 or less(a, 0, dtype) and -1 or 1 end,
  square = function(a) return a * a end,
  sqrt = math.sqrt,
  floor = function(a) return a // 1 end,
  ceil = function(a) return -(-a // 1) end,
  trunc = function(a) return a < 0 and -(-a // 1) or a // 1 end,
  round = function(a) return math.type(a) == "float" and half_to_even(a) or a end,
  isnan = function(a) return a ~= a end,
  isinf = function(a) return math.abs(a) == math.huge end,
  isfinite = function(a) return math.abs(a) < math.huge end,
}
model.exact = exact

local function working(dtype)
  return dtype == "float64" and dtype or "float32"
end

function exact.idiv(a, b, dtype)
  if model.is_float(dtype) then return model.round(a / b, working(dtype)) // 1 end
  return b == 0 and 0 or dtype == "uint64" and unsigned_divide(a, b) or a // b
end

function exact.mod(a, b, dtype)
  if model.is_float(dtype) then return model.round(a % b, working(dtype)) end
  return b == 0 and 0 or a - exact.idiv(a, b, dtype) * b
end

function exact.shl(a, count, dtype)
  return dtype == "uint64" and count < 0 and 0 or shift_left(a, count, dtype)
end

function exact.shr(a, count, dtype)
  return dtype == "uint64" and count < 0 and 0 or shift_left(a, -count, dtype)
end

function exact.sar(a, count, dtype)
  if a >= 0 or count < 0 or dtype == "uint64" then return exact.shr(a, count, dtype) end
  return ~(~a >> count)
end

function exact.signbit(a, dtype)
  if a ~= a and dtype == "bfloat16" then return false end -- Storing it loses the sign of a NaN.
  if model.is_float(dtype) then return string.pack(">d", a):byte() >= 128 end
  return less(a, 0, dtype)
end

function exact.copysign(a, b, dtype)
  return exact.signbit(b, dtype or "float64") and -math.abs(a) or math.abs(a)
end

function exact.nextafter(a, b, dtype)
  if either_nan(a, b) or a == b then return a == a and b or a end
  local bits, lowest, highest = table.unpack(FLOATS[dtype] or {53, -1022, 1023})
  if math.abs(a) == math.huge then return exact.copysign((2 - 2.0 ^ (1 - bits)) * 2.0 ^ highest, a) end
  local fraction, exponent = ("%a"):format(a):match "0x(.*)p(.*)"
  local is_inward = a ~= 0 and (b < a) == (a > 0)
  exponent = a == 0 and lowest or tonumber(exponent) - (is_inward and fraction == "1" and 1 or 0)
  local spacing = 2.0 ^ (math.max(exponent, lowest) - bits + 1)
  return exact.copysign(math.abs(a) + (is_inward and -spacing or spacing), a == 0 and b or a)
end

function exact.rsqrt(a, dtype)
  return 1 / model.round(math.sqrt(a), working(dtype))
end

function exact.clamp(a, low, high, dtype)
  return exact.minimum(exact.maximum(a, low, dtype), high, dtype)
end

-- The same value, and the same sign if that is zero. NaN is NaN.
function model.same(a, b)
  if a ~= a or b ~= b then return a ~= a and b ~= b end
  return a == b and math.type(a) == math.type(b) and (a ~= 0 or 1 / a == 1 / b)
end

return model
